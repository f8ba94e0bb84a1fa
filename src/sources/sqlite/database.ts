import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Call } from '../../core/call.js';
import { AgentError } from '../../core/errors.js';
import type { Rows } from '../../core/result.js';
import type { AccessEngine } from '../../sql/access/engine.js';
import type { GuardConfig } from '../../sql/access/fields.js';
import type { ChangeTracking } from '../../sql/changes/model.js';
import type { DdlInspector, Work } from '../../sql/database.js';
import { type ExecutorConfig, SqlExecutor } from '../../sql/executor.js';
import type { Introspection } from '../../sql/schema/model.js';
import type { SqlStatement } from '../../sql/statement.js';
import { codeTokens, firstKeyword, keyword, tokenize } from '../../sql/text/tokens.js';
import { BoundedCache } from '../../util/bounded-cache.js';
import { runtime } from '../../util/runtime.js';
import { SqliteChild } from './child-process.js';
import { SqliteConnection } from './connection.js';
import { DatabaseFile } from './database-file.js';
import { SQLITE_DIALECT } from './dialect.js';
import { Lookups } from './lookups.js';
import { sqlitePath } from './path.js';
import { Readers } from './readers.js';
import { requestFor, rowsOf } from './requests.js';

export interface SqliteOptions extends GuardConfig, Omit<ExecutorConfig, keyof GuardConfig> {
  readonly database: string;
  readonly foreignKeys: boolean | undefined;
  readonly maxConnections: number;
}

/** These fail or do nothing inside a transaction. */
const OUTSIDE_TRANSACTION = new Set(['VACUUM', 'PRAGMA', 'ATTACH', 'DETACH']);

/** A transaction has a child process to itself, from the executor's pools. Reads that come alone share `Readers`. */
export class SqliteDatabase extends SqlExecutor<SqliteConnection> {
  readonly #file: DatabaseFile;
  readonly #isScratch: boolean;
  readonly #readers: Readers;
  readonly #lookups: Lookups | undefined;
  readonly #pooledChildren: ReadonlySet<SqliteChild>;
  readonly #plainReads = new BoundedCache<string, boolean>(10_000);

  constructor(options: SqliteOptions) {
    const { foreignKeys, allowDdl, allowHostAccess } = options;
    const guard = { allowDdl, allowHostAccess };
    const namedPath = sqlitePath(options.database);
    const file = new DatabaseFile(namedPath ?? makeScratchFile());
    const reading = { path: file.path, access: 'read', foreignKeys, guard } as const;
    const children = new Set<SqliteChild>();
    const connect = async (access: Call['access']): Promise<SqliteConnection> => {
      file.refresh();
      const child = new SqliteChild(file, { ...reading, access });
      children.add(child);
      void child.exited.then(() => children.delete(child));
      return new SqliteConnection(child, file);
    };
    super(
      {
        dialect: SQLITE_DIALECT,
        pingSql: 'SELECT 1 FROM sqlite_schema LIMIT 1',
        connect: () => connect('write'),
        connectToRead: () => connect('read'),
        maxWriters: 1,
        effectsOf: ({ text }, { access }) => ({
          runsAlone: access === 'read' || OUTSIDE_TRANSACTION.has(firstKeyword(text, SQLITE_DIALECT)),
        }),
      },
      options,
    );
    this.#file = file;
    this.#isScratch = namedPath === undefined;
    this.#pooledChildren = children;
    this.#readers = new Readers(file, reading, options.maxConnections);
    // Someone else's program may have its own copy of SQLite, and two in one process undo each other's file locks.
    this.#lookups = runtime.ownsProcess ? new Lookups(file, reading) : undefined;
  }

  /** SQLite's authorizer judges the statement as it is compiled to run. */
  guard(statement: SqlStatement): SqlStatement {
    // SQLite would bind NULL to it.
    const unbound = statement.values.length === 0 && /[?:@$]/.test(statement.text);
    const mark = unbound
      ? tokenize(statement.text, SQLITE_DIALECT).find(({ kind }) => kind === 'placeholder')
      : undefined;
    if (mark) throw new AgentError(`the placeholder ${mark.text} has no value; write the value into the SQL`);
    return statement;
  }

  override async execute(statement: SqlStatement, work: Work): Promise<Rows> {
    if (work.access === 'write' || work.limits.drain) return super.execute(statement, work);
    return this.withheld(this.#read(statement, work), work, statement);
  }

  async #read(statement: SqlStatement, work: Work): Promise<Rows> {
    const request = requestFor(statement, work);
    const lookedUp = work.plainRead && statement.reusable ? this.#lookups?.answer(request) : undefined;
    const reply = lookedUp ?? (await this.#readers.run(request, work));
    if (reply.schemaRows) statement.companions?.take([rowsOf(reply.schemaRows)]);
    return rowsOf(reply);
  }

  canDryRun({ text }: SqlStatement): boolean {
    return /^(INSERT|REPLACE|UPDATE|DELETE|WITH)$/.test(firstKeyword(text, SQLITE_DIALECT)) && !isQuery(text);
  }

  /** No SQLite function has an effect, so a statement that passes as a read was one. */
  isPlainRead(text: string): boolean {
    return this.#plainReads.obtain(text, isQuery);
  }

  async accessEngine(): Promise<AccessEngine> {
    return (await import('./access/rules.js')).sqliteAccess(this);
  }

  async changeTracking(): Promise<ChangeTracking> {
    return (await import('./changes/tracking.js')).sqliteTracking(
      this.#isScratch ? undefined : this.#file.path,
    );
  }

  ddlInspector(): Promise<DdlInspector> | undefined {
    return import('./ddl/index.js').then(({ ddlInspector }) => ddlInspector(this));
  }

  async introspection(): Promise<Introspection> {
    return (await import('./schema/introspection.js')).introspect(this);
  }

  override async close(): Promise<void> {
    this.#file.refresh();
    // The last connection to close folds the write-ahead log into the file. It must be alone, and not read-only.
    await this.#lookups?.close();
    await this.#readers.close();
    await super.close();
    await Promise.all([...this.#pooledChildren].map((child) => child.exited));
    if (this.#isScratch) rmSync(dirname(this.#file.path), { recursive: true, force: true, maxRetries: 10 });
  }
}

/** A database in a child's memory would be lost when a statement has to be killed. */
function makeScratchFile(): string {
  const path = join(mkdtempSync(join(tmpdir(), 'sluice-')), 'memory.db');
  writeFileSync(path, '');
  return path;
}

function isQuery(text: string): boolean {
  const words = codeTokens(text, SQLITE_DIALECT).map(keyword);
  return (
    /^(SELECT|VALUES|WITH)$/.test(words[0] ?? '') &&
    !words.some((word) => /^(INTO|UPDATE|DELETE)$/.test(word))
  );
}
