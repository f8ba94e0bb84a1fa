import type { Rows } from '../../../core/result.js';
import { RowWriter } from '../../../rows/row-writer.js';
import type { BatchItem } from '../../batch.js';
import { SqlError } from '../../errors.js';
import { tableKey } from '../../schema/model.js';
import { PrefetchMiss } from '../failures.js';
import type { Query, Row, RowQuery, RowVariable } from '../model.js';
import { type Lookup, variableName } from '../row-queries.js';
import { ownItem } from '../statement-queue.js';
import { TableReader } from '../table-reader.js';

/** Each table that a cascade can reach is read, whether or not it turns out to have any of the rows. */
const MAX_ROW_QUERIES = 40;

/** A statement that a capture is expected to send. */
export interface Planned {
  readonly item: BatchItem;
  /** Set where it reads a table's rows. */
  readonly query?: RowQuery;
  /** Set where later queries look for rows by values of these. */
  variable?: RowVariable;
  /** Set where the plan depended on its answer, so that the engine has been asked already. */
  readonly answer?: Rows;
}

/**
 * Stands in for a `TableReader`, to learn which statements a capture will send. The catalogue's answers come from the
 * cache. Each query for rows gives one placeholder row, so that the capture goes on to every table that it could
 * reach. It throws `PrefetchMiss` where the statements cannot be known beforehand.
 */
export class Planner extends TableReader {
  readonly before: Planned[] = [];
  write: BatchItem | undefined;
  readonly after: Planned[] = [];
  /** The functions that the queries call because they were not volatile. */
  readonly calledFunctions: (readonly string[])[] = [];
  /** By the text in each cell of its placeholder row. */
  readonly #rowQueries = new Map<string, Planned>();
  readonly #foreignKeysFollowed = new Set<string>();

  /** With no savepoint of its own, it cannot go on after an error. */
  override attempt<T>(work: () => Promise<T>): Promise<T> {
    return work().catch((error: unknown) =>
      Promise.reject(error instanceof SqlError ? new PrefetchMiss() : error),
    );
  }

  override async anyVolatile(names: readonly string[]): Promise<boolean> {
    const isVolatile = await super.anyVolatile(names);
    if (!isVolatile) this.calledFunctions.push(names);
    return isVolatile;
  }

  override async count(text: string, values?: readonly unknown[]): Promise<number> {
    // This query runs at once, and is not taken back if a function has become volatile.
    const ask: Query = async (sql, bound) => this.valuesOf(await this.queue.run(ownItem(sql, bound)));
    for (const names of this.calledFunctions)
      if (await this.engine.anyVolatile(names, ask)) throw new PrefetchMiss();
    const item = ownItem(text, values);
    const answer = await this.queue.run(item);
    this.#add({ item, answer });
    return Number(this.valuesOf<[number]>(answer)[0]?.[0]);
  }

  override async rows(query: RowQuery): Promise<Row[]> {
    const { text, values } = query.select(query.table.columns);
    const placeholder = String(this.#rowQueries.size);
    this.#rowQueries.set(placeholder, this.#add({ item: ownItem(text, values), query }));
    if (this.before.filter((planned) => planned.query).length > MAX_ROW_QUERIES) throw new PrefetchMiss();
    return [query.table.columns.map(() => placeholder)];
  }

  protected override async send(item: BatchItem): Promise<Rows> {
    if (item.statement.builtIn) this.#add({ item });
    else this.write = item;
    return new RowWriter(item.limits, item.shape).finish();
  }

  protected override async readCatalogue(item: BatchItem): Promise<Rows> {
    this.#add({ item });
    const known = this.options.cache?.get(item.statement);
    if (known instanceof Error) throw known;
    return known ?? this.cached(item, this.queue.run(item));
  }

  /** The values to look for are not known yet, so the query that finds them leaves them in a variable. */
  protected override async lookUp(lookup: Lookup): Promise<Row[]> {
    const { table, columns, source, sourceColumns, rows } = lookup;
    const [placeholder, ...others] = new Set(rows.map(([cell]) => cell));
    if (placeholder == null) return [];
    const [origin, name] = [this.#rowQueries.get(placeholder), variableName(placeholder)];
    const query = this.queries.byVariable(lookup, name);
    if (!query || !origin || others.length > 0 || !this.before.includes(origin)) {
      // After the write there is still time to ask.
      if (this.write) return [];
      throw new PrefetchMiss();
    }
    // On a second visit, as in a cycle, a capture leaves out the rows that it has seen.
    const foreignKey = JSON.stringify([tableKey(table), columns, tableKey(source), sourceColumns]);
    if (!this.write && this.#foreignKeysFollowed.has(foreignKey)) throw new PrefetchMiss();
    this.#foreignKeysFollowed.add(foreignKey);
    const held = new Set([...(origin.variable?.columns ?? []), ...sourceColumns]);
    origin.variable = { name, table: source, columns: [...held] };
    return this.rows(query);
  }

  #add(planned: Planned): Planned {
    (this.write ? this.after : this.before).push(planned);
    return planned;
  }
}
