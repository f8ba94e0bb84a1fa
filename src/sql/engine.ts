import type { Rows } from '../core/result.js';
import type { Features } from '../core/source.js';
import type { Pooled } from '../net/pool.js';
import type { BatchItem, Outcome } from './batch.js';
import type { Work } from './database.js';
import type { Dialect } from './dialect.js';
import type { SqlStatement } from './statement.js';

export const CONNECT_TIMEOUT_MS = 15_000;

/** A `dryRun` writes, waits only briefly for locks, and is rolled back. */
export type TransactionMode = 'read' | 'write' | 'dryRun';
export const DRY_RUN_LOCK_SECONDS = 2;

/**
 * One session, over an engine's driver. It needs no timers and does not watch `work.cancellation`: the executor
 * bounds every wait. What a method throws tells the executor what happened:
 *
 * - `SqlError`, `WriteRefused` or another `AgentError`: the engine answered, and the statement failed.
 * - `Retry`: nothing took effect, so the call can run again.
 * - Any other error, or a `ServerError` once `usable` is false: the connection was lost.
 */
export interface Connection extends Pooled {
  /** Asks for a `reset` after this call, whatever its statements' effects. */
  readonly needsReset?: boolean;
  /** It may hold its commands back, and send them with the first statement. */
  begin(mode: TransactionMode, work: Work): Promise<void> | void;
  /**
   * A read stops at the limits, and a write runs to its end. With no transaction begun, the statement commits by
   * itself: a driver may send its own begin, commit and reset around it, all in one write.
   */
  run(statement: SqlStatement, work: Work): Promise<Rows>;
  /** Is called only in a transaction. `RunBatch` says what it does. A failure that is no `AgentError` is thrown. */
  runBatch?(items: readonly BatchItem[], work: Work): Promise<Outcome[] | undefined>;
  commit(): Promise<void>;
  /** Is called even if the connection was lost. False means that some changes may remain. */
  rollBack(): Promise<unknown>;
  /**
   * Asks the engine to stop what is running, and is repeated until that ends, since engines ignore a request that
   * comes between two statements. After it, the connection is rolled back and closed.
   */
  cancel(): void;
  /**
   * Returns the session to its first state, after a statement that `leavesState`. The caller has its answer by then.
   * Without this method, or if it fails, the connection is closed.
   */
  reset?(): Promise<void>;
}

/** What the executor must know of a statement before it runs. */
export interface Effects {
  /** Whether, when it is a call's only statement, it is run with no `begin` before it. */
  readonly runsAlone?: boolean | undefined;
  /** Set where it is known not to write, even with write access. */
  readonly onlyReads?: boolean | undefined;
  /** Whether it may commit as it goes, as a procedure can, so that a failure leaves changes behind. */
  readonly mayCommit?: boolean | undefined;
  /** The keyword, if any, by which it commits whatever came before it. It is then refused in a transaction. */
  readonly commitsImplicitly?: string | undefined;
  /** Whether it may leave something on the session that the next call must not see. */
  readonly leavesState?: boolean | undefined;
}

/** For an engine whose sessions keep the defaults and the privileges that their login had when they began. */
export const MAX_SESSION_AGE_MS = 300_000;

/** What sets an engine apart. */
export interface Engine<C extends Connection = Connection> {
  readonly dialect: Dialect;
  /** The same record as on its source type. */
  readonly features?: Partial<Features> | undefined;
  /** `SELECT 1` if unset. */
  readonly pingSql?: string;
  connect(): Promise<C>;
  /** Opens the connections of a second pool, for calls with read access. */
  readonly connectToRead?: (() => Promise<C>) | undefined;
  /** Where the engine admits fewer writers than `maxConnections`. It needs `connectToRead`. */
  readonly maxWriters?: number;
  /** Milliseconds after which the executor stops waiting for a connection; twice `CONNECT_TIMEOUT_MS` if unset. */
  readonly connectTimeout?: number;
  /** Milliseconds after which a connection is replaced, between calls; never if unset. */
  readonly maxConnectionAge?: number;
  /** Runs for every statement. It throws `WriteRefused` where the engine itself would not hold one to read access. */
  effectsOf(statement: SqlStatement, work: Work): Effects;
}

/** Nothing took effect, and a second run can succeed: on another connection, if this one is no longer `usable`. */
export class Retry extends Error {
  constructor(
    /** What the caller is told if it does not. */
    readonly failure: Error,
    /** What to run in place of a call's only statement. */
    readonly statement?: SqlStatement,
  ) {
    super(failure.message);
  }
}

/**
 * The code of a warning that the engine read a value as something else, such as 'yes' as 0. It fails an operator's
 * statement that has arguments, unless that has already committed: so such a write must not run alone.
 */
export const MISREAD_VALUE = 'misread-value';
