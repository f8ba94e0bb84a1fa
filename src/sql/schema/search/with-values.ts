import type { Call } from '../../../core/call.js';
import { counted } from '../../../util/counted.js';
import type { SqlDatabase } from '../../database.js';
import { lookUpInSchema, type SchemaState, withNamedSchemas } from '../current.js';
import type { Table } from '../model.js';
import { checkQuery, NOTHING_MATCHES, type Search, searchSchema } from '../search.js';
import { literalOf } from '../values/facts.js';
import { Profiles, SMALL_SCHEMA_TABLES } from '../values/profiles.js';
import type { SchemaView } from '../view.js';
import { type Mention, mentionsIn, type ValueMatch, valuesNamed, valuesNear } from './mentions.js';
import { isTable } from './ranking.js';

const MAX_VALUE_LINES = 10;
const MAX_PER_MENTION = 4;
const BEST_TABLES = 8;

/** The lines that answer a search of a database's schema and of the values that it stores. */
export async function searchDatabase(database: SqlDatabase, search: Search, call: Call): Promise<string[]> {
  checkQuery(search.query);
  return lookUpInSchema(
    database,
    call,
    (state) => searchIn(state, database, search, call),
    (lines) => lines.includes(NOTHING_MATCHES),
  );
}

async function searchIn(
  state: SchemaState,
  database: SqlDatabase,
  search: Search,
  call: Call,
): Promise<string[]> {
  const { query, page, notes } = search;
  const view = await withNamedSchemas(state.view, query, database, call);
  const profiles = new Profiles(database, view, call, state.dataVersion);
  const mentions =
    profiles.enabled && /[\p{L}\p{N}]/u.test(query)
      ? mentionsIn(query, (word) => view.index.knows(word))
      : [];
  if (mentions.length === 0) return searchSchema(view, search);

  const byNames = view.index.rank(query, { notes, joins: view.joins });
  const best = byNames.hits.slice(0, BEST_TABLES).filter(isTable);
  const { tables } = view.schema;
  const isSmall = tables.length <= SMALL_SCHEMA_TABLES;
  const mayNameValue = mentions.some(({ telling, marked }) => telling || marked);
  const positions = new Map(byNames.hits.map((entry, position) => [entry, position]));
  const choose = (matches: ValueMatch[]): ValueMatch[] =>
    bestMatches(matches, (table) => positions.get(table) ?? positions.size);
  const matchesIn = (among: readonly Table[] | undefined, near: readonly Table[]): ValueMatch[] => {
    const named = valuesNamed(mentions, profiles, among);
    return choose([...named, ...valuesNear(mentions, named, profiles, near)]);
  };

  // The cache says where to look. What is shown comes from profiles that hold for this caller now.
  const suspected = matchesIn(undefined, isSmall ? tables : best).map(({ table }) => table);
  const wanted = [
    ...suspected,
    ...(isSmall || mayNameValue ? best : []),
    ...(isSmall ? profiles.unread() : []),
  ];
  const current = await profiles.currentForSearch([...new Set(wanted)]);
  const matches = matchesIn([...current.keys()], [...current.keys()]);
  const ranking =
    matches.length > 0
      ? view.index.rank(query, { notes, joins: view.joins, values: holdersOf(matches) })
      : byNames;

  const lines = matches.flatMap(
    (match) =>
      valueLine(
        database,
        view,
        match,
        current.get(match.table)?.columns.get(match.column)?.kind === 'array',
      ) ?? [],
  );
  const pending = mayNameValue ? profiles.pending() : 0;
  const valueLines = [
    ...(lines.length > 0 ? ['Stored values:', ...lines] : []),
    ...(pending > 0 ? [`The values of ${counted(pending, 'table')} are still being read.`] : []),
  ];
  return searchSchema(view, search, { ranking, profiles: current, valueLines: page === 1 ? valueLines : [] });
}

const strengthOf = ({ whole, mention }: ValueMatch): number =>
  (whole ? 0.4 : 0) +
  (mention.marked ? 0.3 : 0) +
  (mention.telling ? 0.3 : 0) -
  (/^[\d ]+$/.test(mention.text) ? 0.4 : 0);

/** A few for each mention, so that one common value does not crowd the others out. */
function bestMatches(matches: readonly ValueMatch[], positionOf: (table: Table) => number): ValueMatch[] {
  const counts = new Map<number, number>();
  const seen = new Set<string>();
  const ordered = matches
    .toSorted((a, b) => strengthOf(b) - strengthOf(a) || positionOf(a.table) - positionOf(b.table))
    .flatMap((match) => {
      const key = [match.table.schema, match.table.name, match.column, match.value].join('\0');
      const round = counts.get(match.mention.start) ?? 0;
      if (seen.has(key) || round === MAX_PER_MENTION) return [];
      seen.add(key);
      counts.set(match.mention.start, round + 1);
      return { match, round };
    });
  const kept = new Set(ordered.toSorted((a, b) => a.round - b.round).slice(0, MAX_VALUE_LINES));
  return ordered.filter((entry) => kept.has(entry)).map(({ match }) => match);
}

function holdersOf(matches: readonly ValueMatch[]): Map<Table, number>[] {
  const holders = new Map<Mention['start'], Map<Table, number>>();
  for (const match of matches) {
    const tables = holders.get(match.mention.start) ?? new Map<Table, number>();
    // A word that is also a column's name, or a number, is weak evidence for a table.
    if (!tables.has(match.table)) tables.set(match.table, Math.max(0.05, strengthOf(match) ** 2));
    holders.set(match.mention.start, tables);
  }
  return [...holders.values()];
}

function valueLine(
  { dialect }: SqlDatabase,
  view: SchemaView,
  { table, column, value, whole }: ValueMatch,
  inArray: boolean,
): string | undefined {
  const literal = literalOf(value, dialect);
  const name = `${view.nameOf(table)}.${view.spell(column)}`;
  return (
    literal &&
    `${inArray ? `${literal} = ANY(${name})` : `${name} = ${literal}`}${whole ? '' : ' -- similar'}`
  );
}
