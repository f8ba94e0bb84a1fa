import type { Limits } from '../../../core/limits.js';
import type { Rows } from '../../../core/result.js';
import { SqlError } from '../../errors.js';
import { type Row, type StoredColumn, type StoredTable, Untrackable } from '../model.js';
import { byKey, columnNamed, keyReader, positionsOf, type RowMap } from '../rows.js';
import { LOCK, type TableReader } from '../table-reader.js';
import type { CandidateFinder } from './candidates.js';
import type { WatchedTable } from './cascades.js';
import { type Returned, runReturning } from './returning.js';
import type { WriteStatement } from './write-statement.js';

const INSUFFICIENT_PRIVILEGE = '42501';

/** Runs a write, and learns how the rows of its own table are afterwards: from `RETURNING`, or by reading them again. */
export class TargetRows {
  readonly usesReturning: boolean;
  readsWholeRows: boolean;
  readonly #table: StoredTable;
  #findNewRows: (() => Promise<Row[]>) | undefined;
  #returned: Returned | undefined;

  constructor(
    private readonly reader: TableReader,
    private readonly write: WriteStatement,
    private readonly finder: CandidateFinder,
    private readonly target: WatchedTable,
  ) {
    const { kind } = write.write;
    this.#table = target.table;
    this.readsWholeRows = target.table.mayHideTriggers === true;
    // With RETURNING, an update or a delete would pass over the rows that row security does not let it read.
    this.usesReturning =
      reader.engine.hasReturning === true &&
      (kind === 'insert' || (kind !== 'merge' && !this.#table.rowSecurity));
  }

  /** Call it once the cascades have been followed. */
  async prepare(): Promise<void> {
    const { kind } = this.write.write;
    if (this.usesReturning && kind === 'insert') {
      // Fails if the login may not read what our list names.
      await this.reader.select(this.#table, { text: '1 = 0', values: [] });
      await this.finder.checkSourceSize();
    }
    const addsKeys = kind === 'insert' || kind === 'merge' || this.target.keyMayChange;
    if (addsKeys && !this.usesReturning) this.#findNewRows = await this.finder.watchForNewRows();
  }

  /** Its errors are the write's own. */
  async run(limits: Limits): Promise<Rows> {
    const { reader, write } = this;
    if (!this.usesReturning) return reader.run(write.statement, limits);
    const returning = (): Promise<Returned> => runReturning(reader, write, this.#returnedColumns(), limits);
    const { rowSecurity } = this.#table;
    try {
      // Under row security, our list would fail the insert of a row that may be written but not read.
      this.#returned = await (rowSecurity ? reader.attempt(returning) : returning());
      return this.#returned.result;
    } catch (error) {
      if (!rowSecurity || !(error instanceof SqlError) || error.engineCode !== INSUFFICIENT_PRIVILEGE)
        throw error;
      return reader.run(write.statement, limits);
    }
  }

  async readAfter(): Promise<RowMap> {
    const [{ reader }, table, { before }] = [this, this.#table, this.target];
    if (this.usesReturning && !this.#returned)
      throw new Untrackable(`it writes rows of ${reader.label(table)} that the caller may not read`);
    const returned = this.#completed(this.#returned?.rows() ?? [], this.#returnedColumns());
    if (this.usesReturning && this.#returnsFinalRows) {
      if (this.write.write.kind === 'delete')
        return new Map([...before].filter(([key]) => !returned.has(key)));
      for (const [key, row] of before) if (!returned.has(key)) returned.set(key, row);
      return returned;
    }
    const columns = this.#columnsToRead();
    const known = returned.size > 0 ? new Map([...before, ...returned]) : before;
    const after = this.#completed(await reader.reread(table, known.values(), LOCK, columns), columns);
    for (const [key, row] of byKey(table, (await this.#findNewRows?.()) ?? [])) after.set(key, row);
    return after;
  }

  /** Whether nothing but the statement itself changes the table, and no row changes its key. */
  get #isStraightforward(): boolean {
    return this.target.parents.size === 0 && !this.target.keyMayChange && this.#table.triggers.length === 0;
  }

  get #returnsFinalRows(): boolean {
    const { kind, returning } = this.write.write;
    return this.#isStraightforward && (kind === 'delete' || !returning);
  }

  #returnedColumns(): readonly StoredColumn[] {
    const { columns, key } = this.#table;
    const needsValues = this.#returnsFinalRows && this.write.write.kind !== 'delete';
    return needsValues ? this.#columnsToRead() : columns.filter(({ name }) => key.includes(name));
  }

  /** After a plain update, only the key and the columns that it can have changed. */
  #columnsToRead(): readonly StoredColumn[] {
    const [table, { kind, assignments }] = [this.#table, this.write.write];
    const isPlainUpdate =
      kind === 'update' &&
      !this.finder.replaces &&
      this.#isStraightforward &&
      !this.readsWholeRows &&
      assignments.every(({ target }) => target.qualifier.length === 0 && columnNamed(table, target.name));
    if (!isPlainUpdate) return table.columns;
    return table.columns.filter(
      ({ name }) => table.key.includes(name) || this.target.changingColumns.has(name),
    );
  }

  /** Makes whole rows of some of their columns, with the rest as they were before. */
  #completed(parts: readonly Row[], columns: readonly StoredColumn[]): RowMap {
    const table = this.#table;
    if (columns.length === table.columns.length) return byKey(table, parts);
    const keyOf = keyReader({ ...table, columns });
    const positions = positionsOf(
      table,
      columns.map(({ name }) => name),
    );
    const rows: RowMap = new Map();
    for (const part of parts) {
      const key = keyOf(part);
      const row = this.target.before.get(key)?.slice() ?? table.columns.map(() => null);
      for (let at = 0; at < positions.length; at++) row[positions[at] as number] = part[at] ?? null;
      rows.set(key, row);
    }
    return rows;
  }
}
