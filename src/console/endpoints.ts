import type { IncomingMessage } from 'node:http';
import * as v from 'valibot';

import { identify } from '../auth/identify.js';
import { isSql, probe } from '../catalog/probe.js';
import { Registry } from '../catalog/registry.js';
import type { Service } from '../catalog/service.js';
import { formatProblem } from '../config/problems.js';
import { redact } from '../core/secret.js';
import type { Source } from '../core/source.js';
import type { ServedTool } from '../pipeline/served-tool.js';
import type { SourceHandle } from '../pipeline/source-handle.js';
import { HttpError, readBody } from '../server/http-io.js';
import type { SqlDatabase } from '../sql/database.js';
import { currentSchema } from '../sql/schema/current.js';
import type { SchemaView } from '../sql/schema/view.js';
import type { Health, Overview } from './api.js';
import { auditChecker } from './audit-check.js';
import { shownFlags } from './flags.js';
import { RecentCalls } from './recent-calls.js';
import { tableSummaries, tableView } from './tables.js';
import { toolYaml } from './tool-yaml.js';

type Endpoint = (query: URLSearchParams, request: IncomingMessage) => unknown;

const MAX_DRAFT_BYTES = 1024 * 1024;
const draftSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    editor: v.string(),
    name: v.string(),
    description: v.string(),
    sql: v.string(),
    withParameters: v.boolean(),
  }),
);

const isEditor = ({ type, source }: ServedTool): boolean =>
  (type === 'sql-execute' || type.endsWith('-execute-sql')) && source !== undefined && isSql(source);

/** What the operator's token opens, by method and name. None of it changes anything or reads a table's rows. */
export function operatorEndpoints(
  service: Service,
  launchArguments: readonly string[],
): Record<string, Endpoint> {
  const calls = new RecentCalls();
  service.pipeline.observe(calls);
  const checkAudit = auditChecker(service.audit);
  let reloads = 0;
  service.on('reload', () => reloads++);

  function sourceIn(query: URLSearchParams): SourceHandle {
    const handle = service.catalog.sources.get(query.get('source') ?? '');
    if (!handle) throw new HttpError(404, 'there is no such source');
    return handle;
  }

  /** Sign-in headers count, since claims can choose the database role and so the tables. */
  async function withSchema<T>(
    query: URLSearchParams,
    { headers }: IncomingMessage,
    work: (view: SchemaView, database: SqlDatabase, sourceType: string) => T,
  ): Promise<T> {
    const handle = sourceIn(query);
    if (!isSql(handle)) throw new HttpError(400, 'only SQL sources have tables to list');
    const caller = await identify(service.catalog.auth, { transport: 'http', headers, bound: undefined });
    return probe(
      handle,
      (call) =>
        handle.use(async (database: SqlDatabase) =>
          work(await currentSchema(database, call), database, handle.type.type),
        ),
      caller,
    );
  }

  return {
    'GET overview'(): Overview {
      const { catalog, reloadError } = service;
      const editors = [...catalog.all.tools.values()].filter(isEditor);
      return {
        reloads,
        reloadError: reloadError && redact(reloadError),
        warnings: catalog.warnings.map((warning) => redact(formatProblem(warning))),
        sources: [...catalog.sources.values()].map((handle) => ({
          name: handle.name,
          type: handle.type.type,
          sql: isSql(handle),
          editors: editors.filter(({ source }) => source === handle).map(({ name }) => name),
        })),
        flags: shownFlags(launchArguments, catalog),
      };
    },

    'GET health'(query): Promise<Health> {
      const handle = sourceIn(query);
      return probe(handle, () =>
        handle.use(async (source: Source) => {
          if (!source.ping) return {};
          // The first round trip may include connecting.
          await source.ping();
          const started = performance.now();
          await source.ping();
          return { milliseconds: performance.now() - started };
        }),
      );
    },

    'GET tables': (query, request) => withSchema(query, request, tableSummaries),

    'GET table': (query, request) =>
      withSchema(query, request, (view, { concealment }, sourceType) => {
        const [table] = view.find(query.get('table') ?? '');
        if (!table) throw new HttpError(404, 'there is no such table');
        return tableView(view, table, concealment, sourceType);
      }),

    async 'POST tool-yaml'(_query, request): Promise<string> {
      const draft = v.safeParse(draftSchema, await readBody(request, MAX_DRAFT_BYTES));
      if (!draft.success) throw new HttpError(400, draft.issues[0].message);
      const editor = service.catalog.all.tools.get(draft.output.editor);
      if (!editor?.source || !isEditor(editor)) throw new HttpError(404, 'there is no such SQL tool');
      const type = (await Registry.load(undefined, service.options.types)).fixedSqlType(editor.source.type);
      if (!type) throw new HttpError(400, 'this kind of source takes no fixed SQL tools');
      const target = { source: editor.source.name, type };
      return editor.source.use(async ({ dialect }: SqlDatabase) => toolYaml(draft.output, target, dialect));
    },

    'GET calls': (query) => calls.after(Number(query.get('after'))),

    'GET audit': (query) => checkAudit(query.has('again')),
  };
}
