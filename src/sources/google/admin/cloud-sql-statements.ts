import type { Call } from '../../../core/call.js';
import { AgentError } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import { defineConfiguredTool } from '../../../core/tool.js';
import { definitionsOf, name } from '../../../net/rest/parameters.js';
import { fittedDocument } from '../../../net/rest/results.js';
import { restTools } from '../../../net/rest/tools.js';
import { SqlError } from '../../../sql/errors.js';
import { compileStatement } from '../../../sql/tools/fixed-statement.js';
import { statementFields } from '../../../sql/tools/statement-tool.js';
import { MYSQL_DIALECT } from '../../mysql/dialect.js';
import { POSTGRES_DIALECT } from '../../postgres/dialect.js';
import type { ApiRequest, GoogleApi } from '../api.js';
import { sentWhole } from '../dialects.js';
import { GoogleError } from '../errors.js';
import { ADMIN_TOOLS, project, withDefaultProject } from '../tools.js';
import { engineOf, instancePath } from './cloud-sql.js';
import { CLOUD_SQL_ADMIN } from './sources.js';

// The API has no read-only mode and no bound values, so every statement counts as a write.

/** SQL Server has no IAM login, which is how the API signs in. */
const DIALECTS = { POSTGRES: POSTGRES_DIALECT, MYSQL: MYSQL_DIALECT };
const place = { project, instanceId: name("The instance's ID."), database: name("The database's name.") };

interface Outcome {
  readonly status?: { readonly code?: number; readonly message?: string };
  readonly results?: readonly Outcome[];
  readonly rows?: readonly unknown[];
}

function executeSql(args: Record<string, unknown>, sqlStatement: string): ApiRequest {
  return {
    path: `${instancePath(args.project, args.instanceId)}/executeSql`,
    body: { database: args.database, sqlStatement, autoIamAuthn: true },
    writes: true,
  };
}

async function answer(api: GoogleApi, request: ApiRequest, call: Call): Promise<Rows> {
  const reply = await api.json<Outcome>(request, call).catch((error: unknown): Outcome => {
    // A result that is too large is refused after the statements have run.
    if (error instanceof GoogleError && error.status === 400)
      return { status: { code: 400, message: error.message } };
    throw error;
  });
  const failure = [reply, ...(reply.results ?? [])].find(({ status }) => status?.code)?.status;
  if (failure)
    throw new SqlError(
      `${failure.message ?? `status ${failure.code}`}\nSome statements may have taken effect.`,
    );
  // The API's own row limit might also stop a change halfway.
  return fittedDocument((cut) => {
    const results = reply.results?.map((one) => {
      const rows = one.rows && cut(one.rows);
      return rows === one.rows ? one : { ...one, rows, partialResult: true };
    });
    return { ...reply, results };
  }, call);
}

const executeMany = restTools(CLOUD_SQL_ADMIN, ADMIN_TOOLS)('cloud-sql-admin-execute-many', {
  description:
    'Run SQL on a Cloud SQL instance for PostgreSQL or MySQL through the admin API, as the IAM user.',
  writes: true,
  mayBeEmpty: ['database'],
  parameters: { ...place, sql: name('The SQL to run.') },
  request: (args) => executeSql(args, args.sql),
  answer,
});

const sqlMany = defineConfiguredTool({
  type: 'cloud-sql-admin-sql-many',
  summary:
    "Runs the operator's SQL, with {{.name}} for each argument, on the Cloud SQL instance that the model names.",
  needs: CLOUD_SQL_ADMIN,
  config: statementFields(),
  create({ statement, parameters, templateParameters }, context) {
    const all = [...withDefaultProject(definitionsOf(place), context), ...parameters, ...templateParameters];
    const config = { statement, parameters: [], templateParameters: all };
    const quiet = { error() {}, warn() {} };
    const fillers = new Map(
      Object.entries(DIALECTS).map(([engine, dialect], index) => [
        engine,
        compileStatement(config, sentWhole(dialect), index === 0 ? context : quiet).textFor,
      ]),
    );
    return {
      parameters: all,
      writes: 'always',
      freeForm: all.some(({ raw }) => raw),
      async run({ source, args, call }) {
        // How a value is quoted depends on the engine.
        const engine = await engineOf(source, instancePath(args.project, args.instanceId), call);
        const fill = fillers.get(engine);
        if (!fill)
          throw new AgentError(
            `the instance's engine is ${engine}, and this tool takes PostgreSQL or MySQL.`,
          );
        return answer(source, executeSql(args, fill(args)), call);
      },
    };
  },
});

export const statementTools = [executeMany, sqlMany];
