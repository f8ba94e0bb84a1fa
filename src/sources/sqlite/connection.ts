import { Refusal, ServerError } from '../../core/errors.js';
import type { Rows } from '../../core/result.js';
import type { Work } from '../../sql/database.js';
import { type Connection, DRY_RUN_LOCK_SECONDS, Retry, type TransactionMode } from '../../sql/engine.js';
import type { SqlStatement } from '../../sql/statement.js';
import { codeTokens, unquoted } from '../../sql/text/tokens.js';
import type { SqliteChild } from './child-process.js';
import type { DatabaseFile } from './database-file.js';
import { SQLITE_DIALECT } from './dialect.js';
import type { Reply, Request } from './messages.js';
import { requestFor, rowsOf } from './requests.js';

/** A child process that one call has to itself. Killing it rolls its transaction back. */
export class SqliteConnection implements Connection {
  /** The lock timeout of a transaction that begins with the next statement. */
  #begin: number | undefined;

  constructor(
    private readonly child: SqliteChild,
    private readonly file: DatabaseFile,
  ) {}

  get usable(): boolean {
    this.file.refresh();
    return this.child.usable;
  }

  begin(mode: TransactionMode, { limits }: Work): void {
    this.#begin = mode === 'dryRun' ? DRY_RUN_LOCK_SECONDS * 1000 : limits.queryTimeout;
  }

  run(statement: SqlStatement, work: Work): Promise<Rows> {
    const { lockTimeout, author, text } = statement;
    // A call with DDL does run with them off.
    if (author === 'model' && lockTimeout === undefined && turnsForeignKeysOff(text))
      throw new Refusal(
        "PRAGMA foreign_keys was refused, since it would have no effect: the source's foreignKeys setting decides whether keys are enforced and deletes cascade. Nothing was changed.",
      );
    const begin =
      this.#begin === undefined
        ? undefined
        : { lockTimeout: Math.ceil(lockTimeout ?? this.#begin), hasModelDdl: lockTimeout !== undefined };
    this.file.refresh();
    const request = { begin, ...requestFor(statement, work) };
    this.#begin = undefined;
    return this.#ask(request, work.limits.drain);
  }

  async commit(): Promise<void> {
    // The changes would go to a file that nobody will read again.
    if (!this.usable)
      throw new Retry(new ServerError(`${this.file.path} was replaced while it was being changed`));
    await this.#ask({ end: 'commit' });
  }

  async rollBack(): Promise<void> {
    this.#begin = undefined;
    await this.#ask({ end: 'rollback' });
  }

  cancel(): void {
    this.child.kill();
  }

  close(): void {
    this.child.close();
  }

  #ask(request: Request, drain?: (rows: Rows) => void): Promise<Rows> {
    return new Promise<Reply>((answer, lost) =>
      this.child.send({ request, answer, lost, drain: (piece) => drain?.(rowsOf(piece)) }),
    ).then(rowsOf);
  }
}

function turnsForeignKeysOff(text: string): boolean {
  if (!/foreign_keys/i.test(text)) return false;
  const words = codeTokens(text, SQLITE_DIALECT).map(unquoted).join(' ');
  return /^PRAGMA (\S+ \. )?foreign_keys [=(] (0|off|no|false)\b/i.test(words);
}
