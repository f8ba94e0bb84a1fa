import { Pool } from '../../net/pool.js';
import type { Address } from '../../stores/address.js';
import { type ConnectionSettings, ReadInterrupted, RedisConnection, type Sending } from './connection.js';
import type { Command, Reply } from './resp.js';

/**
 * `shared`: pipelined with other calls. `own`: on a connection that nobody else is using, for what may block.
 * `single-use`: on one that is closed afterwards, for what may leave state behind.
 */
export type Isolation = 'shared' | 'own' | 'single-use';

export interface Request extends Required<Sending> {
  readonly isolation: Isolation;
}

/** The connections to one server. */
export class RedisNode {
  readonly #pool: Pool<RedisConnection>;
  #shared: RedisConnection | undefined;
  #opening: Promise<RedisConnection> | undefined;
  #closed = false;

  constructor(
    readonly address: Address,
    private readonly settings: ConnectionSettings,
  ) {
    this.#pool = new Pool(() => RedisConnection.open(address, settings));
  }

  /** A connection that was dropped while idle may show it only when it is used, so a read is tried once more. */
  send(commands: readonly Command[], request: Request): Promise<Reply[]> {
    return this.#sendOnce(commands, request).catch((error: unknown) => {
      if (!(error instanceof ReadInterrupted) || this.#closed) throw error;
      this.#pool.closeIdle();
      return this.#sendOnce(commands, request);
    });
  }

  #sendOnce(commands: readonly Command[], request: Request): Promise<Reply[]> {
    if (request.isolation !== 'shared') {
      return this.#pool.use(request.cancellation, (connection) =>
        connection
          .send(commands, request)
          .finally(() => request.isolation === 'single-use' && connection.close()),
      );
    }
    if (this.#shared?.usable) return this.#shared.send(commands, request);
    return this.shared().then((connection) => connection.send(commands, request));
  }

  async shared(): Promise<RedisConnection> {
    if (this.#shared?.usable) return this.#shared;
    this.#opening ??= RedisConnection.open(this.address, this.settings).finally(() => {
      this.#opening = undefined;
    });
    this.#shared = await this.#opening;
    return this.#shared;
  }

  close(): void {
    this.#closed = true;
    this.#pool.close();
    this.#shared?.close();
    this.#opening?.then(
      (connection) => connection.close(),
      () => {},
    );
  }
}
