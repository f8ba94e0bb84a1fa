import type { Rows } from '../../../core/result.js';
import type { Work } from '../../../sql/database.js';
import type { SqlStatement } from '../../../sql/statement.js';
import { fetchRows, query } from '../protocol/commands.js';
import beforeCursor from '../sql/before-cursor.sql';
import type { Exchange } from './exchange.js';
import type { Result } from './result.js';
import { UNKNOWN_ZONE } from './time-zone.js';

const INTO_UTC = query("SET time_zone = '+00:00'");
const AFTER_CURSOR = query(
  'SET time_zone = @sluice_zone, sql_mode = @sluice_modes, sql_select_limit = @sluice_limit',
);
const ALL_ROWS = 0x7fffffff;

/** Has the server compute a query's rows in the session's zone, hold them in a cursor, and write them out in UTC. */
export async function readInUtc(exchange: Exchange, statement: SqlStatement, work: Work): Promise<Rows> {
  const { drain, maxRows } = work.limits;
  const wanted = drain ? ALL_ROWS : Math.min(maxRows + 1, ALL_ROWS);
  const { results } = await exchange.send({
    before: [query(beforeCursor.replace('MAX_ROWS', String(wanted)))],
    statements: [statement],
    ending: 'nothing',
    work,
    zone: UNKNOWN_ZONE,
    cursor: true,
  });
  const [{ reply, reader, statementId = 0 }] = results as [Result];
  exchange.check(reply, work.access);
  const fetching = reply.hasCursor ? [INTO_UTC, fetchRows(statementId, wanted, reader)] : [];
  await exchange.command([...fetching, AFTER_CURSOR]);
  return reader.finish(0);
}
