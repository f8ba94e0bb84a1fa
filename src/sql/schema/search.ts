import { ArgumentError } from '../../core/errors.js';
import { counted } from '../../util/counted.js';
import { isView, isViewOfParent, type Join, otherEnd } from './joins.js';
import type { Table } from './model.js';
import { joinLine, otherJoins, type ProfilesByTable, preferenceOf } from './search/join-lines.js';
import { type Entry, isTable, type Ranking } from './search/ranking.js';
import { factsOf, listed, oneLine, remark } from './text.js';
import type { SchemaView } from './view.js';
import { wordsOf } from './words.js';

const MAX_QUERY_CHARACTERS = 1000;
const HITS_PER_PAGE = 16;
/** The hits after these are shown with fewer columns, and no comment. */
const HITS_IN_FULL = 6;
const NAMES_PER_PAGE = 100;
const COLUMNS_SHOWN = { full: 10, brief: 3 };
const MAX_NEIGHBOURS = 8;
const COMMENT_CHARACTERS = 120;
export const NOTHING_MATCHES = 'Nothing matches. With an empty query, the tables are listed:';

export interface Search {
  /** With no words, the tables are listed. */
  readonly query: string;
  /** Counted from 1. */
  readonly page: number;
  readonly notes?: readonly string[] | undefined;
}

/** What a look at the rows adds to a search. */
interface Findings {
  readonly ranking?: Ranking;
  readonly profiles?: ProfilesByTable;
  readonly valueLines?: readonly string[];
}

export function checkQuery(query: string): void {
  if (query.length > MAX_QUERY_CHARACTERS)
    throw new ArgumentError(`the query is longer than ${MAX_QUERY_CHARACTERS} characters; send a few words`);
}

/** The lines that answer a search. */
export function searchSchema(
  view: SchemaView,
  { query, page, notes }: Search,
  findings: Findings = {},
): string[] {
  checkQuery(query);
  if (!/[\p{L}\p{N}]/u.test(query)) return listTables(view, page);
  const {
    ranking = view.index.rank(query, { notes, joins: view.joins }),
    profiles = new Map(),
    valueLines = [],
  } = findings;
  const noted = page === 1 ? ranking.notes.map((note) => `Note: ${oneLine(note, Infinity)}`) : [];
  if (ranking.hits.length === 0) return [...noted, NOTHING_MATCHES, ...listTables(view, 1), ...valueLines];

  const { items, heading } = pageOf(ranking.hits, page, HITS_PER_PAGE, 'Matches');
  const lines = [
    ...noted,
    heading,
    ...items.map((entry, position) => entryLine(view, entry, ranking, position < HITS_IN_FULL)),
  ];
  if (page > 1) return lines;
  const canJoin = (entry: Entry): entry is Table => isTable(entry) && view.joins.at(entry).length > 0;
  const leaders = ranking.leaders.filter(canJoin);
  const best = items.slice(0, HITS_IN_FULL).filter(canJoin);
  // `film_actor` answers "film" as well as `film` does, but the question is about the latter's columns.
  const asked = ` ${wordsOf(query).join(' ')} `;
  const named = best.filter(
    (table) => !isView(table) && asked.includes(` ${wordsOf(table.name).join(' ')} `),
  );
  const wanted = [...new Set([...leaders, ...named])];
  const ends = wanted.length > 1 ? wanted : best.slice(0, 2);
  const prefers = preferenceOf(query, profiles);
  const path = view.joins.connect(ends, prefers);
  const others = otherJoins(view, path, ends, prefers);
  const tablesOf = (joins: readonly Join[]): Table[] => [
    ...new Set(joins.flatMap(({ child, parent }) => [child, parent])),
  ];
  const onPath = tablesOf(path).filter((table) => !items.includes(table));
  const joined = new Set(tablesOf([...path, ...others]));
  const further = [
    ...best
      .filter((table) => !joined.has(table))
      .flatMap((table) =>
        [...joined]
          .flatMap((other) => view.joins.between(table, other, prefers))
          .filter((join) => !isViewOfParent(join))
          .slice(0, 2),
      ),
    ...neighboursOf(view, best, new Set([...items, ...joined]), ranking),
  ];
  const joinLines = (joins: readonly Join[]): string[] => joins.map((join) => joinLine(view, join, profiles));
  return [
    ...lines,
    ...valueLines,
    ...section('Join path:', joinLines(path)),
    ...section('Other joins of the same tables:', joinLines(others)),
    ...section(
      'On the path:',
      onPath.map((table) => entryLine(view, table, ranking, true)),
    ),
    ...section('Joins to further tables:', joinLines(further)),
  ];
}

const section = (heading: string, lines: readonly string[]): string[] =>
  lines.length > 0 ? [heading, ...lines] : [];

/** A question often needs a table that it has no word for, one join away from those that it names. */
function neighboursOf(
  view: SchemaView,
  best: readonly Table[],
  shown: ReadonlySet<Entry>,
  { hits }: Ranking,
): Join[] {
  const matching = new Set(hits);
  const found = new Map<Table, { join: Join; worth: number }>();
  for (const [position, table] of best.entries()) {
    const joins = view.joins.at(table);
    for (const join of joins) {
      const other = otherEnd(join, table);
      if (shown.has(other) || (isViewOfParent(join) && join.child === other)) continue;
      // A table's parents and extensions say more about its rows than one of many children does.
      const closeness =
        join.child === table || join.cardinality === 'one-to-one' ? 1 : 1 / Math.sqrt(joins.length);
      const neighbour = found.get(other) ?? { join, worth: 0 };
      neighbour.worth += (closeness * (matching.has(other) ? 1.5 : 1)) / (position + 2);
      found.set(other, neighbour);
    }
  }
  return [...found.values()]
    .sort((a, b) => b.worth - a.worth)
    .slice(0, MAX_NEIGHBOURS)
    .map(({ join }) => join);
}

/** Those with the most joins come first, since they tell most about what the database is for. */
function listTables(view: SchemaView, page: number): string[] {
  const { tables, otherSchemas = [] } = view.schema;
  const elsewhere = otherSchemas.slice(0, 20).map((name) => `${view.spell(name)}.`);
  const hint = section(
    'To search another database, put its name and a dot in the query:',
    elsewhere.length > 0 ? [listed(elsewhere, 20, otherSchemas.length)] : [],
  );
  if (tables.length === 0) return ['There are no tables that this login may read.', ...hint];
  const ordered = tables.toSorted(
    (a, b) => view.joins.at(b).length - view.joins.at(a).length || (a.name < b.name ? -1 : 1),
  );
  const { items, heading } = pageOf(ordered, page, NAMES_PER_PAGE, 'Tables');
  return [heading, items.map((table) => view.nameOf(table)).join(', '), ...hint];
}

function pageOf<T>(
  all: readonly T[],
  page: number,
  size: number,
  label: string,
): { items: T[]; heading: string } {
  const start = (page - 1) * size;
  const items = all.slice(start, start + size);
  if (items.length === 0)
    throw new ArgumentError(
      `there is no page ${page}: the result has ${counted(Math.ceil(all.length / size), 'page')}`,
    );
  const end = start + items.length;
  const more = end < all.length ? `; page ${page + 1} has more` : '';
  return { items, heading: `${label} ${start + 1}-${end} of ${all.length}${more}:` };
}

function entryLine(view: SchemaView, entry: Entry, ranking: Ranking, inFull: boolean): string {
  const body = isTable(entry)
    ? `${factsOf(entry)}: ${columnList(view, entry, ranking, COLUMNS_SHOWN[inFull ? 'full' : 'brief'])}`
    : `${oneLine(entry.signature ?? '', 200)} (${entry.kind})`;
  return view.nameOf(entry) + body + (inFull ? remark(entry.comment, COMMENT_CHARACTERS) : '');
}

/** Of a wide table, the columns that match best are among those shown. */
function columnList(view: SchemaView, { columns }: Table, { relevance }: Ranking, count: number): string {
  const scores = new Map(columns.map((column) => [column, relevance(column)]));
  const chosen = new Set(
    columns.toSorted((a, b) => (scores.get(b) ?? 0) - (scores.get(a) ?? 0)).slice(0, count),
  );
  const names = columns
    .filter((column) => chosen.has(column))
    .map((column) => {
      const comment = scores.get(column) && column.comment;
      return view.spell(column.name) + (comment ? ` /* ${oneLine(comment, COMMENT_CHARACTERS / 2)} */` : '');
    });
  return listed(names, count, columns.length);
}
