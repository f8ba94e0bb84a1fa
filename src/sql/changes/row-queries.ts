import { randomBytes } from 'node:crypto';
import type { TableName } from '../access/concealment.js';
import {
  type Cell,
  type ChangeTracking,
  type Fragment,
  type Lock,
  MAX_ROWS,
  type Row,
  type RowQuery,
  type RowVariable,
  type StoredColumn,
  type TableLayout,
} from './model.js';
import { inChunks, positionsOf } from './rows.js';

/** A search for the rows of `table` whose `columns` have the values that one of `rows` has in `sourceColumns`. */
export interface Lookup {
  /** With only the columns to read. */
  readonly table: TableLayout;
  readonly columns: readonly string[];
  /** The table that `rows` are of. */
  readonly source: TableLayout;
  readonly sourceColumns: readonly string[];
  readonly rows: readonly Row[];
  readonly lock: Lock;
  /** See `StoredTable.indexHint`. */
  readonly hint: string | undefined;
}

/** SQLite takes a chain of 1000 operators at most. */
const COMPOSITE_KEYS_PER_QUERY = 200;
const KEYS_PER_QUERY = 10_000;
/** A caller's SQL cannot guess it, and so cannot change a variable of ours. */
const VARIABLE_PREFIX = `sluice_${randomBytes(6).toString('hex')}`;

export function variableName(suffix: string): string {
  return `${VARIABLE_PREFIX}_${suffix}`;
}

/** Writes the SQL that reads exact rows. */
export class RowQueries {
  constructor(private readonly engine: ChangeTracking) {}

  nameOf({ schema, name }: TableName): string {
    return (schema === undefined ? [name] : [schema, name]).map(this.engine.quoteName).join('.');
  }

  /** The select list that gives these columns' cells. */
  cells(columns: readonly StoredColumn[], alias: string, prefix = 'c'): string {
    const { cell, quoteName } = this.engine;
    const sql = (column: StoredColumn): string =>
      cell(`${quoteName(alias)}.${quoteName(column.name)}`, column);
    return columns.map((column, index) => `${sql(column)} AS ${prefix}${index}`).join(', ');
  }

  literal(cell: Cell | undefined, column: StoredColumn): string {
    return cell == null ? 'NULL' : this.engine.literal(cell, column);
  }

  /** The condition that a row has the key of one of these. */
  hasKeyOf(table: TableLayout, rows: readonly Row[]): string {
    return this.#isAmong(table.key, this.#tuples(table, table.key, rows));
  }

  where(table: TableLayout, { text, values }: Fragment, lock?: Lock, hint = ''): RowQuery {
    return this.from(table, { text: `${this.nameOf(table)} ${hint} WHERE ${text}`, values }, lock);
  }

  /** `source` is all that follows `FROM`. */
  from(table: TableLayout, source: Fragment, lock?: Lock): RowQuery {
    const locking = lock ? this.engine.lock(this.engine.quoteName(table.name), lock) : '';
    return {
      table,
      lock,
      select: (columns) => ({
        text: `SELECT ${this.cells(columns, table.name)} FROM ${source.text}\nLIMIT ${MAX_ROWS + 1} ${locking}`,
        values: source.values,
      }),
    };
  }

  /** A lookup with its values written out, in as many queries as they need. */
  byLiterals({ table, columns, source, sourceColumns, rows, lock, hint }: Lookup): RowQuery[] {
    const size = columns.length > 1 ? COMPOSITE_KEYS_PER_QUERY : KEYS_PER_QUERY;
    return [...inChunks(this.#tuples(source, sourceColumns, rows), size)].map((tuples) =>
      this.where(table, { text: this.#isAmong(columns, tuples), values: [] }, lock, hint),
    );
  }

  /** A lookup of the values that a variable holds. Undefined where the engine has none for their types. */
  byVariable(
    { table, columns, source, sourceColumns, lock, hint }: Lookup,
    name: string,
  ): RowQuery | undefined {
    const variable: RowVariable = { name, table: source, columns: sourceColumns };
    const text = this.engine.variables?.matching(variable, table, columns, hint ?? '');
    return text === undefined ? undefined : this.from(table, { text, values: [] }, lock);
  }

  /** Each row's literals for these columns. A NULL equals nothing, so such rows are left out. */
  #tuples(table: TableLayout, names: readonly string[], rows: readonly Row[]): string[][] {
    const positions = positionsOf(table, names);
    const tuples: string[][] = [];
    for (const row of rows) {
      if (positions.every((at) => row[at] !== null))
        tuples.push(positions.map((at) => this.literal(row[at], table.columns[at] as StoredColumn)));
    }
    return tuples;
  }

  #isAmong(names: readonly string[], tuples: readonly string[][]): string {
    const columns = names.map(this.engine.quoteName);
    if (columns.length === 1) return `${columns[0]} IN (${tuples.join(', ')})`;
    return tuples
      .map((tuple) => columns.map((column, at) => `${column} = ${tuple[at]}`).join(' AND '))
      .join(' OR ');
  }
}
