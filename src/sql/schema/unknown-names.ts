import type { Call } from '../../core/call.js';
import { SluiceError } from '../../core/errors.js';
import { nearest } from '../../util/spelling.js';
import type { SqlDatabase } from '../database.js';
import type { Dialect } from '../dialect.js';
import type { SqlError } from '../errors.js';
import type { SqlStatement } from '../statement.js';
import { tokenize, unquoted } from '../text/tokens.js';
import { waitAtMost } from './background.js';
import { currentSchema, forgetSchema } from './current.js';
import type { Table } from './model.js';
import { listed } from './text.js';
import { bareName, type SchemaView } from './view.js';

const MAX_WAIT_MS = 10_000;
const SUGGESTIONS = 3;
const MAX_TABLES = 20;
const MAX_COLUMNS = 30;

/** An error can pass here twice, from `runSql` and from a tool that called it. */
const advised = new WeakSet<SqlError>();

/** Adds the nearest real names to an error about an unknown table or column. */
export async function withNearestNames(
  error: SqlError,
  database: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
): Promise<SqlError> {
  if (advised.has(error)) return error;
  advised.add(error);
  const { unknownName = [], schemaVersion } = await database.introspection();
  const { table, column } =
    unknownName.map((pattern) => pattern.exec(error.engineMessage ?? error.message)?.groups).find(Boolean) ??
    {};
  if (table === undefined && column === undefined) return error;
  try {
    // A slow first reading goes on, for the next call's sake.
    const read = (): Promise<SchemaView | undefined> =>
      waitAtMost(MAX_WAIT_MS, currentSchema(database, call));
    let view = await read();
    // With no version to tell of a change, the schema that is kept may still have what the engine has just missed.
    if (
      view &&
      !schemaVersion &&
      stillHas(view, { table, column }, tablesIn(view, statements, database.dialect))
    ) {
      forgetSchema(database);
      view = await read();
    }
    if (!view) return error;
    const advice =
      column === undefined
        ? tableAdvice(view, table as string)
        : columnAdvice(view, column, tablesIn(view, statements, database.dialect));
    if (advice) error.message += `\n${advice}`;
  } catch (failure) {
    // The statement's own error matters more than one met while looking for advice.
    if (!(failure instanceof SluiceError)) throw failure;
  }
  return error;
}

/** A column may be missed only because it was looked for in the wrong one of several tables. */
function stillHas(
  view: SchemaView,
  { table, column }: { table: string | undefined; column: string | undefined },
  tables: readonly Table[],
): boolean {
  if (column === undefined)
    return view.find(table as string).some(({ name }) => bareName(table as string).endsWith(name));
  const wanted = columnName(column);
  return (
    tables.length > 0 &&
    tables.every(({ columns }) => columns.some(({ name }) => name.toLowerCase() === wanted))
  );
}

function columnName(written: string): string {
  return bareName(written).replace(/^.*\./s, '').toLowerCase();
}

function tableAdvice(view: SchemaView, written: string): string | undefined {
  const names = view.nearestTables(written, SUGGESTIONS).map((table) => view.nameOf(table));
  return names.length > 0 ? `Nearest tables: ${names.join(', ')}` : undefined;
}

function columnAdvice(view: SchemaView, written: string, tables: readonly Table[]): string | undefined {
  const wanted = columnName(written);
  const namesOf = ({ columns }: Table): string[] => columns.map(({ name }) => name);
  const all = new Set(tables.flatMap(namesOf));
  const containing = wanted.length > 1 ? [...all].filter((name) => name.toLowerCase().endsWith(wanted)) : [];
  const close = [...new Set([...containing, ...nearest(wanted, all, SUGGESTIONS)])].flatMap((name) =>
    tables
      .filter((table) => namesOf(table).includes(name))
      .map((table) => `${view.nameOf(table)}.${view.spell(name)}`),
  );
  if (close.length > 0) return `Nearest columns: ${close.slice(0, 2 * SUGGESTIONS).join(', ')}`;
  const columnsOf = (table: Table): string =>
    `Columns of ${view.nameOf(table)}: ${listed(
      namesOf(table).map((name) => view.spell(name)),
      MAX_COLUMNS,
    )}`;
  return tables.slice(0, SUGGESTIONS).map(columnsOf).join('\n');
}

/** The tables whose names stand in the statements. */
function tablesIn(view: SchemaView, statements: readonly SqlStatement[], dialect: Dialect): Table[] {
  const names = statements.flatMap(({ text }) =>
    tokenize(text, dialect).flatMap((token, index, tokens) => {
      if ((token.kind !== 'word' && token.kind !== 'name') || tokens[index + 1]?.text === '.') return [];
      const schema = tokens[index - 1]?.text === '.' ? tokens[index - 2] : undefined;
      return schema ? `${unquoted(schema)}.${unquoted(token)}` : unquoted(token);
    }),
  );
  return [...new Set([...new Set(names)].flatMap((name) => view.find(name)))].slice(0, MAX_TABLES);
}
