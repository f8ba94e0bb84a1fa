import type { Duplex } from 'node:stream';
import { ServerError } from '../../../core/errors.js';
import { SocketLink } from '../../../sql/connection/socket-link.js';
import { endsSession } from '../errors.js';
import { type Command, QUIT } from './commands.js';
import { type PacketHandler, PacketStream } from './packet-stream.js';
import { Reply } from './reply.js';

/** Stops the running statement from another session, and tells whether it could. */
export type Stop = () => Promise<boolean>;

interface Batch {
  readonly commands: readonly Command[];
  readonly replies: readonly Reply[];
  readonly stop: Stop | undefined;
  current: number;
  timer?: NodeJS.Timeout;
}

/** Past a full result, reading on this far is cheaper than opening a new connection. */
const DISCARD_BYTES = 1024 * 1024;
const DISCARD_MILLISECONDS = 50;
const STOP_MILLISECONDS = 1500;

/** Sends commands and reads their replies on a signed-in stream, one batch at a time. */
export class Channel implements PacketHandler {
  readonly #link: SocketLink;
  #batch: Batch | undefined;
  #cause = 'the server closed it';

  constructor(private readonly stream: Duplex) {
    const packets = new PacketStream(this);
    this.#link = new SocketLink(stream, (chunk) => packets.push(chunk));
  }

  /** Why no more replies will come. */
  get lost(): Error | undefined {
    return this.#link.isOpen
      ? undefined
      : new ServerError(`the connection to the database was lost: ${this.#cause}`);
  }

  /**
   * Sends the commands in one write, and gives a reply for each: the server goes on to the next after an error.
   * A reply is not `done` if the connection was lost first. With `stop`, a statement is stopped once its
   * result is full and its rows keep coming.
   */
  async send(commands: readonly Command[], stop?: Stop): Promise<readonly Reply[]> {
    const batch: Batch = {
      commands,
      replies: commands.map((command) => new Reply(command)),
      stop,
      current: 0,
    };
    if (commands.length === 0 || !this.#link.isOpen) return batch.replies;
    this.#batch = batch;
    const failure = await this.#link.request(Buffer.concat(commands.map(({ bytes }) => bytes)));
    this.#cause = failure?.message ?? this.#cause;
    this.#batch = undefined;
    clearTimeout(batch.timer);
    return batch.replies;
  }

  close(): void {
    this.#link.close(QUIT.bytes);
  }

  wantsLong(length: number): boolean {
    const batch = this.#batch;
    if (!batch) return false;
    const reply = batch.replies[batch.current] as Reply;
    const wanted = reply.wants(length);
    if (!wanted) this.#limitDiscarding(batch, reply);
    return wanted;
  }

  packet(buffer: Buffer, start: number, end: number): void {
    const batch = this.#batch;
    if (!batch) {
      // The server speaks unasked only to say that it ends the session.
      this.#lose('the server closed it');
      return;
    }
    const reply = batch.replies[batch.current] as Reply;
    reply.read(buffer, start, end);
    if (reply.done) batch.commands[batch.current]?.onReply?.(reply);
    if (reply.fault && endsSession(reply.fault)) this.#lose(reply.fault.message);
    else if (reply.done && ++batch.current === batch.replies.length) this.#finish();
    else if (reply.discarded > 0 && !reply.done) this.#limitDiscarding(batch, reply);
  }

  /** More packets may be in the same chunk, and belong to no command. */
  #finish(): void {
    this.#batch = undefined;
    this.#link.finish();
  }

  #lose(cause: string): void {
    this.#batch = undefined;
    this.#link.lose(cause);
  }

  /** The replies that follow are still awaited, since they hold the statement's warnings. */
  #limitDiscarding(batch: Batch, reply: Reply): void {
    if (!batch.stop || reply.stopped) return;
    const abandon = (): void => {
      reply.done = true;
      this.#lose('its result was cut short');
    };
    const stop = (): void => {
      reply.stopped = true;
      this.stream.pause();
      clearTimeout(batch.timer);
      batch.timer = setTimeout(abandon, STOP_MILLISECONDS);
      void batch.stop?.().then((stopped) => (stopped ? this.stream.resume() : abandon()));
    };
    if (reply.discarded > DISCARD_BYTES) stop();
    else batch.timer ??= setTimeout(stop, DISCARD_MILLISECONDS);
  }
}
