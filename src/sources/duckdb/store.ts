import { randomUUID } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { realpath, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import type * as duckdb from '@duckdb/node-api';
import { messageOf, ServerError } from '../../core/errors.js';
import { quoteText } from '../../sql/text/tokens.js';
import type { StoredReaders } from './files/stored-readers.js';

export type Driver = typeof duckdb;

/** What DuckDB's makers say a thread needs. More threads than the limit can feed run out of memory. */
const BYTES_FOR_EACH_THREAD = 125_000_000;

export interface StoreConfig {
  readonly database: string;
  readonly folders: readonly string[];
  readonly timeZone: string;
  readonly memoryLimit: number;
}

export interface Opened {
  readonly instance: duckdb.DuckDBInstance;
  readonly writable: boolean;
  readonly folders: readonly string[];
  /** Tells the file that was opened from one that has taken its place. */
  readonly version: string | undefined;
  users: number;
  /** Known until the next of `schemaCommits`. No other process can write to a file that is open here. */
  storedReaders?: StoredReaders | undefined;
  schemaCommits?: number;
  /** Called when the last user has released it. */
  onUnused?: () => void;
}

const IDLE_MILLISECONDS = 2000;

/**
 * An open file keeps other processes from writing, and one that is open for writing keeps them from reading too.
 * So it is opened read-only until something must be written, and closed when it has been idle for a moment.
 */
export class Store {
  /** The folder for CSV files that must be converted, which is made when the first one is. */
  readonly copies = join(tmpdir(), `sluice-csv-${randomUUID()}`);
  /** Each change of the file's state waits for the one before. Undefined inside means closed. */
  #state: Promise<Opened | undefined> = Promise.resolve(undefined);
  #wantsWritable = false;
  #closed = false;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly driver: Driver,
    private readonly config: StoreConfig,
    private readonly sourceName: string,
  ) {}

  /** Gives the open database, which must be given to `release`. With `mayCreate`, a missing file is made. */
  acquire(mayCreate: boolean): Promise<Opened> {
    // Sampling in the background outlasts the calls, and would lock the file again.
    if (this.#closed) throw new ServerError('the source was closed');
    return this.#change(async (current) => {
      const inMemory = this.config.database === ':memory:';
      const mustWrite = mayCreate && this.#wantsWritable;
      if (mustWrite) this.#wantsWritable = false;
      const isOutdated = current && (this.isReplaced(current) || (mustWrite && !current.writable));
      if (isOutdated) await closeWhenUnused(current);
      const writable = inMemory || mustWrite || (mayCreate && this.#version(true) === undefined);
      const opened = current && !isOutdated ? current : await this.#open(writable);
      opened.users++;
      return opened;
    });
  }

  release(opened: Opened): void {
    if (--opened.users > 0) return;
    opened.onUnused?.();
    clearTimeout(this.#idleTimer);
    if (this.config.database === ':memory:') return;
    this.#idleTimer = setTimeout(() => void this.#closeIfIdle().catch(() => {}), IDLE_MILLISECONDS).unref();
  }

  isReplaced({ version, writable }: Opened): boolean {
    return version !== this.#version(writable);
  }

  /** The next call that may write finds the file open for writing. */
  makeWritable(): void {
    this.#wantsWritable = true;
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#idleTimer);
    await this.#change(async (current) => current && closeWhenUnused(current));
    await rm(this.copies, { recursive: true, force: true });
  }

  #closeIfIdle(): Promise<unknown> {
    return this.#change(async (current) => (current?.users === 0 ? closeWhenUnused(current) : current));
  }

  /** After a failure the file is closed, and the next call tries again. */
  #change<Next extends Opened | undefined>(
    step: (current: Opened | undefined) => Promise<Next>,
  ): Promise<Next> {
    const next = this.#state.then(step);
    this.#state = next.catch(() => undefined);
    return next;
  }

  /** Undefined if there is no file. Nobody should write to one that we only read, but a copy over it would. */
  #version(writable: boolean): string | undefined {
    const { database } = this.config;
    if (database === ':memory:' || !existsSync(database)) return undefined;
    const { dev, ino, ctimeMs } = statSync(database);
    return `${dev} ${ino} ${writable ? '' : ctimeMs}`;
  }

  async #open(writable: boolean): Promise<Opened> {
    const { database, timeZone, memoryLimit } = this.config;
    const before = this.#version(writable);
    let instance: duckdb.DuckDBInstance | undefined;
    try {
      const folders = await Promise.all(this.config.folders.map((folder) => realpath(folder)));
      instance = await this.driver.DuckDBInstance.create(database, {
        access_mode: writable ? 'READ_WRITE' : 'READ_ONLY',
        autoinstall_known_extensions: 'false',
        autoload_known_extensions: 'false',
        allow_persistent_secrets: 'false',
        memory_limit: `${memoryLimit}B`,
        threads: String(Math.min(availableParallelism(), Math.ceil(memoryLimit / BYTES_FOR_EACH_THREAD))),
        // The default is .tmp in the working directory, which queries could then read.
        ...(database === ':memory:' && { temp_directory: '' }),
      });
      const connection = await instance.connect();
      await connection
        .run(`SET GLOBAL TimeZone = ${quoteText(timeZone)};
          SET allowed_directories = [${[...folders, this.copies].map(quoteText)}];
          SET enable_external_access = false;
          SET lock_configuration = true`)
        .finally(() => connection.closeSync());
      return { instance, writable, folders, version: before ?? this.#version(writable), users: 0 };
    } catch (cause) {
      instance?.closeSync();
      throw new ServerError(`unable to open source "${this.sourceName}": ${messageOf(cause)}`, { cause });
    }
  }
}

async function closeWhenUnused(opened: Opened): Promise<undefined> {
  if (opened.users > 0)
    await new Promise<void>((resolve) => {
      opened.onUnused = resolve;
    });
  opened.instance.closeSync();
}
