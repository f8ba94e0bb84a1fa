import { AgentError, Refusal } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import { RowWriter } from '../../../rows/row-writer.js';
import type { BatchItem, Outcome } from '../../../sql/batch.js';
import type { Work } from '../../../sql/database.js';
import { type Connection, Retry, type TransactionMode } from '../../../sql/engine.js';
import { notUndone } from '../../../sql/errors.js';
import type { SqlStatement } from '../../../sql/statement.js';
import { refusesTransaction } from '../guard.js';
import { query } from '../protocol/commands.js';
import { commitsImplicitly, isRevocable, maySurviveKill } from '../statement-kinds.js';
import { batched, mayBeBatched } from './batch.js';
import { type Exchange, throwIfCancelled } from './exchange.js';
import { judge, needsCursor } from './judge.js';
import type { Batched } from './request.js';
import { type Result, rowsOf, withConditions } from './result.js';
import { type MysqlServer, Sender, type Usage } from './sender.js';
import { type MysqlSession, ROLLBACK } from './session.js';
import { readInUtc } from './utc-cursor.js';
import { refuseMisreadArguments } from './warnings.js';

const COMMIT = query('COMMIT');
/** After each, ROW_COUNT() gives its index. */
const SET_ROW_COUNT = [query('DO 0'), query('SELECT 1 INTO @sluice_row')];

/** The executor's driver: it runs a statement alone, in a batch or in the call's transaction, and ends that transaction. */
export class MysqlConnection implements Connection {
  readonly #sender: Sender;

  constructor(
    session: MysqlSession,
    private readonly server: MysqlServer,
  ) {
    this.#sender = new Sender(session, server);
  }

  get session(): MysqlSession {
    return this.#sender.session;
  }

  get #exchange(): Exchange {
    return this.#sender.exchange;
  }

  get usable(): boolean {
    return this.#exchange.reusable && !this.#exchange.channel.lost;
  }

  begin(mode: TransactionMode): void {
    this.#sender.usage = { mode };
  }

  run(statement: SqlStatement, work: Work): Promise<Rows> {
    if (this.#sender.usage?.mode) return this.#runInTransaction(statement, work);
    return work.access === 'read' ? this.#readAlone(statement, work) : this.#writeAlone(statement, work);
  }

  /** Only a direct session has autocommit off, without which a statement after a deadlock would commit by itself. */
  async runBatch(items: readonly BatchItem[], work: Work): Promise<Outcome[] | undefined> {
    if (!this.session.isDirect || !items.every(mayBeBatched)) return undefined;
    let killing: Promise<unknown> | undefined;
    // A KILL stops one statement, and the server goes on to the next.
    const onInterrupt = (): void => {
      if (work.cancellation.reason) killing = this.server.kill(this.session);
    };
    const statements = items.map((item) => batched(item, onInterrupt));
    const results = await this.#sender.send(statements, work, 'batch');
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
    if (!this.#sender.usage?.uncommitted) return;
    this.#sender.usage.uncommitted = false;
    await this.#exchange.command([COMMIT]);
  }

  /** The server warns where a table has no transactions. A read is left to the reset, which rolls back too. */
  async rollBack(): Promise<boolean> {
    if (!this.#sender.usage?.uncommitted) return true;
    const [reply] = await this.#exchange.channel.send([ROLLBACK]);
    return reply?.succeeded === true && reply.warnings === 0 && !this.#sender.usage.changesRemain;
  }

  cancel(): void {
    if (this.#exchange.isRunningStatement) void this.server.kill(this.session);
  }

  reset(): Promise<void> {
    return this.#sender.reset();
  }

  close(): void {
    this.#sender.close();
  }

  /** Runs several reads of Sluice's own in one round trip. */
  async readAll(statements: readonly SqlStatement[], work: Work): Promise<Rows[]> {
    return this.#sender
      .checked(await this.#read(statements, work), work)
      .map(({ reader }) => reader.finish(0));
  }

  /** The same, but a read that fails gives undefined, and leaves the others standing. */
  async readEach(statements: readonly Batched[], work: Work): Promise<(Result | undefined)[]> {
    return (await this.#read(statements, work)).map((result) =>
      result.reply.succeeded ? result : undefined,
    );
  }

  /** Has the server compile a statement without running it. */
  async compile({ text }: SqlStatement, { access }: Work): Promise<void> {
    this.#sender.usage = { mode: undefined };
    await this.#exchange.compile(this.session.opening(access, false), text, access);
  }

  async #read(statements: readonly SqlStatement[], work: Work): Promise<Result[]> {
    const { flavor } = this.server;
    const isRolledBack =
      flavor.readOnlyBy === 'rollback' && !statements.some(({ text }) => refusesTransaction(text, flavor));
    this.#sender.usage = { mode: isRolledBack ? 'read' : undefined };
    return this.#sender.send(statements, work, 'reset');
  }

  async #readAlone(statement: SqlStatement, work: Work): Promise<Rows> {
    const { companions } = statement;
    const results = this.#sender.checked(
      await this.#read([...(companions?.statements ?? []), statement], work),
      work,
    );
    const result = results.pop() as Result;
    const checks = results.map(({ reader }) => reader.finish(0));
    // They were read within the caller's limits.
    if (checks.every(({ truncated }) => !truncated)) companions?.take(checks);
    refuseMisreadArguments(statement, result.conditions ?? []);
    if (!needsCursor(this.session, statement, result)) return rowsOf(result);
    // A read that was cut short has given up its session.
    if (!this.usable) await this.#sender.replaceSession();
    this.#sender.usage = { mode: undefined };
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
      this.#sender.usage = { mode: undefined };
      return rowsOf((await this.#sender.send([statement], work, 'warnings'))[0] as Result);
    }
    this.begin('write');
    let rows: Rows;
    try {
      const ending = maySurviveKill(statement.text) ? 'warnings' : 'commit';
      const [result] = (await this.#sender.send([statement], work, ending)) as [Result];
      if (result.committed)
        return await judge(this.#sender, statement, result, work).catch(() => rowsOf(result));
      rows = await judge(this.#sender, statement, result, work);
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
    const usage = this.#sender.usage as Usage;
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
    usage.changesRemain ||= commitsImplicitly(statement.text);
    const [sent] = (await this.#sender.send([statement], work, 'nothing')) as [Result];
    const result = await this.#sender.followUp(sent, work);
    usage.replacedRowCount = result.conditions && !result.reply.hasResult ? result.reply.affected : undefined;
    return judge(this.#sender, statement, result, work);
  }

  async #outcomeOf(statement: SqlStatement, result: Result, work: Work): Promise<Outcome> {
    try {
      this.#exchange.check(result.reply, work.access);
      if (statement.builtIn) return rowsOf(result);
      return await judge(this.#sender, statement, await this.#sender.followUp(result, work), work);
    } catch (error) {
      if (error instanceof AgentError) return error;
      throw error;
    }
  }
}
