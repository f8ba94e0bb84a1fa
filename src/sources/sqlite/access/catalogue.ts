import type { CatalogueRow } from '../../../sql/access/engine.js';
import { codeTokens, keyword, quoteName, type Token, unquoted } from '../../../sql/text/tokens.js';
import { SQLITE_DIALECT } from '../dialect.js';

/** Gives a query's rows as lists, or undefined if SQLite rejects it. */
export type ReadRows = (
  sql: string,
  values?: readonly string[],
) => Promise<readonly (readonly unknown[])[] | undefined>;

type Entry = readonly [type: string, name: string, owner: string, sql: string];
type ColumnEntry = readonly [
  table: string,
  name: string,
  type: string,
  position: number,
  key: number,
  hidden: number,
];

const SHADOW_SUFFIX = /_(content|data|idx|docsize|config|segments|segdir|stat|node|parent|rowid)$/;
const SCHEMA_TABLES = ['sqlite_master', 'sqlite_schema'];
const ENTRIES = "SELECT type, name, tbl_name, coalesce(sql, '') FROM main.sqlite_schema";
const COLUMNS =
  'SELECT t.name, c.name, c.type, c.cid, c.pk, c.hidden FROM main.sqlite_schema t, pragma_table_xinfo(t.name) c';
const STORED = "t.type = 'table' AND t.rootpage > 0";
/** The index of a constraint has no SQL, and that of an expression has no column names. */
const INDEX_COLUMNS = `SELECT t.tbl_name, 'main', 'index', t.name, NULL, '"' || replace(c.name, '"', '""') || '"'
  FROM main.sqlite_schema t, pragma_index_info(t.name) c WHERE t.type = 'index'`;
/** Each table with a parent's name as its key spells it. To join the schema for that would read it once for each key. */
const CASCADES = `SELECT DISTINCT t.name, k."table" FROM main.sqlite_schema t, pragma_foreign_key_list(t.name) k
  WHERE ${STORED} AND NOT (k.on_delete IN ('NO ACTION', 'RESTRICT') AND k.on_update IN ('NO ACTION', 'RESTRICT'))`;

/** SQLite ignores the case of ASCII letters only. */
const caseless = (name: string): string => name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

const tokensOf = (sql: string): Token[] => codeTokens(sql, SQLITE_DIALECT);

export async function readCatalogue(read: ReadRows): Promise<CatalogueRow[]> {
  const required = async (sql: string): Promise<readonly (readonly unknown[])[]> => {
    const rows = await read(sql);
    if (!rows) throw new Error('the schema of the SQLite database cannot be read');
    return rows;
  };
  const entries = (await required(ENTRIES)) as Entry[];
  const isVirtual = ([, , , sql]: Entry): boolean => /^CREATE VIRTUAL/i.test(sql);
  const virtual = new Map(entries.filter(isVirtual).map(([, name]) => [name.toLowerCase(), name]));
  const columns = [...(await required(`${COLUMNS} WHERE ${STORED}`))] as ColumnEntry[];
  // One view of a table that is gone, or one missing module, would fail a query for all.
  for (const entry of entries.filter((each) => each[0] === 'view' || isVirtual(each)))
    columns.push(
      ...(((await read(`${COLUMNS} WHERE t.name = ? AND t.type <> 'trigger'`, [entry[1]])) ??
        []) as ColumnEntry[]),
    );
  const definitions = new Map(
    entries.flatMap(([type, name, , sql]) => (type === 'table' ? [[name, sql]] : [])),
  );
  const tables = new Map([...definitions.keys()].map((name) => [caseless(name), name]));
  return [
    ...entries.flatMap((entry) => rowsOf(entry, virtual)),
    ...columns.flatMap(([table, name, type, position, key, hidden]): CatalogueRow[] => {
      if (hidden === 1) return [];
      const generatedBy = hidden > 1 ? columnDefinitions(definitions.get(table) ?? '')[position] : undefined;
      return [
        [table, 'main', 'column', name, type, generatedBy, position],
        ...(key ? [[table, 'main', 'key', name] as const] : []),
      ];
    }),
    ...((await required(INDEX_COLUMNS)) as CatalogueRow[]),
    ...((await required(CASCADES)) as [string, string][]).flatMap(([table, written]): CatalogueRow[] => {
      const parent = tables.get(caseless(written));
      return parent === undefined ? [] : [[table, 'main', 'cascade', parent, 'main']];
    }),
    ...SCHEMA_TABLES.flatMap((table): CatalogueRow[] => [
      [table, 'main', 'listing'],
      ...['type', 'name', 'tbl_name', 'rootpage', 'sql'].map(
        (name, at) => [table, 'main', 'column', name, '', null, at] as const,
      ),
    ]),
  ];
}

/** A full-text index answers questions about its content, whether it reads a table or a view, or a trigger fills it. */
function rowsOf([type, name, owner, sql]: Entry, virtual: ReadonlyMap<string, string>): CatalogueRow[] {
  if (type === 'index') return [[owner, 'main', 'index', name, null, sql]];
  if (type === 'view') return [[name, 'main', 'view', null, null, sql]];
  if (type === 'trigger') {
    const filled = tokensOf(sql).flatMap((token) => virtual.get(unquoted(token).toLowerCase()) ?? []);
    return filled.map((table) => [name, 'main', 'fills', table, 'main', sql]);
  }
  // In `content = 'members'`, the string is a name.
  if (virtual.has(name.toLowerCase()))
    return [[name, 'main', 'copy', null, null, sql.replaceAll('=', ' , ')]];
  const parent = virtual.get(name.toLowerCase().replace(SHADOW_SUFFIX, ''));
  if (parent === undefined) return [[name, 'main', 'table']];
  return [
    [name, 'main', 'copy', null, null, quoteName(parent)],
    [name, 'main', 'fills', parent, 'main', quoteName(name)],
  ];
}

/** Each comma-separated part of a CREATE TABLE. */
function columnDefinitions(sql: string): string[] {
  const definitions: string[] = [];
  let depth = 0;
  for (const token of tokensOf(sql)) {
    const symbol = keyword(token);
    if (symbol === '(') depth++;
    else if (symbol === ')') depth--;
    if (depth === 1 && (symbol === '(' || symbol === ',')) definitions.push('');
    else if (definitions.length > 0) definitions[definitions.length - 1] += ` ${token.text}`;
  }
  return definitions;
}
