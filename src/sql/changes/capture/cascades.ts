import type { TableName } from '../../access/concealment.js';
import { tableKey } from '../../schema/model.js';
import { isRecoverable, reasonOf } from '../failures.js';
import { MAX_ROWS, type Reference, type Row, type RowPair, type StoredTable, Untrackable } from '../model.js';
import { byKey, columnNamed, isSameRow, keyReader, positionsOf, type RowMap } from '../rows.js';
import { together } from '../statement-queue.js';
import { type TableReader, tooManyRows } from '../table-reader.js';

/** What a write or a foreign key may do to some rows. */
export interface Effect {
  readonly deletes: boolean;
  readonly columns: readonly string[];
}

/** The rows of one table that a statement may change, directly or through foreign keys. */
export class WatchedTable {
  before: RowMap = new Map();
  after: RowMap = new Map();
  readonly changingColumns = new Set<string>();
  mayLoseRows = false;
  /** The foreign keys that act on it. */
  readonly parents = new Map<Reference, WatchedTable>();
  /** How often a row was reached by a further path. The engine counts each such change. */
  repeats = 0;
  /** Whether `before` has been added to, from a further path. */
  isMerged = false;

  constructor(readonly table: StoredTable) {}

  get keyMayChange(): boolean {
    return this.table.key.some((name) => this.changingColumns.has(name));
  }

  /** SQLite lets most primary keys hold NULL. */
  get hasNullKey(): boolean {
    const nullable = this.table.key.filter((name) => columnNamed(this.table, name)?.nullable);
    return positionsOf(this.table, nullable).some((at) =>
      [...this.before.values(), ...this.after.values()].some((row) => row[at] === null),
    );
  }

  /** The changed rows. With `pairsKeys`, a row that went and one that came are taken as one whose key changed. */
  diff(pairsKeys: boolean): { rows: RowPair[]; mayReuseKeys?: boolean; hasAlikeRows?: boolean } {
    const rows: RowPair[] = [];
    const gone: Row[] = [];
    for (const [key, before] of this.before) {
      const after = this.after.get(key);
      if (!after) gone.push(before);
      else if (!isSameRow(before, after)) rows.push([before, after]);
    }
    const come: Row[] = [];
    const hasNoNewKeys = this.after.size === this.before.size - gone.length;
    for (const [key, after] of hasNoNewKeys ? [] : this.after) if (!this.before.has(key)) come.push(after);
    if (!pairsKeys || gone.length + come.length === 0) {
      for (const row of gone) rows.push([row, null]);
      for (const row of come) rows.push([null, row]);
      return { rows };
    }
    const unchanging = this.table.columns.filter(({ name }) => !this.changingColumns.has(name));
    const restOf = keyReader(
      this.table,
      unchanging.map(({ name }) => name),
    );
    const alike = new Map<string, Row[]>();
    for (const row of come.reverse()) if (!alike.get(restOf(row))?.push(row)) alike.set(restOf(row), [row]);
    // Unless a foreign key changed it, a row that seems to have kept its key may be another that took that key.
    const mayReuseKeys = rows.some(
      ([before, after]) => this.parents.size === 0 || restOf(before as Row) !== restOf(after as Row),
    );
    const hasAlikeRows = alike.size < come.length;
    const moved = gone.map((row): RowPair => [row, alike.get(restOf(row))?.pop() ?? null]);
    if (gone.length !== come.length || moved.some(([, after]) => !after))
      throw new Untrackable('it changes keys in a way that cannot be followed');
    return { rows: rows.concat(moved), mayReuseKeys, hasAlikeRows };
  }
}

/** Follows foreign keys' actions from a write's own rows to all that it can change. */
export class Cascades {
  /** The target first, and parents before their children where there is no cycle. */
  readonly tables = new Map<StoredTable, WatchedTable>();
  /** The tables that a foreign key leads to, and whose rows could not be read. */
  readonly unread: { readonly table: TableName; readonly reason: string }[] = [];
  /** Set where the foreign keys themselves could not be read. */
  failure: string | undefined;
  readonly #followed = new Map<Reference, Set<string>>();
  #count = 0;

  constructor(private readonly reader: TableReader) {}

  watch(table: StoredTable): WatchedTable {
    const watched = this.tables.get(table) ?? new WatchedTable(table);
    this.tables.set(table, watched);
    return watched;
  }

  /** Notes the rows as they are, and then those that refer to them, at any depth. */
  async follow(table: StoredTable, rows: RowMap, effect: Effect): Promise<void> {
    const queue = [{ watched: this.watch(table), rows, effect }];
    for (const { watched, rows, effect } of queue) {
      const columns = this.#note(watched, rows, effect);
      if (rows.size === 0 || !(effect.deletes || columns.some((name) => isReferable(watched.table, name))))
        continue;
      const references = await this.#references(watched.table);
      const acting = references.flatMap((reference) => {
        const childEffect = effectThrough(reference, { deletes: effect.deletes, columns });
        return childEffect ? { reference, childEffect } : [];
      });
      await this.#describeTogether(acting.map(({ reference }) => reference.child));
      for (const { reference, childEffect } of acting) {
        const found = await this.#children(watched, rows, reference, childEffect.deletes);
        if (found) queue.push({ ...found, effect: childEffect });
      }
    }
  }

  /** Reads the rows again, once the write has run. The target's are read already. */
  async readAfter(): Promise<void> {
    const [, ...others] = this.tables.values();
    await together(
      others.map(async (watched) => {
        watched.after = byKey(
          watched.table,
          await this.reader.reread(watched.table, watched.before.values()),
        );
      }),
    );
    // A row whose key follows its parent's is found by the parent's new one.
    for (const watched of this.tables.values()) {
      for (const [reference, parent] of watched.keyMayChange ? watched.parents : []) {
        const rows = await this.reader.children(
          parent.table,
          parent.after.values(),
          reference,
          watched.table,
        );
        for (const [key, row] of byKey(watched.table, rows)) watched.after.set(key, row);
      }
    }
  }

  /** Gives the columns that may change in these rows. */
  #note(watched: WatchedTable, rows: RowMap, effect: Effect): string[] {
    if (watched.before.size === 0) watched.before = rows;
    else {
      // The first map stays as it is: the target's holds the rows that the statement itself may change.
      if (!watched.isMerged) watched.before = new Map(watched.before);
      watched.isMerged = true;
      for (const [key, row] of rows) {
        if (watched.before.has(key)) watched.repeats++;
        else watched.before.set(key, row);
      }
    }
    watched.mayLoseRows ||= effect.deletes;
    this.#count += rows.size;
    if (this.#count > 2 * MAX_ROWS) throw tooManyRows();
    const automatic = watched.table.columns.filter(({ generated, setOnUpdate }) => generated || setOnUpdate);
    const columns =
      effect.columns.length > 0 ? [...effect.columns, ...automatic.map(({ name }) => name)] : [];
    for (const name of columns) watched.changingColumns.add(name);
    return columns;
  }

  #references(table: StoredTable): Promise<Reference[]> {
    return this.reader.references(table).catch((error: unknown) => {
      if (!(error instanceof Untrackable)) throw error;
      this.failure = error.message;
      return [];
    });
  }

  /** It only saves round trips: a failure comes again when that table's turn does. */
  async #describeTogether(names: readonly TableName[]): Promise<void> {
    const { reader } = this;
    const tables = [...new Map(names.map((name) => [tableKey(name), name])).values()];
    if (tables.length < 2 || !reader.queue.hasBatches) return;
    await reader
      .attempt(() => together(tables.map((name) => reader.table(name))))
      .catch((error: unknown) => isRecoverable(error) || Promise.reject(error));
  }

  async #children(
    parent: WatchedTable,
    rows: RowMap,
    reference: Reference,
    deletes: boolean,
  ): Promise<{ watched: WatchedTable; rows: RowMap } | undefined> {
    const { reader } = this;
    // A cycle of foreign keys ends here.
    const followed = this.#followed.get(reference) ?? new Set();
    this.#followed.set(reference, followed);
    const parents = [...rows].filter(([key]) => !followed.has(`${deletes} ${key}`));
    for (const [key] of parents) followed.add(`${deletes} ${key}`);
    if (parents.length === 0) return undefined;
    try {
      return await reader.attempt(async () => {
        const child = await reader.table(reference.child);
        const lock = { deletes, waits: true };
        const found = await reader.children(parent.table, new Map(parents).values(), reference, child, lock);
        if (found.length === 0) return undefined;
        if (child.key.length === 0) throw new Untrackable(`${reader.label(child)} has no key`);
        const watched = this.watch(child);
        watched.parents.set(reference, parent);
        return { watched, rows: byKey(child, found) };
      });
    } catch (error) {
      const reason = reasonOf(
        error,
        `the login cannot read and lock the rows of ${reader.label(reference.child)}`,
      );
      this.unread.push({ table: reference.child, reason });
      return undefined;
    }
  }
}

/** What a foreign key does to the rows that refer to some rows, if anything. */
function effectThrough(reference: Reference, { deletes, columns }: Effect): Effect | undefined {
  const onDelete = deletes ? reference.onDelete : 'no action';
  const onUpdate = reference.parentColumns.some((name) => columns.includes(name))
    ? reference.onUpdate
    : 'no action';
  const updates = onUpdate === 'cascade' || onUpdate.startsWith('set') || onDelete.startsWith('set');
  if (!updates && onDelete !== 'cascade') return undefined;
  return { deletes: onDelete === 'cascade', columns: updates ? reference.childColumns : [] };
}

function isReferable(table: StoredTable, name: string): boolean {
  return columnNamed(table, name)?.referable !== false;
}
