import type { Call } from '../../../core/call.js';
import { AgentError, ArgumentError, Refusal } from '../../../core/errors.js';
import { concealmentOf } from '../../../sql/access/concealment.js';
import { rowsDiffer } from '../../../sql/access/statistics.js';
import type { SqlDatabase } from '../../../sql/database.js';
import { guarded } from '../../../sql/run.js';
import type { SqlStatement } from '../../../sql/statement.js';
import { codeTokens, firstKeyword, keyword } from '../../../sql/text/tokens.js';
import type { Query } from '../../../sql/tuning/advice.js';
import { POSTGRES_DIALECT } from '../dialect.js';
import { catalogueQuery, inSchema } from '../inspection/catalogue-query.js';
import { lookUp, schemaOfExtension } from '../inspection/look-up.js';
import { explained, onlyStatement } from '../inspection/query-plan.js';
import workload from './sql/workload.sql';

const PLANNABLE = new Set(['SELECT', 'WITH', 'UPDATE', 'DELETE', 'INSERT', 'MERGE', 'TABLE', 'VALUES', '(']);
const TYPED_LITERALS = new Set([
  'INTERVAL',
  'DATE',
  'TIME',
  'TIMESTAMP',
  'TIMESTAMPTZ',
  'UUID',
  'JSON',
  'JSONB',
]);

/** A statement that the guard has passed, and the EXPLAIN of it that the guard gave back. */
export interface Admitted {
  readonly text: string;
  readonly explain: SqlStatement;
}

export async function recordedQueries(source: SqlDatabase, limit: number, call: Call): Promise<Query[]> {
  if (rowsDiffer(source, call) || !concealmentOf(source, call).isEmpty)
    throw new Refusal(
      'recorded statements could show data that this caller may not see. Pass queries instead.',
    );
  const schema = await schemaOfExtension(source, 'pg_stat_statements', call);
  const query = catalogueQuery(
    `SELECT *, SHOWN_QUERY(text) AS shown FROM (${workload}) slowest ORDER BY milliseconds DESC`,
  );
  const queries = await lookUp<Query>(source, inSchema(query({ limit, conceals: false }), schema), call);
  if (queries.length > 0) return queries;
  throw new AgentError(
    'pg_stat_statements has no statement to tune that this login may see. Pass queries instead.',
  );
}

/** Recorded statements are other people's SQL, so they pass the guard just as the model's do. */
export async function admit(source: SqlDatabase, query: Query, call: Call): Promise<Admitted> {
  const statement = onlyStatement(parsable(query.text), call);
  if (!PLANNABLE.has(firstKeyword(statement.text, POSTGRES_DIALECT)))
    throw new ArgumentError('only queries and data changes can be tuned.');
  return {
    text: statement.text,
    explain: await guarded(source, explained(statement, 'FORMAT JSON, VERBOSE'), call),
  };
}

/** pg_stat_statements also puts placeholders where the grammar takes none: `interval $1`, `extract($1 FROM …)`. */
function parsable(text: string): string {
  const tokens = codeTokens(text, POSTGRES_DIALECT);
  let result = '';
  let copied = 0;
  for (const [index, token] of tokens.entries()) {
    const before = tokens[index - 1];
    if (token.kind !== 'placeholder' || !before) continue;
    const [callee, after] = [tokens[index - 2], tokens[index + 1]];
    if (TYPED_LITERALS.has(keyword(before))) {
      result += `${text.slice(copied, before.start)}${token.text}::${before.text}`;
      copied = token.end;
    } else if (callee && after && keyword(callee) === 'EXTRACT' && keyword(after) === 'FROM') {
      result += `${text.slice(copied, callee.start)}date_part(${token.text},`;
      copied = after.end;
    }
  }
  return result + text.slice(copied);
}
