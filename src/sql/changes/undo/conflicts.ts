import { tableKey } from '../../schema/model.js';
import type { ShownDiff } from '../display.js';
import { isRecoverable } from '../failures.js';
import { type Row, type RowPair, type TableDiff, Untrackable } from '../model.js';
import { byKey, countActions, isSameRow, keyReader } from '../rows.js';
import { together } from '../statement-queue.js';
import type { TableReader } from '../table-reader.js';

/** A row that stands in the way of an undo. */
export interface Conflict {
  /** `referring`: it is none of the change's rows, and refers to one that the undo would remove or give another key. */
  readonly kind: 'changed' | 'deleted' | 'added' | 'referring';
  readonly diff: ShownDiff;
  /** The row as it should be, and as it is. */
  readonly rows: RowPair;
}

const FOR_DELETE = { deletes: true, waits: true };

/** Throws `Untrackable` if a table is no longer one whose rows can be put back as they were. */
export async function checkDefinitions(reader: TableReader, diffs: readonly TableDiff[]): Promise<void> {
  const layout = ({ columns, key }: TableDiff['table']): string =>
    JSON.stringify([columns.map(({ name, type, generated }) => [name, type, Boolean(generated)]), key]);
  const tables = new Map(diffs.map(({ table }) => [tableKey(table), table]));
  await together([...tables.values()].map((table) => reader.table(table)));
  for (const { table, rows } of diffs) {
    const now = await reader.table(table);
    if (layout(now) !== layout(table))
      throw new Untrackable(`the columns or the key of ${reader.label(table)} have changed since`);
    const { insert, update, delete: deleted } = countActions(rows);
    const needed = { insert: deleted, update, delete: insert };
    if (now.triggers.some((action) => needed[action] > 0))
      throw new Untrackable(`${reader.label(table)} now has a trigger`);
  }
}

/** Locks the rows, and gives those that are not as they were on this side of the change. */
export async function differencesFrom(
  side: 'before' | 'after',
  reader: TableReader,
  diffs: readonly ShownDiff[],
): Promise<Conflict[]> {
  return (await together(diffs.map((diff) => differencesInTable(side, reader, diff)))).flat();
}

async function differencesInTable(
  side: 'before' | 'after',
  reader: TableReader,
  diff: ShownDiff,
): Promise<Conflict[]> {
  const conflicts: Conflict[] = [];
  const { table, rows } = diff;
  const expected = byKey(
    table,
    rows.flatMap((pair) => present(pair[side === 'before' ? 0 : 1])),
  );
  const everyKey = byKey(
    table,
    rows.flatMap((pair) => pair.flatMap(present)),
  );
  const current = byKey(table, await reader.reread(table, everyKey.values(), FOR_DELETE));
  for (const [key, row] of expected) {
    const now = current.get(key) ?? null;
    if (!now || !isSameRow(row, now))
      conflicts.push({ kind: now ? 'changed' : 'deleted', diff, rows: [row, now] });
  }
  for (const [key, now] of current)
    if (!expected.has(key)) conflicts.push({ kind: 'added', diff, rows: [null, now] });
  return conflicts;
}

/** The other rows that an undo would change through foreign keys, or leave with no parent. */
export async function referringRows(
  reader: TableReader,
  diffs: readonly ShownDiff[],
  countsByTable: boolean,
): Promise<Conflict[]> {
  const conflicts: Conflict[] = [];
  for (const { table, rows } of diffs) {
    const parent = await reader.table(table);
    const referable = parent.columns.filter((column) => column.referable !== false).map(({ name }) => name);
    if (withOtherValues(table, rows, referable).length === 0) continue;
    for (const reference of await reader.references(parent)) {
      const going = withOtherValues(table, rows, reference.parentColumns);
      if (going.length === 0) continue;
      const found = await reader
        .attempt(async () => {
          const child = await reader.table(reference.child);
          return { child, children: await reader.children(table, going, reference, child) };
        })
        .catch((error: unknown) => {
          if (!isRecoverable(error)) throw error;
          // The engine then refuses by itself, or its counts give the rows away.
          const actions = [reference.onDelete, reference.onUpdate];
          if (countsByTable || actions.every((action) => action === 'no action' || action === 'restrict'))
            return undefined;
          throw new Untrackable(
            `the login cannot read ${reader.label(reference.child)}, whose rows may refer to these`,
          );
        });
      if (!found) continue;
      const diff = diffs.find((each) => tableKey(each.table) === tableKey(found.child)) ?? {
        table: found.child,
        rows: [],
      };
      const own = byKey(
        diff.table,
        diff.rows.flatMap(([, after]) => present(after)),
      );
      const keyOf = keyReader(diff.table);
      for (const row of found.children)
        if (!own.has(keyOf(row))) conflicts.push({ kind: 'referring', diff, rows: [null, row] });
    }
  }
  return conflicts;
}

/** The rows, as they are now, that an undo would remove or give other values in these columns. */
function withOtherValues(
  table: TableDiff['table'],
  rows: readonly RowPair[],
  columns: readonly string[],
): Row[] {
  const valuesOf = keyReader(table, columns);
  return rows.flatMap(([before, after]) =>
    after && (!before || valuesOf(before) !== valuesOf(after)) ? [after] : [],
  );
}

function present(row: Row | null): Row[] {
  return row ? [row] : [];
}
