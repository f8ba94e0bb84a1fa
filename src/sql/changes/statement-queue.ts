import type { RowShape, Rows } from '../../core/result.js';
import type { BatchItem, Outcome } from '../batch.js';
import type { RunStatement } from '../database.js';
import { SqlError } from '../errors.js';
import { operatorStatement } from '../statement.js';
import { Interrupted } from './failures.js';
import { type ChangeTracking, MAX_BYTES, MAX_ROWS } from './model.js';

export const READ_LIMITS = { maxRows: MAX_ROWS, maxResultBytes: MAX_BYTES, queryTimeout: 600_000 };

interface Waiting {
  readonly item: BatchItem;
  resolve(rows: Rows): void;
  reject(error: unknown): void;
}

/** A statement of Sluice's own. Each of its rows is a list of values. */
export function ownItem(text: string, values: readonly unknown[] = []): BatchItem {
  return {
    statement: { ...operatorStatement(text, values), reusable: false },
    limits: READ_LIMITS,
    shape: 'array',
  };
}

export function succeeded(outcome: Outcome): outcome is Rows {
  return outcome !== undefined && !(outcome instanceof Error);
}

/** As `Promise.all`, but it waits for every one even after a failure, so that none outlives the transaction. */
export async function together<const T extends readonly unknown[]>(
  promises: T,
): Promise<{ -readonly [At in keyof T]: Awaited<T[At]> }> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

/**
 * Runs a transaction's statements in order. Those that are started `together` share a round trip where the driver
 * allows. One of them may run twice, or after another has failed, so a statement that changes rows must come alone.
 */
export class StatementQueue {
  /** Statements that go out before the next one, if there is one. */
  readonly #deferred: string[] = [];
  readonly #waiting: Waiting[] = [];
  #flushing: Promise<void> = Promise.resolve();

  constructor(
    private readonly transaction: RunStatement,
    /** That of the caller's rows. */
    readonly shape: RowShape,
    private readonly interruptions: ChangeTracking['interruptions'],
  ) {}

  get hasBatches(): boolean {
    return this.transaction.batch !== undefined;
  }

  run(item: BatchItem): Promise<Rows> {
    return new Promise((resolve, reject) => {
      if (this.#waiting.push({ item, resolve, reject }) > 1) return;
      // By the next tick, all that were started together have come.
      process.nextTick(() => {
        this.#flushing = this.#flushing.then(() => this.#flush(this.#waiting.splice(0)));
      });
    });
  }

  /** For a statement whose result nobody needs. Its error fails the next one. */
  defer(text: string): void {
    this.#deferred.push(text);
  }

  /** Takes back the statement that was deferred last. False if that is another, or this one has been sent. */
  withdraw(text: string): boolean {
    return this.#deferred.at(-1) === text && this.#deferred.pop() !== undefined;
  }

  /** See `RunBatch`. */
  async runBatch(items: readonly BatchItem[]): Promise<Outcome[] | undefined> {
    const deferred = this.#deferred.splice(0);
    const outcomes = await this.transaction.batch?.([...deferred.map((text) => ownItem(text)), ...items]);
    if (!outcomes) this.#deferred.push(...deferred);
    const failure = outcomes?.splice(0, deferred.length).find((outcome) => outcome instanceof Error);
    if (failure) throw failure;
    for (const [at, item] of items.entries()) this.#throwIfInterrupted(item, outcomes?.[at]);
    return outcomes;
  }

  #throwIfInterrupted({ statement }: BatchItem, outcome: unknown): void {
    if (!statement.builtIn || !(outcome instanceof SqlError) || !this.interruptions) return;
    const [{ lockTimeout, others }, code = ''] = [this.interruptions, outcome.engineCode];
    // A read that does not wait asks for locks that the write itself may not need.
    const waited = code === lockTimeout && !statement.text.includes(' NOWAIT');
    if (waited || others.includes(code)) throw new Interrupted(outcome);
  }

  async #flush(waiting: readonly Waiting[]): Promise<void> {
    try {
      const outcomes = waiting.length > 1 ? await this.runBatch(waiting.map(({ item }) => item)) : undefined;
      for (const text of this.#deferred.splice(0))
        await this.transaction({ ...ownItem(text).statement, deferrable: true }, READ_LIMITS, 'array');
      let failure: Error | undefined;
      for (const [at, { item, resolve, reject }] of waiting.entries()) {
        const outcome = outcomes?.[at] ?? failure;
        if (outcome instanceof Error) {
          failure = outcome;
          reject(outcome);
        } else if (outcome) resolve(outcome);
        else
          await this.transaction(item.statement, item.limits, item.shape).then(resolve, (error: unknown) => {
            this.#throwIfInterrupted(item, error);
            reject(error);
          });
      }
    } catch (error) {
      for (const { reject } of waiting) reject(error);
    }
  }
}
