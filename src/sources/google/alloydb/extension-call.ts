import type { Call } from '../../../core/call.js';
import { Refusal } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import type { SqlDatabase, SqlStatement } from '../../../sql/database.js';
import { runSql } from '../../../sql/run.js';

/** Calls a function that writes and runs SQL of its own from the model's words, out of the guard's sight. */
export function callExtension(database: SqlDatabase, statement: SqlStatement, call: Call): Promise<Rows> {
  if (database.concealment?.isEmpty === false)
    throw new Refusal('this tool cannot keep to mask or hide, which its source sets.');
  return runSql(database, [statement], call);
}
