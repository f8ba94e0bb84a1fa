import { Refusal } from '../../../core/errors.js';
import { FIXED_LIMITS } from '../../../core/limits.js';
import { rowValues } from '../../../rows/row-text.js';
import type { Work } from '../../../sql/database.js';
import { DRY_RUN_LOCK_SECONDS, Retry, type TransactionMode } from '../../../sql/engine.js';
import { operatorStatement, type SqlStatement } from '../../../sql/statement.js';
import { mayEndTransaction } from '../errors.js';
import type { Flavor } from '../flavor.js';
import { checkForSession } from '../guard.js';
import { keepsZone } from '../named-objects.js';
import { type Command, query, textBytesOf } from '../protocol/commands.js';
import { callsProcedure, firstWord, outlivesReset } from '../statement-kinds.js';
import { NumericLookups, refuseUnconvertibleInstants } from './arguments.js';
import { Exchange, SettingsChanged, throwIfCancelled } from './exchange.js';
import type { Ending } from './request.js';
import { type Result, rowsOf } from './result.js';
import type { MysqlSession } from './session.js';
import { UNKNOWN_ZONE } from './time-zone.js';
import { withoutWarningQueries, withWarningQueries } from './warning-queries.js';
import { tellsOfIncompleteRollback } from './warnings.js';

const lockWaits = (seconds: number): Command =>
  query(`SET innodb_lock_wait_timeout = ${seconds}, lock_wait_timeout = ${seconds}`);

export interface MysqlServer {
  readonly flavor: Flavor;
  openSession(): Promise<MysqlSession>;
  /** Stops a session's statement from another session, and tells whether it could. */
  kill(session: MysqlSession): Promise<boolean>;
}

/** What the present call has done to the session. */
export interface Usage {
  readonly mode: TransactionMode | undefined;
  /** Whether the commands that start it have gone out, which they do with its first statement. */
  opened?: boolean;
  /** Whether a statement that may write was sent, and no COMMIT after it. */
  uncommitted?: boolean;
  /** Whether changes remain of which a ROLLBACK would not warn: those before an operator's DDL, or that a deadlock left. */
  changesRemain?: boolean;
  mayHaveChangedZone?: boolean;
  /** Statements that go out with the next one. */
  deferred?: Command[] | undefined;
  /** The last statement's count of changed rows, where our look at its warnings has replaced it in ROW_COUNT(). */
  replacedRowCount?: number | undefined;
}

/** Sends a call's statements with what must go before them, and replaces a session that is out of date. */
export class Sender {
  #exchange: Exchange;
  /** Undefined while the session is clean. */
  usage: Usage | undefined;
  #closed = false;
  readonly #numericLookups = new NumericLookups();

  constructor(
    session: MysqlSession,
    private readonly server: MysqlServer,
  ) {
    this.#exchange = new Exchange(session, server.flavor);
  }

  get exchange(): Exchange {
    return this.#exchange;
  }

  get session(): MysqlSession {
    return this.#exchange.session;
  }

  async reset(): Promise<void> {
    if (!this.usage) return;
    this.usage = undefined;
    await this.#exchange.reset();
  }

  close(): void {
    this.#closed = true;
    this.#exchange.channel.close();
  }

  /** Runs a query of Sluice's own within the call. As its first, it leaves no transaction open for a procedure. */
  async ask(sql: string, values: readonly unknown[], work: Work): Promise<Record<string, unknown>[]> {
    const statements = [
      operatorStatement(sql, values),
      ...(this.usage?.opened || !this.session.isDirect ? [] : [operatorStatement('COMMIT')]),
    ];
    const [result] = await this.send(
      statements,
      { ...work, limits: FIXED_LIMITS, shape: 'object' },
      'nothing',
    );
    return rowValues(rowsOf(await this.followUp(result as Result, work)));
  }

  /** Completes the result of a statement that was sent with no ending. It throws if the warnings amount to an error. */
  async followUp(sent: Result, { access }: Work): Promise<Result> {
    const result = await this.#exchange.followUp(sent);
    this.#exchange.check(result.reply, access);
    return result;
  }

  /** Sends statements, after the call's opening if they are its first. It throws the error of any, unless they end in `batch` or `reset`. */
  async send(statements: readonly SqlStatement[], work: Work, ending: Ending): Promise<Result[]> {
    const usage = this.usage as Usage;
    for (const statement of statements) {
      const { text } = statement;
      if (this.session.isMariadb && work.caller && !(ending === 'batch' && statement.builtIn))
        await this.#numericLookups.refuseWords(statement, (sql, values) => this.ask(sql, values, work));
      // SET or a hint may change it.
      usage.mayHaveChangedZone ||= /time_zone/i.test(text);
      if (usage.mayHaveChangedZone || !callsProcedure(text)) continue;
      const canLook = firstWord(text) === 'CALL' && this.session.isDirect && !usage.opened;
      usage.mayHaveChangedZone =
        !canLook || !(await keepsZone(text, (sql, values) => this.ask(sql, values, work)));
      throwIfCancelled(work);
    }
    try {
      return await this.#sendOnce(statements, work, ending);
    } catch (error) {
      if (!(error instanceof SettingsChanged)) throw error;
      await this.replaceSession();
      throwIfCancelled(work);
      return this.#sendOnce(statements, work, ending);
    }
  }

  async #sendOnce(statements: readonly SqlStatement[], work: Work, ending: Ending): Promise<Result[]> {
    const [exchange, usage, { session }] = [this.#exchange, this.usage as Usage, this];
    if (exchange.channel.lost) throw new Retry(exchange.channel.lost);
    for (const statement of statements) {
      checkForSession(statement, session);
      refuseUnconvertibleInstants(statement, session);
      this.#refuseOversized(statement);
      if (!statement.builtIn && outlivesReset(statement.text, session.isDirect)) exchange.reusable = false;
    }
    const opening = usage.opened
      ? (usage.deferred ?? [])
      : session.opening(work.access, usage.mode !== undefined);
    usage.deferred = undefined;
    const lockTimeout = this.server.flavor.fullCatalogue ? statements[0]?.lockTimeout : undefined;
    const lockSeconds = usage.mode === 'dryRun' ? DRY_RUN_LOCK_SECONDS : Math.ceil((lockTimeout ?? 0) / 1000);
    const sent = withWarningQueries(statements, ending, session.isMariadb);
    const answer = await exchange.send({
      before: lockSeconds && !usage.opened ? [...opening, lockWaits(lockSeconds)] : opening,
      isOpen: usage.opened,
      statements: sent,
      ending,
      work,
      zone: usage.mayHaveChangedZone ? UNKNOWN_ZONE : session.zone,
      // Giving up the connection would end a transaction, so there a full result is read to its end.
      stop: ending === 'reset' ? () => this.#stop() : undefined,
    });
    const results = withoutWarningQueries(sent, answer.results);
    if (!usage.opened || ending !== 'nothing')
      usage.uncommitted = work.access === 'write' && usage.mode !== undefined && !results[0]?.committed;
    usage.opened = true;
    if (answer.isReset) this.usage = undefined;
    const ended = usage.uncommitted && results.find(({ reply }) => mayEndTransaction(reply.fault));
    if (ended) {
      const { conditions } = ending === 'nothing' ? await exchange.followUp(ended) : ended;
      usage.changesRemain ||= tellsOfIncompleteRollback(conditions);
    }
    return ending === 'batch' || ending === 'reset' ? results : this.checked(results, work);
  }

  /** The server would drop the connection, which leaves the cause and a write's outcome unknown. */
  #refuseOversized({ text, values }: SqlStatement): void {
    const { maxPacketBytes = Infinity } = this.session;
    const bytes = Math.max(Buffer.byteLength(text), textBytesOf(values));
    if (bytes < maxPacketBytes) return;
    // Only a new session would see that the setting has been raised.
    this.#exchange.reusable = false;
    throw new Refusal(
      `the statement was not sent: it needs a packet of over ${bytes} bytes, and the database's max_allowed_packet is ${maxPacketBytes}. Send less at a time.`,
    );
  }

  checked(results: Result[], { access }: Work): Result[] {
    for (const { reply } of results) this.#exchange.check(reply, access);
    return results;
  }

  #stop(): Promise<boolean> {
    // The KILL could hit a later statement.
    this.#exchange.reusable = false;
    return this.server.kill(this.session);
  }

  async replaceSession(): Promise<void> {
    this.#exchange.channel.close();
    const session = await this.server.openSession().catch((error: Error) => {
      throw new Retry(error);
    });
    this.#exchange = new Exchange(session, this.server.flavor);
    if (this.#closed) this.close();
  }
}
