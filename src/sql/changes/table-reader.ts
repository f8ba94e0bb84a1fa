import type { Limits } from '../../core/limits.js';
import type { Rows } from '../../core/result.js';
import { escapedRowList } from '../../rows/row-text.js';
import { lengthOf, unescapeJson } from '../../rows/wire.js';
import type { Concealment, TableName } from '../access/concealment.js';
import type { BatchItem } from '../batch.js';
import { SqlError } from '../errors.js';
import { tableKey } from '../schema/model.js';
import type { SqlStatement } from '../statement.js';
import { asRecoverable, isRecoverable, TransactionLost } from './failures.js';
import {
  type Cell,
  type ChangeTracking,
  type Fragment,
  type Lock,
  MAX_BYTES,
  MAX_ROWS,
  type Query,
  type Reference,
  type Row,
  type RowQuery,
  type StoredTable,
  type TableLayout,
  Untrackable,
} from './model.js';
import type { CatalogueCache } from './prefetch/catalogue-cache.js';
import type { Prefetch } from './prefetch/prefetch.js';
import { type Lookup, RowQueries } from './row-queries.js';
import { positionsOf } from './rows.js';
import { ownItem, READ_LIMITS, type StatementQueue, together } from './statement-queue.js';

export const LOCK: Lock = { deletes: false, waits: true };

/** By all calls together. Rows are read before a change and after it. */
export const MAX_BYTES_READ = 2 * MAX_BYTES;
let bytesHeld = 0;

export const tooManyRows = (): Untrackable =>
  new Untrackable(`it reaches more than ${MAX_ROWS.toLocaleString('en')} rows`);
const tooManyBytes = (): Untrackable =>
  new Untrackable(`its rows take more than ${MAX_BYTES / 1024 / 1024} MB`);

interface ReaderOptions {
  readonly concealment: Concealment | undefined;
  /** Takes the catalogue's answers. */
  readonly cache?: CatalogueCache;
  /** An undo reads no more than was saved, so it needs no limit. */
  readonly isUnlimited?: boolean;
}

/** Reads tables' definitions and exact rows within one transaction. */
export class TableReader {
  readonly queries: RowQueries;
  /** While it is set, statements are answered from it. */
  prefetch: Prefetch | undefined;
  #bytesRead = 0;
  readonly #tables = new Map<string, StoredTable>();
  readonly #references = new Map<string, Reference[]>();
  #savepoints = 0;

  constructor(
    readonly engine: ChangeTracking,
    readonly queue: StatementQueue,
    readonly options: ReaderOptions,
  ) {
    this.queries = new RowQueries(engine);
  }

  /** Call it before anything else, with the author of what would have been the transaction's first statement. */
  async open(author: SqlStatement['author']): Promise<void> {
    if (this.engine.opensByAuthor && author !== 'operator')
      await this.run({ text: 'SELECT 1', values: [], author, valueSpans: [], reusable: true }, READ_LIMITS);
  }

  /** Runs a statement of the caller's. */
  run(statement: SqlStatement, limits: Limits, shape = this.queue.shape): Promise<Rows> {
    return this.send({ statement, limits, shape });
  }

  execute(text: string, values?: readonly unknown[]): Promise<Rows> {
    return this.send(ownItem(text, values));
  }

  readonly query: Query = async (text, values) => this.valuesOf(await this.execute(text, values));

  /** Runs a query for one number. */
  async count(text: string, values?: readonly unknown[]): Promise<number> {
    return Number((await this.query<[number]>(text, values))[0]?.[0]);
  }

  valuesOf<Values>(rows: Rows): Values[] {
    if (rows.truncated) throw rows.truncated.limit === 'maxRows' ? tooManyRows() : tooManyBytes();
    if (!this.options.isUnlimited) this.#countBytes(lengthOf(rows.pieces));
    if (rows.warnings?.some(({ code }) => code === 'invalid-utf8'))
      throw new Untrackable('it reaches text that is not valid UTF-8');
    return rows.count === 0 ? [] : JSON.parse(unescapeJson(escapedRowList(rows)));
  }

  /** Call it once the rows that it read are no longer held. */
  release(): void {
    bytesHeld -= this.#bytesRead;
    this.#bytesRead = 0;
  }

  /** Runs `work` under a savepoint, so that the transaction survives its failure. */
  async attempt<T>(work: () => Promise<T>): Promise<T> {
    const { queue } = this;
    // No name is used twice, so a savepoint that was never made cannot be mistaken for an earlier one.
    const savepoint = `SAVEPOINT sluice_${++this.#savepoints}`;
    // It is made with the next statement, and never if `work` sends none.
    queue.defer(savepoint);
    let result: T;
    try {
      result = await work();
    } catch (failure) {
      const error = asRecoverable(failure);
      if (queue.withdraw(savepoint) || !isRecoverable(error)) throw error;
      // A deadlock can end the whole transaction, and some products that speak an engine's protocol have no savepoints.
      await queue
        .run(ownItem(`ROLLBACK TO ${savepoint}`))
        .catch(() => Promise.reject(new TransactionLost(error)));
      queue.defer(`RELEASE ${savepoint}`);
      throw error;
    }
    if (!queue.withdraw(savepoint)) queue.defer(`RELEASE ${savepoint}`);
    return result;
  }

  /** A table's name for a message. */
  label(table: TableName): string {
    return this.options.concealment?.hides(table) ? 'a hidden table' : table.name;
  }

  async table(name: TableName): Promise<StoredTable> {
    const known = this.#tables.get(tableKey(name));
    const described = known ?? (await this.engine.describe(name, this.#catalogue));
    if (!described) throw new Untrackable(`the definition of ${this.label(name)} cannot be read`);
    if (described.obstacle) throw new Untrackable(`${this.label(described)} ${described.obstacle}`);
    // A table is one object however it is named.
    const table = this.#tables.get(tableKey(described)) ?? described;
    this.#tables.set(tableKey(name), table).set(tableKey(table), table);
    return table;
  }

  async references(table: StoredTable): Promise<Reference[]> {
    const references =
      this.#references.get(tableKey(table)) ?? (await this.engine.references(table, this.#catalogue));
    this.#references.set(tableKey(table), references);
    return references;
  }

  /** See `ChangeTracking.anyVolatile`. */
  async anyVolatile(names: readonly string[]): Promise<boolean> {
    return this.engine.anyVolatile(names, this.#catalogue);
  }

  /** It throws if there are too many. */
  async rows(query: RowQuery): Promise<Row[]> {
    const sql = query.select(query.table.columns);
    const rows = await this.query<Row>(sql.text, sql.values);
    this.prefetch?.noteRows(sql, rows);
    return rows;
  }

  /** The rows that meet a condition. */
  select(table: TableLayout, where: Fragment, lock?: Lock): Promise<Row[]> {
    return this.rows(this.queries.where(table, where, lock));
  }

  /** Locks and reads the rows that now have the keys of these. */
  reread(table: TableLayout, rows: Iterable<Row>, lock = LOCK, columns = table.columns): Promise<Row[]> {
    const byKey = { childColumns: table.key, parentColumns: table.key };
    return this.children(table, rows, byKey, { ...table, columns }, lock);
  }

  /** Locks and reads the rows of `child` that refer to these. */
  children(
    parent: TableLayout,
    rows: Iterable<Row>,
    { childColumns, parentColumns }: Pick<Reference, 'childColumns' | 'parentColumns'>,
    child: TableLayout,
    lock = LOCK,
  ): Promise<Row[]> {
    return this.lookUp({
      table: child,
      columns: childColumns,
      source: parent,
      sourceColumns: parentColumns,
      rows: [...rows],
      lock,
      hint: this.#tables.get(tableKey(child))?.indexHint?.(childColumns),
    });
  }

  protected async send(item: BatchItem): Promise<Rows> {
    return this.prefetch?.answer(item.statement) ?? this.queue.run(item);
  }

  protected readCatalogue(item: BatchItem): Promise<Rows> {
    return this.cached(item, this.send(item));
  }

  /** Puts the catalogue's answer in the cache, even where it is an error. */
  protected async cached({ statement }: BatchItem, answer: Promise<Rows>): Promise<Rows> {
    const outcome = await answer.catch((error: unknown) =>
      error instanceof SqlError ? error : Promise.reject(error),
    );
    this.options.cache?.set(statement, outcome);
    return answer;
  }

  protected async lookUp(lookup: Lookup): Promise<Row[]> {
    // An undo runs in a mode that takes any date.
    if (!this.options.isUnlimited) this.#checkDates(lookup);
    for (const { name } of this.prefetch?.variablesFor(lookup) ?? []) {
      const query = this.queries.byVariable(lookup, name);
      if (query && this.prefetch?.has(query.select(query.table.columns))) return this.rows(query);
    }
    const queries = this.queries.byLiterals(lookup);
    // Otherwise each query may find any amount, which is checked before the next.
    const isBounded = this.options.isUnlimited && lookup.columns === lookup.table.key;
    if (isBounded) return (await together(queries.map((query) => this.rows(query)))).flat();
    const found: Row[] = [];
    for (const query of queries) {
      for (const row of await this.rows(query)) found.push(row);
      if (found.length > 2 * MAX_ROWS) throw tooManyRows();
    }
    return found;
  }

  /** A search that finds nothing must mean that there is nothing. */
  #checkDates({ source, sourceColumns, rows }: Lookup): void {
    const dates = positionsOf(source, sourceColumns).filter((at) => source.columns[at]?.isDate);
    const isLost = (cell: Cell | undefined): boolean =>
      cell != null && this.engine.canFindDate?.(cell) === false;
    if (dates.some((at) => rows.some((row) => isLost(row[at]))))
      throw new Untrackable(`a key of ${this.label(source)} holds an invalid date`);
  }

  readonly #catalogue: Query = async (text, values) =>
    this.valuesOf(await this.readCatalogue(ownItem(text, values)));

  #countBytes(bytes: number): void {
    this.#bytesRead += bytes;
    bytesHeld += bytes;
    if (this.#bytesRead > MAX_BYTES_READ) throw tooManyBytes();
    if (bytesHeld > MAX_BYTES_READ)
      throw new Untrackable('other large changes were using the memory for saved rows');
  }
}
