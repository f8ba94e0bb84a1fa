import { AgentError, SluiceError } from '../../core/errors.js';
import { SqlError } from '../errors.js';
import { Untrackable } from './model.js';

/** Carries an error after which nothing more may run, past those who would go on without what failed. */
export class TransactionLost extends Error {
  constructor(override readonly cause: unknown) {
    super(cause instanceof SluiceError ? cause.message : 'the transaction was rolled back');
  }
}

/** A statement of ours was cancelled, or gave up waiting. The write fails with that error, as it would have itself. */
export class Interrupted extends TransactionLost {}

/** A capture needs something that was not sent with its write, so the write must be made in steps. */
export class PrefetchMiss extends Error {
  constructor() {
    super('the transaction was rolled back, since Sluice could not read the rows that it changes.');
  }
}

export function rethrowCause(error: unknown): never {
  throw error instanceof TransactionLost ? error.cause : error;
}

/** Whether a failure is one of following the rows, which must not fail the write itself. */
export function isRecoverable(error: unknown): error is SqlError | Untrackable {
  return error instanceof SqlError || error instanceof Untrackable;
}

/** The engine's message may quote a concealed value, so `otherwise` stands in for it. */
export function reasonOf(error: unknown, otherwise: string): string {
  if (!isRecoverable(error)) throw error;
  return error instanceof Untrackable ? error.message : otherwise;
}

/** Makes a failure of ours recoverable. A lost connection stays what it is. */
export function asRecoverable(error: unknown): unknown {
  if (error instanceof AgentError && !(error instanceof SqlError)) return new SqlError(error.message);
  const isBug = error instanceof TypeError || error instanceof RangeError || error instanceof SyntaxError;
  return isBug
    ? new Untrackable(`Sluice failed to follow its rows (${error.name})`, { cause: error })
    : error;
}
