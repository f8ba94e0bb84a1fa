import type { Action, Row, RowPair, StoredColumn, StoredTable, TableDiff } from './model.js';
import { actionOf } from './model.js';

type Layout = TableDiff['table'];

/** Rows by `keyReader`. */
export type RowMap = Map<string, Row>;

export function positionsOf({ columns }: Layout, names: readonly string[]): number[] {
  return names.map((name) => columns.findIndex((column) => column.name === name));
}

/** The column that a statement means by a name, which it may write in another case. */
export function columnNamed({ columns }: Layout, name: string): StoredColumn | undefined {
  return (
    columns.find((column) => column.name === name) ??
    columns.find((column) => column.name.toLowerCase() === name.toLowerCase())
  );
}

/** The name of the column that a statement writes to. One that is no column's may be SQLite's `rowid`. */
export function writtenColumn(table: StoredTable, name: string): string {
  return columnNamed(table, name)?.name ?? table.autoIncrement ?? name;
}

/** Gives a function whose text is equal for rows that agree in these columns. */
export function keyReader(table: Layout, names = table.key): (row: Row) => string {
  const positions = positionsOf(table, names);
  const [only = 0] = positions;
  if (positions.length === 1) return (row) => row[only] ?? '\0';
  return (row) => JSON.stringify(positions.map((position) => row[position]));
}

export function byKey(table: Layout, rows: Iterable<Row>): RowMap {
  const keyOf = keyReader(table);
  const map: RowMap = new Map();
  for (const row of rows) map.set(keyOf(row), row);
  return map;
}

export function isSameRow(left: Row, right: Row): boolean {
  return left.every((cell, position) => cell === right[position]);
}

/** The columns in which any of these updates changes a value. */
export function changedColumns({ columns }: Layout, pairs: readonly RowPair[]): StoredColumn[] {
  return columns.filter((_, at) =>
    pairs.some(([before, after]) => before && after && before[at] !== after[at]),
  );
}

export function countActions(pairs: readonly RowPair[]): Record<Action, number> {
  const counts = { insert: 0, update: 0, delete: 0 };
  for (const pair of pairs) counts[actionOf(pair)]++;
  return counts;
}

export function actionsIn(pairs: readonly RowPair[]): Action[] {
  return [...new Set(pairs.map(actionOf))];
}

export function* inChunks<T>(items: readonly T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
