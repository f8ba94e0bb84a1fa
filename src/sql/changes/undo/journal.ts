import { randomBytes } from 'node:crypto';
import { access, constants, mkdir, open, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { defaultAuditDirectory } from '../../../audit/chain.js';
import { Refusal } from '../../../core/errors.js';
import { decodeStatements, type Entry, type EntryHeader, encodeStatements, FORMAT } from './entry.js';

/** `pending`: the write, or its undo, may or may not have been committed. */
export type EntryState = 'pending' | 'committed' | 'undone';

export interface Listing {
  readonly id: string;
  readonly state: EntryState;
  readonly header: EntryHeader;
}

const RETENTION_MS = 7 * 24 * 60 * 60_000;
const MAX_JOURNAL_BYTES = 512 * 1024 * 1024;
/** A file takes at least one block of the disk. */
const BLOCK_BYTES = 4096;
const PRUNE_INTERVAL_MS = 60 * 60_000;
const FILE_NAME = /^([0-9a-f]{16})\.(pending|committed|undone)$/;
const STATES = ['committed', 'pending', 'undone'] as const;

let bytesSincePruning = Number.POSITIVE_INFINITY;
let pruning: NodeJS.Timeout | undefined;

/** The saved rows of recent writes: a file for each, named by its id and state. Several processes may share it. */
export class Journal {
  readonly directory = join(dirname(defaultAuditDirectory()), 'undo');

  async checkWritable(): Promise<void> {
    await this.#makeDirectory();
    await access(this.directory, constants.W_OK);
  }

  /** Gives its id once the entry is on the disk. It is pending. */
  async add({ header, statements }: Entry): Promise<string> {
    await this.#makeDirectory();
    const id = randomBytes(8).toString('hex');
    const path = this.#path(id, 'pending');
    const bytes = Buffer.from(`${JSON.stringify(header)}\n${encodeStatements(statements)}\n`);
    const file = await open(path, 'wx', 0o600);
    try {
      await file.writeFile(bytes);
      await Promise.all([file.sync(), syncDirectory(this.directory)]);
    } catch (error) {
      await rm(path, { force: true });
      throw error;
    } finally {
      await file.close();
    }
    this.#pruneSoon(bytes.length);
    return id;
  }

  async setState(id: string, from: EntryState, to: EntryState): Promise<void> {
    await rename(this.#path(id, from), this.#path(id, to));
  }

  /** Undefined if there is no such entry. */
  async stateOf(id: string): Promise<EntryState | undefined> {
    if (!FILE_NAME.test(`${id}.pending`)) return undefined;
    for (const state of STATES) if (await stat(this.#path(id, state)).catch(() => undefined)) return state;
    return undefined;
  }

  /** Whether there was such an entry. */
  async remove(id: string): Promise<boolean> {
    const state = await this.stateOf(id);
    if (state) await rm(this.#path(id, state), { force: true });
    return state !== undefined;
  }

  /** Erases every entry, and tells how many there were. */
  async clear(): Promise<number> {
    const files = await this.#files();
    for (const { id, state } of files) await rm(this.#path(id, state), { force: true });
    return files.length;
  }

  async read(id: string): Promise<Entry & Listing> {
    const state = await this.stateOf(id);
    if (!state) throw unknownEntry(id);
    const [first = '', second = '', end] = (await readFile(this.#path(id, state), 'utf8')).split('\n');
    // The write waits for the whole file, so one that is cut short belongs to no commit.
    if (end === undefined)
      throw new Refusal(
        `the change ${id} ${state === 'pending' ? 'was never committed' : 'has a damaged file'}.`,
      );
    const header: EntryHeader = JSON.parse(first);
    if (header.format !== FORMAT)
      throw new Refusal(`the change ${id} was saved by a newer version of Sluice.`);
    if (Date.now() - Date.parse(header.time) > RETENTION_MS) throw unknownEntry(id);
    return { id, state, header, statements: decodeStatements(second) };
  }

  /** The newest first. */
  async list(): Promise<Listing[]> {
    const listings: Listing[] = [];
    for (const { id, state } of await this.#files()) {
      // Another process may be writing the file, or may have renamed it.
      const header = await readHeader(this.#path(id, state)).catch(() => undefined);
      if (header && Date.now() - Date.parse(header.time) <= RETENTION_MS)
        listings.push({ id, state, header });
    }
    return listings.sort((left, right) => right.header.time.localeCompare(left.header.time));
  }

  /** Erases the entries that are too old, and the oldest of the rest until they fit under the cap. */
  async prune(): Promise<void> {
    const files: { path: string; time: number; bytes: number }[] = [];
    for (const { id, state } of await this.#files()) {
      const path = this.#path(id, state);
      const stats = await stat(path).catch(() => undefined);
      if (stats) files.push({ path, time: stats.mtimeMs, bytes: Math.max(stats.size, BLOCK_BYTES) });
    }
    let total = 0;
    for (const { path, time, bytes } of files.sort((left, right) => right.time - left.time)) {
      total += bytes;
      if (total > MAX_JOURNAL_BYTES || Date.now() - time > RETENTION_MS) await rm(path, { force: true });
    }
  }

  #pruneSoon(bytesAdded: number): void {
    // What cannot be erased now is tried again later.
    const prune = (): void => void this.prune().catch(() => {});
    if (!pruning) pruning = setInterval(prune, PRUNE_INTERVAL_MS).unref();
    bytesSincePruning += Math.max(bytesAdded, BLOCK_BYTES);
    if (bytesSincePruning < MAX_JOURNAL_BYTES / 32) return;
    bytesSincePruning = 0;
    prune();
  }

  async #makeDirectory(): Promise<void> {
    const firstMade = await mkdir(this.directory, { recursive: true, mode: 0o700 });
    for (let made = this.directory; firstMade && made.length >= firstMade.length; made = dirname(made))
      await syncDirectory(dirname(made));
  }

  async #files(): Promise<{ id: string; state: EntryState }[]> {
    const names = await readdir(this.directory).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT') return [];
      throw error;
    });
    return names.flatMap((name) => {
      const [, id, state] = FILE_NAME.exec(name) ?? [];
      return id ? [{ id, state: state as EntryState }] : [];
    });
  }

  #path(id: string, state: EntryState): string {
    return join(this.directory, `${id}.${state}`);
  }
}

export function unknownEntry(id: string): Refusal {
  return new Refusal(
    `there is no saved change "${id.slice(0, 40)}". Changes are kept for 7 days, by the machine that made them.`,
    {
      code: 'undo-unknown',
    },
  );
}

async function readHeader(path: string): Promise<EntryHeader | undefined> {
  const file = await open(path);
  try {
    for await (const line of file.readLines()) return JSON.parse(line);
    return undefined;
  } finally {
    await file.close();
  }
}

/** A new file's name is safe from a power cut only once its folder is synced, which Windows neither needs nor allows. */
async function syncDirectory(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const directory = await open(path);
  await directory.sync().finally(() => directory.close());
}
