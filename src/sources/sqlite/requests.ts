import { Refusal, ServerError, WriteRefused } from '../../core/errors.js';
import type { Rows } from '../../core/result.js';
import type { Work } from '../../sql/database.js';
import { SqlError } from '../../sql/errors.js';
import type { SqlStatement } from '../../sql/statement.js';
import { binding } from './binding.js';
import type { Reply, StatementRequest } from './messages.js';

export interface SqliteStatement
  extends SqlStatement,
    Pick<StatementRequest, 'checksForeignKeys' | 'fallback'> {}

export function requestFor(statement: SqliteStatement, { limits, shape }: Work): StatementRequest {
  const { text, author, reusable, jsonColumns } = statement;
  const { maxRows, maxResultBytes } = limits;
  return {
    text,
    values: statement.values.map((value) => binding(value).bound),
    author,
    reusable,
    jsonColumns,
    checksForeignKeys: statement.checksForeignKeys,
    fallback: statement.fallback,
    schemaQuery: statement.companions?.statements[0]?.text,
    maxRows,
    maxResultBytes,
    drains: limits.drain && true,
    shape,
  };
}

/** Throws if the reply is a failure. */
export function rowsOf(reply: Reply): Rows {
  const {
    failure,
    columns,
    shape = 'object',
    pieces = [],
    count = 0,
    before = 0,
    truncated,
    rowsAffected,
    warnings,
  } = reply;
  if (!failure)
    return { kind: 'rows', columns, shape, pieces, count, before, truncated, rowsAffected, warnings };
  if (failure.kind === 'write') throw new WriteRefused(failure.message);
  if (failure.kind === 'refused') throw new Refusal(failure.message, { code: String(failure.code) });
  if (failure.kind === 'unavailable')
    throw new ServerError(`unable to use the SQLite database ${failure.message}`);
  throw new SqlError(`SQL logic error: ${failure.message} (${failure.code})`, String(failure.code));
}
