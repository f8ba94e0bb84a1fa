import { setImmediate as nextTurn } from 'node:timers/promises';
import { stem } from '../words.js';
import { foldedWords } from './near.js';
import type { ColumnProfile, TableProfile } from './profile.js';

/** An entry is a 32-bit hash and a value's position in one double, which has 53 bits. */
const POSITIONS = 2 ** 21;
/** The single words of a value are indexed if it has no more than this, as a name or a title has. */
const MAX_NAME_WORDS = 6;
/** Calls go on between so many values, which take a few milliseconds. */
const VALUES_PER_TURN = 2000;

/** Words in the form in which they are compared, with singular and plural alike. */
export const valueWords = (text: string): string[] => foldedWords(text).map(stem);

export interface Phrase {
  /** The result of `valueWords`, with spaces between. */
  readonly text: string;
  readonly hash: number;
}

export function phraseOf(words: readonly string[]): Phrase {
  const text = words.join(' ');
  // FNV-1a.
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return { text, hash: hash >>> 0 };
}

export interface IndexedValue {
  readonly column: string;
  readonly value: string;
  /** Whether the phrase is all of the value, and not one word of it. */
  readonly whole: boolean;
}

const NONE: readonly IndexedValue[] = [];

/** A word of a longer value is filed apart from a whole value, since thousands of values can share it. */
const asWord = (hash: number): number => ~hash >>> 0;

export const isSearchable = ({ kind }: ColumnProfile): boolean =>
  kind === 'text' || kind === 'array' || kind === 'other';

/** Finds a table's text values by their words. Sorted hashes take a tenth of the memory that a Map would. */
export class ValueIndex {
  private constructor(
    private readonly columns: readonly (readonly [string, readonly string[]])[],
    private readonly entries: Float64Array,
  ) {}

  static async of(profile: TableProfile): Promise<ValueIndex> {
    const columns = [...profile.columns].flatMap(([name, column]) =>
      isSearchable(column) ? [[name, column.values] as const] : [],
    );
    const entries: number[] = [];
    for (const [position, value] of columns.flatMap(([, values]) => values).entries()) {
      const words = valueWords(value);
      entries.push(phraseOf(words).hash * POSITIONS + position);
      if (words.length > 1 && words.length <= MAX_NAME_WORDS)
        for (const word of words)
          if (word.length > 2) entries.push(asWord(phraseOf([word]).hash) * POSITIONS + position);
      if ((position + 1) % VALUES_PER_TURN === 0) await nextTurn();
    }
    return new ValueIndex(columns, new Float64Array(entries).sort());
  }

  get bytes(): number {
    return this.entries.byteLength;
  }

  /** The values that are this phrase, and at most `maxPartial` of those that have it as a word. */
  find({ text, hash }: Phrase, maxPartial: number): readonly IndexedValue[] {
    const whole = this.#filedUnder(hash, text, true, Infinity);
    const partial = this.#filedUnder(asWord(hash), text, false, maxPartial);
    return partial.length > 0 ? [...whole, ...partial] : whole;
  }

  #filedUnder(hash: number, text: string, whole: boolean, max: number): readonly IndexedValue[] {
    const { entries } = this;
    const least = hash * POSITIONS;
    let low = 0;
    let high = entries.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((entries[middle] as number) < least) low = middle + 1;
      else high = middle;
    }
    if ((entries[low] ?? Infinity) >= least + POSITIONS) return NONE;
    const found: IndexedValue[] = [];
    for (; found.length < max && (entries[low] ?? Infinity) < least + POSITIONS; low++) {
      if (entries[low] === entries[low - 1]) continue;
      const [column, value] = this.#at((entries[low] as number) - least);
      const words = valueWords(value);
      if (whole ? words.join(' ') === text : words.length > 1 && words.includes(text))
        found.push({ column, value, whole });
    }
    return found;
  }

  #at(position: number): [column: string, value: string] {
    let rest = position;
    for (const [column, values] of this.columns) {
      if (rest < values.length) return [column, values[rest] as string];
      rest -= values.length;
    }
    throw new RangeError(`no value has the position ${position}`);
  }
}
