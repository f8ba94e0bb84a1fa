import cluster, { type Worker } from 'node:cluster';
import { randomBytes } from 'node:crypto';
import { messageOf, ServerError } from '../core/errors.js';
import type { Logger } from '../core/log.js';
import { type Count, type Counters, LocalCounters } from '../pipeline/counters.js';
import type { Relay } from './options.js';

// Several processes on one port. The primary serves nothing: it restarts workers, keeps the counts that
// they share, and passes on messages that reached a worker other than the one that waits for them.

type Ask = { readonly count: [key: string, periodMs: number] } | { readonly metrics: true };
type Message =
  | { readonly ask: Ask; readonly id: number }
  | { readonly answer: unknown; readonly fault?: string; readonly id: number }
  | { readonly relay: [sessionId: string, message: string] }
  | { readonly stop: true };

const RESTART_MS = 500;

export const { isWorker } = cluster;

/** Runs this same command in `count` workers, until `stopping` settles and they have all ended. */
export async function superviseWorkers(
  count: number,
  withMetrics: boolean,
  stopping: Promise<unknown>,
  log: Logger,
): Promise<void> {
  const counters = new LocalCounters();
  const metrics = withMetrics ? new (await import('prom-client')).AggregatorRegistry() : undefined;
  const environment = {
    SLUICE_APPROVAL_KEY: process.env.SLUICE_APPROVAL_KEY || randomBytes(32).toString('hex'),
  };
  const workers = new Set<Worker>();
  let serving = false;
  let stopped = false;
  const send = (worker: Worker, message: Message): void => void worker.send(message, () => {});

  async function onMessage(worker: Worker, message: Message): Promise<void> {
    if ('relay' in message) for (const other of workers) if (other !== worker) send(other, message);
    if (!('ask' in message)) return;
    const { ask, id } = message;
    try {
      send(worker, {
        id,
        answer: 'count' in ask ? counters.increment(...ask.count) : await metrics?.clusterMetrics(),
      });
    } catch (error) {
      send(worker, { id, answer: undefined, fault: messageOf(error) });
    }
  }

  /** Whether the worker came to listen. */
  const start = (): Promise<boolean> =>
    new Promise((resolve) => {
      const worker = cluster.fork(environment);
      workers.add(worker);
      worker.on('message', (message: Message) => onMessage(worker, message));
      worker.once('listening', () => {
        // It may have been told to stop before it could hear.
        if (stopped) send(worker, { stop: true });
        resolve(true);
      });
      worker.once('exit', (status, signal) => {
        workers.delete(worker);
        resolve(false);
        if (stopped || !serving) return;
        log.error(`a worker ended (${signal ?? `status ${status}`}); starting another`);
        setTimeout(() => stopped || start(), RESTART_MS);
      });
    });

  // One starts alone, so that a fault in the config is reported once.
  if (!(await start())) throw new Error('the first worker did not start');
  serving = true;
  await Promise.all(Array.from({ length: count - 1 }, start));
  log.info(`Serving with ${count} workers`);

  await stopping;
  stopped = true;
  const ending = [...workers].map((worker) => new Promise((resolve) => worker.once('exit', resolve)));
  // Windows has no signal that a process can catch.
  for (const worker of workers) send(worker, { stop: true });
  await Promise.all(ending);
}

export async function joinSiblings(withMetrics: boolean): Promise<Siblings> {
  const siblings = new Siblings();
  // Making one is what has a worker answer the primary's requests for its metrics.
  if (withMetrics) new (await import('prom-client')).AggregatorRegistry();
  return siblings;
}

/** A worker's line to the primary and the other workers. */
export class Siblings implements Counters, Relay {
  readonly stopping: Promise<void>;
  readonly #asked = new Map<number, (reply: { answer: unknown; fault?: string }) => void>();
  #onRelay: Parameters<Relay['listen']>[0] | undefined;
  #asks = 0;

  constructor() {
    this.stopping = new Promise((stop) => {
      process.on('message', (message: Message) => {
        if ('stop' in message) stop();
        else if ('relay' in message) this.#onRelay?.(...message.relay);
        else if ('id' in message && !('ask' in message)) this.#asked.get(message.id)?.(message);
      });
    });
  }

  increment(key: string, periodMs: number): Promise<Count> {
    return this.#ask({ count: [key, periodMs] });
  }

  metrics(): Promise<string> {
    return this.#ask({ metrics: true });
  }

  pass(sessionId: string, message: string): void {
    process.send?.({ relay: [sessionId, message] } satisfies Message);
  }

  listen(receive: (sessionId: string, message: string) => void): void {
    this.#onRelay = receive;
  }

  #ask<T>(ask: Ask): Promise<T> {
    const id = ++this.#asks;
    return new Promise((resolve, reject) => {
      this.#asked.set(id, ({ answer, fault }) => {
        this.#asked.delete(id);
        if (fault === undefined) resolve(answer as T);
        else reject(new ServerError(fault));
      });
      process.send?.({ ask, id } satisfies Message);
    });
  }
}
