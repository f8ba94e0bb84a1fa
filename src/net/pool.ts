import type { Cancellation } from '../core/cancellation.js';
import { AgentError, Refusal, ServerError } from '../core/errors.js';
import { FairQueue } from './fair-queue.js';

export interface Pooled {
  /** False once the connection is lost or may hold state; the pool then closes it. */
  readonly usable: boolean;
  close(): void;
}

interface Waiter<C> {
  resolve(connection: C): void;
  reject(error: unknown): void;
}

export const DEFAULT_POOL_SIZE = 10;
export const MAX_WAITING_CALLS = 1000;
const IDLE_MILLISECONDS = 60_000;
/** People pause for minutes between questions, and signing in takes several round trips, so the last one stays longer. */
const LAST_IDLE_MILLISECONDS = 30 * IDLE_MILLISECONDS;
/** How long calls share the open connections after the server has refused one more. */
const REFUSAL_PAUSE_MILLISECONDS = 1000;

export function busyError(): Refusal {
  return new Refusal(
    `the source is busy: ${MAX_WAITING_CALLS} calls are already waiting. Try again shortly.`,
    { code: 'busy' },
  );
}

/** For a call that spent its time in a queue, where the advice of a timeout, to ask for less, would be wrong. */
export function busyIfTimedOut<Failure>(error: Failure): Failure | Refusal {
  if (!(error instanceof AgentError) || error.code !== 'timeout') return error;
  return new Refusal(
    'the source is busy: the call ran out of time waiting for a connection that other calls were using. Try again shortly.',
    { code: 'busy' },
  );
}

/** Lends each connection to one call at a time. Calls wait in a bounded queue, in which callers take turns. */
export class Pool<C extends Pooled> {
  readonly #idle: C[] = [];
  readonly #openedAt = new WeakMap<C, number>();
  readonly #waiting = new FairQueue<Waiter<C>>();
  readonly #sweeper = setInterval(() => this.#closeUnused(), IDLE_MILLISECONDS).unref();
  #open = 0;
  #opening = 0;
  /** Whether several connections were being opened at once, since the last time that all of them failed. */
  #openedTogether = false;
  /** When an attempt to connect last failed. Until a later one succeeds, they are made one at a time. */
  #failedAt: number | undefined;
  /** How many idle connections no call has needed since the last sweep. */
  #unused = 0;
  /** For how long no call has needed any of them. */
  #idleFor = 0;
  #closed = false;

  constructor(
    private readonly connect: () => Promise<C>,
    private readonly size = DEFAULT_POOL_SIZE,
    /** Milliseconds after which a connection is replaced, once the call that is using it has ended. */
    private readonly maxAge = Number.POSITIVE_INFINITY,
  ) {}

  /** Whether a call that came now would wait for other calls, and not only for a new connection. */
  get isBusy(): boolean {
    return this.#idle.length === 0 && this.#open >= (this.#failedAt === undefined ? this.size : 1);
  }

  /** Runs `work` on a connection of its own. */
  async use<T>(cancellation: Cancellation, work: (connection: C) => Promise<T>, caller = ''): Promise<T> {
    const connection = await this.acquire(cancellation, caller);
    try {
      cancellation.throwIfCancelled();
      return await work(connection);
    } finally {
      this.release(connection);
    }
  }

  /** Takes a connection, which must be given to `release`. */
  acquire(cancellation: Cancellation, caller = ''): C | Promise<C> {
    cancellation.throwIfCancelled();
    return this.#takeIdle() ?? this.#wait(cancellation, caller);
  }

  release(connection: C): void {
    if (!connection.usable || this.#closed) {
      this.#discard(connection);
      this.#grow();
      return;
    }
    if (Date.now() - (this.#openedAt.get(connection) ?? 0) > this.maxAge) {
      this.#discard(connection);
      // The next call should not have to wait for a sign-in.
      if (this.#open + this.#opening === 0) this.#openOne();
      else this.#grow();
      return;
    }
    const waiter = this.#waiting.shift();
    if (waiter) waiter.resolve(connection);
    else this.#idle.push(connection);
  }

  closeIdle(): void {
    for (const connection of this.#idle.splice(0)) this.#discard(connection);
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#sweeper);
    this.closeIdle();
    this.#rejectWaiting(new ServerError('the source was closed'));
  }

  #takeIdle(): C | undefined {
    for (let connection = this.#idle.pop(); connection; connection = this.#idle.pop()) {
      this.#unused = Math.min(this.#unused, this.#idle.length);
      if (connection.usable) return connection;
      this.#discard(connection);
    }
    return undefined;
  }

  #wait(cancellation: Cancellation, caller: string): Promise<C> {
    if (this.#closed) throw new ServerError('the source was closed');
    if (this.#waiting.length >= MAX_WAITING_CALLS) throw busyError();
    return new Promise((resolve, reject) => {
      const waiter = { resolve, reject };
      this.#waiting.push(caller, waiter);
      cancellation.onCancel((reason) => {
        if (this.#waiting.remove(caller, waiter)) reject(this.#open > 0 ? busyIfTimedOut(reason) : reason);
      });
      this.#grow();
    });
  }

  #grow(): void {
    if (this.#waiting.length <= this.#opening || this.#open + this.#opening >= this.size) return;
    const failedAt = this.#failedAt;
    if (failedAt !== undefined) {
      const pauses = this.#open > 0 && Date.now() - failedAt < REFUSAL_PAUSE_MILLISECONDS;
      if (pauses || this.#opening > 0) return;
    }
    this.#openOne();
  }

  #openOne(): void {
    const failedAt = this.#failedAt;
    if (++this.#opening > 1) this.#openedTogether = true;
    this.connect().then(
      (connection) => {
        this.#opening--;
        this.#open++;
        this.#openedAt.set(connection, Date.now());
        if (this.#failedAt === failedAt) this.#failedAt = undefined;
        this.release(connection);
        this.#grow();
      },
      (error: unknown) => {
        this.#opening--;
        this.#failedAt = Date.now();
        // While a connection works or yet may, the server has only refused one more, and calls can share the rest.
        if (this.#open + this.#opening > 0) return;
        // Sign-ins that arrive together count each other against a login's limit, and so can all be refused.
        if (!this.#openedTogether) this.#rejectWaiting(error);
        this.#openedTogether = false;
        this.#grow();
      },
    );
  }

  #rejectWaiting(error: unknown): void {
    while (this.#waiting.length > 0) this.#waiting.shift()?.reject(error);
  }

  #discard(connection: C): void {
    this.#open--;
    connection.close();
  }

  #closeUnused(): void {
    const allUnused = this.#unused === this.#open;
    this.#idleFor = allUnused ? this.#idleFor + IDLE_MILLISECONDS : 0;
    const kept = allUnused && this.#idleFor < LAST_IDLE_MILLISECONDS ? 1 : 0;
    for (const connection of this.#idle.splice(0, this.#unused - kept)) this.#discard(connection);
    this.#unused = this.#idle.length;
  }
}

const PERMIT: Pooled = { usable: true, close() {} };

/** A pool of nothing but permits, for an engine whose calls hold no connection of ours and must still queue. */
export function semaphore(size?: number): Pool<Pooled> {
  return new Pool(async () => PERMIT, size);
}
