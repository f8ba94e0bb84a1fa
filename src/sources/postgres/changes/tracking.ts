import type { TableName } from '../../../sql/access/concealment.js';
import type {
  ChangeTracking,
  Query,
  Reference,
  ReferentialAction,
  StoredTable,
} from '../../../sql/changes/model.js';
import { quoteName, quoteText } from '../../../sql/text/tokens.js';
import countersSql from './counters.sql';
import referencesSql from './references.sql';
import tableSql from './table.sql';
import { POSTGRES_VARIABLES } from './variables.js';

const ACTIONS: Readonly<Record<string, ReferentialAction>> = {
  r: 'restrict',
  c: 'cascade',
  n: 'set null',
  d: 'set default',
};

export function postgresTracking(location: string): ChangeTracking {
  return {
    location,
    hasReturning: true,
    // A cancel or a timeout, a deadlock, and a failure to serialize.
    interruptions: { lockTimeout: '55P03', others: ['57014', '40P01', '40001'] },
    beforeRestoring: ['SET CONSTRAINTS ALL DEFERRED'],
    afterRestoring: 'SET CONSTRAINTS ALL IMMEDIATE',
    insertOption: 'OVERRIDING SYSTEM VALUE',
    variables: POSTGRES_VARIABLES,
    describe,
    references,
    async counters(query) {
      const rows = await query<[string, string, number, number, number]>(countersSql);
      return {
        tables: rows.map(([schema, name, inserted, updated, deleted]) => ({
          schema,
          name,
          inserted,
          updated,
          deleted,
        })),
      };
    },
    async anyVolatile(names, query) {
      const sql =
        "SELECT 1 FROM pg_catalog.pg_proc WHERE proname = ANY ($1::name[]) AND provolatile = 'v' LIMIT 1";
      return (await query(sql, [names])).length > 0;
    },
    transactions: {
      currentId: async (query) => String((await query('SELECT pg_catalog.txid_current()::text'))[0]?.[0]),
      async isCommitted(id, query) {
        const [[status] = []] = await query('SELECT pg_catalog.txid_status($1::int8)', [id]);
        return status === null ? undefined : status === 'committed';
      },
    },
    quoteName,
    lock: (alias, { deletes, waits }) =>
      `FOR ${deletes ? '' : 'NO KEY '}UPDATE OF ${alias}${waits ? '' : ' NOWAIT'}`,
    // The cast drops trailing spaces, which only a bpchar with no length would not get back.
    cell: (sql, { type }) => (type === 'bpchar' ? `pg_catalog.bpcharout(${sql})::text` : `${sql}::text`),
    // With the E, a backslash means the same under any setting.
    literal: (cell) =>
      cell.includes('\\') ? `E${quoteText(cell.replaceAll('\\', '\\\\'))}` : quoteText(cell),
    display: (cell) => cell,
  };
}

function regclass({ schema, name }: TableName): string {
  return schema === undefined ? quoteName(name) : `${quoteName(schema)}.${quoteName(name)}`;
}

async function describe(name: TableName, query: Query): Promise<StoredTable | undefined> {
  const [[definition] = []] = await query<[string]>(tableSql, [regclass(name)]);
  if (definition === undefined) return undefined;
  const table: StoredTable = JSON.parse(definition, (_name, value) => value ?? undefined);
  if (table.key) return table;
  // Each partition numbers its rows by itself.
  if (table.countedAs) return { ...table, key: [] };
  const columns = [...(table.columns ?? []), { name: 'ctid', type: 'tid', generated: true }];
  return { ...table, columns, key: ['ctid'], hasNoKey: true };
}

async function references(table: TableName, query: Query): Promise<Reference[]> {
  const rows = await query<[string, string, string, string, string, string]>(referencesSql, [
    regclass(table),
  ]);
  return rows.map(([schema, name, onDelete, onUpdate, childColumns, parentColumns]) => ({
    child: { schema, name },
    childColumns: JSON.parse(childColumns),
    parentColumns: JSON.parse(parentColumns),
    onDelete: ACTIONS[onDelete] ?? 'no action',
    onUpdate: ACTIONS[onUpdate] ?? 'no action',
  }));
}
