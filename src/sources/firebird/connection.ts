import type { Socket } from 'node:net';
import type { Options } from 'node-firebird';
import type Wire from 'node-firebird/lib/wire/connection.js';
import type Statement from 'node-firebird/lib/wire/statement.js';
import type Transaction from 'node-firebird/lib/wire/transaction.js';
import type { Rows } from '../../core/result.js';
import { RowWriter } from '../../core/row-writer.js';
import type { SqlStatement } from '../../sql/database.js';
import {
  CONNECT_TIMEOUT_MS,
  type DriverConnection,
  TRIAL_LOCK_SECONDS,
  type TransactionMode,
  type Work,
} from '../../sql/driver-connection.js';
import { binaryJson } from '../../sql/driver-values.js';
import { SqlError, writeRefused } from '../../sql/errors.js';
import { type BlobCell, type Cell, decodeAsJson, parameterValue } from './values.js';

const [SELECT, INSERT, UPDATE, DELETE, SELECT_FOR_UPDATE] = [1, 2, 3, 4, 12];
const TRANSACTION_CONTROL = [9, 10, 11];
const SNAPSHOT = [2];
const READ_COMMITTED = [15, 17];
const [RECORD_COUNTS, SELECTED_COUNT] = [23, 13];
const LAST_SEGMENT = 2;
const READ_ONLY_CODES = [335544361, 335544765];
/** Shutdowns, and faults of the network. */
const FATAL_CODES = [335544528, 335544856, 335544721, 335544726, 335544727, 335544741];
/** The driver decodes a batch afresh as each packet of it arrives, so batches are kept small. */
const [BATCH_BYTES, LARGEST_BATCH] = [1024 * 1024, 250];

type Done<T> = (error?: unknown, value?: T) => void;
type Fault = Error & { readonly gdscode?: number };
interface Batch {
  readonly data: Cell[][];
  readonly fetched: boolean;
}

const socketOf = (wire: Wire): Socket => wire._socket as unknown as Socket;

export function connect(Connection: typeof Wire, login: Options): Promise<DriverConnection> {
  // As part of a pool, the driver does not reconnect behind our back.
  const options = { ...login, isPool: true, blobChunkSize: 32_000, blobReadChunkSize: 65_535 };
  return new Promise((resolve, reject) => {
    const next = (step: () => void) => (error?: unknown) => {
      if (!error) return step();
      socketOf(wire).destroy();
      reject(error);
    };
    const attached = (): void => {
      socketOf(wire).setTimeout(0);
      resolve(new FirebirdConnection(wire));
    };
    const attach = (): void => wire.attach(options, next(attached));
    const greet = (): void => wire.connect(options, next(attach));
    const wire: Wire = new Connection(login.host as string, login.port as number, next(greet), options);
    socketOf(wire).setTimeout(CONNECT_TIMEOUT_MS, () =>
      socketOf(wire).destroy(new Error('it did not answer')),
    );
  });
}

class FirebirdConnection implements DriverConnection {
  #transaction!: Transaction;
  #closed = false;
  #busy = false;

  constructor(private readonly wire: Wire) {}

  get usable(): boolean {
    return !this.#closed && !this.wire._isClosed;
  }

  async begin(mode: TransactionMode): Promise<void> {
    const options = {
      readOnly: mode === 'read',
      isolation: mode === 'read' ? SNAPSHOT : READ_COMMITTED,
      waitTimeout: mode === 'trial' ? TRIAL_LOCK_SECONDS : 0,
    };
    this.#transaction = await this.#ask((done) => this.wire.startTransaction(options, done));
  }

  run({ text, values }: SqlStatement, work: Work): Promise<Rows> {
    return this.#prepared(text, false, async (statement) => {
      const { type, input, output } = statement;
      if (TRANSACTION_CONTROL.includes(type)) throw new SqlError('each call is one transaction of its own');
      if (input.length !== values.length)
        throw new SqlError(`the statement has ${input.length} placeholders, and ${values.length} values`);
      const writer = new RowWriter(work.limits, work.shape);
      if (output.length > 0) writer.setColumns(output.map(({ alias }) => alias ?? ''));
      for (const column of output) decodeAsJson(column);
      const bound = values.map((value, index) => parameterValue(value, input[index]));
      const answer = await this.#ask<Partial<Batch>>((done) =>
        statement.execute(this.#transaction, bound, done),
      );
      if (type === SELECT || type === SELECT_FOR_UPDATE) await this.#fetch(statement, writer, work);
      else await this.#write(answer.data ?? [], writer);
      return writer.finish(
        [INSERT, UPDATE, DELETE].includes(type)
          ? await this.#changed(statement)
          : output.length
            ? undefined
            : 0,
      );
    });
  }

  compile({ text }: SqlStatement): Promise<void> {
    return this.#prepared(text, false, async () => {});
  }

  plan({ text }: SqlStatement): Promise<string> {
    return this.#prepared(text, true, async (statement) => statement.plan);
  }

  commit(): Promise<void> {
    return this.#ask((done) => this.wire.commit(this.#transaction, done));
  }

  rollBack(): Promise<void> {
    return this.#ask((done) => this.wire.rollback(this.#transaction, done));
  }

  interrupt(): void {
    if (this.usable) this.wire.cancelOperation();
  }

  close(): void {
    const socket = socketOf(this.wire);
    // Leaving without a word makes the server log an error.
    if (this.usable && !this.#busy) {
      socket.setTimeout(CONNECT_TIMEOUT_MS, () => socket.destroy()).unref();
      this.wire.detach(() => socket.end(Buffer.alloc(0)));
    } else socket.destroy();
    this.#closed = true;
  }

  /** Statements are not kept, since a prepared one keeps others from altering its tables. */
  async #prepared<T>(text: string, plan: boolean, use: (statement: Statement) => Promise<T>): Promise<T> {
    const statement = await this.#ask<Statement>((done) =>
      this.wire.prepare(this.#transaction, text, plan, done),
    );
    try {
      return await use(statement);
    } finally {
      statement.drop();
    }
  }

  async #fetch(
    statement: Statement,
    writer: RowWriter,
    { access, limits, cancellation }: Work,
  ): Promise<void> {
    const width = statement.output.reduce((sum, { length }) => sum + length, 1);
    const size = Math.min(LARGEST_BATCH, limits.maxRows + 1, Math.ceil(BATCH_BYTES / width));
    for (;;) {
      cancellation.throwIfCancelled();
      const batch = await this.#ask<Batch>((done) => statement.fetch(this.#transaction, size, done));
      await this.#write(batch.data, writer);
      if (batch.fetched || (writer.truncated && access === 'read')) return;
    }
  }

  async #write(rows: Cell[][], writer: RowWriter): Promise<void> {
    for (const row of rows) {
      if (!writer.admits(0)) return;
      for (let index = 0; index < row.length; index++) {
        const cell = row[index];
        if (typeof cell !== 'string') row[index] = cell ? await this.#readBlob(cell, writer) : 'null';
      }
      writer.addCells(row as string[]);
    }
  }

  async #readBlob({ id, isText }: BlobCell, writer: RowWriter): Promise<string> {
    const blob = await this.#ask((done) => this.wire.openBlob(id, this.#transaction, done));
    const segments: Buffer[] = [];
    for (let length = 0, ended = false; !ended && writer.admits(length); ) {
      const { buffer = Buffer.alloc(0), handle } = await this.#ask<{ buffer?: Buffer; handle: number }>(
        (done) => this.wire.getSegment(blob, done),
      );
      for (let at = 0; at < buffer.length; ) {
        const segment = buffer.subarray(at + 2, at + 2 + buffer.readUInt16LE(at));
        segments.push(segment);
        length += segment.length;
        at += segment.length + 2;
      }
      ended = handle === LAST_SEGMENT;
    }
    this.wire.closeBlob(blob);
    const bytes = Buffer.concat(segments);
    return isText ? JSON.stringify(bytes.toString()) : binaryJson(bytes);
  }

  async #changed(statement: Statement): Promise<number> {
    const { buffer } = await this.#ask<{ buffer: Buffer }>((done) =>
      this.wire.statementInfo(statement, [RECORD_COUNTS], done),
    );
    let changed = 0;
    // After a header come items of a code, a length and a count; then an end mark.
    for (let at = 3; at < buffer.readUInt16LE(1) + 2; at += 3 + buffer.readUInt16LE(at + 1))
      if (buffer[at] !== SELECTED_COUNT) changed += buffer.readUInt32LE(at + 3);
    return changed;
  }

  #ask<T = void>(send: (done: Done<T>) => void): Promise<T> {
    this.#busy = true;
    return new Promise((resolve, reject) => {
      send((error, value) => {
        this.#busy = false;
        if (error) reject(this.#explained(error as Fault));
        else resolve(value as T);
      });
    });
  }

  #explained(fault: Fault): Error {
    const { gdscode, message } = fault;
    if (gdscode === undefined || FATAL_CODES.includes(gdscode)) return fault;
    if (READ_ONLY_CODES.includes(gdscode)) return writeRefused(message);
    return new SqlError(message, String(gdscode));
  }
}
