import type { Call } from '../../core/call.js';
import type { Limits } from '../../core/limits.js';
import type { Rows } from '../../core/result.js';
import { concealmentOf } from '../access/concealment.js';
import type { RunStatement, SqlDatabase } from '../database.js';
import type { SqlStatement } from '../statement.js';
import { type CapturedStatement, StatementCapture, uncaptured } from './capture/statement-capture.js';
import { countersSince } from './capture/verify.js';
import { WriteStatement } from './capture/write-statement.js';
import { kindOf } from './data-changes.js';
import { isRecoverable, PrefetchMiss, reasonOf } from './failures.js';
import { type ChangeTracking, type Counters, MAX_ROWS, type TableDiff, Untrackable } from './model.js';
import { CatalogueCache } from './prefetch/catalogue-cache.js';
import { planStatement } from './prefetch/plan.js';
import type { Planner } from './prefetch/planner.js';
import { prefetch } from './prefetch/send.js';
import { actionsIn } from './rows.js';
import { StatementQueue, together } from './statement-queue.js';
import { TableReader, tooManyRows } from './table-reader.js';
import { checkExact, checkRestorable, checkSize } from './undo/statements.js';

/** Undefined for a query. It rejects for a statement that cannot be followed. */
type Parsing = Promise<WriteStatement | undefined>;

interface RecorderOptions {
  /** Whether it stops as soon as no undo can be kept. */
  readonly onlyForUndo: boolean;
  /** Whether a write may go in one batch with its reads. Its `run` may then throw `PrefetchMiss`. */
  readonly prefetches: boolean;
}

/** Stands between a transaction and its statements, and notes the rows that each changes. */
export class Recorder {
  readonly reader: TableReader;
  readonly statements: CapturedStatement[] = [];
  /** Who wrote the first statement. */
  author: SqlStatement['author'] | undefined;
  /** The engine's totals after the last statement. */
  #counters: Counters | undefined;
  #rowCount = 0;
  #millisecondsSpent = 0;
  readonly #startedAt = performance.now();

  constructor(
    private readonly database: SqlDatabase,
    engine: ChangeTracking,
    run: RunStatement,
    private readonly call: Call,
    private readonly options: RecorderOptions,
  ) {
    this.reader = new TableReader(engine, new StatementQueue(run, call.shape, engine.interruptions), {
      concealment: concealmentOf(database, call),
      cache: new CatalogueCache(database, call),
    });
  }

  /** Gives what the transaction's own `run` would. */
  readonly run: RunStatement = async (statement, limits = this.call.limits) => {
    const { reader } = this;
    reader.prefetch = undefined;
    const isUndoable = this.statements.every(({ whyNotUndoable }) => !whyNotUndoable);
    if (this.options.onlyForUndo && !isUndoable) return reader.run(statement, limits);
    if (!this.author) await reader.open(statement.author);
    this.author ??= statement.author;
    const parsing = this.#parse(statement);
    // After a miss the earlier statements run again too, and a rollback does not undo all that a trigger can do.
    const plan = this.options.prefetches && isUndoable && (await this.#plan(statement, limits, parsing));
    if (!plan) return this.#record(statement, limits, parsing);
    this.#counters = undefined;
    try {
      await prefetch(reader, plan, statement, (milliseconds) => this.#spend(milliseconds));
      return await this.#record(statement, limits, parsing);
    } catch (error) {
      // What is taken back is no work of the caller's.
      if (error instanceof PrefetchMiss)
        this.#spend(performance.now() - this.#startedAt - this.#millisecondsSpent);
      throw error;
    } finally {
      // The engine also counts a batch's own checks.
      this.#counters = undefined;
    }
  };

  /** For each statement that changed rows, its tables. */
  get diffs(): TableDiff[][] {
    return this.statements.map(({ found }) => [...found]).filter((tables) => tables.length > 0);
  }

  /** Call it last, since it runs statements of its own. */
  async whyNotUndoable(): Promise<string | undefined> {
    const reason = this.statements.find(({ whyNotUndoable }) => whyNotUndoable)?.whyNotUndoable;
    if (reason || this.#rowCount === 0) return reason;
    if (this.reader.engine.location === undefined) return 'the database lasts only as long as the server';
    const found = this.statements.flatMap((statement) => statement.found);
    const check = (): Promise<void> => {
      for (const diff of found) {
        checkExact(this.reader, diff);
        checkSize(this.reader, diff.table, diff.rows);
      }
      return checkRestorable(
        this.reader,
        found.map((each) => ({ ...each, actions: actionsIn(each.rows) })),
      );
    };
    return this.#step(check).then(
      () => undefined,
      (error: unknown) => reasonOf(error, 'the database would not let the login restore the rows'),
    );
  }

  async #parse(statement: SqlStatement): Parsing {
    if (this.#rowCount > MAX_ROWS) throw tooManyRows();
    if (this.options.onlyForUndo && this.#millisecondsSpent > this.call.limits.queryTimeout / 2)
      throw new Untrackable('following its rows took more than half of queryTimeout');
    const { dialect } = this.database;
    return kindOf(statement, dialect) === 'query' ? undefined : WriteStatement.read(statement, dialect);
  }

  /** Undefined where the statement and its reads must go in turn. */
  async #plan(statement: SqlStatement, limits: Limits, parsing: Parsing): Promise<Planner | undefined> {
    const { reader } = this;
    try {
      const write = await parsing;
      if (!reader.queue.hasBatches) return undefined;
      const keepsUndo = this.call.undo !== undefined;
      return await this.#step(() => planStatement(reader, statement, limits, write, keepsUndo));
    } catch (error) {
      if (isRecoverable(error)) return undefined;
      throw error;
    }
  }

  async #record(statement: SqlStatement, limits: Limits, parsing: Parsing): Promise<Rows> {
    const { reader } = this;
    let capture: StatementCapture | undefined;
    let failure: unknown;
    const fail = (error: unknown): undefined => {
      if (!isRecoverable(error)) throw error;
      failure ??= error;
    };
    this.#counters ??= await this.#step(() => reader.engine.counters(reader.query)).catch(fail);
    const start = this.#counters;
    try {
      const write = await parsing;
      capture = write && start && (await this.#step(() => StatementCapture.prepare(reader, write)));
    } catch (error) {
      fail(error);
    }

    const result = await (capture ? capture.run(limits) : reader.run(statement, limits));

    let counted: Counters | undefined;
    const captured = await this.#step(async () => {
      if (!start) return undefined;
      const counting = reader.engine.counters(reader.query).then((counters) => {
        this.#counters = counters;
        counted = countersSince(start, counters);
        return counted;
      });
      const [changes] = await together([counting, capture?.readAfter()]);
      if (!failure && !capture && (changes.tables?.length || changes.rows || changes.statements))
        throw new Untrackable('a function that a query calls changes rows');
      if ((changes.statements ?? 1) > 1) await capture?.readWholeRows();
      return capture?.finish(result, changes);
    }).catch(fail);
    for (const { rows } of captured?.found ?? []) this.#rowCount += rows.length;
    if (captured && this.#rowCount > MAX_ROWS) failure = tooManyRows();
    const outcome = failure ? uncaptured(failure, counted) : captured;
    if (outcome) this.statements.push(outcome);
    return result;
  }

  async #step<T>(work: () => Promise<T>): Promise<T> {
    const started = performance.now();
    try {
      return await this.reader.attempt(work);
    } finally {
      this.#spend(performance.now() - started);
    }
  }

  /** This time does not count toward the call's deadline. */
  #spend(milliseconds: number): void {
    this.#millisecondsSpent += milliseconds;
    if (this.call.undo) this.call.undo.spentMs = (this.call.undo.spentMs ?? 0) + milliseconds;
  }
}
