import type { AgentError } from '../core/errors.js';
import type { Limits } from '../core/limits.js';
import type { RowShape, Rows } from '../core/result.js';
import type { SqlStatement } from './statement.js';

/** One of several statements of a transaction that go to the engine in one write. */
export interface BatchItem {
  readonly statement: SqlStatement;
  readonly limits: Limits;
  readonly shape: RowShape;
  /** Is called when the engine has finished it, while the later ones may still be running. */
  readonly onAnswer?: (() => void) | undefined;
}

/** Undefined where there is no answer to rely on, as for a statement that was skipped. */
export type Outcome = Rows | AgentError | undefined;

/**
 * Runs statements in order, in one round trip. It gives undefined, and sends nothing, if they cannot go together.
 *
 * After a failure, Postgres skips the rest. MySQL runs them, and if the failure was a deadlock, it does so in a new
 * transaction, which lacks the savepoints of the old one. Nothing is committed in either case.
 */
export type RunBatch = (items: readonly BatchItem[]) => Promise<Outcome[] | undefined>;
