import type { Column, Routine, Schema, Table } from './model.js';
import { kindredOf, likeness, runTogether, termsOf, wordsOf } from './words.js';

export type Entry = Table | Routine;

export const isTable = (entry: Entry): entry is Table => 'columns' in entry;

const MAX_TERMS = 24;
const MAX_NOTES = 5;
const MAX_LEADERS = 4;
const WEIGHTS = { name: 4, comment: 1, column: 1.2, columnComment: 0.7, schema: 0.8 };
const LIKENESS = { kindred: 0.45, noted: 0.6, namedInNote: 0.9 };
/** What is left of a term's worth once a better hit has answered it. */
const ANSWERED = 0.3;
/** The gain for a table that joins to the best hit. */
const JOINED = 2;

/** The words that can stand for one term of a query, each with its likeness. */
type Readings = Map<string, number>;

export interface Ranking {
  /** Best first. */
  readonly hits: readonly Entry[];
  /** The first hits, each of which answers a part of the query that those before it do not. */
  readonly leaders: readonly Entry[];
  readonly notes: readonly string[];
  matches(column: Column): boolean;
}

/** An inverted index over the names and comments of one schema. */
export class SchemaIndex {
  readonly #postings = new Map<string, Map<Entry, number>>();
  readonly #size: number;

  constructor({ tables, routines }: Schema) {
    this.#size = tables.length + routines.length;
    // Most column names come many times.
    const known = new Map<string, string[]>();
    const add = (entry: Entry, text: string | undefined, weight: number, isName = false): void => {
      if (!text) return;
      const words = known.get(text) ?? wordsOf(text);
      known.set(text, words);
      // A word counts for more the more of a name it is.
      for (const word of words)
        this.#post(word, entry, isName ? (weight * (1 + 1 / words.length)) / 2 : weight);
      if (isName && words.length > 1 && weight === WEIGHTS.name) this.#post(runTogether(text), entry, weight);
    };
    for (const entry of [...tables, ...routines]) {
      add(entry, entry.name, WEIGHTS.name, true);
      add(entry, entry.comment, WEIGHTS.comment);
      if (!entry.unqualified) add(entry, entry.schema, WEIGHTS.schema);
      for (const column of isTable(entry) ? entry.columns : []) {
        add(entry, column.name, WEIGHTS.column, true);
        add(entry, column.comment, WEIGHTS.columnComment);
      }
    }
  }

  /** `joinedTo` gives the tables that can be joined to one. */
  rank(
    query: string,
    allNotes: readonly string[],
    joinedTo: (table: Table) => { has(table: Table): boolean },
  ): Ranking {
    const terms = termsOf(query).slice(0, MAX_TERMS);
    const readings = terms.map((term) => this.#readingsOf(term));
    const notes = followNotes(terms, readings, allNotes);
    const scores = new Map<Entry, number[]>();
    for (const [position, reading] of readings.entries()) {
      for (const [entry, score] of this.#scoresFor(reading)) {
        const own = scores.get(entry) ?? terms.map(() => 0);
        own[position] = score;
        scores.set(entry, own);
      }
    }
    return {
      ...inOrder(scores, joinedTo),
      notes,
      matches: ({ name, comment = '' }) =>
        wordsOf(`${name} ${comment}`).some((word) => readings.some((reading) => reading.has(word))),
    };
  }

  #post(word: string, entry: Entry, weight: number): void {
    const posting = this.#postings.get(word);
    if (!posting) this.#postings.set(word, new Map([[entry, weight]]));
    else if (weight > (posting.get(entry) ?? 0)) posting.set(entry, weight);
  }

  #readingsOf(term: string): Readings {
    const kindred = kindredOf(term);
    const readings: Readings = new Map(kindred.map((word) => [word, LIKENESS.kindred]));
    const allowsTypos = !this.#postings.has(term) && kindred.length === 0;
    for (const word of this.#postings.keys()) raise(readings, word, likeness(term, word, allowsTypos));
    return readings.set(term, 1);
  }

  #scoresFor(readings: Readings): Map<Entry, number> {
    const scores = new Map<Entry, number>();
    let closest = { likeness: 0, count: 1 };
    for (const [word, likeness] of readings) {
      const posting = this.#postings.get(word);
      if (posting && likeness > closest.likeness) closest = { likeness, count: posting.size };
      for (const [entry, weight] of posting ?? []) raise(scores, entry, weight * likeness);
    }
    // Rarity belongs to the term, or a rare near miss would outrank a common exact match.
    const rarity = 1 + Math.log(1 + this.#size / closest.count);
    for (const [entry, score] of scores) scores.set(entry, score * rarity);
    return scores;
  }
}

function raise<Key>(values: Map<Key, number>, key: Key, value: number): void {
  if (value > (values.get(key) ?? 0)) values.set(key, value);
}

/** The notes that a query touches. What they mention is added to the readings of the terms that found them. */
function followNotes(
  terms: readonly string[],
  readings: readonly Readings[],
  notes: readonly string[],
): string[] {
  const found = notes
    .map((note) => {
      const words = termsOf(note);
      const touching = readings.filter((reading, position) =>
        words.some((word) => reading.has(word) || likeness(terms[position] as string, word, true) > 0.5),
      );
      return { note, words, touching };
    })
    .filter(({ touching }) => touching.length > 0)
    .sort((a, b) => b.touching.length - a.touching.length)
    .slice(0, MAX_NOTES);
  for (const { note, words, touching } of found) {
    const names = (note.match(/[\p{L}\p{N}_]+/gu) ?? []).filter((name) => wordsOf(name).length > 1);
    for (const reading of touching) {
      for (const word of words) raise(reading, word, LIKENESS.noted);
      for (const name of names) raise(reading, runTogether(name), LIKENESS.namedInNote);
    }
  }
  return found.map(({ note }) => note);
}

/** Picks leaders one by one, so that every part of a question is answered before any is answered twice. */
function inOrder(
  scores: Map<Entry, number[]>,
  joinedTo: (table: Table) => { has(table: Table): boolean },
): Pick<Ranking, 'hits' | 'leaders'> {
  const leaders: Entry[] = [];
  let rest = Array.from(scores, ([entry, own]) => ({ entry, own, worth: 0, standing: standing(entry) }));
  type Hit = (typeof rest)[number];
  const betterFirst = (a: Hit, b: Hit): number => b.worth - a.worth || b.standing - a.standing;
  let answered: number[] = [];
  let joined: { has(table: Table): boolean } | undefined;
  const isNews = (score: number, term: number): boolean => score > (answered[term] ?? 0);
  const addTerm = (sum: number, score: number, term: number): number =>
    sum + (isNews(score, term) ? score : score * ANSWERED);
  for (;;) {
    let next: Hit | undefined;
    for (const hit of rest) {
      const { entry, own } = hit;
      hit.worth = own.reduce(addTerm, 0) * (isTable(entry) ? (joined?.has(entry) ? JOINED : 1) : 0.8);
      if ((!next || betterFirst(hit, next) < 0) && own.some(isNews)) next = hit;
    }
    if (!next || leaders.length === MAX_LEADERS)
      return { leaders, hits: [...leaders, ...rest.sort(betterFirst).map(({ entry }) => entry)] };
    leaders.push(next.entry);
    rest = rest.filter((hit) => hit !== next);
    // Another leader must answer a term clearly better.
    answered = next.own.map((score, term) => Math.max(score * JOINED, answered[term] ?? 0));
    if (isTable(next.entry)) joined ??= joinedTo(next.entry);
  }
}

/** Among equals, a table in the default schema and then a fuller one comes first. */
function standing(entry: Entry): number {
  return (entry.unqualified ? 100 : 0) + (isTable(entry) ? Math.log1p(entry.rowEstimate ?? 0) : 0);
}
