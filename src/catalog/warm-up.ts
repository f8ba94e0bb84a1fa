// Import this module lazily.

import type { Call } from '../core/call.js';
import { messageOf } from '../core/errors.js';
import type { ServedTool } from '../pipeline/served-tool.js';
import type { SourceHandle } from '../pipeline/source-handle.js';
import { loadChecks } from '../sql/checks/loading.js';
import type { SqlDatabase } from '../sql/database.js';
import { currentSchema } from '../sql/schema/current.js';
import { append } from '../util/append.js';
import type { Group } from './catalog.js';
import { isSql, probe } from './probe.js';
import { claimServicesOf } from './sources.js';

const SEARCH_TOOL = 'sql-search-schema';
const SCHEMA_TOOLS = [SEARCH_TOOL, 'sql-describe-table'];

const warmed = new WeakSet<SourceHandle>();

/** Does what a group's first calls would wait for, once for each source. It never rejects. */
export async function warmUp({ tools }: Group): Promise<void> {
  const toolsBySource = new Map<SourceHandle, ServedTool[]>();
  for (const tool of tools.values()) {
    const { source, variantFor } = tool;
    if (!source || variantFor || warmed.has(source)) continue;
    append(toolsBySource, source, tool);
  }
  const warming = [...toolsBySource].map(async ([handle, served]) => {
    warmed.add(handle);
    // The first call meets the same error, and reports it.
    await (isSql(handle) ? warmSql : warmStore)(handle, served).catch((error: unknown) =>
      handle.context.log.debug(`source "${handle.name}" was not warmed up: ${messageOf(error)}`),
    );
  });
  await Promise.all(warming);
}

/** Connects, and asks what a tool must know of the server, such as whether its commands write. */
async function warmStore(handle: SourceHandle, tools: readonly ServedTool[]): Promise<void> {
  if (!handle.type.connectsEarly?.(handle.config) || !mayConnect(handle, tools)) return;
  const source = await handle.open();
  await source.ping?.();
  await probe(handle, (call) => Promise.all(tools.map(({ behaviour }) => behaviour.verify?.(source, call))));
}

async function warmSql(handle: SourceHandle, tools: readonly ServedTool[]): Promise<void> {
  const takesSql = tools.some(({ behaviour, type }) => behaviour.freeForm || SCHEMA_TOOLS.includes(type));
  // Opening loads the driver, and connects to nothing. The source is not retained, so a shutdown does not wait for this.
  const database = handle.type.connectsEarly?.(handle.config)
    ? ((await handle.open()) as SqlDatabase)
    : undefined;
  const searches = tools.some(({ type }) => type === SEARCH_TOOL);
  await Promise.all([
    database &&
      mayConnect(handle, tools) &&
      (takesSql ? probe(handle, (call) => prepareSchema(database, call, searches)) : database.ping?.()),
    takesSql && handle.config.checks !== false && loadChecks(database?.dialect),
  ]);
}

function mayConnect(handle: SourceHandle, tools: readonly ServedTool[]): boolean {
  return !handle.config.ssh && !dependsOnCaller(handle, tools);
}

/** Whether the caller's claims or policy decide the role, or what may be seen. */
function dependsOnCaller({ name, config }: SourceHandle, tools: readonly ServedTool[]): boolean {
  return (
    claimServicesOf(config).length > 0 ||
    config.rowFilters !== undefined ||
    tools.some(({ policy }) => policy?.restrictions.has(name))
  );
}

/** Reads the catalogue, and no table's rows. */
async function prepareSchema(database: SqlDatabase, call: Call, searches: boolean): Promise<void> {
  const [view] = await Promise.all([
    currentSchema(database, call),
    // A guard may have a parser of its own to load. The statement is not run.
    database.guard({ text: 'SELECT 1', values: [], author: 'model', reusable: false }, call),
    searches && import('../sql/schema/search/with-values.js'),
  ]);
  // The first search builds the index and the graph of joins.
  if (searches) view.index.rank('name', { joins: view.joins });
}
