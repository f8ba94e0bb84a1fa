import type { TableName } from '../../../sql/access/concealment.js';
import type { ReferentialAction } from '../../../sql/changes/model.js';
import {
  type Action,
  type ChangeTracking,
  type Query,
  type Reference,
  type StoredTable,
  Untrackable,
} from '../../../sql/changes/model.js';
import { together } from '../../../sql/changes/statement-queue.js';
import { ifUnanswerable, SqlError } from '../../../sql/errors.js';
import { backticked } from '../dialect.js';
import actingKeysSql from './acting-keys.sql';
import columnsSql from './columns.sql';
import indexesSql from './indexes.sql';
import referencesSql from './references.sql';
import tableSql from './table.sql';
import { formOf, MYSQL_VALUES } from './values.js';
import { MYSQL_VARIABLES, readsJsonAsRows, variableType } from './variables.js';

const NO_SUCH_TABLE = '1146';
const VOLATILE_FUNCTION =
  /^(?:rand|random_bytes|uuid\w*|sys_guid|sysdate|sleep|benchmark|nextval|setval|last_insert_id|\w+_locks?)$/;
const WRITE_COUNTERS = [
  'insert',
  'insert_select',
  'replace',
  'replace_select',
  'update',
  'update_multi',
  'delete',
  'delete_multi',
];

export function mysqlTracking(location: string): ChangeTracking {
  return {
    ...MYSQL_VALUES,
    location,
    countsReplacedRows: true,
    // A KILL, and each server's time limit. A deadlock ends the transaction, which then runs again.
    interruptions: { lockTimeout: '1205', others: ['1317', '1969', '3024'] },
    dependsOnLastStatement: /\b(?:ROW_COUNT|FOUND_ROWS|WARNING_COUNT|ERROR_COUNT)\b/i,
    // Whatever was stored must be accepted again, and in UTC no time is ambiguous.
    beforeRestoring: ["SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', time_zone = '+00:00'"],
    variables: MYSQL_VARIABLES,
    describe,
    references,
    async counters(query) {
      // Only MariaDB counts the triggers that it runs.
      const names = [...WRITE_COUNTERS.map((name) => `'Com_${name}'`), "'Executed_triggers'"];
      const rows = await query<[string, string]>(`SHOW SESSION STATUS WHERE Variable_name IN (${names})`);
      return { statements: rows.reduce((sum, [, value]) => sum + Number(value), 0) };
    },
    async anyVolatile(names, query) {
      if (names.some((name) => VOLATILE_FUNCTION.test(name))) return true;
      const sql = `SELECT 1 AS found FROM information_schema.routines WHERE LOWER(routine_name) IN (${names.map(() => '?')})`;
      return (await query(sql, names)).length > 0;
    },
    quoteName: backticked,
    lock: (_alias, { waits }) => `FOR UPDATE${waits ? '' : ' NOWAIT'}`,
  };
}

type Text = string | null;
type TableRow = [
  schema: string,
  name: string,
  kind: string,
  storage: Text,
  events: Text,
  version: string,
  maxPacketBytes: number,
];
type ColumnRow = [
  name: string,
  dataType: string,
  charset: Text,
  nullable: number,
  hasDefault: number,
  extra: string,
  type: string,
  collation: Text,
];
type IndexRow = [name: string, nonUnique: number, column: Text, prefix: number | null];

async function describe(written: TableName, query: Query): Promise<StoredTable | undefined> {
  const named = [written.schema ?? null, written.name];
  // The first query also keeps the definition from changing until the transaction ends.
  const [isReadable, [found], columns, indexes] = await together([
    seesAllColumns(written, query),
    query<TableRow>(tableSql, [...named, ...named]),
    query<ColumnRow>(columnsSql, named),
    query<IndexRow>(indexesSql, named),
  ]);
  if (!found) return undefined;
  const [schema, name, kind, storage, events, version, maxPacketBytes] = found;
  const uniqueIndexes = [
    ...new Set(indexes.filter(([, nonUnique]) => !nonUnique).map(([index]) => index)),
  ].map((index) => indexes.filter(([each]) => each === index));
  const uniqueKeys = uniqueIndexes
    .filter((parts) => parts.every(([, , column, prefix]) => column !== null && prefix === null))
    .map((parts) => parts.map(([, , column]) => column as string));
  const isRequired = (each: string): boolean =>
    columns.some(([column, , , nullable]) => column === each && !nullable);
  return {
    schema,
    name,
    columns: columns.map(([column, dataType, charset, nullable, hasDefault, extra]) => ({
      name: column,
      type: formOf(dataType, charset),
      nullable: Boolean(nullable),
      hasDefault: Boolean(hasDefault),
      generated: /VIRTUAL|STORED/i.test(extra),
      setOnUpdate: /on update/i.test(extra),
      isDate: dataType.startsWith('date') || undefined,
      referable: indexes.some(([, , each]) => each === column),
    })),
    key: uniqueKeys.find((key) => key.every(isRequired)) ?? [],
    uniqueKeys,
    // InnoDB would scan a small table, and lock every row of it.
    indexHint(names) {
      const startsWithNames = ([index]: IndexRow): boolean => {
        const parts = indexes.filter(([each]) => each === index);
        return names.every((each, at) => parts[at]?.[2] === each);
      };
      const [index] = indexes.find(startsWithNames) ?? [];
      return index && `FORCE INDEX (${backticked(index)})`;
    },
    hasOtherUniqueKeys: uniqueKeys.length < uniqueIndexes.length,
    autoIncrement: columns.find((column) => /auto_increment/i.test(column[5]))?.[0],
    triggers: (events?.toLowerCase().split(',') ?? []) as Action[],
    mayHideTriggers: !/MariaDB/i.test(version),
    variableTypes: readsJsonAsRows(version) ? variableTypesOf(columns) : undefined,
    maxStatementBytes: Number(maxPacketBytes),
    obstacle:
      obstacleOf(kind, storage) ?? (isReadable ? undefined : 'has columns that the login cannot read'),
  };
}

function variableTypesOf(columns: readonly ColumnRow[]): Map<string, string> {
  const types = new Map<string, string>();
  for (const [name, dataType, charset, , , , columnType, collation] of columns) {
    const type = variableType(formOf(dataType, charset), columnType, collation);
    if (type) types.set(name, type);
  }
  return types;
}

function obstacleOf(kind: string, storage: string | null): string | undefined {
  if (kind !== 'BASE TABLE') return kind === 'VIEW' ? 'is a view' : 'is not a plain table';
  return storage === 'InnoDB' ? undefined : 'has no transactions';
}

/** The catalogue lists only the columns on which the login has a privilege. */
async function seesAllColumns({ schema, name }: TableName, query: Query): Promise<boolean> {
  const table = (schema === undefined ? [name] : [schema, name]).map(backticked).join('.');
  return (await errorCodeOf(query(`SELECT * FROM ${table} LIMIT 0`))) === undefined;
}

async function references({ schema = '', name }: TableName, query: Query): Promise<Reference[]> {
  type Part = [string, string, string, string, string, ReferentialAction, ReferentialAction];
  const [code, parts, counted] = await together([
    errorCodeOf(query(`SELECT 1 FROM ${backticked(schema)}.\`sluice: no such table\``)),
    query<Part>(referencesSql, [schema, name, schema, name]),
    // It may take the PROCESS privilege.
    query<[number]>(actingKeysSql, [schema, name]).catch(ifUnanswerable),
  ]);
  // Only a login that may read every table of a database is told that one is missing. Others do not see all foreign keys.
  if (code !== NO_SUCH_TABLE)
    throw new Untrackable('the login lacks SELECT on the whole database, so it cannot see every foreign key');
  const byName = new Map<string, Reference>();
  for (const part of parts) {
    const [childSchema, child, constraint, childColumn, parentColumn, onDelete, onUpdate] = part;
    const id = JSON.stringify([childSchema, child, constraint]);
    const { childColumns = [], parentColumns = [] } = byName.get(id) ?? {};
    byName.set(id, {
      child: { schema: childSchema, name: child },
      childColumns: [...childColumns, childColumn],
      parentColumns: [...parentColumns, parentColumn],
      onDelete,
      onUpdate,
    });
  }
  const visible = [...byName.values()];
  const acting = visible.filter(({ onDelete, onUpdate }) =>
    /cascade|set null/.test(`${onDelete} ${onUpdate}`),
  );
  if (Number(counted?.[0]?.[0] ?? 0) > acting.length)
    throw new Untrackable('a foreign key can change rows in a database that the login cannot see');
  return visible;
}

function errorCodeOf(reading: Promise<unknown>): Promise<string | undefined> {
  return reading.then(
    () => undefined,
    (error: unknown) => {
      if (error instanceof SqlError) return error.engineCode;
      throw error;
    },
  );
}
