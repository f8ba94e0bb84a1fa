import type { TableName } from '../../../sql/access/concealment.js';
import type { ReferentialAction } from '../../../sql/changes/model.js';
import {
  type Action,
  type ChangeTracking,
  MAX_BYTES,
  type Query,
  type Reference,
  type StoredColumn,
  type StoredTable,
  Untrackable,
} from '../../../sql/changes/model.js';
import { codeTokens, keyword, quoteName, quoteText } from '../../../sql/text/tokens.js';
import { SQLITE_DIALECT } from '../dialect.js';
import referencesSql from './references.sql';
import tableSql from './table.sql';

/** What `quote()` gives for a number or a blob. */
const PLAIN_LITERAL = /^(?:-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|X'[\dA-F]*')$/;
const ROWID_NAMES = ['rowid', '_rowid_', 'oid'];

/** A cell is the value's SQL literal, or for text a quote mark and then the text. */
export function sqliteTracking(location: string | undefined): ChangeTracking {
  return {
    location,
    opensByAuthor: true,
    hasOneSchema: true,
    beforeRestoring: [],
    conflictClause: 'OR ABORT',
    describe,
    references,
    counters: async (query) => ({ rows: Number((await query('SELECT total_changes()'))[0]?.[0]) }),
    anyVolatile: (names) => names.some((name) => name.startsWith('random')),
    quoteName,
    // A transaction that writes has the whole file to itself.
    lock: () => '',
    // A huge value fails the read, where quoting it would pass the child's memory limit and so fail the write.
    cell: (sql) =>
      `CASE iif(octet_length(${sql}) > ${MAX_BYTES / 4}, json('too long'), typeof(${sql})) WHEN 'text' THEN '''' || ${sql} WHEN 'null' THEN NULL ELSE quote(${sql}) END`,
    literal(cell) {
      if (PLAIN_LITERAL.test(cell)) return cell;
      if (!cell.startsWith("'")) throw new Untrackable('a saved value is damaged');
      const text = cell.slice(1);
      return text.includes('\0') ? `(${quoteText(JSON.stringify(text))} ->> '$')` : quoteText(text);
    },
    display: (cell) => (cell.startsWith("'") ? cell.slice(1) : cell),
  };
}

interface Definition {
  readonly name: string;
  readonly type: string;
  readonly withoutRowid: number;
  readonly sql: string;
  readonly columns: [
    name: string,
    required: number,
    hasDefault: number,
    keyPosition: number,
    hidden: number,
  ][];
  readonly uniqueIndexes: [
    origin: string,
    partial: number,
    columns: [name: string | null, collation: string][],
  ][];
  readonly triggers: string[];
}

async function describe(
  { schema = 'main', name }: TableName,
  query: Query,
): Promise<StoredTable | undefined> {
  const [[json] = []] = schema.toLowerCase() === 'main' ? await query<[string]>(tableSql, [name]) : [];
  if (json === undefined) return undefined;
  const definition: Definition = JSON.parse(json);
  const { uniqueIndexes, withoutRowid } = definition;
  const primaryKey = definition.columns
    .filter((column) => column[3] > 0)
    .sort((left, right) => left[3] - right[3])
    .map(([each]) => each);
  // A primary key that needs no index is the rowid.
  const rowidColumn = uniqueIndexes.some(([origin]) => origin === 'pk') ? undefined : primaryKey[0];
  const columns = definition.columns.map(
    ([each, required, hasDefault, , hidden]): StoredColumn => ({
      name: each,
      type: '',
      nullable: !required && each !== rowidColumn,
      hasDefault: hasDefault === 1,
      generated: hidden > 1,
      referable:
        each === rowidColumn || uniqueIndexes.some(([, , parts]) => parts.some(([part]) => part === each)),
    }),
  );
  const isPlain = ([, , parts]: Definition['uniqueIndexes'][number]): boolean =>
    parts.every(([each, collation]) => each !== null && collation.toUpperCase() === 'BINARY');
  const namesOf = ([, , parts]: Definition['uniqueIndexes'][number]): string[] =>
    parts.map(([each]) => each ?? '');
  const isRequired = (each: string): boolean =>
    columns.some((column) => column.name === each && !column.nullable);
  const [alternateKey] = uniqueIndexes
    .filter((index) => !index[1] && isPlain(index))
    .map(namesOf)
    .filter((key) => key.every(isRequired));
  const key = primaryKey.length > 0 ? primaryKey : alternateKey;
  const rowid = withoutRowid
    ? undefined
    : ROWID_NAMES.find((each) => !columns.some((column) => column.name.toLowerCase() === each));
  return {
    schema: 'main',
    name: definition.name,
    columns: key || !rowid ? columns : [...columns, { name: rowid, type: '', generated: true }],
    key: key ?? (rowid ? [rowid] : []),
    hasNoKey: !key,
    uniqueKeys: [...(rowidColumn ? [[rowidColumn]] : []), ...uniqueIndexes.filter(isPlain).map(namesOf)],
    hasOtherUniqueKeys: !uniqueIndexes.every(isPlain),
    autoIncrement: rowidColumn ?? rowid,
    replacesOnConflict: wordsOf(definition.sql).join(' ').includes('ON CONFLICT REPLACE'),
    triggers: definition.triggers.map(
      (sql) =>
        wordsOf(sql)
          .find((word) => /^(?:INSERT|UPDATE|DELETE)$/.test(word))
          ?.toLowerCase() as Action,
    ),
    obstacle:
      definition.type === 'table'
        ? undefined
        : `is a ${definition.type === 'view' ? 'view' : 'virtual table'}`,
  };
}

function wordsOf(sql: string): string[] {
  return codeTokens(sql, SQLITE_DIALECT).map(keyword);
}

async function references(table: StoredTable, query: Query): Promise<Reference[]> {
  const rows = await query<[string, ReferentialAction, ReferentialAction, string, string]>(referencesSql, [
    table.name,
  ]);
  return rows.map(([name, onDelete, onUpdate, childColumns, parentColumns]) => ({
    child: { schema: 'main', name },
    childColumns: JSON.parse(childColumns),
    // A foreign key that names no columns means the primary key, and one that does may write them in another case.
    parentColumns: (JSON.parse(parentColumns) as (string | null)[]).map(
      (written, at) =>
        table.columns.find((column) => column.name.toLowerCase() === written?.toLowerCase())?.name ??
        table.key[at] ??
        '',
    ),
    onDelete,
    onUpdate,
  }));
}
