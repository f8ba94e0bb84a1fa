import type { Call } from '../../core/call.js';
import { AgentError, ArgumentError } from '../../core/errors.js';
import { stringifyJson } from '../../util/json.js';
import { type Concealment, concealmentOf } from '../access/concealment.js';
import type { SqlDatabase } from '../database.js';
import { detailsOf, type FoundTable, findTables } from './find-table.js';
import type { Join } from './joins.js';
import type { Column, TableDetails } from './model.js';
import { factsOf, listed, oneLine, remark } from './text.js';
import { literalOf, valueFacts } from './values/facts.js';
import type { TableProfile } from './values/profile.js';
import { Profiles } from './values/profiles.js';

const MAX_TABLES = 20;
const MAX_ALLOWED = 50;
const MAX_REFERENCES = 20;
const COMMENT_CHARACTERS = 500;
const DEFINITION_CHARACTERS = 2000;
const MADE_BY_ENGINE = /^(identity|auto_increment|generated( as .*)?)$/s;

/** The lines that describe the tables in a list with commas. */
export async function describeTables(database: SqlDatabase, list: string, call: Call): Promise<string[]> {
  const found = new Map<string, FoundTable>();
  const faults: string[] = [];
  for (const result of await findTables(database, namesIn(list), call)) {
    if (typeof result === 'string') faults.push(result);
    else found.set(result.view.nameOf(result.table), result);
  }
  const [first] = found.values();
  if (!first) throw new AgentError(faults.join('\n'), { code: 'unknown-table' });
  const tables = [...found.values()].map(({ table }) => table);
  const reader = new Profiles(database, first.view, call, first.dataVersion);
  const [details, profiles] = await Promise.all([
    detailsOf(database, [...found.values()], call),
    reader.current(tables),
  ]);
  const lines = [...found.values()].flatMap((own, at) => [
    ...tableLines(
      database,
      own,
      details[at] as TableDetails,
      profiles.get(own.table),
      concealmentOf(database, call),
    ),
    ...(reader.unread([own.table]).length > 0
      ? ['  Its values are still being read; ask again for them.']
      : []),
    '',
  ]);
  return faults.length > 0 ? [...lines, ...faults] : lines.slice(0, -1);
}

function namesIn(list: string): string[] {
  // Some models send a list as JSON.
  const inner = /^\s*\[\s*(".*")\s*\]\s*$/s.exec(list.slice(0, 10_000))?.[1] ?? list;
  const names = (inner.match(/(?:"[^"]*"|[^,"])+/g) ?? []).map((name) => name.trim()).filter(Boolean);
  if (names.length === 0 || names.length > MAX_TABLES || list.length > 10_000)
    throw new ArgumentError(`"table" takes 1 to ${MAX_TABLES} names, with commas between them`);
  return names;
}

function tableLines(
  database: SqlDatabase,
  { view, table }: FoundTable,
  details: TableDetails,
  profile: TableProfile | undefined,
  concealment: Concealment,
): string[] {
  const { dialect } = database;
  const tuple = (columns: readonly string[]): string =>
    `(${columns.map((name) => view.spell(name)).join(', ')})`;
  const mark = ({ origin }: Join): string => (origin === 'inferred' ? ' (inferred)' : '');
  const joins = view.joins.at(table);
  const keys = [
    ...(table.primaryKey ? [{ columns: table.primaryKey, label: 'primary key', rest: '' }] : []),
    ...(table.uniqueKeys ?? []).map((columns) => ({ columns, label: 'unique', rest: '' })),
    ...joins
      .filter(({ child }) => child === table)
      .map((join) => ({
        columns: join.columns,
        label: '',
        rest: `-> ${view.nameOf(join.parent)}${tuple(join.parentColumns)}${mark(join)}`,
      })),
  ];
  const columnLine = (column: Column): string => {
    const { name, type, required, comment } = column;
    const own = keys.filter(({ columns }) => columns.length === 1 && columns[0] === name);
    const isMasked = concealment.masks(table, name);
    const { default: initial, allowed } = (!isMasked && details.columns.get(name)) || {};
    const role = {
      isKey: keys.some(({ columns, label }) => label !== 'unique' && columns.includes(name)),
      isEnum: !!allowed,
    };
    const literal = (value: unknown): string =>
      (typeof value === 'string' && literalOf(value, dialect)) || stringifyJson(value);
    const declared = words(
      view.spell(name),
      type,
      required && own[0]?.label !== 'primary key' && 'not null',
      ...own.map(({ label, rest }) => label + rest),
      isMasked && 'masked',
      initial && `${MADE_BY_ENGINE.test(initial) ? '' : 'default '}${oneLine(initial, 100)}`,
      allowed && `one of ${listed(allowed.map(literal), MAX_ALLOWED)}`,
    );
    const facts = profile ? valueFacts(column, profile, role, dialect) : [];
    return [declared, ...facts].join('; ') + remark(comment, COMMENT_CHARACTERS);
  };
  const references = joins
    .filter(({ parent, origin }) => parent === table && origin !== 'inferred')
    .map((join) => view.nameOf(join.child) + tuple(join.columns));
  const estimate = table.rowSecurity ? undefined : (details.rowEstimate ?? table.rowEstimate);
  const rowEstimate = profile?.complete ? profile.rowsRead : estimate;
  const hasMasks = table.columns.some(({ name }) => concealment.masks(table, name));
  return [
    view.nameOf(table) + factsOf({ ...table, rowEstimate }) + remark(table.comment, COMMENT_CHARACTERS),
    ...[
      ...table.columns.map(columnLine),
      ...keys
        .filter(({ columns }) => columns.length > 1)
        .map(({ columns, label, rest }) => words(label || 'foreign key', tuple(columns), rest)),
      ...details.indexes.map(({ name, definition }) => {
        // The condition of a partial index can quote a masked value.
        const shown = hasMasks ? definition.replace(/\bwhere\b.*/is, 'where …') : definition;
        return `index ${view.spell(name)} ${oneLine(shown, 300)}`;
      }),
      ...definitionLines(table.definition, details)
        .filter((line) => !namesConcealed(concealment, line))
        .map((line) => oneLine(line, DEFINITION_CHARACTERS)),
      ...(references.length > 0 ? [`referenced by ${listed(references, MAX_REFERENCES)}`] : []),
    ].map((line) => `  ${line}`),
  ];
}

function definitionLines(
  definition: string | undefined,
  { checks = [], partitionKey }: TableDetails,
): string[] {
  return [
    ...checks.map((clause) => `check ${clause}`),
    ...(partitionKey ? [`partitioned by ${partitionKey}`] : []),
    ...(definition
      ? [
          `defined as ${definition.replace(/^\s*create\b.*?\bas\s+(?=select|with|values|from|\()|;\s*$/gis, '')}`,
        ]
      : []),
  ];
}

/** SQL that names a hidden table gives it away, and SQL that names a masked column can quote its values. */
function namesConcealed({ hidden, masked }: Concealment, sql: string): boolean {
  const asWords = (some: string): string => ` ${some.replace(/[^\p{L}\p{N}_*]+/gu, ' ').trim()} `;
  const text = asWords(sql.toLowerCase());
  return [...hidden, ...masked].some((name) =>
    new RegExp(asWords(name.replace(/^.*\./s, '')).replaceAll('*', '\\S*')).test(text),
  );
}

const words = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');
