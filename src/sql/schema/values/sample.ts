import { setImmediate as nextTick } from 'node:timers/promises';
import type { Call } from '../../../core/call.js';
import { Refusal } from '../../../core/errors.js';
import { rowValues } from '../../../rows/row-text.js';
import { concealmentOf } from '../../access/concealment.js';
import { tableAccess } from '../../access/table-access.js';
import type { SqlDatabase } from '../../database.js';
import { ifUnanswerable } from '../../errors.js';
import type { SqlStatement } from '../../statement.js';
import { kindOfType } from '../column-kinds.js';
import type { Table } from '../model.js';
import type { SchemaView } from '../view.js';
import { type ColumnProfile, MAX_VALUE_LENGTH, profileColumn, type TableProfile } from './profile.js';

const MAX_COLUMNS = 200;
const MAX_CELLS = 200_000;
const MAX_SAMPLE_BYTES = 4 * 1024 * 1024;
/** Enough of a document to show its keys. Text may hold JSON too, so all text is read this far. */
const MAX_TEXT_LENGTH = 10 * MAX_VALUE_LENGTH;
const UNREAD: TableProfile = { rowsRead: 0, complete: false, columns: new Map() };

/** A view or a foreign table can take any time to give its first row. */
export const canBeSampled = ({ kind, columns }: Table): boolean =>
  (kind === 'table' || kind === 'materialized view') && columns.length > 0;

/** Profiles a table's first rows, read as the caller: the engine applies grants and row-level security. */
export async function sampleTable(
  database: SqlDatabase,
  view: SchemaView,
  table: Table,
  maxRows: number,
  call: Call,
): Promise<TableProfile> {
  const introspection = await database.introspection();
  const { maskOf } = await tableAccess(database, table, call);
  const columns = table.columns
    .filter(({ name, type }) => kindOfType(type) !== 'binary' && !maskOf(name))
    .slice(0, MAX_COLUMNS);
  if (columns.length === 0) return UNREAD;
  const limit = Math.min(maxRows, Math.floor(MAX_CELLS / columns.length));
  const cells = columns.map(({ name, type }, position) => {
    const column = `t.${view.spell(name)}`;
    const mayBeLong = type === '' || /^(text|json)$/.test(kindOfType(type));
    return `${(mayBeLong && introspection.truncate?.(column, MAX_TEXT_LENGTH)) || column} AS c${position}`;
  });
  // One more row than is wanted shows whether there are more.
  const text = firstRows(database, `${cells.join(', ')} FROM ${view.nameOf(table)} t`, limit + 1);
  const limits = { ...call.limits, maxRows: limit + 1, maxResultBytes: MAX_SAMPLE_BYTES };
  const statement = await asCaller(database, text, call);
  if (!statement) return UNREAD;
  const result = await database.execute(statement, { ...call, limits });
  const rows = rowValues<unknown[]>(result);
  const complete = !result.truncated && rows.length <= limit;
  const statistics =
    complete || table.rowSecurity
      ? undefined
      : await introspection.readStatistics?.(table, call).catch(ifUnanswerable);

  const profiles = new Map<string, ColumnProfile>();
  for (const [position, { name, type }] of columns.entries()) {
    const values = rows.map((row) => row[position]);
    profiles.set(name, profileColumn(kindOfType(type), values, complete, statistics?.get(name)));
    // Calls go on between the columns of a large sample.
    if (rows.length * columns.length > 10_000) await nextTick();
  }
  return { rowsRead: rows.length, complete, columns: profiles };
}

/** A query for the first rows, from all that follows its SELECT. */
export function firstRows({ features }: SqlDatabase, rest: string, count: number): string {
  if (features?.rowLimit === 'top') return `SELECT TOP ${count} ${rest}`;
  return `SELECT ${rest} ${features?.rowLimit === 'fetch' ? `FETCH FIRST ${count} ROWS ONLY` : `LIMIT ${count}`}`;
}

/** Undefined where the caller may not read it at all. */
async function asCaller(database: SqlDatabase, text: string, call: Call): Promise<SqlStatement | undefined> {
  const statement = { text, values: [], author: 'model', reusable: false } as const;
  if (concealmentOf(database, call).isEmpty) return { ...statement, author: 'operator' };
  try {
    return await (await import('../../access/index.js')).restricted(database, statement, call);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
