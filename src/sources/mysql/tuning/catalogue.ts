import type { Call } from '../../../core/call.js';
import { asCatalogueRows, catalogueCall } from '../../../sql/schema/catalogue.js';
import { type CatalogueRow, grouped } from '../../../sql/schema/catalogue-rows.js';
import type { MysqlSource } from '../capability.js';
import { backticked } from '../dialect.js';
import { namedQuery } from '../named-query.js';
import { batchedRows } from '../schema/batched-rows.js';
import indexColumns from './sql/index-columns.sql';
import tables from './sql/tables.sql';

/** MySQL would otherwise give sizes and counters that are up to a day old. */
const FRESH_STATISTICS = namedQuery('SET /*!80003 information_schema_stats_expiry = 0, */ sql_notes = 1');

export const tableOf = (row: CatalogueRow): string =>
  `${backticked(row.table_schema)}.${backticked(row.table_name)}`;

export interface StoredIndex {
  /** Qualified and quoted. */
  readonly table: string;
  readonly name: string;
  readonly unique: boolean;
  /** Whether it is an ordinary B-tree on columns, and so can stand in for another. */
  readonly isPlain: boolean;
  /** Quoted, with a prefix's length and direction. */
  readonly keys: readonly string[];
}

/** The tables and indexes of the source's database, or of all if it names none. Each is read once. */
export class Catalogue {
  #tables: Promise<CatalogueRow[]> | undefined;
  #indexes: Promise<StoredIndex[]> | undefined;

  constructor(
    private readonly database: MysqlSource,
    private readonly call: Call,
  ) {}

  rows(sql: string, values: Readonly<Record<string, unknown>> = {}): Promise<CatalogueRow[]> {
    return batchedRows(this.database, namedQuery(sql, values), this.call);
  }

  tables(): Promise<CatalogueRow[]> {
    this.#tables ??= this.database
      .readAll([FRESH_STATISTICS, namedQuery(tables)], catalogueCall(this.call))
      .then((results) => results.flatMap(asCatalogueRows));
    return this.#tables;
  }

  indexes(): Promise<StoredIndex[]> {
    this.#indexes ??= this.rows(indexColumns).then((rows) =>
      [...grouped(rows, (row) => `${tableOf(row)} ${row.index_name}`).values()].map(indexOf),
    );
    return this.#indexes;
  }
}

function indexOf(columns: readonly CatalogueRow[]): StoredIndex {
  const [first = {}] = columns;
  // MySQL and MariaDB each have a word for an index that queries do not use.
  const isUsed = first.is_visible !== 'NO' && first.ignored !== 'YES';
  return {
    table: tableOf(first),
    name: String(first.index_name),
    unique: Number(first.non_unique) === 0,
    isPlain: isUsed && first.index_type === 'BTREE' && columns.every(({ column_name }) => column_name),
    keys: columns.map(
      ({ column_name, sub_part, collation }) =>
        backticked(column_name) + (sub_part ? `(${sub_part})` : '') + (collation === 'D' ? ' DESC' : ''),
    ),
  };
}
