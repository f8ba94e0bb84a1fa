import { availableParallelism } from 'node:os';
import { ServerError } from '../../core/errors.js';
import { FairQueue } from '../../net/fair-queue.js';
import { busyError, busyIfTimedOut, MAX_WAITING_CALLS } from '../../net/pool.js';
import type { Work } from '../../sql/database.js';
import { type Job, SqliteChild } from './child-process.js';
import type { DatabaseFile } from './database-file.js';
import { type ChildSettings, type Reply, type Request, SLOW_MILLISECONDS } from './messages.js';

interface Read extends Job {
  readonly caller: string;
  settled: boolean;
  /** When it was last sent to a child. */
  sentAt?: number;
  /** Undefined while it waits. */
  reader?: Reader | undefined;
}

interface Reader {
  readonly child: SqliteChild<Read>;
  /** Undefined if it was idle at the last check. */
  answeredAtLastCheck: number | undefined;
  /** Whether its last read was quick. Only then are others queued behind its next. */
  quick: boolean;
}

const MAX_PIPELINED = 64;
/** Stands in a child's queue for a read that has gone to another child. */
const ABANDONED: Read = { request: { end: 'rollback' }, caller: '', settled: true, answer() {}, lost() {} };

/**
 * Runs reads on a few child processes. Quick reads are pipelined to one child, and share its writes to the pipe.
 * When one turns out slow, those behind it go back to the queue: a read can safely be sent twice.
 */
export class Readers {
  readonly #readers = new Set<Reader>();
  readonly #waiting = new FairQueue<Read>();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(
    private readonly file: DatabaseFile,
    private readonly settings: ChildSettings,
    private readonly size: number,
  ) {}

  run(request: Request, { cancellation, caller, limits }: Work): Promise<Reply> {
    cancellation.throwIfCancelled();
    // Sampling in the background outlasts the calls, and would start a child that nothing stops.
    if (this.#closed) throw new ServerError('the source was closed');
    if (this.#waiting.length >= MAX_WAITING_CALLS) throw busyError();
    return new Promise((resolve, reject) => {
      const hadToQueue =
        [...this.#readers].some(({ child }) => child.jobs.length > 0) || this.#waiting.length > 0;
      const read: Read = {
        request,
        caller: caller?.id ?? '',
        settled: false,
        answer(reply) {
          read.settled = true;
          if (read.reader) read.reader.quick = !reply.pauses;
          resolve(reply);
        },
        lost(error) {
          read.settled = true;
          reject(error);
        },
        skipped: () => this.#enqueue(read),
      };
      cancellation.onCancel((reason) => {
        const isWaiting = this.#waiting.remove(read.caller, read);
        const ranBriefly = performance.now() - (read.sentAt ?? 0) < limits.queryTimeout / 2;
        read.lost(hadToQueue && (isWaiting || ranBriefly) ? busyIfTimedOut(reason) : reason);
      });
      this.#enqueue(read);
      // Reads that arrive in one pass of the event loop share a look at the file, and a write.
      if (!hadToQueue) this.#dispatch();
      else if (this.#waiting.length === 1) setImmediate(() => this.#dispatch());
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    const children = [...this.#readers].map(({ child }) => child);
    const closed = new ServerError('the source was closed');
    this.#failWaiting(closed);
    for (const read of children.flatMap((child) => child.jobs)) read.lost(closed);
    for (const child of children) child.close();
    await Promise.all(children.map((child) => child.exited));
  }

  #enqueue(read: Read): void {
    read.reader = undefined;
    if (!read.settled) this.#waiting.push(read.caller, read);
  }

  #failWaiting(error: Error): void {
    while (this.#waiting.length > 0) this.#waiting.shift()?.lost(error);
  }

  #dispatch(): void {
    if (this.#waiting.length > 0) this.file.refresh();
    while (this.#waiting.length > 0) {
      const reader = this.#leastBusy();
      if (!reader) break;
      const read = this.#waiting.shift() as Read;
      read.reader = reader;
      read.sentAt = performance.now();
      reader.child.send(read);
    }
    this.#timer ??= setInterval(() => this.#checkProgress(), SLOW_MILLISECONDS);
  }

  /** Undefined if no child can take a read now. */
  #leastBusy(): Reader | undefined {
    let best: Reader | undefined;
    let anyUsable = false;
    for (const reader of this.#readers) {
      const { usable, ready, jobs } = reader.child;
      anyUsable ||= usable;
      if (!usable && jobs.length === 0) reader.child.close();
      const hasRoom = usable && ready && jobs.length < (reader.quick ? MAX_PIPELINED : 1);
      if (hasRoom && (!best || jobs.length < best.child.jobs.length)) best = reader;
    }
    if (!anyUsable) this.#grow(this.size);
    return best;
  }

  /** Starts a child, unless there are `limit` already or one is starting. */
  #grow(limit: number): void {
    if (this.#readers.size >= Math.min(limit, this.size)) return;
    if ([...this.#readers].some(({ child }) => child.usable && !child.ready)) return;
    const child = new SqliteChild<Read>(this.file, this.settings, () => this.#dispatch());
    const reader = { child, answeredAtLastCheck: undefined, quick: false };
    this.#readers.add(reader);
    void child.exited.then((cause) => {
      this.#readers.delete(reader);
      if (!child.ready && this.#readers.size === 0) this.#failWaiting(cause);
      this.#dispatch();
    });
  }

  #checkProgress(): void {
    let [busy, allStalled, backlog] = [false, true, false];
    for (const reader of this.#readers) {
      const { child, answeredAtLastCheck = -Infinity } = reader;
      const [running] = child.jobs;
      const answered = child.answered - answeredAtLastCheck;
      reader.answeredAtLastCheck = running && child.answered;
      busy ||= running !== undefined;
      allStalled &&= answered === 0;
      // Reads that each take a millisecond gain from another core; quicker ones gain more from sharing a child.
      backlog ||= child.jobs.length > 1 && answered < SLOW_MILLISECONDS;
      if (running && answered === 0) this.#relieve(reader, running);
    }
    const waiting = this.#waiting.length > 0;
    if (waiting) this.#dispatch();
    if (waiting && allStalled) this.#grow(this.size);
    else if (backlog || (waiting && [...this.#readers].every(({ quick }) => !quick)))
      this.#grow(availableParallelism());
    if (busy || waiting) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  /** Takes back what waits behind a slow read, and stops that read if nobody wants it any more. */
  #relieve(reader: Reader, running: Read): void {
    const { jobs } = reader.child;
    reader.quick = false;
    for (const read of jobs.slice(1)) read.skipped?.();
    jobs.fill(ABANDONED, 1);
    if (running.settled) reader.child.kill();
  }
}
