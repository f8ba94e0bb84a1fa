import type { TableName } from '../access/concealment.js';

export const MAX_ROWS = 100_000;
export const MAX_BYTES = 64 * 1024 * 1024;

/** A stored value as text from which its engine can make the same value again. */
export type Cell = string | null;
/** One cell for each of a table's columns. */
export type Row = readonly Cell[];
export type ReferentialAction = 'no action' | 'restrict' | 'cascade' | 'set null' | 'set default';
export type Action = 'insert' | 'update' | 'delete';

export interface StoredColumn {
  readonly name: string;
  /** What the engine's `cell` and `literal` need to know of its type. */
  readonly type: string;
  readonly nullable?: boolean;
  /** Set where it cannot be written. */
  readonly generated?: boolean;
  /** Set where an insert that leaves it out may store something other than NULL. */
  readonly hasDefault?: boolean;
  /** Set where every update changes it, unless the update assigns it. */
  readonly setOnUpdate?: boolean;
  /** Set where it holds dates, of which the engine may store some that it cannot search for. */
  readonly isDate?: boolean | undefined;
  /** False where no foreign key can refer to it. */
  readonly referable?: boolean;
}

/** A table as the engine's catalogue describes it within the transaction. */
export interface StoredTable extends TableName {
  readonly columns: readonly StoredColumn[];
  /** The columns that identify a row. Empty if none do. */
  readonly key: readonly string[];
  /** Set where `key` is only the row's place in storage, which serves a preview and no undo. */
  readonly hasNoKey?: boolean;
  /** The primary key is among them. */
  readonly uniqueKeys: readonly (readonly string[])[];
  /** Set where a unique index compares something other than its columns' plain values. */
  readonly hasOtherUniqueKeys?: boolean;
  /** The column whose generated values are above all that it holds. */
  readonly autoIncrement?: string | undefined;
  /** Set where the table's own definition resolves a conflict by deleting the other row. */
  readonly replacesOnConflict?: boolean;
  /** What its triggers and rules act on. */
  readonly triggers: readonly Action[];
  /** Set where it may have triggers that neither the catalogue shows this login nor the counters count. */
  readonly mayHideTriggers?: boolean;
  /** Set where the engine hides some of its rows from this caller. */
  readonly rowSecurity?: boolean;
  /** The partitioned table under which `Counters.tables` counts it. */
  readonly countedAs?: TableName;
  /** What follows its name so that a search by these columns locks only the rows that it finds. */
  indexHint?(columns: readonly string[]): string | undefined;
  /** By column, the type under which the engine's `RowVariables` hold it, where that is not `StoredColumn.type`. */
  readonly variableTypes?: ReadonlyMap<string, string>;
  /** The size of the largest statement that its server takes. */
  readonly maxStatementBytes?: number;
  /** Why its rows cannot be followed. It ends the sentence "orders …": `is a view`. */
  readonly obstacle?: string | undefined;
}

/** What it takes to read a table's rows. */
export type TableLayout = Pick<
  StoredTable,
  'schema' | 'name' | 'columns' | 'key' | 'indexHint' | 'variableTypes'
>;

/** A foreign key, seen from the table that it refers to. */
export interface Reference {
  readonly child: TableName;
  readonly childColumns: readonly string[];
  readonly parentColumns: readonly string[];
  readonly onDelete: ReferentialAction;
  readonly onUpdate: ReferentialAction;
}

export interface TableCounts extends TableName {
  readonly inserted: number;
  readonly updated: number;
  readonly deleted: number;
}

/** The engine's own running totals for this session, of whichever kind it keeps. A capture must agree with them. */
export interface Counters {
  readonly tables?: readonly TableCounts[];
  /** Changed rows, with those of cascades and triggers. */
  readonly rows?: number;
  /** Statements that change rows, with those in triggers and routines. */
  readonly statements?: number;
}

/** Runs a query of Sluice's own in the write's transaction. Each row is a list of values. */
export type Query = <Values = unknown[]>(text: string, values?: readonly unknown[]) => Promise<Values[]>;

/** SQL with the values of its placeholders. */
export interface Fragment {
  readonly text: string;
  readonly values: readonly unknown[];
}

export interface Lock {
  readonly deletes: boolean;
  readonly waits: boolean;
}

/** A query for rows of one table. */
export interface RowQuery {
  readonly table: TableLayout;
  readonly lock: Lock | undefined;
  /** Set where it has the write's `LIMIT`. */
  readonly hasOwnLimit?: boolean;
  /** Gives these columns' cells, as `c0`, `c1` and so on. */
  select(columns: readonly StoredColumn[]): Fragment;
}

/** A variable of the session that holds these cells of each row that a query found. */
export interface RowVariable {
  readonly name: string;
  readonly table: TableLayout;
  readonly columns: readonly string[];
}

/** How a query finds rows by what an earlier one of the same batch found, with no round trip between them. */
export interface RowVariables {
  /**
   * Statements that fill `variable`, if there is one, and of which the last gives the query's rows. They may fail
   * where those are over `MAX_ROWS` or `maxBytes`. Undefined where it cannot hold the table's key.
   */
  fill(
    query: RowQuery,
    variable: RowVariable | undefined,
    options: { readonly maxBytes: number; selectFrom(source: string): RowQuery },
  ): Fragment[] | undefined;
  /** What follows `FROM` in a query for the rows whose `columns` have the variable's values. Undefined as above. */
  matching(
    variable: RowVariable,
    table: TableLayout,
    columns: readonly string[],
    hint: string,
  ): string | undefined;
  /** A statement that puts a query's one value in a variable, and the SQL for that variable. */
  assign?(name: string, query: string): { readonly statement: string; readonly variable: string };
}

/** What an engine supplies so that its writes can be previewed and undone. */
export interface ChangeTracking {
  /** Tells this database from another that a source of the same name might be. Undefined if it does not outlast the server. */
  readonly location: string | undefined;
  /** Set where the schema of its tables is always the same, and goes without saying. */
  readonly hasOneSchema?: boolean;
  /** Whether any write takes a `RETURNING` clause of ours. */
  readonly hasReturning?: boolean;
  /** Whether an upsert counts an updated row twice, and `REPLACE` counts the rows that it deletes. */
  readonly countsReplacedRows?: boolean;
  /** Matches SQL whose meaning would change if our statements ran before it. */
  readonly dependsOnLastStatement?: RegExp;
  /** Set where the author of a transaction's first statement decides how all of them are compiled. */
  readonly opensByAuthor?: boolean;
  /** The codes of errors that stop a statement from outside, and say nothing of whether its rows can be followed. */
  readonly interruptions?: { readonly lockTimeout: string; readonly others: readonly string[] };
  /** What an undo runs first. */
  readonly beforeRestoring: readonly string[];
  /** What it runs last, so that a dry run meets the checks of a commit. */
  readonly afterRestoring?: string;
  /** What follows `INSERT` and `UPDATE` so that a conflict is an error, whatever the table's definition says. */
  readonly conflictClause?: string;
  /** What an `INSERT` needs before `VALUES` to set any column. */
  readonly insertOption?: string;

  /** Resolves a name as a statement would. */
  describe(name: TableName, query: Query): Promise<StoredTable | undefined>;
  /** Throws `Untrackable` where some may be invisible to the login. */
  references(table: StoredTable, query: Query): Promise<Reference[]>;
  counters(query: Query): Promise<Counters>;
  /** Whether any function of these lower-case names may have an effect, or give another value each time. */
  anyVolatile(names: readonly string[], query: Query): Promise<boolean> | boolean;
  /** Set where a write and its reads can go in one batch. */
  readonly variables?: RowVariables;
  /** Where the engine can later tell how a transaction ended. */
  readonly transactions?: {
    currentId(query: Query): Promise<string>;
    /** Undefined if it no longer knows. */
    isCommitted(id: string, query: Query): Promise<boolean | undefined>;
  };

  quoteName(name: string): string;
  /** What ends a query in order to lock the rows of `alias` against others' writes. */
  lock(alias: string, lock: Lock): string;
  /** SQL for the `Cell` of a column. */
  cell(sql: string, column: StoredColumn): string;
  /** SQL for the value that a cell stands for. */
  literal(cell: string, column: StoredColumn): string;
  /** Whether `literal` would give another value than the one that was read. */
  isInexact?(cell: string, column: StoredColumn): boolean;
  /** Whether a query can find this cell of a column that `isDate`. */
  canFindDate?(cell: string): boolean;
  /** A cell as a person reads it. */
  display(cell: string, column: StoredColumn): string;
}

/** An insert has no `before`, and a delete no `after`. */
export type RowPair = readonly [before: Row | null, after: Row | null];

/** What one statement did to one table. */
export interface TableDiff {
  readonly table: Pick<StoredTable, 'schema' | 'name' | 'columns' | 'key'>;
  readonly rows: readonly RowPair[];
}

/** The kinds of change that a statement makes in one table. */
export interface TableActions {
  readonly table: StoredTable;
  readonly actions: readonly Action[];
  /** What an update may change. */
  readonly changingColumns: ReadonlySet<string>;
}

export const UNDOING: Readonly<Record<Action, Action>> = {
  insert: 'delete',
  update: 'update',
  delete: 'insert',
};

/** Why changes cannot be followed or undone. Its message ends the sentence "It cannot be undone: …". */
export class Untrackable extends Error {}

export function actionOf([before, after]: RowPair): Action {
  if (!before) return 'insert';
  return after ? 'update' : 'delete';
}
