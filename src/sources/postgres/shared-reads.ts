import { BoundedCache } from '../../core/bounded-cache.js';
import { Cancellation } from '../../core/cancellation.js';
import { cancelled } from '../../core/errors.js';
import type { Pool } from '../../core/pool.js';
import type { Rows } from '../../core/result.js';
import { RowWriter } from '../../core/row-writer.js';
import type { SqlStatement } from '../../sql/database.js';
import type { Work } from '../../sql/pooled-work.js';
import { parameterText } from './arrays.js';
import type { PostgresConnection } from './connection.js';
import { RowReader } from './row-reader.js';
import { BEGIN_READ_ONLY, ROLLBACK, setLocally } from './transaction-steps.js';
import type { TypeEncoders } from './types.js';

interface Read {
  readonly statement: SqlStatement;
  readonly work: Work;
  settle(rows: Rows | Promise<Rows>): void;
}

/** The reads of one statement. */
interface Lane {
  /** How many may share a round trip: doubled while they are quick, halved when they are not. */
  size: number;
  waiting: Read[];
  /** Groups that are under way. */
  running: number;
}

const LARGEST_GROUP = 32;
const QUICK_MILLISECONDS = 5;
const GIVE_UP_MILLISECONDS = 100;

/**
 * Sends calls of one plain read that arrive together in one round trip, since waking Postgres costs more
 * than a key lookup does. No caller suffers for another: a plain read can safely run twice, so after an
 * error or a delay each call of the group runs again alone.
 */
export class SharedReads {
  readonly #lanes = new BoundedCache<string, Lane>(1000);

  constructor(
    private readonly pool: Pool<PostgresConnection>,
    private readonly types: TypeEncoders,
    private readonly runAlone: (statement: SqlStatement, work: Work) => Promise<Rows>,
  ) {}

  run(statement: SqlStatement, work: Work): Promise<Rows> {
    if (!statement.reusable || statement.values.some(Array.isArray)) return this.runAlone(statement, work);
    const lane = this.#lanes.obtain(statement.text, () => ({ size: 1, waiting: [], running: 0 }));
    return new Promise((settle) => {
      const read = { statement, work, settle };
      // A lone caller does not wait for company.
      if (lane.running === 0 && lane.waiting.length === 0) void this.#runGroup(lane, [read]);
      else if (lane.waiting.push(read) === 1) setImmediate(() => this.#flush(lane));
    });
  }

  #flush(lane: Lane): void {
    const { waiting, size } = lane;
    lane.waiting = [];
    for (let start = 0; start < waiting.length; start += size)
      void this.#runGroup(lane, waiting.slice(start, start + size));
  }

  async #runGroup(lane: Lane, reads: readonly Read[]): Promise<void> {
    const started = performance.now();
    lane.running++;
    const results = reads.length > 1 ? await this.#together(reads).catch(() => undefined) : undefined;
    const answers = reads.map(({ statement, work, settle }, index) => {
      const answer = results?.[index] ?? this.runAlone(statement, work);
      settle(answer);
      return answer;
    });
    if (!results) for (const answer of answers) await Promise.resolve(answer).catch(() => {});
    lane.running--;
    const quick = performance.now() - started < QUICK_MILLISECONDS && (results || reads.length === 1);
    lane.size = quick
      ? Math.min(LARGEST_GROUP, Math.max(lane.size, reads.length * 2))
      : Math.ceil(lane.size / 2);
  }

  /** Undefined unless every read succeeded. */
  async #together(reads: readonly Read[]): Promise<Rows[] | undefined> {
    const cancellation = new Cancellation();
    const timer = setTimeout(() => cancellation.cancel(cancelled()), GIVE_UP_MILLISECONDS);
    const readers = reads.map(
      ({ work }) => new RowReader(new RowWriter(work.limits, work.shape), this.types),
    );
    const queries = reads.map(({ statement: { text, values } }) => ({
      text,
      values: values.map((value) => parameterText(value)),
      reusable: true,
    }));
    try {
      const { completed, steps } = await this.pool.use(cancellation, async (connection) => {
        const opening = [BEGIN_READ_ONLY, ...setLocally(connection.session.corrections)];
        const batch = { steps: [...opening, ...queries, ROLLBACK], main: opening.length, readers };
        const reply = await connection.send(batch, cancellation);
        if (reply.fault && connection.usable) {
          connection.prepared.forgetAll();
          await connection.send({ steps: [{ ...ROLLBACK, reusable: false }] }, cancellation);
        }
        return { completed: reply.completed, steps: batch.steps.length };
      });
      if (completed < steps || readers.some((reader) => reader.waitsForTypes)) return undefined;
      return readers.map(({ writer }) => writer.finish());
    } finally {
      clearTimeout(timer);
    }
  }
}
