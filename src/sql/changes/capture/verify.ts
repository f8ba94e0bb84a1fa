import type { Rows } from '../../../core/result.js';
import { tableKey } from '../../schema/model.js';
import type { ChangeTracking, Counters, RowPair, StoredTable, TableCounts } from '../model.js';
import { countActions, keyReader } from '../rows.js';
import type { Candidates } from './candidates.js';
import type { WriteStatement } from './write-statement.js';

/** The changes that a capture found in one table. */
export interface Found {
  readonly table: StoredTable;
  readonly rows: readonly RowPair[];
  /** The columns that the statement, or a foreign key, may have changed. */
  readonly changingColumns: ReadonlySet<string>;
  /** How many updates the engine may count beyond these: those that left a row as it was, or changed it again. */
  readonly unseenUpdates: number;
}

/** The changes to the target's candidates and its new rows, without those that only a cascade reached. */
export function ownChanges({ table, rows }: Found, candidates: Candidates): RowPair[] {
  const keyOf = keyReader(table);
  return rows.filter(([before]) => !before || candidates.rows.has(keyOf(before)));
}

/** Whether the statement's own count of rows shows that no row of its target changed unseen. */
export function agreesWithCount(
  { write, clauses }: WriteStatement,
  own: readonly RowPair[],
  candidates: Candidates,
  { rowsAffected, rowsUnchanged, count, truncated }: Rows,
  context: {
    readonly engine: ChangeTracking;
    readonly replaces: boolean;
    readonly cascadesToItself: boolean;
    /** Set where the engine returned every row that it wrote, and all are accounted for. */
    readonly wasReturned: boolean;
    readonly seesAllRows: boolean;
  },
): boolean {
  const affected = rowsAffected ?? (truncated ? Number.NaN : count);
  const { insert, update, delete: deleted } = countActions(own);
  const isWhole = candidates.foundBy === 'whole table';
  const isLimited = write.rows?.limit !== undefined && !isWhole;
  if (write.kind === 'delete') {
    // A row that a cascade deletes first is not counted when the statement comes to it.
    const mayCountFewer = context.cascadesToItself && !isLimited;
    return insert === 0 && (mayCountFewer ? deleted >= affected : deleted === affected);
  }
  if (write.kind === 'update' && !context.replaces) {
    if (insert + deleted > 0) return false;
    if (context.wasReturned || update === affected - (rowsUnchanged ?? 0)) return true;
    // The rest may have had the new values already.
    return (
      rowsUnchanged === undefined &&
      ((isWhole && context.seesAllRows) || (!isWhole && !isLimited && candidates.rows.size === affected))
    );
  }
  const weight = context.engine.countsReplacedRows ? 2 : 1;
  const least = insert + weight * update + (weight === 2 || write.kind === 'merge' ? deleted : 0);
  const unchanged = candidates.rows.size - update - deleted;
  const listed = clauses.valueRows.length;
  const isUpsert = write.branches.some(({ action }) => action === 'update');
  if (weight === 2 && isUpsert && listed > 0 && affected !== listed + update) return false;
  return affected >= least && affected <= least + unchanged * (context.replaces ? weight : 1);
}

/** What the engine counted between two readings. */
export function countersSince(start: Counters, end: Counters): Counters {
  const earlier = new Map(start.tables?.map((counts) => [tableKey(counts), counts]));
  const tables = end.tables?.map((counts) => subtract(counts, earlier.get(tableKey(counts))));
  return {
    ...(tables && {
      tables: tables.filter(({ inserted, updated, deleted }) => inserted || updated || deleted),
    }),
    ...(end.rows !== undefined && { rows: end.rows - (start.rows ?? 0) }),
    ...(end.statements !== undefined && { statements: end.statements - (start.statements ?? 0) }),
  };
}

/** By table, what the engine counted beyond what was found. A negative number is a change that it did not count. */
export function unexplainedCounts(counted: readonly TableCounts[], found: readonly Found[]): TableCounts[] {
  const rest = new Map(counted.map((counts) => [tableKey(counts), counts]));
  for (const { table, rows, unseenUpdates } of found) {
    const { schema, name } = table.countedAs ?? table;
    const counts = rest.get(tableKey({ schema, name })) ?? {
      schema,
      name,
      inserted: 0,
      updated: 0,
      deleted: 0,
    };
    const { insert, update, delete: deleted } = countActions(rows);
    // An update that moves a row to another partition is counted as a delete and an insert.
    const moved = table.countedAs
      ? Math.max(0, Math.min(counts.inserted - insert, counts.deleted - deleted, update))
      : 0;
    const updated = Math.max(update - moved, Math.min(counts.updated, update - moved + unseenUpdates));
    rest.set(
      tableKey(counts),
      subtract(counts, { inserted: insert + moved, updated, deleted: deleted + moved }),
    );
  }
  return [...rest.values()].filter(({ inserted, updated, deleted }) => inserted || updated || deleted);
}

function subtract(counts: TableCounts, less: Omit<TableCounts, 'name'> | undefined): TableCounts {
  return {
    ...counts,
    inserted: counts.inserted - (less?.inserted ?? 0),
    updated: counts.updated - (less?.updated ?? 0),
    deleted: counts.deleted - (less?.deleted ?? 0),
  };
}
