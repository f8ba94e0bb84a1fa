import { serialize } from 'pg-protocol';
import { AgentError } from '../../../core/errors.js';
import { SocketLink } from '../../../sql/connection/socket-link.js';
import type { PostgresEndpoint } from '../endpoint.js';
import { parseFault, type ServerFault } from '../errors.js';
import { type MessageHandler, MessageStream } from './message-stream.js';
import { type EncodedBatch, PreparedStatements, type Step } from './prepared.js';
import { Columns, type RowReader } from './row-reader.js';
import type { PostgresSession } from './sign-in.js';

export interface Reply {
  /** How many steps completed. The server skips those after a fault. */
  completed: number;
  /** How many steps had their values accepted. */
  bound: number;
  fault: ServerFault | undefined;
  /** Set if the connection ended before the whole reply had come. */
  lost: Error | undefined;
  /** Of a step that was only described. */
  parameterTypes: number[] | undefined;
}

interface Exchange extends Reply {
  readonly steps: readonly Step[];
  readonly encoded: EncodedBatch;
  readonly stopsWhenFull: boolean;
  discardedBytes: number;
}

const code = (letter: string): number => letter.charCodeAt(0);
const [DATA_ROW, COMPLETE, READY, PARSED, ERROR] = [code('D'), code('C'), code('Z'), code('1'), code('E')];
const [ROW_DESCRIPTION, NO_DATA, PARAMETERS, EMPTY] = [code('T'), code('n'), code('t'), code('I')];
const [COPY_IN, COPY_OUT, COPY_DATA, NOTICE] = [code('G'), code('H'), code('d'), code('N')];
const [PARAMETER_STATUS, BOUND] = [code('S'), code('2')];

const MAX_ERROR_BYTES = 16 * 1024;
const MAX_NOTICE_BYTES = 1024;
const CANCEL_MILLISECONDS = 1000;
/** `admin_shutdown` and `crash_shutdown`. */
const SHUTDOWN_CODES = ['57P01', '57P02'];

/** Speaks the extended query protocol on a session that `pg` opened: a batch of steps in each write. */
export class BatchClient implements MessageHandler {
  readonly prepared: PreparedStatements;
  /** Set once the standby that this session is on has become a primary. */
  wasPromoted = false;
  readonly #link: SocketLink;
  #exchange: Exchange | undefined;
  #cancelling: Promise<unknown> | undefined;

  constructor(
    private readonly session: PostgresSession,
    private readonly endpoint: PostgresEndpoint,
    prepares: boolean,
  ) {
    this.prepared = new PreparedStatements(prepares && !session.pooled);
    const messages = new MessageStream(this);
    this.#link = new SocketLink(session.stream, (chunk) => messages.push(chunk));
  }

  /** A cancel request could hit a later statement, so none may follow one. */
  get usable(): boolean {
    return this.#link.isOpen && !this.#cancelling;
  }

  /** With `stopsWhenFull`, the batch and the connection are given up once a result is far past its limits. */
  async send(steps: readonly Step[], stopsWhenFull = false): Promise<Reply> {
    const encoded = this.prepared.encode(steps);
    const exchange: Exchange = {
      completed: 0,
      bound: 0,
      fault: undefined,
      lost: undefined,
      parameterTypes: undefined,
      steps,
      encoded,
      stopsWhenFull,
      discardedBytes: 0,
    };
    this.#exchange = exchange;
    exchange.lost = await this.#link.request(encoded.bytes);
    this.#exchange = undefined;
    return exchange;
  }

  cancel(): void {
    const signal = AbortSignal.timeout(CANCEL_MILLISECONDS);
    const request = async (): Promise<void> => {
      const socket = await this.endpoint.dial(signal);
      signal.addEventListener('abort', () => socket.destroy());
      socket.on('error', () => {}).write(serialize.cancel(this.session.processId, this.session.secretKey));
      await new Promise((resolve) => socket.resume().on('close', resolve));
    };
    // If the server cannot be reached, closing the connection is all that is left to do.
    this.#cancelling = request().catch(() => {});
  }

  close(): void {
    const close = (): void => this.#link.close(serialize.end());
    // A pooler forwards a cancel request only while the client that it names is still connected.
    if (this.#cancelling) void this.#cancelling.then(close);
    else close();
  }

  wanted(type: number, length: number): number {
    const exchange = this.#exchange;
    if (type === ERROR) return Math.min(length, MAX_ERROR_BYTES);
    if (type === NOTICE) return Math.min(length, MAX_NOTICE_BYTES);
    if (!exchange || !this.#link.isOpen) return -1;
    if (type !== DATA_ROW && type !== COPY_DATA) return length;
    const reader = exchange.steps[exchange.completed]?.reader;
    if (!reader) return -1;
    if (type === DATA_ROW ? reader.admits(length) : reader.writer.admits(length)) return length;
    exchange.discardedBytes += length;
    if (exchange.stopsWhenFull) this.#link.limitDiscarding(exchange.discardedBytes, () => this.cancel());
    return -1;
  }

  message(type: number, buffer: Buffer, start: number, end: number): void {
    const exchange = this.#exchange;
    if (!exchange) {
      // An error outside an exchange is the server's farewell. An immediate shutdown or a crash sends a notice instead.
      if (type === ERROR || SHUTDOWN_CODES.includes(parseFault(buffer, start, end).code))
        this.#link.lose('the server closed it');
      return;
    }
    const reader = exchange.steps[exchange.completed]?.reader;
    if (type === DATA_ROW) reader?.read(buffer, start, end);
    else if (type === BOUND) exchange.bound++;
    else if (type === COMPLETE || type === EMPTY) {
      if (reader) reader.tag = buffer.toString('latin1', start, end - 1);
      exchange.steps[exchange.completed++]?.onComplete?.();
    } else if (type === READY) {
      this.#exchange = undefined;
      this.#link.finish();
    } else if (type === PARSED) {
      const parsed = exchange.encoded.parsing.shift();
      if (parsed) parsed.parsed = true;
    } else if (type === ROW_DESCRIPTION || type === NO_DATA) {
      const columns = type === NO_DATA ? null : new Columns(buffer, start);
      const prepared = exchange.encoded.statements[exchange.completed];
      if (prepared) prepared.columns = columns;
      if (columns) reader?.describe(columns);
    } else if (type === ERROR) exchange.fault ??= parseFault(buffer, start, end);
    else if (type === NOTICE) noticeReader(exchange)?.notice(parseFault(buffer, start, end));
    else if (type === PARAMETERS) {
      exchange.parameterTypes = Array.from({ length: buffer.readUInt16BE(start) }, (_, index) =>
        buffer.readUInt32BE(start + 2 + 4 * index),
      );
    } else if (type === PARAMETER_STATUS)
      this.wasPromoted ||=
        this.session.isStandby && buffer.toString('latin1', start, end) === 'in_hot_standby\0off\0';
    else if (type === COPY_OUT) reader?.writer.setColumns(['line']);
    else if (type === COPY_DATA) reader?.readLine(buffer, start, end);
    else if (type === COPY_IN)
      this.#link.lose(new AgentError('COPY FROM STDIN has no input here; use INSERT.'));
  }
}

/** A deferred trigger raises its notices in the COMMIT, which is the step after its statement. */
function noticeReader({ steps, completed }: Exchange): RowReader | undefined {
  return steps[completed]?.reader ?? steps[completed - 1]?.reader;
}
