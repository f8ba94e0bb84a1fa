import type { Socket } from 'node:net';
import type Statement from 'node-firebird/lib/wire/statement.js';
import type Transaction from 'node-firebird/lib/wire/transaction.js';
import type { Rows } from '../../core/result.js';
import { type Warning, withWarnings } from '../../core/warning.js';
import { RowWriter } from '../../rows/row-writer.js';
import type { Work } from '../../sql/database.js';
import { CONNECT_TIMEOUT_MS, DRY_RUN_LOCK_SECONDS, type TransactionMode } from '../../sql/engine.js';
import { SqlError, writeRefused } from '../../sql/errors.js';
import type { GuardedConnection } from '../../sql/guard/guarded-database.js';
import type { SqlStatement } from '../../sql/statement.js';
import type { BoundedCache } from '../../util/bounded-cache.js';
import { readBlob } from './blobs.js';
import { changedRows, Description, signatureOf } from './description.js';
import { type Attachment, type Done, socketOf } from './driver.js';
import type { BlobCell } from './values.js';

const SNAPSHOT = [2];
const READ_COMMITTED = [15, 17];
const RECORD_COUNTS = 23;
const MAX_REMEMBERED_LENGTH = 16_384;
/** Stands for the object that the server made last, so a transaction can be used before its handle is known. */
const JUST_STARTED = { handle: 0xffff } as Transaction;
/** How long a read's rollback waits for a request to leave with. */
const LINGER_MS = 5;
const READ_ONLY_CODES = [335544361, 335544765];
/** Shutdowns, and faults of the network. */
const FATAL_CODES = [335544528, 335544856, 335544721, 335544726, 335544727, 335544741];
const [BATCH_BYTES, MAX_BATCH_SIZE] = [1024 * 1024, 2000];

type Fault = Error & { readonly gdscode?: number };

export class FirebirdConnection implements GuardedConnection {
  #transaction!: Transaction;
  #isRead = false;
  /** Settles once the transaction has started, which is not waited for until it is needed. */
  #starting: Promise<void> | undefined;
  readonly #socket: Socket;
  readonly #flush = setTimeout(() => this.#socket.uncork(), LINGER_MS).unref();
  /** An empty statement. With its handle known, a text can be prepared in the packet that starts its transaction. */
  #nextStatement: Promise<Statement>;
  #closed = false;
  #warnings: Warning[] = [];
  readonly #unanswered = new Set<Done<never>>();

  constructor(
    private readonly wire: Attachment,
    /** By text: how each query was last described, on any connection. */
    private readonly descriptions: BoundedCache<string, Description>,
  ) {
    this.#socket = socketOf(wire);
    this.#nextStatement = this.#allocate();
    wire.db?.on('warning', ({ message }: { message: string }) =>
      this.#warnings.push({ code: 'engine-warning', message }),
    );
    // The driver forgets a request whose answer made it throw.
    this.#socket.on('error', (error) => {
      for (const done of this.#unanswered) done(error);
    });
  }

  get usable(): boolean {
    return !this.#closed && !this.wire._isClosed;
  }

  begin(mode: TransactionMode): void {
    const options = {
      readOnly: mode === 'read',
      isolation: mode === 'read' ? SNAPSHOT : READ_COMMITTED,
      waitTimeout: mode === 'dryRun' ? DRY_RUN_LOCK_SECONDS : 0,
    };
    this.#transaction = JUST_STARTED;
    this.#isRead = mode === 'read';
    this.#starting = this.#ask<Transaction>((done) => this.wire.startTransaction(options, done)).then(
      (started) => {
        this.#transaction = started;
      },
    );
    // The first statement reports it.
    this.#starting.catch(() => {});
  }

  /** No statement is kept prepared: it would not see an ALTER TABLE, and would keep others from a DROP. */
  async run({ text, values }: SqlStatement, work: Work): Promise<Rows> {
    // Only a read can be repeated, should its description have changed.
    const known = this.#isRead ? this.descriptions.get(text) : undefined;
    const rows = known && (await this.#runAsDescribed(text, known, values, work));
    if (rows) return rows;
    this.#warnings = [];
    const statement = await this.#prepare(text);
    try {
      const description = new Description(statement);
      // A blob has to be stored before the statement can go.
      if (description.isQuery && !description.takesBlob && text.length <= MAX_REMEMBERED_LENGTH)
        this.descriptions.set(text, description);
      return await this.#execute(statement, description, description.bind(values), work);
    } finally {
      statement.drop();
    }
  }

  async compile({ text }: SqlStatement): Promise<void> {
    (await this.#prepare(text)).drop();
  }

  async plan({ text }: SqlStatement): Promise<string> {
    const statement = await this.#prepare(text, true);
    statement.drop();
    return statement.plan;
  }

  async commit(): Promise<void> {
    await this.#starting;
    return this.#ask((done) => this.wire.commit(this.#transaction, done));
  }

  async rollBack(): Promise<void> {
    await this.#starting;
    if (!this.usable) throw new Error('the connection is closed');
    if (!this.#isRead) return this.#ask((done) => this.wire.rollback(this.#transaction, done));
    // A read's answer does not depend on it.
    this.#cork();
    this.#flush.refresh();
    this.wire.rollback(this.#transaction, (error) => error && this.close());
  }

  cancel(): void {
    if (this.usable) this.wire.cancelOperation();
  }

  close(): void {
    const socket = this.#socket;
    // Leaving without a word makes the server log an error.
    if (this.usable && this.#unanswered.size === 0) {
      socket.setTimeout(CONNECT_TIMEOUT_MS, () => socket.destroy()).unref();
      this.wire.detach(() => socket.end(Buffer.alloc(0)));
    } else socket.destroy();
    this.#closed = true;
  }

  /** The server holds back its answer until it has another to send. */
  #allocate(): Promise<Statement> {
    const allocated = this.#ask<Statement>((done) => this.wire.allocateStatement(done));
    allocated.catch(() => this.close());
    return allocated;
  }

  #sendPrepare(statement: Statement, text: string, withPlan = false): Promise<unknown> {
    return Promise.all([
      this.#starting,
      this.#ask<Statement>((done) =>
        this.wire.prepareStatement(this.#transaction, statement, text, withPlan, done),
      ),
    ]);
  }

  async #prepare(text: string, withPlan = false): Promise<Statement> {
    const statement = await this.#nextStatement;
    const prepared = this.#sendPrepare(statement, text, withPlan);
    this.#nextStatement = this.#allocate();
    try {
      await prepared;
      return statement;
    } catch (error) {
      statement.drop();
      throw error;
    }
  }

  /** Prepares, executes and fetches in one packet. Undefined if the server now describes the query otherwise. */
  async #runAsDescribed(
    text: string,
    description: Description,
    values: readonly unknown[],
    work: Work,
  ): Promise<Rows | undefined> {
    let bound: unknown[];
    try {
      bound = description.bind(values);
    } catch {
      // The values may suit what it has become.
      return undefined;
    }
    this.#warnings = [];
    const statement = await this.#nextStatement;
    const [prepared, result] = await Promise.allSettled([
      this.#sendPrepare(statement, text),
      // Any sooner, the new statement would be the server's last object, in place of the transaction.
      this.#execute(description.appliedTo(statement), description, bound, work, () => {
        this.#nextStatement = this.#allocate();
      }),
    ]);
    statement.drop();
    if (prepared.status === 'rejected') throw prepared.reason;
    if (signatureOf(statement) !== description.signature) return void this.descriptions.delete(text);
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  }

  /** The first fetch, or the question of how many rows changed, goes in the same packet. */
  async #execute(
    statement: Statement,
    description: Description,
    bound: unknown[],
    work: Work,
    onSent?: () => void,
  ): Promise<Rows> {
    const executed = this.#ask((done) => statement.execute(this.#transaction, bound, done));
    executed.catch(() => {});
    onSent?.();
    const { format, columns, isQuery, changesRows, callsProcedure, takesBlob } = description;
    Object.assign(this.wire.replies, { format, rows: [] });
    const writer = new RowWriter(work.limits, work.shape);
    if (columns.length > 0) writer.setColumns(columns);
    if (takesBlob) await executed;
    const [, changed] = await Promise.all([
      executed,
      changesRows ? this.#changed(statement) : undefined,
      isQuery && this.#fetch(statement, writer, work),
    ]);
    if (!isQuery) await this.#write(writer);
    // The engine does not count what a procedure or a block changed.
    const count = changed ?? (columns.length > 0 || callsProcedure ? undefined : 0);
    return withWarnings(writer.finish(count), this.#warnings);
  }

  async #fetch(
    statement: Statement,
    writer: RowWriter,
    { access, limits, cancellation }: Work,
  ): Promise<void> {
    const size = Math.min(
      MAX_BATCH_SIZE,
      limits.maxRows + 1,
      Math.ceil(BATCH_BYTES / this.wire.replies.format.width),
    );
    for (;;) {
      cancellation.throwIfCancelled();
      const { fetched } = await this.#ask<{ fetched: boolean }>((done) =>
        statement.fetch(this.#transaction, size, done),
      );
      await this.#write(writer);
      if (fetched || (writer.truncated && access === 'read')) return;
    }
  }

  async #write(writer: RowWriter): Promise<void> {
    for (const row of this.wire.replies.rows.splice(0)) {
      if (!writer.admits(0)) return;
      for (let index = 0; index < row.length; index++) {
        const cell = row[index];
        if (typeof cell !== 'string')
          row[index] = await readBlob(this.wire, this.#transaction, cell as BlobCell, writer, (send) =>
            this.#ask(send),
          );
      }
      writer.addCells(row as string[]);
    }
  }

  async #changed(statement: Statement): Promise<number> {
    const { buffer } = await this.#ask<{ buffer: Buffer }>((done) =>
      this.wire.statementInfo(statement, [RECORD_COUNTS], done),
    );
    return changedRows(buffer);
  }

  /** Requests that do not wait for each other leave in one packet. */
  #cork(): void {
    if (!this.#socket.writableCorked) this.#socket.cork();
  }

  #ask<T = void>(send: (done: Done<T>) => void): Promise<T> {
    this.#cork();
    process.nextTick(() => this.#socket.uncork());
    return new Promise((resolve, reject) => {
      const done: Done<T> = (error, value) => {
        this.#unanswered.delete(done);
        if (error) reject(this.#toSluiceError(error as Fault));
        else resolve(value as T);
      };
      this.#unanswered.add(done);
      send(done);
    });
  }

  #toSluiceError(fault: Fault): Error {
    const { gdscode, message } = fault;
    if (gdscode === undefined || FATAL_CODES.includes(gdscode)) {
      this.#closed = true;
      return message === 'Truncated' ? new SqlError('the statement has too many columns') : fault;
    }
    if (READ_ONLY_CODES.includes(gdscode)) return writeRefused(message);
    return new SqlError(message, String(gdscode));
  }
}
