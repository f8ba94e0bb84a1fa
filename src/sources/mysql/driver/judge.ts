import type { Rows } from '../../../core/result.js';
import type { Work } from '../../../sql/database.js';
import type { SqlStatement } from '../../../sql/statement.js';
import { isPlain } from '../named-objects.js';
import { isQuery } from '../statement-kinds.js';
import { type Result, rowsOf, withConditions } from './result.js';
import type { Sender } from './sender.js';
import type { MysqlSession } from './session.js';
import { readInUtc } from './utc-cursor.js';
import { refuseMisreadArguments } from './warnings.js';

/** Gives the rows of a statement that can still be rolled back, or says why it must be. */
export async function judge(
  sender: Sender,
  statement: SqlStatement,
  result: Result,
  work: Work,
): Promise<Rows> {
  refuseMisreadArguments(statement, result.conditions ?? []);
  const repeats =
    needsCursor(sender.session, statement, result) &&
    (work.access === 'read' ||
      (await isPlain(statement.text, (sql, values) => sender.ask(sql, values, work))));
  return repeats ? withConditions(await readInUtc(sender.exchange, statement, work), result) : rowsOf(result);
}

/** Whether a query must run again for the instants of its TIMESTAMP values. */
export function needsCursor(
  session: MysqlSession,
  { text }: SqlStatement,
  { reader, reply, zoneChanged }: Result,
): boolean {
  if (!isQuery(text) || !session.zoneCheck) return false;
  // A warning may be of a date that the modes of the cursor would let pass.
  return zoneChanged || (reader.hasLocalTimestamp && reply.warnings === 0);
}
