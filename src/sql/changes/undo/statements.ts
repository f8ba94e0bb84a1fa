import {
  type Action,
  type Row,
  type RowPair,
  type StoredColumn,
  type TableActions,
  type TableDiff,
  Untrackable,
} from '../model.js';
import { changedColumns } from '../rows.js';
import { together } from '../statement-queue.js';
import type { TableReader } from '../table-reader.js';

type Layout = TableDiff['table'];

export function deleteSql(reader: TableReader, table: Layout, rows: readonly Row[]): string {
  return `DELETE FROM ${reader.queries.nameOf(table)} WHERE ${reader.queries.hasKeyOf(table, rows)}`;
}

export function insertSql(reader: TableReader, table: Layout, rows: readonly Row[]): string {
  const values = rows.map(
    (row) =>
      `(${table.columns.flatMap((column, at) => (column.generated ? [] : reader.queries.literal(row[at], column)))})`,
  );
  return `${insertInto(reader, table)} VALUES ${values.join(', ')}`;
}

/** Sets the rows that are as `after` has them back to `before`. Rows whose keys change must come one at a time. */
export function updateSql(
  reader: TableReader,
  table: Layout,
  pairs: readonly (readonly [Row, Row])[],
): string {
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
