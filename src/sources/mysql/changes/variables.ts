import {
  MAX_BYTES,
  type RowVariable,
  type RowVariables,
  type TableLayout,
} from '../../../sql/changes/model.js';
import { positionsOf } from '../../../sql/changes/rows.js';
import { backticked } from '../dialect.js';

/** MariaDB would cut a list at 1 MB. */
const LONG_LISTS = `/*M! SET STATEMENT group_concat_max_len = ${MAX_BYTES} FOR */`;
const ASCII_TEXT = 'varchar(40) CHARACTER SET ascii';

/** Whether the server has JSON_TABLE. */
export function readsJsonAsRows(version: string): boolean {
  const [major = 0, minor = 0] = version.split('.').map(Number.parseFloat);
  return /MariaDB/i.test(version) ? major * 100 + minor >= 1006 : major >= 8;
}

/** The type that JSON_TABLE must give a column's cell for an index of that column to find it. */
export function variableType(form: string, columnType: string, collation: string | null): string | undefined {
  if (form === 'number') return columnType;
  if (/^(?:var)?binary\(/.test(columnType)) return 'text CHARACTER SET ascii';
  if (/^(?:date|datetime|uuid)\b/.test(columnType)) return ASCII_TEXT;
  if (form !== 'text' || !/^(?:var)?char\(/.test(columnType) || !collation) return undefined;
  return `${columnType} CHARACTER SET ${collation.split('_')[0]} COLLATE ${collation}`;
}

/** A variable is a user variable. It holds a JSON list, with an object for each row. */
export const MYSQL_VARIABLES: RowVariables = {
  // No statement both gives rows and fills a variable. The second one goes by key, so the condition is evaluated once.
  fill({ table, select, hasOwnLimit }, variable, { selectFrom }) {
    if (!variable) return [select(table.columns)];
    const byKey = { ...variable, columns: table.key };
    const [keys, isRow] = [rowsIn(byKey), equalTo(byKey, table, table.key)];
    if (!keys) return undefined;
    const held = table.columns.filter(
      ({ name }) => table.key.includes(name) || variable.columns.includes(name),
    );
    // For a few columns the server may take another index than the write does, and come to other rows first.
    const selected = hasOwnLimit ? table.columns : held;
    const { text, values } = select(selected);
    const members = held.map((column) => `'c${table.columns.indexOf(column)}', c${selected.indexOf(column)}`);
    const filling = `${LONG_LISTS} SELECT IF(COALESCE(JSON_LENGTH(list), 0) = n, list, 'cut short') INTO @${variable.name}
FROM (SELECT JSON_ARRAYAGG(JSON_OBJECT(${members})) AS list, COUNT(*) AS n FROM (${text}\n) sluice_rows) sluice_list`;
    // A key that finds no row gives one of NULLs, by which the answer is known to be wrong.
    const rows = `${keys} LEFT JOIN ${nameOf(table)} ${table.indexHint?.(table.key) ?? ''} ON ${isRow}`;
    return [{ text: filling, values }, selectFrom(rows).select(table.columns)];
  },

  matching(variable, table, columns, hint) {
    const held = rowsIn(variable);
    return (
      held && `${held} STRAIGHT_JOIN ${nameOf(table)} ${hint} WHERE ${equalTo(variable, table, columns)}`
    );
  },

  assign: (name, query) => ({ statement: `${query} INTO @${name}`, variable: `@${name}` }),
};

function nameOf({ schema = '', name }: TableLayout): string {
  return `${backticked(schema)}.${backticked(name)}`;
}

function rowsIn({ name, table, columns }: RowVariable): string | undefined {
  const types = columns.map((column) => table.variableTypes?.get(column));
  if (types.includes(undefined)) return undefined;
  const list = positionsOf(table, columns).map((at, index) => `c${at} ${types[index]} PATH '$.c${at}'`);
  // MySQL refuses FOR UPDATE in a query that names JSON_TABLE itself.
  return `(SELECT * FROM JSON_TABLE(@${name}, '$[*]' COLUMNS (${list.join(', ')})) held) sluice_held`;
}

function equalTo(variable: RowVariable, table: TableLayout, columns: readonly string[]): string {
  const source = variable.table;
  return positionsOf(source, variable.columns)
    .map((at, index) => {
      const value = source.columns[at]?.type === 'bytes' ? `UNHEX(sluice_held.c${at})` : `sluice_held.c${at}`;
      return `${backticked(table.name)}.${backticked(columns[index] as string)} = ${value}`;
    })
    .join(' AND ');
}
