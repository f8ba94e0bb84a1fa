import type { Call } from '../../core/call.js';
import type { SqlDatabase, SqlStatement } from '../database.js';
import type { SqlError } from '../errors.js';

/** Adds the nearest real names to an error about an unknown table or column. */
export async function withNearestNames(
  error: SqlError,
  _database: SqlDatabase,
  _statements: readonly SqlStatement[],
  _call: Call,
): Promise<SqlError> {
  return error;
}
