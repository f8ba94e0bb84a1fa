import { columnsIn } from '../../analysis/index.js';
import { SqlError } from '../../errors.js';
import {
  type Fragment,
  type Lock,
  MAX_ROWS,
  type Row,
  type StoredColumn,
  type StoredTable,
  Untrackable,
} from '../model.js';
import { variableName } from '../row-queries.js';
import { byKey, columnNamed, type RowMap, writtenColumn } from '../rows.js';
import { type TableReader, tooManyRows } from '../table-reader.js';
import type { Piece, WriteStatement } from './write-statement.js';

/** Where a statement does not say which rows it acts on, a table of up to this many is read whole. */
const MAX_WHOLE_TABLE_ROWS = 10_000;
const ALL_ROWS: Fragment = { text: '1 = 1', values: [] };

/** The stored rows that a write may change, as they are before it. They are locked. */
export interface Candidates {
  readonly rows: RowMap;
  /** `matched`: by the statement's own condition. `conflicting`: by the keys that it inserts. */
  readonly foundBy: 'matched' | 'conflicting' | 'whole table';
}

/** Finds, before a write runs, where in its target to look for changes. It may miss: the engine's counts decide. */
export class CandidateFinder {
  constructor(
    private readonly reader: TableReader,
    private readonly statement: WriteStatement,
    private readonly table: StoredTable,
  ) {}

  /** Whether it deletes a row that is in the way of one that it writes. */
  get replaces(): boolean {
    const { kind, branches } = this.statement.write;
    const byDefinition = this.table.replacesOnConflict === true && kind !== 'delete';
    return byDefinition || branches.some(({ action }) => action === 'replace');
  }

  get mayDelete(): boolean {
    const { kind, branches } = this.statement.write;
    return kind === 'delete' || this.replaces || branches.some(({ action }) => action === 'delete');
  }

  /** Whether it inserts rows whose keys a query gives, with no function and no clock. */
  get copiesKeys(): boolean {
    const { write, statement } = this.statement;
    if (!write.source || write.source.kind === 'values' || /CURRENT_|LOCALTIME/i.test(statement.text))
      return false;
    const written = this.#writtenNames();
    const functions = this.statement.functionsIn([this.statement.with, write.source.span]);
    return functions.length === 0 && this.table.key.every((name) => written.includes(name));
  }

  async existing(): Promise<Candidates> {
    const { kind, branches } = this.statement.write;
    const isPlainInsert =
      kind === 'insert' && !this.replaces && branches.every(({ action }) => action === 'nothing');
    if (isPlainInsert) return { rows: new Map(), foundBy: 'conflicting' };
    const foundBy = kind === 'insert' ? 'conflicting' : 'matched';
    const rows = await (kind === 'insert' ? this.#conflicting() : this.#matched());
    if (rows) return { rows: byKey(this.table, rows), foundBy };
    // The write itself might not wait for these locks, so neither does this.
    const all = await this.#wholeTable({ deletes: this.mayDelete, waits: false });
    return { rows: byKey(this.table, all), foundBy: 'whole table' };
  }

  /**
   * For an engine that does not return the rows that it writes: gives a function that finds the rows with new keys.
   * It takes no locks, since those on the gaps between rows would make concurrent inserts deadlock.
   */
  async watchForNewRows(): Promise<() => Promise<Row[]>> {
    const { reader, table } = this;
    const pieces = await this.#newRowCondition();
    const where = pieces && this.statement.compose(pieces);
    const found = where && (await this.#unlessRejected(() => reader.select(table, where)));
    const known = byKey(table, found ?? (await this.#wholeTable()));
    return async () => {
      const now = byKey(table, await reader.select(table, found ? (where as Fragment) : ALL_ROWS));
      return [...now].flatMap(([key, row]) => (known.has(key) ? [] : [row]));
    };
  }

  /** Throws if an `INSERT … SELECT` would give more rows than can be kept. */
  async checkSourceSize(): Promise<void> {
    const { source } = this.statement.write;
    if (!source || source.kind === 'values') return;
    const pieces = [this.statement.with, '\nSELECT count(*) FROM (SELECT 1 FROM (', source.span];
    if (!(await this.#isRepeatable(pieces))) return;
    const { text, values } = this.statement.compose([...pieces, `\n) s LIMIT ${MAX_ROWS + 1}) s`]);
    const counted = await this.#unlessRejected(() => this.reader.count(text, values));
    if (counted !== undefined && counted > MAX_ROWS) throw tooManyRows();
  }

  async #matched(): Promise<Row[] | undefined> {
    const { reader, statement, table } = this;
    if (statement.write.kind === 'merge' || this.replaces) return undefined;
    const source = statement.rowSource(reader.queries.nameOf(table));
    if (!(await this.#isRepeatable([statement.with, ...source]))) return undefined;
    const lock = { deletes: this.mayDelete, waits: true };
    const hasOwnLimit = Boolean(statement.write.rows?.limit);
    const select = (columns: readonly StoredColumn[]): Fragment =>
      statement.compose([
        statement.with,
        `\nSELECT ${reader.queries.cells(columns, statement.alias)}`,
        ...source,
        hasOwnLimit ? '\n' : `\nLIMIT ${MAX_ROWS + 1} `,
        reader.engine.lock(reader.engine.quoteName(statement.alias), lock),
      ]);
    return this.#unlessRejected(() => reader.rows({ table, lock, hasOwnLimit, select }));
  }

  async #conflicting(): Promise<Row[] | undefined> {
    const { reader, statement, table } = this;
    const named = statement.write.branches.find(({ key }) => key)?.key;
    if (table.hasOtherUniqueKeys && !reader.engine.hasReturning) return undefined;
    const isNamed = (key: readonly string[]): boolean =>
      key.length === named?.length &&
      named.every((name) => key.includes(columnNamed(table, name)?.name ?? ''));
    const keys =
      table.uniqueKeys.some(isNamed) && !this.replaces ? table.uniqueKeys.filter(isNamed) : table.uniqueKeys;
    const conditions: Piece[][] = [];
    for (const key of keys.filter((each) => each.every((name) => this.#mayRepeatValue(name)))) {
      const condition = await this.#hasWrittenValues(key);
      if (!condition) return undefined;
      conditions.push(condition);
    }
    if (conditions.length === 0) return table.hasOtherUniqueKeys ? undefined : [];
    const where = statement.compose(anyOf(conditions));
    return this.#unlessRejected(async () =>
      reader.reread(table, await reader.select(table, where), { deletes: this.mayDelete, waits: true }),
    );
  }

  async #newRowCondition(): Promise<Piece[] | undefined> {
    const { table } = this;
    const { kind } = this.statement.write;
    if (kind === 'merge') return undefined;
    const ofKey = await this.#hasWrittenValues(table.key);
    const { autoIncrement } = table;
    if (kind === 'update') return ofKey;
    if (autoIncrement === undefined) {
      let condition = ofKey;
      for (const key of table.uniqueKeys) condition ??= await this.#hasWrittenValues(key);
      return condition;
    }
    const mayBeLower = this.#writtenNames().includes(autoIncrement);
    if (mayBeLower && !ofKey) return undefined;
    const column = this.reader.engine.quoteName(autoIncrement);
    const above = [`${column} > ${await this.#greatest(column)}`];
    return mayBeLower && ofKey ? anyOf([above, ofKey]) : above;
  }

  /** SQL for the greatest value that a counter's column now has, or for 0 if it has none. */
  async #greatest(column: string): Promise<string> {
    const { reader, table } = this;
    const [value, from] = [`coalesce(max(${column}), 0)`, `FROM ${reader.queries.nameOf(table)}`];
    const assigned = reader.engine.variables?.assign?.(variableName('greatest'), `SELECT ${value} ${from}`);
    if (assigned) return reader.execute(assigned.statement).then(() => assigned.variable);
    const [[greatest = ''] = []] = await reader.query<[string]>(
      `SELECT CAST(${value} AS CHAR) AS greatest ${from}`,
    );
    return String(BigInt(greatest));
  }

  /** Whether an inserted row can have a value in this column that a stored row has. */
  #mayRepeatValue(name: string): boolean {
    if (this.#writtenNames().includes(name)) return true;
    const column = columnNamed(this.table, name);
    return (
      name !== this.table.autoIncrement &&
      Boolean(column?.hasDefault || column?.generated || !column?.nullable)
    );
  }

  /** The columns that the statement gives values, in its order. */
  #writtenNames(): string[] {
    const { columns, assignments, source } = this.statement.write;
    const names = assignments.length > 0 ? assignments.map(({ target }) => target.name) : columns;
    if (names.length > 0 || !source) return names.map((name) => writtenColumn(this.table, name));
    if (source.columns?.length === 0) return [];
    const all = this.table.columns;
    // SQLite leaves generated columns out of an insert's values, and the others want DEFAULT for them.
    return (source?.columns?.length === all.length ? all : all.filter(({ generated }) => !generated)).map(
      ({ name }) => name,
    );
  }

  /** A condition that holds for the written rows, made of those of these columns whose values are known. */
  async #hasWrittenValues(names: readonly string[]): Promise<Piece[] | undefined> {
    const written = this.#writtenNames();
    let pieces: Piece[] = [];
    for (const name of names.filter((each) => written.includes(each))) {
      const values = this.#valuesOf(written.indexOf(name), written.length);
      if (!values || !(await this.#isRepeatable(values))) continue;
      pieces = pieces.concat(
        `${pieces.length > 0 ? ' AND ' : ''}${this.reader.engine.quoteName(name)} IN (`,
        values,
        '\n)',
      );
    }
    return pieces.length > 0 ? pieces : undefined;
  }

  /** A list of the values that go into one column, or a query for them. */
  #valuesOf(position: number, width: number): Piece[] | undefined {
    const { source, assignments } = this.statement.write;
    if (source && source.kind !== 'values') {
      const names = Array.from({ length: width }, (_, at) => `c${at}`);
      const query = `\n) SELECT c${position} FROM sluice_source`;
      return [`WITH sluice_source (${names}) AS (`, this.statement.with, '\n', source.span, query];
    }
    const { clauses, statement } = this.statement;
    const assigned = assignments[position]?.value;
    if (assigned && columnsIn(assigned).length > 0) return undefined;
    const spans = (
      assigned ? [assigned.span] : clauses.valueRows.flatMap((row) => row[position] ?? [])
    ).filter(({ start, end }) => !/^\s*DEFAULT\s*$/i.test(statement.text.slice(start, end)));
    return spans.length > 0
      ? spans.flatMap((span, index) => (index === 0 ? [span] : [', ', span]))
      : undefined;
  }

  /** Whether evaluating these pieces an extra time changes nothing, and gives what the write will get. */
  async #isRepeatable(pieces: readonly Piece[]): Promise<boolean> {
    const names = this.statement.functionsIn(pieces);
    if (names.includes(':=')) return false;
    return names.length === 0 || !(await this.reader.anyVolatile(names));
  }

  async #wholeTable(lock?: Lock): Promise<Row[]> {
    const { reader, table } = this;
    const count = await reader.count(
      `SELECT count(*) FROM (SELECT 1 FROM ${reader.queries.nameOf(table)} LIMIT ${MAX_WHOLE_TABLE_ROWS + 1}) s`,
    );
    if (count <= MAX_WHOLE_TABLE_ROWS) return reader.select(table, ALL_ROWS, lock);
    throw new Untrackable(`the rows of ${reader.label(table)} that it changes cannot be told from its text`);
  }

  /** Undefined if the engine rejects a query that was made from the statement's parts. */
  #unlessRejected<T>(read: () => Promise<T>): Promise<T | undefined> {
    return this.reader.attempt(read).catch((error: unknown) => {
      if (error instanceof SqlError) return undefined;
      throw error;
    });
  }
}

function anyOf(conditions: readonly Piece[][]): Piece[] {
  return conditions.flatMap((condition, index) => [index === 0 ? '(' : ' OR (', ...condition, ')']);
}
