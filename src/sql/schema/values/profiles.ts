import pLimit from 'p-limit';
import type { Call } from '../../../core/call.js';
import { AgentError } from '../../../core/errors.js';
import type { SqlDatabase } from '../../database.js';
import { TooSlow, waitAtMost, withinTime } from '../background.js';
import { identityOf } from '../current.js';
import { type Table, tableKey } from '../model.js';
import type { SchemaView } from '../view.js';
import { asSample, type TableProfile } from './profile.js';
import { drain, type Profiler, profilerOf } from './profiler.js';
import { canBeSampled, sampleTable } from './sample.js';
import { MAX_STORE_BYTES, MAX_TABLE_BYTES, type StoredProfile } from './store.js';
import { type IndexedValue, type Phrase, phraseOf, valueWords } from './value-index.js';

/** How long a call waits for rows to be read, in all. With the work on them, that stays under 100 ms. */
const WAIT_MS = 80;
/** `sluice invoke` always starts cold, and has no later call. */
const COMMAND_WAIT_MS = 2000;
const READING_MS = 1000;
/** What a call waits for, and what is then read behind it. */
const FIRST_ROWS = 1000;
const MAX_ROWS = 25_000;
/** Of those that a call waits for. Each takes a connection. */
const MAX_CONCURRENT_READINGS = 4;
const MAX_AGE_MS = 600_000;
/** A table that keeps changing is read in full no more often than this. */
const REREAD_MS = 30_000;
const MAX_QUEUED = 20_000;
const MAX_FOUND = 5000;
/** So few tables can all be kept close to date. */
export const SMALL_SCHEMA_TABLES = 100;

const signatures = new WeakMap<Table, string>();

export interface StoredValue extends IndexedValue {
  readonly table: Table;
}

/** The profiles of tables as one call's caller sees them. Make one for each call. */
export class Profiles {
  /** False where the source's rows are not to be read but by the caller's own statements. */
  readonly enabled: boolean;
  readonly #shared: Profiler;
  readonly #identity: string;
  readonly #createdAt = performance.now();
  #waitLeft: number;

  /** With the `dataVersion` of this moment, a profile of the same version needs no second reading. */
  constructor(
    private readonly database: SqlDatabase,
    private readonly view: SchemaView,
    private readonly call: Call,
    private readonly dataVersion?: string | undefined,
  ) {
    this.enabled = database.mayProfile === true;
    this.#waitLeft = call.caller.transport === 'cli' ? COMMAND_WAIT_MS : WAIT_MS;
    this.#identity = identityOf(database, call);
    this.#shared = profilerOf(database);
  }

  /**
   * With no round trip; one that is missing or old is read behind the call. The rows may have changed since,
   * and so may the caller's right to them: quote only what `current` gives.
   */
  cached(table: Table): TableProfile | undefined {
    this.#shared.store.touch(this.#keyOf(table));
    this.#readLater(table, MAX_TABLE_BYTES, MAX_AGE_MS);
    return this.#stored(table)?.profile;
  }

  /** Profiles that can be shown, as far as they can be read in time. One is `complete` only if that is true now. */
  async current(tables: readonly Table[]): Promise<Map<Table, TableProfile>> {
    const outdated = tables.filter((table) => this.#needsReading(table));
    if (outdated.length > 0 && this.#waitLeft > 0) {
      const started = performance.now();
      await waitAtMost(this.#waitLeft, this.#readFirstRows(outdated, started + this.#waitLeft));
      this.#waitLeft -= performance.now() - started;
    }
    const profiles = new Map<Table, TableProfile>();
    for (const table of tables) {
      this.#shared.store.touch(this.#keyOf(table));
      const stored = this.#stored(table);
      const isCurrent = stored !== undefined && this.#isCurrent(table, stored);
      this.#readLater(table, MAX_TABLE_BYTES, isCurrent ? MAX_AGE_MS : REREAD_MS);
      if (stored?.profile && (isCurrent || (!table.rowSecurity && !isOlder(stored, MAX_AGE_MS))))
        profiles.set(table, isCurrent ? stored.profile : asSample(stored.profile));
    }
    return profiles;
  }

  /** As `current`. A command also waits for the rest of each sample, which a server reads behind the call. */
  async currentForSearch(tables: readonly Table[]): Promise<Map<Table, TableProfile>> {
    const profiles = await this.current(tables);
    if (this.call.caller.transport !== 'cli') return profiles;
    const { queue, readings } = this.#shared;
    const deadline = performance.now() + this.#waitLeft;
    for (const key of tables.map((table) => this.#keyOf(table))) {
      const reading = performance.now() < deadline ? (queue.get(key)?.() ?? readings.get(key)) : undefined;
      if (reading) await waitAtMost(deadline - performance.now(), reading).catch(() => {});
    }
    this.#waitLeft = 0;
    return this.current(tables);
  }

  /** The cached values that equal a literal but for case, accents and punctuation. See `cached` before quoting one. */
  holding(literal: string): StoredValue[] {
    return this.find([phraseOf(valueWords(literal))], 0);
  }

  /** The cached values that are, or have as a word, one of the phrases. Every table is read behind the call. */
  find<P extends Phrase>(
    phrases: readonly P[],
    maxPartial: number,
    tables = this.view.schema.tables,
  ): (StoredValue & { phrase: P })[] {
    this.#sweep();
    const found: (StoredValue & { phrase: P })[] = [];
    for (const table of tables) {
      const index = this.#stored(table)?.index;
      if (!index) continue;
      for (const phrase of phrases)
        for (const value of index.find(phrase, maxPartial)) found.push({ ...value, table, phrase });
      if (found.length > MAX_FOUND) break;
    }
    return found;
  }

  /** As `cached`, but it starts no reading. */
  peek(table: Table): TableProfile | undefined {
    return this.#stored(table)?.profile;
  }

  /** The tables that can be read and have not been yet. */
  unread(tables = this.view.schema.tables): Table[] {
    return tables.filter((table) => this.#mayRead(table) && !this.#stored(table));
  }

  /** How many tables are waiting to be read for the first time, or further than their first rows. */
  pending(): number {
    const { queue, readings } = this.#shared;
    if (queue.size + readings.size === 0) return 0;
    return this.view.schema.tables.filter((table) => {
      const [key, stored] = [this.#keyOf(table), this.#stored(table)];
      return (
        (queue.has(key) || readings.has(key)) &&
        (!stored || (!stored.profile?.complete && stored.maxRows < MAX_ROWS))
      );
    }).length;
  }

  #mayRead(table: Table): boolean {
    return this.enabled && canBeSampled(table);
  }

  #keyOf(table: Table): string {
    return `${tableKey(table)}\0${this.#identity}`;
  }

  #stored(table: Table): StoredProfile | undefined {
    const stored = this.#shared.store.peek(this.#keyOf(table));
    return stored && stored.signature === signatureOf(table) ? stored : undefined;
  }

  #isCurrent(table: Table, { readAt, dataVersion }: StoredProfile): boolean {
    // A row security policy can depend on the time, which no version shows.
    return (
      readAt >= this.#createdAt ||
      (!table.rowSecurity && dataVersion !== undefined && dataVersion === this.dataVersion)
    );
  }

  #needsReading(table: Table): boolean {
    if (!this.#mayRead(table)) return false;
    const stored = this.#stored(table);
    if (!stored) return true;
    if (!stored.profile) return isOlder(stored, REREAD_MS);
    if (this.#isCurrent(table, stored)) return stored.trimmed && stored.maxBytes < MAX_TABLE_BYTES;
    // The first rows of a larger table would say less than the sample that is at hand.
    return table.rowSecurity === true || stored.profile.rowsRead <= FIRST_ROWS || isOlder(stored, MAX_AGE_MS);
  }

  async #readFirstRows(tables: readonly Table[], deadline: number): Promise<void> {
    const limit = pLimit(MAX_CONCURRENT_READINGS);
    const read = async (table: Table): Promise<void> => {
      await this.#shared.readings.get(this.#keyOf(table));
      if (performance.now() > deadline) return;
      if (this.#needsReading(table)) await this.#read(table, FIRST_ROWS, MAX_TABLE_BYTES).catch(() => {});
    };
    await Promise.all(tables.map((table) => limit(read, table)));
  }

  /** Rejects where the database, and not only this table, cannot be read. */
  #read(table: Table, maxRows: number, maxBytes: number): Promise<void> {
    const { store, readings } = this.#shared;
    const key = this.#keyOf(table);
    const facts = {
      signature: signatureOf(table),
      dataVersion: this.dataVersion,
      readAt: performance.now(),
      maxRows,
      maxBytes,
    };
    const reading = withinTime(this.call, READING_MS, (call) =>
      sampleTable(this.database, this.view, table, maxRows, call),
    ).then(
      (profile) => store.put(key, { ...facts, profile }),
      (error: unknown) => {
        if (!(error instanceof TooSlow || error instanceof AgentError)) throw error;
        const earlier = error instanceof TooSlow && maxRows > FIRST_ROWS ? this.#stored(table) : undefined;
        return store.put(key, earlier ? { ...earlier, maxRows, maxBytes } : { ...facts, profile: undefined });
      },
    );
    readings.set(
      key,
      reading.catch(() => {}).then(() => void readings.delete(key)),
    );
    return reading;
  }

  #readLater(table: Table, maxBytes: number, maxAge: number): void {
    const { queue, readings } = this.#shared;
    // Rows whose values could not be kept are not worth reading.
    const maxRows = maxBytes < MAX_TABLE_BYTES / 100 ? FIRST_ROWS : MAX_ROWS;
    const isDue = (): boolean => {
      const stored = this.#stored(table);
      if (!stored || isOlder(stored, maxAge)) return true;
      if (stored.trimmed && stored.maxBytes < maxBytes) return true;
      return stored.profile?.complete === false && stored.maxRows < maxRows;
    };
    if (!this.#mayRead(table) || queue.size >= MAX_QUEUED || !isDue()) return;
    const key = this.#keyOf(table);
    queue.set(key, async () => {
      await readings.get(key);
      if (isDue()) await this.#read(table, maxRows, maxBytes);
    });
    void drain(this.#shared);
  }

  #sweep(): void {
    const last = this.#shared.sweeps.get(this.#identity);
    if (last?.view.deref() === this.view && performance.now() - last.at < REREAD_MS) return;
    this.#shared.sweeps.set(this.#identity, { view: new WeakRef(this.view), at: performance.now() });
    const { tables } = this.view.schema;
    const share = Math.min(MAX_TABLE_BYTES, (0.7 * MAX_STORE_BYTES) / tables.length);
    for (const table of tables) {
      const stored = this.#stored(table);
      const mayHaveChanged =
        tables.length <= SMALL_SCHEMA_TABLES && stored && !this.#isCurrent(table, stored);
      if (!this.#shared.queue.has(this.#keyOf(table)))
        this.#readLater(table, share, mayHaveChanged ? REREAD_MS : MAX_AGE_MS);
    }
  }
}

const isOlder = ({ readAt }: StoredProfile, ms: number): boolean => performance.now() - readAt > ms;

/** A change of columns, of grants on them or of row security makes a profile useless. */
function signatureOf(table: Table): string {
  const signature =
    signatures.get(table) ??
    String(
      phraseOf([
        table.kind,
        String(table.rowSecurity),
        ...table.columns.flatMap(({ name, type }) => [name, type]),
      ]).hash,
    );
  signatures.set(table, signature);
  return signature;
}
