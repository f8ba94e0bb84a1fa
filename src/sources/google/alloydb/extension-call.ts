import type { Call } from '../../../core/call.js';
import { Refusal } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import type { ToolContext } from '../../../core/tool.js';
import type { SqlDatabase, SqlStatement } from '../../../sql/database.js';
import { runSql } from '../../../sql/run.js';
import { type AccessConfig, confinedBy } from '../../postgres/config.js';

/** Calls functions that write and run SQL of their own from the model's words, out of the guard's sight. */
export function callExtension(
  database: SqlDatabase,
  statement: SqlStatement,
  call: Call,
  { source }: ToolContext,
  runsDdl = false,
): Promise<Rows> {
  const access = (source?.config ?? {}) as AccessConfig;
  const field = confinedBy(runsDdl ? access : { ...access, allowDdl: undefined });
  if (field) throw new Refusal(`this tool cannot keep to ${field}, which its source sets.`);
  return runSql(database, [statement], call);
}
