import { hash } from 'node:crypto';
import { FIXED_LIMITS } from '../../../core/limits.js';
import { BoundedCache } from '../../../util/bounded-cache.js';
import type { Reply } from '../messages.js';
import type { Database, Statement } from './driver.js';
import { hasSortedViews } from './group-order.js';
import { isLookup } from './program.js';
import { collected, type Query, rowFunction, stepped, textJson } from './query.js';
import { readRows } from './rows.js';
import { keepingTextWhole, ROW_FUNCTION } from './whole-text.js';

/** Compiles the statements of one connection, and keeps those that will come again. */
export class Queries {
  readonly #schemaRows = new BoundedCache<string, Reply>(8);
  readonly #kept = new BoundedCache<string, Query>(200);
  readonly #schemaVersion: Statement;
  #knownVersion: unknown;
  #encoding = 'UTF-8';
  #hasSortedViews = false;
  #hold: ReturnType<Statement['iterate']> | undefined;

  constructor(
    private readonly database: Database,
    private readonly onlyLookups: boolean,
  ) {
    this.#schemaVersion = this.#prepare('PRAGMA schema_version');
    database.function('sluice_sha256', { deterministic: true, directOnly: true }, (text: unknown) =>
      text === null ? null : hash('sha256', String(text)),
    );
    database.function(
      ROW_FUNCTION,
      { varargs: true, useBigIntArguments: true, directOnly: true },
      rowFunction,
    );
  }

  /** The read lock stays until `release`. While it does, no other process can change the schema under a query's column names. */
  use<T>(text: string, reusable: boolean, work: (query: Query) => T): T {
    try {
      if (!this.#hold) {
        this.#hold = this.#schemaVersion.iterate();
        this.#follow(this.#hold.next().value[0]);
      }
      const query = reusable ? this.#kept.obtain(text, this.#compile) : this.#compile(text);
      // It would be in the way of DROP, VACUUM and some pragmas.
      if (query.names.length === 0 || /pragma\b/i.test(text)) this.release();
      return work(query);
    } catch (error) {
      // The driver would report this failure again when the statement is next reset.
      this.#kept.delete(text);
      this.release();
      throw error;
    }
  }

  /** The rows of a query that reads nothing but the schema, kept until that changes. The next `use` sees the same schema. */
  schemaRows(text: string): Reply {
    const request = {
      text,
      values: [],
      author: 'operator',
      reusable: true,
      shape: 'array',
      ...FIXED_LIMITS,
    } as const;
    return this.use(text, true, (query) =>
      this.#schemaRows.obtain(text, () => readRows(query, request, 'read')),
    );
  }

  release(): void {
    const hold = this.#hold;
    this.#hold = undefined;
    hold?.return?.();
  }

  /** After a rollback, or in a file that was overwritten, a version of the schema can come again with another meaning. */
  forget(): void {
    this.#knownVersion = undefined;
  }

  #follow(version: unknown): void {
    if (version === this.#knownVersion) return;
    this.#kept.clear();
    this.#schemaRows.clear();
    // SQLite notices a new schema only when a statement runs, not when it is compiled.
    this.database.exec('SELECT 1 FROM sqlite_schema LIMIT 0');
    this.#encoding = this.database.prepare('PRAGMA encoding').get().encoding;
    this.#hasSortedViews = hasSortedViews(this.database);
    this.#knownVersion = version;
  }

  readonly #compile = (text: string): Query => {
    const statement = this.#prepare(text);
    const { sourceSQL } = statement;
    // SQLite would silently ignore a second statement.
    if (/[^\s;]/.test(text.slice(sourceSQL.length)) && sourceSQL.trimEnd().endsWith(';'))
      throw new Error('only one statement can run here');
    if (this.onlyLookups && !isLookup(this.database, text)) throw new Error('the statement is no lookup');
    const names = statement.columns().map(({ name }) => name);
    const rewritten = keepingTextWhole(text, names, this.#hasSortedViews);
    if (!rewritten) return stepped(statement, names, JSON.stringify);
    const running = this.#prepare(rewritten.text);
    const encoding = this.#encoding;
    return rewritten.kind === 'query'
      ? collected(running, statement, names, encoding)
      : stepped(running, names, (hex) => textJson(Buffer.from(hex, 'hex'), encoding));
  };

  #prepare(text: string): Statement {
    const statement = this.database.prepare(text);
    statement.setReadBigInts(true);
    statement.setReturnArrays(true);
    return statement;
  }
}
