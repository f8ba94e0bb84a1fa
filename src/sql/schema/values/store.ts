import type { ColumnProfile, TableProfile } from './profile.js';
import { isSearchable, ValueIndex } from './value-index.js';

/** For all the tables and callers of one database. */
export const MAX_STORE_BYTES = 40 * 1024 * 1024;
export const MAX_TABLE_BYTES = 4 * 1024 * 1024;

// What V8 takes, roughly, beside the characters.
const ENTRY_BYTES = 900;
const COLUMN_BYTES = 300;
const VALUE_BYTES = 32;
/** Numbers and dates are not searched, and a few thousand tell what they are like. */
const MAX_UNSEARCHED_VALUES = 5000;

export interface StoredProfile {
  /** Undefined where the table could not be read. */
  readonly profile: TableProfile | undefined;
  readonly index: ValueIndex | undefined;
  /** The columns and the kind of access that it was read for. */
  readonly signature: string;
  readonly dataVersion: string | undefined;
  /** When the reading began, by `performance.now()`. */
  readonly readAt: number;
  /** The limits that it was read under. */
  readonly maxRows: number;
  readonly maxBytes: number;
  /** Whether values were left out to keep to `maxBytes`. */
  readonly trimmed: boolean;
  readonly bytes: number;
}

/** Profiles within a budget of memory. Those that were longest out of use go first. */
export class ProfileStore {
  readonly #entries = new Map<string, StoredProfile>();
  #bytes = 0;

  peek(key: string): StoredProfile | undefined {
    return this.#entries.get(key);
  }

  touch(key: string): void {
    const entry = this.#entries.get(key);
    if (entry && this.#entries.delete(key)) this.#entries.set(key, entry);
  }

  async put(key: string, reading: Omit<StoredProfile, 'index' | 'trimmed' | 'bytes'>): Promise<void> {
    const {
      profile,
      bytes = 0,
      trimmed = false,
    } = reading.profile ? trim(reading.profile, reading.maxBytes) : {};
    const index = profile && profile.rowsRead > 0 ? await ValueIndex.of(profile) : undefined;
    const total = ENTRY_BYTES + key.length + reading.signature.length + bytes + (index?.bytes ?? 0);
    this.#delete(key);
    this.#entries.set(key, { ...reading, profile, index, trimmed, bytes: total });
    this.#bytes += total;
    for (const oldest of this.#entries.keys()) {
      if (this.#bytes <= MAX_STORE_BYTES) break;
      this.#delete(oldest);
    }
  }

  #delete(key: string): void {
    this.#bytes -= this.#entries.get(key)?.bytes ?? 0;
    this.#entries.delete(key);
  }
}

/** Shares the bytes among the columns. Text goes first, and a column with few values leaves the rest to others. */
function trim(
  profile: TableProfile,
  maxBytes: number,
): { profile?: TableProfile; bytes?: number; trimmed?: boolean } {
  const columns = new Map(profile.columns);
  const isMinor = (column: ColumnProfile): number => Number(!isSearchable(column) && !column.categorical);
  const inOrder = [...columns].sort(
    ([, a], [, b]) => isMinor(a) - isMinor(b) || a.values.length - b.values.length,
  );
  let bytes = columns.size * COLUMN_BYTES;
  let trimmed = false;
  for (const [position, [name, column]] of inOrder.entries()) {
    const peers = inOrder.slice(position).filter(([, other]) => isMinor(other) === isMinor(column)).length;
    // A quarter is left for the index.
    const limit = bytes + (0.75 * maxBytes - bytes) / peers;
    const wanted = isSearchable(column) ? column.values : column.values.slice(0, MAX_UNSEARCHED_VALUES);
    const kept: string[] = [];
    for (const value of wanted) {
      const size = VALUE_BYTES + value.length * (/^[ -\xff]*$/.test(value) ? 1 : 2);
      if (bytes + size > limit) break;
      bytes += size;
      kept.push(value);
    }
    trimmed ||= kept.length < wanted.length;
    const allValues = column.allValues && kept.length === column.values.length;
    // A copy, since a piece of a string keeps the whole result that it was cut from in memory.
    columns.set(name, structuredClone({ ...column, values: kept, allValues }));
    bytes += (column.jsonKeys ?? []).reduce((sum, key) => sum + VALUE_BYTES + key.length, 0);
  }
  return { profile: { ...profile, columns }, bytes, trimmed };
}
