import { realpathSync, rmSync, type Stats, statSync } from 'node:fs';

/** One of the files that have stood at the database's path. */
export interface Generation {
  /** Whether another has taken its place. A connection to it would then go on reading the old rows. */
  replaced: boolean;
  /** Whether the new file already uses its write-ahead log, which must then not be folded into this one. */
  lostItsLog: boolean;
}

/** Follows the file at a path through renames, deletions and changed links. */
export class DatabaseFile {
  generation: Generation = { replaced: false, lostItsLog: false };
  /** When the file was last written to. */
  changedAt: number | undefined;
  #identity: string | undefined;
  #log: { readonly file: string; readonly identity: string } | undefined;

  constructor(readonly path: string) {}

  /** Looks at the file again. This comes between the arrival of any statement and its sending. */
  refresh(): void {
    const stats = statsOf(this.path);
    if (stats?.ctimeMs === this.changedAt && identityOf(stats) === this.#identity) return;
    this.changedAt = stats?.ctimeMs;
    if (identityOf(stats) !== this.#identity && this.#identity !== undefined) {
      Object.assign(this.generation, { replaced: true, lostItsLog: !this.#removeLog(stats) });
      this.generation = { replaced: false, lostItsLog: false };
      this.#log = undefined;
    }
    this.#identity = identityOf(stats);
    this.noteLog();
  }

  /** Records which write-ahead log belongs to the current file. It appears once a connection has read. */
  noteLog(): void {
    try {
      const file = realpathSync(this.path);
      const identity = identityOf(statsOf(`${file}-wal`));
      if (identity && identityOf(statsOf(file)) === this.#identity) this.#log = { file, identity };
    } catch {
      // A missing file has no log.
    }
  }

  /**
   * The last connection to close removes the log. Ours have kept that from happening, and SQLite would now apply
   * the old file's pages to the new one. False if the log must stay, having been written to since.
   */
  #removeLog(newFile: Stats | undefined): boolean {
    const log = this.#log && statsOf(`${this.#log.file}-wal`);
    if (!this.#log || !log || identityOf(log) !== this.#log.identity) return true;
    // A link that now leads elsewhere leaves the old file in place, along with its log.
    if (identityOf(statsOf(this.#log.file)) === this.#identity) return true;
    if (newFile && log.mtimeMs > newFile.ctimeMs) return false;
    for (const suffix of ['-wal', '-shm']) rmSync(this.#log.file + suffix, { force: true });
    return true;
  }
}

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // The child that opens the file reports why it cannot.
    return undefined;
  }
}

function identityOf(stats: Stats | undefined): string | undefined {
  return stats && `${stats.dev}:${stats.ino}`;
}
