import {
  type Action,
  type Row,
  type RowPair,
  type StoredColumn,
  type StoredTable,
  type TableActions,
  type TableDiff,
  Untrackable,
} from '../model.js';
import { changedColumns } from '../rows.js';
import { together } from '../statement-queue.js';
import type { TableReader } from '../table-reader.js';

type Layout = TableDiff['table'];

/** Upper bounds, in a statement that restores a row. */
const MAX_BYTES_PER_CHARACTER = 6;
const MAX_BYTES_PER_COLUMN = 1024;

/** The statement that reverses these changes: all inserts, all deletes, or all updates. */
export function reversingSql(reader: TableReader, { table, rows }: TableDiff): string {
  const [[before, after] = []] = rows;
  if (before && after) return updateSql(reader, table, rows as [Row, Row][]);
  const side = rows.map((pair) => pair[before ? 0 : 1] as Row);
  return before ? insertSql(reader, table, side) : deleteSql(reader, table, side);
}

function deleteSql(reader: TableReader, table: Layout, rows: readonly Row[]): string {
  return `DELETE FROM ${reader.queries.nameOf(table)} WHERE ${reader.queries.hasKeyOf(table, rows)}`;
}

function insertSql(reader: TableReader, table: Layout, rows: readonly Row[]): string {
  const values = rows.map(
    (row) =>
      `(${table.columns.flatMap((column, at) => (column.generated ? [] : reader.queries.literal(row[at], column)))})`,
  );
  return `${insertInto(reader, table)} VALUES ${values.join(', ')}`;
}

/** Sets the rows that are as `after` has them back to `before`. Rows whose keys change must come one at a time. */
function updateSql(reader: TableReader, table: Layout, pairs: readonly (readonly [Row, Row])[]): string {
  const conditions = pairs.map(([, after]) => reader.queries.hasKeyOf(table, [after]));
  const assignments = assignedColumns(table, pairs).map((column) => {
    const name = reader.engine.quoteName(column.name);
    const position = table.columns.indexOf(column);
    const values = pairs.map(([before]) => reader.queries.literal(before[position], column));
    if (values.every((value) => value === values[0])) return `${name} = ${values[0]}`;
    const cases = values.map((value, index) => `WHEN ${conditions[index]} THEN ${value}`);
    // The ELSE is never taken. It gives the other values their type.
    return `${name} = CASE ${cases.join(' ')} ELSE ${name} END`;
  });
  const rows = pairs.map(([, after]) => after);
  return `UPDATE ${reader.engine.conflictClause ?? ''} ${reader.queries.nameOf(table)} SET ${assignments.join(', ')} WHERE ${reader.queries.hasKeyOf(table, rows)}`;
}

/** Throws unless the engine accepts, on no rows, each statement that undoing these changes needs. */
export async function checkRestorable(reader: TableReader, changes: readonly TableActions[]): Promise<void> {
  const { quoteName, lock } = reader.engine;
  const statements = new Set<string>();
  for (const { table, actions, changingColumns } of changes) {
    const name = reader.queries.nameOf(table);
    const assigned = table.columns
      .filter((column) => !column.generated && changingColumns.has(column.name))
      .map((column) => quoteName(column.name));
    // An undo also locks the rows that it deletes or finds in its way.
    const locking = `SELECT 1 FROM ${name} WHERE 1 = 0 ${lock(quoteName(table.name), { deletes: true, waits: true })}`;
    const needed: Record<Action, string[]> = {
      insert: [`DELETE FROM ${name} WHERE 1 = 0`, locking],
      delete: [
        `${insertInto(reader, table)} SELECT ${writableNames(reader, table)} FROM ${name} WHERE 1 = 0`,
        locking,
      ],
      update: [
        assigned.length > 0
          ? `UPDATE ${name} SET ${assigned.map((each) => `${each} = ${each}`)} WHERE 1 = 0`
          : locking,
      ],
    };
    for (const statement of actions.flatMap((action) => needed[action])) statements.add(statement);
  }
  // An undo must be able to see the rows that have come to refer to new ones.
  const withNewRows = changes.filter(({ actions }) => actions.includes('insert'));
  await together([
    ...withNewRows.map(({ table }) => reader.references(table)),
    ...[...statements].map((statement) => reader.execute(statement)),
  ]);
}

/** Throws unless every value can be restored. */
export function checkExact(reader: TableReader, { table, rows }: TableDiff): void {
  const { isInexact } = reader.engine;
  if (!isInexact) return;
  const assigned = new Set(assignedColumns(table, rows));
  for (const [at, column] of table.columns.entries()) {
    const isAssigned = assigned.has(column);
    const isLost = ([before, after]: RowPair): boolean =>
      Boolean((isAssigned || !after) && before?.[at] && isInexact(before[at], column));
    if (!column.generated && rows.some(isLost))
      throw new Untrackable(`a value in ${reader.label(table)} cannot be written back exactly`);
  }
}

/** Throws unless the server would take the statement that restores each row. Call it after `checkExact`. */
export function checkSize(reader: TableReader, table: StoredTable, rows: readonly RowPair[]): void {
  const { maxStatementBytes } = table;
  if (maxStatementBytes === undefined) return;
  const mostBytes = (row: Row): number =>
    row.reduce((sum, cell) => sum + MAX_BYTES_PER_COLUMN + MAX_BYTES_PER_CHARACTER * (cell?.length ?? 0), 0);
  for (const pair of rows) {
    if (!pair[0] || mostBytes(pair[0]) < maxStatementBytes) continue;
    if (Buffer.byteLength(reversingSql(reader, { table, rows: [pair] })) >= maxStatementBytes)
      throw new Untrackable(
        `a row of ${reader.label(table)} is too large for the database to take back in one statement`,
      );
  }
}

function assignedColumns(table: Layout, pairs: readonly RowPair[]): StoredColumn[] {
  const changed = changedColumns(table, pairs);
  if (changed.length === 0) return [];
  return table.columns.filter(
    (column) => !column.generated && (column.setOnUpdate || changed.includes(column)),
  );
}

function insertInto(reader: TableReader, table: Layout): string {
  return `INSERT ${reader.engine.conflictClause ?? ''} INTO ${reader.queries.nameOf(table)} (${writableNames(reader, table)}) ${reader.engine.insertOption ?? ''}`;
}

function writableNames({ engine }: TableReader, { columns }: Layout): string {
  return columns.flatMap(({ name, generated }) => (generated ? [] : engine.quoteName(name))).join(', ');
}
