import { once } from 'node:events';
import { connect, isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Cancellation } from '../../core/cancellation.js';
import { messageOf, outcomeUnknown, ServerError, SluiceError } from '../../core/errors.js';
import type { Tunnel } from '../../core/tunnel.js';
import { busyError, MAX_WAITING_CALLS } from '../../net/pool.js';
import type { Address } from '../../stores/address.js';
import {
  type Command,
  decodeReply,
  encodeCommands,
  errorOf,
  pairsOf,
  type Reply,
  ReplySplitter,
} from './resp.js';

const CONNECT_TIMEOUT = 10_000;
/** Room for the replies to Sluice's own commands. */
export const OWN_ROOM = 16 * 1024 * 1024;

export interface ConnectionSettings {
  login(): Promise<{ username?: string | undefined; password?: string | undefined }>;
  readonly database?: number | undefined;
  readonly tls?: { readonly enabled: boolean; readonly insecureSkipVerify: boolean } | undefined;
  readonly tunnel?: Tunnel | undefined;
}

export interface Sending {
  /** How many bytes of the replies to keep. */
  readonly room: number;
  readonly writes?: boolean;
  readonly cancellation?: Cancellation;
}

interface Exchange {
  readonly replies: Reply[];
  readonly count: number;
  readonly writes: boolean;
  room: number;
  abandoned: boolean;
  resolve(replies: Reply[]): void;
  reject(error: Error): void;
}

/** The connection was lost under commands that only read, which can be sent again. */
export class ReadInterrupted extends ServerError {}

/** A signed-in connection. Calls that send in the same turn of the event loop share one write. */
export class RedisConnection {
  usable = true;
  inCluster = false;
  readonly #exchanges: Exchange[] = [];
  #unsent = '';

  private constructor(private readonly socket: Duplex) {
    const splitter = new ReplySplitter({
      room: () => this.#exchanges[0]?.room ?? 0,
      take: (reply) => this.#take(reply),
    });
    socket.on('data', (chunk: Buffer) => {
      try {
        splitter.feed(chunk);
      } catch (error) {
        socket.destroy(error as Error);
      }
    });
    socket.on('error', (error) => this.#fail(error));
    socket.on('close', () => this.#fail(new Error('the server closed the connection')));
  }

  static async open(address: Address, settings: ConnectionSettings): Promise<RedisConnection> {
    const login = await settings.login();
    let socket: Duplex | undefined;
    const timer = setTimeout(() => socket?.destroy(new Error('it did not answer in time')), CONNECT_TIMEOUT);
    try {
      socket = await dial(address, settings);
      if (settings.tls?.enabled) await once(socket, 'secureConnect');
      const connection = new RedisConnection(socket);
      await connection.#signIn(login, settings.database);
      return connection;
    } catch (error) {
      socket?.destroy();
      const cause = error instanceof SluiceError ? (error.cause ?? error) : error;
      throw new ServerError(`unable to connect to ${address.host}:${address.port}: ${messageOf(cause)}`, {
        cause,
      });
    } finally {
      clearTimeout(timer);
    }
  }

  send(commands: readonly Command[], { room, writes = false, cancellation }: Sending): Promise<Reply[]> {
    return new Promise((resolve, reject) => {
      cancellation?.throwIfCancelled();
      if (this.socket.destroyed) throw new ServerError('the connection was lost');
      if (this.#exchanges.length >= MAX_WAITING_CALLS) throw busyError();
      const exchange = {
        replies: [],
        count: commands.length,
        writes,
        room,
        abandoned: false,
        resolve,
        reject,
      };
      this.#exchanges.push(exchange);
      if (this.#unsent === '') setImmediate(this.#flush);
      this.#unsent += encodeCommands(commands);
      cancellation?.onCancel((reason) => this.#abandon(exchange, reason));
    });
  }

  close(): void {
    this.usable = false;
    this.socket.destroy();
  }

  async #signIn({ username, password }: Awaited<ReturnType<ConnectionSettings['login']>>, database = 0) {
    const auth = username || password ? ['AUTH', username || 'default', password ?? ''] : [];
    const select = database === 0 ? [] : [['SELECT', String(database)]];
    const replies = await this.send([['HELLO', '3', ...auth], ...select], { room: OWN_ROOM });
    const error = replies.map(errorOf).find(Boolean);
    if (error) throw new Error(/unknown command|^NOPROTO/.test(error) ? 'Redis 6 or later is needed' : error);
    this.inCluster =
      new Map(pairsOf(decodeReply(replies[0] as Buffer) as unknown[])).get('mode') === 'cluster';
  }

  readonly #flush = (): void => {
    if (!this.socket.destroyed) this.socket.write(this.#unsent, 'latin1');
    this.#unsent = '';
  };

  #take(reply: Reply): void {
    const exchange = this.#exchanges[0];
    if (!exchange) throw new Error('the server sent a reply to no command');
    exchange.room -= reply?.length ?? 0;
    if (exchange.replies.push(reply) < exchange.count) return;
    this.#exchanges.shift();
    exchange.resolve(exchange.replies);
    if (!this.usable) this.#closeIfUnwanted();
  }

  /** Closing is what ends a blocked command, and it also leaves a dead connection behind. */
  #abandon(exchange: Exchange, reason: Error): void {
    if (exchange.replies.length === exchange.count) return;
    exchange.abandoned = true;
    exchange.room = 0;
    exchange.reject(exchange.writes ? outcomeUnknown(reason) : reason);
    this.usable = false;
    this.#closeIfUnwanted();
  }

  #closeIfUnwanted(): void {
    if (this.#exchanges.every(({ abandoned }) => abandoned)) this.close();
  }

  #fail(cause: Error): void {
    this.usable = false;
    for (const { writes, reject } of this.#exchanges.splice(0)) {
      reject(
        writes
          ? outcomeUnknown(cause)
          : new ReadInterrupted(`the connection was lost: ${messageOf(cause)}`, { cause }),
      );
    }
  }
}

async function dial({ host, port }: Address, { tunnel, tls }: ConnectionSettings): Promise<Duplex> {
  const secure = tls?.enabled ? await import('node:tls') : undefined;
  const socket = tunnel
    ? await tunnel.dial(host, port)
    : connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 });
  const servername = isIP(host) ? undefined : host;
  return (
    secure?.connect({ socket, host, servername, rejectUnauthorized: !tls?.insecureSkipVerify }) ?? socket
  );
}
