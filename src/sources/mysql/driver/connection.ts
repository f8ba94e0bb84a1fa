import { AgentError, Refusal } from '../../../core/errors.js';
import { FIXED_LIMITS } from '../../../core/limits.js';
import type { Rows } from '../../../core/result.js';
import { rowValues } from '../../../rows/row-text.js';
import { RowWriter } from '../../../rows/row-writer.js';
import type { BatchItem, Outcome } from '../../../sql/batch.js';
import type { Work } from '../../../sql/database.js';
import { type Connection, DRY_RUN_LOCK_SECONDS, Retry, type TransactionMode } from '../../../sql/engine.js';
import { notUndone } from '../../../sql/errors.js';
import { operatorStatement, type SqlStatement } from '../../../sql/statement.js';
import type { Flavor } from '../flavor.js';
import { checkForSession, refusesTransaction } from '../guard.js';
import { isPlain, keepsZone } from '../named-objects.js';
import { type Command, query } from '../protocol/commands.js';
import {
  callsProcedure,
  commitsImplicitly,
  firstWord,
  isQuery,
  isRevocable,
  maySurviveKill,
  outlivesReset,
} from '../statement-kinds.js';
import { NumericLookups, refuseUnconvertibleInstants } from './arguments.js';
import { mayBeBatched, resultsOf, withWarningQueries } from './batch.js';
import { Exchange, SettingsChanged, throwIfCancelled } from './exchange.js';
import type { Batched, Ending } from './request.js';
import { type Result, rowsOf, withConditions } from './result.js';
import { type MysqlSession, ROLLBACK } from './session.js';
import { UNKNOWN_ZONE } from './time-zone.js';
import { readInUtc } from './utc-cursor.js';
import { refuseMisreadArguments } from './warnings.js';

const COMMIT = query('COMMIT');
const lockWaits = (seconds: number): Command =>
  query(`SET innodb_lock_wait_timeout = ${seconds}, lock_wait_timeout = ${seconds}`);
/** After each, ROW_COUNT() gives its index. */
const SET_ROW_COUNT = [query('DO 0'), query('SELECT 1 INTO @sluice_row')];

export interface MysqlServer {
  readonly flavor: Flavor;
  openSession(): Promise<MysqlSession>;
  /** Stops a session's statement from another session, and tells whether it could. */
  kill(session: MysqlSession): Promise<boolean>;
}

/** What the present call has done to the session. */
interface Usage {
  readonly mode: TransactionMode | undefined;
  /** Whether the commands that start it have gone out, which they do with its first statement. */
  opened?: boolean;
  /** Whether a statement that may write was sent, and no COMMIT after it. */
  uncommitted?: boolean;
  /** Whether an operator's DDL has committed the steps before it. */
  partlyCommitted?: boolean;
  mayHaveChangedZone?: boolean;
  /** Statements that go out with the next one. */
  deferred?: Command[] | undefined;
  /** The last statement's count of changed rows, where our look at its warnings has replaced it in ROW_COUNT(). */
  replacedRowCount?: number | undefined;
}

/** The executor's driver: a call's transaction, and the judging of each statement's result. */
export class MysqlConnection implements Connection {
  #exchange: Exchange;
  /** Undefined while the session is clean. */
  #usage: Usage | undefined;
  #closed = false;
  readonly #numericLookups = new NumericLookups();

  constructor(
    session: MysqlSession,
    private readonly server: MysqlServer,
  ) {
    this.#exchange = new Exchange(session, server.flavor);
  }

  get session(): MysqlSession {
    return this.#exchange.session;
  }

  get usable(): boolean {
    return this.#exchange.reusable && !this.#exchange.channel.lost;
  }

  begin(mode: TransactionMode): void {
    this.#usage = { mode };
  }

  run(statement: SqlStatement, work: Work): Promise<Rows> {
    if (this.#usage?.mode) return this.#runInTransaction(statement, work);
    return work.access === 'read' ? this.#readAlone(statement, work) : this.#writeAlone(statement, work);
  }

  /** Only a direct session has autocommit off, without which a statement after a deadlock would commit by itself. */
  async runBatch(items: readonly BatchItem[], work: Work): Promise<Outcome[] | undefined> {
    if (!this.session.isDirect || !items.every(mayBeBatched)) return undefined;
    let killing: Promise<unknown> | undefined;
    // A KILL stops one statement, and the server goes on to the next.
    const statements = withWarningQueries(items, () => {
      if (work.cancellation.reason) killing = this.server.kill(this.session);
    });
    const results = resultsOf(items, await this.#send(statements, work, 'batch'));
    await killing;
    if (this.#exchange.channel.lost) throw this.#exchange.channel.lost;
    const outcomes: Outcome[] = [];
    for (const [at, { statement }] of items.entries()) {
      const result = results[at];
      outcomes.push(result && (await this.#outcomeOf(statement, result, work)));
    }
    return outcomes;
  }

  async commit(): Promise<void> {
    if (!this.#usage?.uncommitted) return;
    this.#usage.uncommitted = false;
    await this.#exchange.command([COMMIT]);
  }

  /** The server warns where a table has no transactions. A read is left to the reset, which rolls back too. */
  async rollBack(): Promise<boolean> {
    if (!this.#usage?.uncommitted) return true;
    const [reply] = await this.#exchange.channel.send([ROLLBACK]);
    return reply?.succeeded === true && reply.warnings === 0 && !this.#usage.partlyCommitted;
  }

  cancel(): void {
    if (this.#exchange.isRunningStatement) void this.server.kill(this.session);
  }

  async reset(): Promise<void> {
    if (!this.#usage) return;
    this.#usage = undefined;
    await this.#exchange.reset();
  }

  close(): void {
    this.#closed = true;
    this.#exchange.channel.close();
  }

  /** Runs several reads of Sluice's own in one round trip. */
  async readAll(statements: readonly SqlStatement[], work: Work): Promise<Rows[]> {
    return this.#checked(await this.#read(statements, work), work).map(({ reader }) => reader.finish(0));
  }

  /** The same, but a read that fails gives undefined, and leaves the others standing. */
  async readEach(statements: readonly Batched[], work: Work): Promise<(Result | undefined)[]> {
    return (await this.#read(statements, work)).map((result) =>
      result.reply.succeeded ? result : undefined,
    );
  }

  /** Has the server compile a statement without running it. */
  async compile({ text }: SqlStatement, { access }: Work): Promise<void> {
    this.#usage = { mode: undefined };
    await this.#exchange.compile(this.session.opening(access, false), text, access);
  }

  async #read(statements: readonly SqlStatement[], work: Work): Promise<Result[]> {
    const { flavor } = this.server;
    const isRolledBack =
      flavor.readOnlyBy === 'rollback' && !statements.some(({ text }) => refusesTransaction(text, flavor));
    this.#usage = { mode: isRolledBack ? 'read' : undefined };
    return this.#send(statements, work, 'reset');
  }

  async #readAlone(statement: SqlStatement, work: Work): Promise<Rows> {
    const { companions } = statement;
    const results = this.#checked(
      await this.#read([...(companions?.statements ?? []), statement], work),
      work,
    );
    const result = results.pop() as Result;
    const checks = results.map(({ reader }) => reader.finish(0));
    // They were read within the caller's limits.
    if (checks.every(({ truncated }) => !truncated)) companions?.take(checks);
    refuseMisreadArguments(statement, result.conditions ?? []);
    if (!this.#needsCursor(statement, result)) return rowsOf(result);
    // A read that was cut short has given up its session.
    if (!this.usable) await this.#replaceSession();
    this.#usage = { mode: undefined };
    return withConditions(await readInUtc(this.#exchange, statement, work), result);
  }

  /** Only the rollback of a transaction tells whether a failure left changes behind, so most writes get one. */
  async #writeAlone(statement: SqlStatement, work: Work): Promise<Rows> {
    const { flavor } = this.server;
    if (
      flavor.readOnlyBy === 'guard' ||
      !isRevocable(statement) ||
      refusesTransaction(statement.text, flavor)
    ) {
      this.#usage = { mode: undefined };
      return rowsOf((await this.#send([statement], work, 'warnings'))[0] as Result);
    }
    this.begin('write');
    let rows: Rows;
    try {
      const ending = maySurviveKill(statement.text) ? 'warnings' : 'commit';
      const [result] = (await this.#send([statement], work, ending)) as [Result];
      if (result.committed) return await this.#judge(statement, result, work).catch(() => rowsOf(result));
      rows = await this.#judge(statement, result, work);
      throwIfCancelled(work);
    } catch (error) {
      if (await this.rollBack()) throw error;
      // After a cancellation, its reason is what the executor reports.
      if (work.cancellation.reason) notUndone(work.cancellation.reason);
      throw notUndone(error instanceof Retry ? error.failure : error);
    }
    await this.commit();
    return rows;
  }

  async #runInTransaction(statement: SqlStatement, work: Work): Promise<Rows> {
    const usage = this.#usage as Usage;
    if (statement.deferrable && usage.opened) {
      usage.deferred = [...(usage.deferred ?? []), query(statement.text)];
      return new RowWriter(work.limits).finish();
    }
    if (usage.replacedRowCount !== undefined && /\bROW_COUNT\b/i.test(statement.text)) {
      const restoring = SET_ROW_COUNT[usage.replacedRowCount];
      if (!restoring)
        throw new Refusal(
          'the statements were rolled back: ROW_COUNT() is not known after a statement that gave warnings. Leave it out; the result counts the changed rows.',
        );
      await this.#exchange.command([restoring]);
    }
    usage.partlyCommitted ||= commitsImplicitly(statement.text);
    const [sent] = (await this.#send([statement], work, 'nothing')) as [Result];
    const result = await this.#exchange.followUp(sent);
    usage.replacedRowCount = result.conditions && !result.reply.hasResult ? result.reply.affected : undefined;
    return this.#judge(statement, result, work);
  }

  async #outcomeOf(statement: SqlStatement, result: Result, work: Work): Promise<Outcome> {
    try {
      this.#exchange.check(result.reply, work.access);
      if (statement.builtIn) return rowsOf(result);
      return await this.#judge(statement, await this.#exchange.followUp(result), work);
    } catch (error) {
      if (error instanceof AgentError) return error;
      throw error;
    }
  }

  /** Gives the rows of a statement that can still be rolled back, or says why it must be. */
  async #judge(statement: SqlStatement, result: Result, work: Work): Promise<Rows> {
    refuseMisreadArguments(statement, result.conditions ?? []);
    const repeats =
      this.#needsCursor(statement, result) &&
      (work.access === 'read' ||
        (await isPlain(statement.text, (sql, values) => this.#ask(sql, values, work))));
    return repeats
      ? withConditions(await readInUtc(this.#exchange, statement, work), result)
      : rowsOf(result);
  }

  /** Runs a query of Sluice's own within the call. As its first, it leaves no transaction open for a procedure. */
  async #ask(sql: string, values: readonly unknown[], work: Work): Promise<Record<string, unknown>[]> {
    const statements = [
      operatorStatement(sql, values),
      ...(this.#usage?.opened || !this.session.isDirect ? [] : [operatorStatement('COMMIT')]),
    ];
    const [result] = await this.#send(
      statements,
      { ...work, limits: FIXED_LIMITS, shape: 'object' },
      'nothing',
    );
    return rowValues(rowsOf(result as Result));
  }

  /** Whether a query must run again for the instants of its TIMESTAMP values. */
  #needsCursor({ text }: SqlStatement, { reader, reply, zoneChanged }: Result): boolean {
    if (!isQuery(text) || !this.session.zoneCheck) return false;
    // A warning may be of a date that the modes of the cursor would let pass.
    return zoneChanged || (reader.hasLocalTimestamp && reply.warnings === 0);
  }

  /** Sends statements, after the call's opening if they are its first. It throws the error of any, unless they end in `batch` or `reset`. */
  async #send(statements: readonly SqlStatement[], work: Work, ending: Ending): Promise<Result[]> {
    const usage = this.#usage as Usage;
    for (const statement of statements) {
      const { text } = statement;
      if (this.session.isMariadb && work.caller && !(ending === 'batch' && statement.builtIn))
        await this.#numericLookups.refuseWords(statement, (sql, values) => this.#ask(sql, values, work));
      // SET or a hint may change it.
      usage.mayHaveChangedZone ||= /time_zone/i.test(text);
      if (usage.mayHaveChangedZone || !callsProcedure(text)) continue;
      const canLook = firstWord(text) === 'CALL' && this.session.isDirect && !usage.opened;
      usage.mayHaveChangedZone =
        !canLook || !(await keepsZone(text, (sql, values) => this.#ask(sql, values, work)));
      throwIfCancelled(work);
    }
    try {
      return await this.#sendOnce(statements, work, ending);
    } catch (error) {
      if (!(error instanceof SettingsChanged)) throw error;
      await this.#replaceSession();
      throwIfCancelled(work);
      return this.#sendOnce(statements, work, ending);
    }
  }

  async #sendOnce(statements: readonly SqlStatement[], work: Work, ending: Ending): Promise<Result[]> {
    const [exchange, usage, { session }] = [this.#exchange, this.#usage as Usage, this];
    if (exchange.channel.lost) throw new Retry(exchange.channel.lost);
    for (const statement of statements) {
      checkForSession(statement, session);
      refuseUnconvertibleInstants(statement, session);
      if (!statement.builtIn && outlivesReset(statement.text, session.isDirect)) exchange.reusable = false;
    }
    const opening = usage.opened
      ? (usage.deferred ?? [])
      : session.opening(work.access, usage.mode !== undefined);
    usage.deferred = undefined;
    const lockTimeout = this.server.flavor.fullCatalogue ? statements[0]?.lockTimeout : undefined;
    const lockSeconds = usage.mode === 'dryRun' ? DRY_RUN_LOCK_SECONDS : Math.ceil((lockTimeout ?? 0) / 1000);
    const { results, isReset } = await exchange.send({
      before: lockSeconds && !usage.opened ? [...opening, lockWaits(lockSeconds)] : opening,
      isOpen: usage.opened,
      statements,
      ending,
      work,
      zone: usage.mayHaveChangedZone ? UNKNOWN_ZONE : session.zone,
      // Giving up the connection would end a transaction, so there a full result is read to its end.
      stop: ending === 'reset' ? () => this.#stop() : undefined,
    });
    if (!usage.opened || ending !== 'nothing')
      usage.uncommitted = work.access === 'write' && usage.mode !== undefined && !results[0]?.committed;
    usage.opened = true;
    if (isReset) this.#usage = undefined;
    return ending === 'batch' || ending === 'reset' ? results : this.#checked(results, work);
  }

  #checked(results: Result[], { access }: Work): Result[] {
    for (const { reply } of results) this.#exchange.check(reply, access);
    return results;
  }

  #stop(): Promise<boolean> {
    // The KILL could hit a later statement.
    this.#exchange.reusable = false;
    return this.server.kill(this.session);
  }

  async #replaceSession(): Promise<void> {
    this.#exchange.channel.close();
    const session = await this.server.openSession().catch((error: Error) => {
      throw new Retry(error);
    });
    this.#exchange = new Exchange(session, this.server.flavor);
    if (this.#closed) this.close();
  }
}
