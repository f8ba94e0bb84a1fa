import type { Failure, StatementRequest } from '../messages.js';
import { sqlite } from './driver.js';

const { constants } = sqlite;

/** Pragmas that only report, whether or not they are given an argument. */
const INSPECTING_PRAGMAS = new Set(
  `table_info table_xinfo table_list index_info index_xinfo index_list foreign_key_list foreign_key_check
   integrity_check quick_check`.split(/\s+/),
);
/** Pragmas that act even with no argument. */
const ACTING_PRAGMAS = new Set(['optimize', 'wal_checkpoint', 'incremental_vacuum', 'shrink_memory']);

/** Why SQLite must not take one action of a statement that it is compiling, if it must not. */
export function objection(
  { author }: StatementRequest,
  access: 'read' | 'write',
  action: number,
  first: string | null,
  second: string | null,
): Failure | undefined {
  // VACUUM attaches a scratch database that has no name.
  if (action === constants.SQLITE_ATTACH && (access === 'read' || (author !== 'operator' && first !== ''))) {
    return {
      kind: first === '' || author === 'operator' ? 'write' : 'refused',
      message: 'it opens another database file',
    };
  }
  if (access === 'write') return undefined;
  if (action === constants.SQLITE_TRANSACTION || action === constants.SQLITE_SAVEPOINT) {
    return { kind: 'write', message: 'it controls a transaction' };
  }
  if (action === constants.SQLITE_PRAGMA) {
    const name = first?.toLowerCase() ?? '';
    const acts = ACTING_PRAGMAS.has(name) || (second !== null && !INSPECTING_PRAGMAS.has(name));
    if (acts) return { kind: 'write', message: `PRAGMA ${name} changes the database or the connection` };
  }
  return undefined;
}

/** Whether an action can leave something on the connection for the next call to find. */
export function leavesState(action: number, schema: string | null): boolean {
  return (
    action === constants.SQLITE_PRAGMA ||
    action === constants.SQLITE_ATTACH ||
    (schema === 'temp' && action !== constants.SQLITE_READ)
  );
}
