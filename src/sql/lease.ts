import {
  AgentError,
  ArgumentError,
  messageOf,
  outcomeUnknown,
  ServerError,
  SluiceError,
} from '../core/errors.js';
import type { Rows } from '../core/result.js';
import type { BatchItem, Outcome } from './batch.js';
import type { Work } from './database.js';
import { type Connection, type Effects, MISREAD_VALUE, Retry, type TransactionMode } from './engine.js';
import { notUndone, SqlError } from './errors.js';
import type { SqlStatement } from './statement.js';

const CANCEL_INTERVAL_MS = 350;
const CANCEL_ATTEMPTS = 4;
/** Closing the connection rolls back and resets too, so neither is worth a long wait. */
const CLEAN_UP_MS = 3000;
const UNANSWERED =
  '\nThe database did not answer the request to stop either, so the cause may be a lost connection. The next call gets a new one.';

/** One call's use of a connection: its transaction, its cancellation, and the verdict on a failure. */
export class Lease<C extends Connection> {
  /** Set once the connection has failed, or has stopped answering. */
  lost = false;
  /** Whether the connection may serve another call. */
  reusable = true;
  needsReset = false;
  changesMayRemain = false;
  #phase: 'starting' | 'running' | 'ending' = 'starting';
  #inTransaction = false;
  #statementsSent = 0;
  #mayHaveWritten = false;
  /** Whether a statement was sent that commits as it goes. */
  #mayHaveCommitted = false;
  /** Ends the wait for the driver, which may never end it by itself. */
  #stopWaiting: ((error: Error) => void) | undefined;
  #cancelTimer: NodeJS.Timeout | undefined;
  #abandoned = false;

  constructor(
    readonly connection: C,
    private readonly work: Work,
  ) {}

  /** Runs `action` in a transaction, or with no `mode` outside one. Only `write` is committed. */
  async perform<T>(mode: TransactionMode | undefined, action: () => Promise<T>): Promise<T> {
    const { connection, work } = this;
    const stopListening = work.cancellation.onCancel(() => this.#cancel(CANCEL_ATTEMPTS));
    try {
      work.cancellation.throwIfCancelled();
      const beginning = mode && connection.begin(mode, work);
      this.#inTransaction = mode !== undefined;
      if (beginning) await this.wait(beginning);
      this.#phase = 'running';
      const result = await action();
      // A statement that was stopped may answer as if it had ended.
      if (mode || !this.#mayHaveWritten) work.cancellation.throwIfCancelled();
      if (!mode) return result;
      this.#phase = 'ending';
      if (mode === 'write') await this.wait(connection.commit());
      else if (!(await this.#rollBack())) throw notUndone(new AgentError('the dry run was rolled back.'));
      return result;
    } catch (error) {
      const commitSent = mode ? mode === 'write' && this.#phase === 'ending' : this.#phase === 'running';
      const unanswered =
        this.lost || (work.cancellation.reason !== undefined && !(error instanceof SqlError));
      const undone = !this.#inTransaction || (await this.#rollBack());
      this.changesMayRemain = !undone;
      throw this.#verdict(error, commitSent && unanswered);
    } finally {
      stopListening();
      clearTimeout(this.#cancelTimer);
    }
  }

  /** `work` differs from the call's where the statement has limits of its own. */
  async run(statement: SqlStatement, effects: Effects, work = this.work): Promise<Rows> {
    const mayWrite = this.#beforeSending(effects);
    const rows = await this.wait(this.connection.run(statement, work));
    const misread = rows.warnings && (this.#inTransaction || !mayWrite) && misreadArgument(statement, rows);
    if (misread) throw misread;
    return rows;
  }

  /** `effects` are those of the items, in their order. */
  async runBatch(items: readonly BatchItem[], effects: readonly Effects[]): Promise<Outcome[] | undefined> {
    if (!this.connection.runBatch || effects.some((each) => each.commitsImplicitly || each.mayCommit))
      return undefined;
    for (const each of effects) this.#beforeSending(each);
    const outcomes = await this.wait(this.connection.runBatch(items, this.work));
    return outcomes?.map((outcome, at) =>
      outcome && !(outcome instanceof Error)
        ? (misreadArgument((items[at] as BatchItem).statement, outcome) ?? outcome)
        : outcome,
    );
  }

  /** Waits for the driver, and tells the loss of the connection from an answer. */
  wait<T>(step: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#stopWaiting = reject;
      step.then(resolve, (error: unknown) => {
        const isKnown = error instanceof SluiceError || error instanceof Retry;
        const failure = error instanceof Retry ? error.failure : error;
        this.lost ||= !isKnown || (failure instanceof ServerError && !this.connection.usable);
        this.reusable &&= !this.lost;
        reject(isKnown ? error : connectionLost(error));
      });
      if (this.#abandoned) setImmediate(reject, connectionLost('it stopped answering'));
    });
  }

  async reset(): Promise<void> {
    if (this.connection.reset) await this.#cleanUp(() => this.connection.reset?.());
    else this.reusable = false;
  }

  /** Notes what a statement may do, and tells whether it may write. */
  #beforeSending(effects: Effects): boolean {
    this.work.cancellation.throwIfCancelled();
    this.#statementsSent++;
    const mayWrite = this.work.access === 'write' && !effects.onlyReads;
    this.#mayHaveWritten ||= mayWrite;
    this.#mayHaveCommitted ||= mayWrite && effects.mayCommit === true;
    this.needsReset ||= effects.leavesState === true;
    return mayWrite;
  }

  /** False if changes may remain. A connection that fails to roll back is closed, which has the same effect. */
  async #rollBack(): Promise<boolean> {
    this.#inTransaction = false;
    return (await this.#cleanUp(() => this.connection.rollBack())) !== false;
  }

  async #cleanUp(step: () => Promise<unknown> | undefined): Promise<unknown> {
    const timer = setTimeout(() => this.#abandon(), CLEAN_UP_MS);
    try {
      return await this.wait(Promise.resolve(step()));
    } catch {
      this.reusable = false;
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }

  /** The engine's answer is still awaited, since only that tells whether a write was committed. */
  #cancel(attempts: number): void {
    // A request that arrives late would hit the next call's statement.
    this.reusable = false;
    if (attempts === 0) {
      this.#abandon();
      return;
    }
    if (this.#phase !== 'ending') this.connection.cancel();
    this.#cancelTimer = setTimeout(() => this.#cancel(attempts - 1), CANCEL_INTERVAL_MS);
  }

  #abandon(): void {
    this.lost = this.#abandoned = true;
    this.reusable = false;
    this.#stopWaiting?.(connectionLost('it stopped answering'));
    this.connection.close();
  }

  /** What the caller is told, or a `Retry`. */
  #verdict(error: unknown, commitUnanswered: boolean): unknown {
    const { reason } = this.work.cancellation;
    if (error instanceof Retry) {
      const changesRemain = this.changesMayRemain || (this.#mayHaveCommitted && this.#statementsSent > 1);
      return changesRemain ? notUndone(error.failure) : (reason ?? error);
    }
    if (commitUnanswered && this.#mayHaveWritten) return outcomeUnknown(error);
    if (this.#mayHaveCommitted && (this.lost || reason)) return outcomeUnknown(error);
    if (error instanceof ServerError && error.code === 'outcome-unknown') return error;
    const timedOut = reason instanceof AgentError && reason.code === 'timeout';
    if (timedOut && this.#abandoned && !reason.message.includes(UNANSWERED)) reason.message += UNANSWERED;
    const failure = reason ?? error;
    if (this.changesMayRemain || (this.#mayHaveCommitted && error instanceof AgentError))
      return notUndone(failure);
    return this.lost && !reason && !this.#mayHaveWritten && error instanceof ServerError
      ? new Retry(error)
      : failure;
  }
}

function connectionLost(cause: unknown): ServerError {
  return new ServerError(`the connection to the database was lost: ${messageOf(cause)}`, { cause });
}

/** Programs parse a fixed tool's rows and show no warning, so there a misread argument must fail the call. */
function misreadArgument({ author, values }: SqlStatement, { warnings }: Rows): ArgumentError | undefined {
  const hasArguments = author === 'template' || (author === 'operator' && values.length > 0);
  const misread = hasArguments && warnings?.find(({ code }) => code === MISREAD_VALUE);
  if (!misread) return undefined;
  return new ArgumentError(`the database misread a value, so the call was not completed: ${misread.message}`);
}
