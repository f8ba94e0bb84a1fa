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
import { isRecoverable, reasonOf } from './failures.js';
import { type ChangeTracking, type Counters, MAX_ROWS, type TableDiff, Untrackable } from './model.js';
import { CatalogueCache } from './prefetch/catalogue-cache.js';
import { planStatement } from './prefetch/plan.js';
import type { Planner } from './prefetch/planner.js';
import { withPrefetch } from './prefetch/send.js';
import { actionsIn } from './rows.js';
import { StatementQueue, together } from './statement-queue.js';
import { TableReader, tooManyRows } from './table-reader.js';
import { checkExact, checkRestorable } from './undo/statements.js';

/** Undefined for a query. It rejects for a statement that cannot be followed. */
type Parsing = Promise<WriteStatement | undefined>;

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

  /** With `onlyForUndo`, it stops as soon as no undo can be kept. */
  constructor(
    private readonly database: SqlDatabase,
    engine: ChangeTracking,
    run: RunStatement,
    private readonly call: Call,
    private readonly onlyForUndo: boolean,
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
    if (this.onlyForUndo && this.statements.some(({ whyNotUndoable }) => whyNotUndoable))
      return reader.run(statement, limits);
    if (!this.author) await reader.open(statement.author);
    this.author ??= statement.author;
    const parsing = this.#parse(statement);
    const record = (): Promise<Rows> => this.#record(statement, limits, parsing);
    const plan = await this.#plan(statement, limits, parsing);
    if (!plan) return record();
    // The engine also counts a batch's own checks, and a write that was taken back.
    const forgetCounters = (): void => {
      this.#counters = undefined;
    };
    forgetCounters();
    return withPrefetch(
      reader,
      plan,
      statement,
      () => record().finally(forgetCounters),
      (ms) => this.#spend(ms),
    );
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
      for (const diff of found) checkExact(this.reader, diff);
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
    if (this.onlyForUndo && this.#millisecondsSpent > this.call.limits.queryTimeout / 2)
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
    if (this.call.undo) this.call.undo.spentMs = this.#millisecondsSpent;
  }
}
