import { AgentError, outcomeUnknown } from '../../core/errors.js';
import type { Rows } from '../../core/result.js';
import { RowWriter } from '../../core/row-writer.js';
import type { SqlStatement } from '../../sql/database.js';
import { Retry, type Work } from '../../sql/pooled-work.js';
import { type Command, execute, prepare, query, RESET } from './commands.js';
import type { MysqlConnection, Outcome } from './connection.js';
import { endsSession, faultError, isNotPreparable } from './errors.js';
import type { Flavor } from './flavor.js';
import { checkForSession } from './guard.js';
import type { Reply } from './reply.js';
import { type Prepared, RowReader } from './row-reader.js';
import { isQuery, outlivesReset } from './statement-kinds.js';

const READ_ONLY = query('SET SESSION TRANSACTION READ ONLY');
const BEGIN = query('BEGIN');
const COMMIT = query('COMMIT');
const ROLLBACK = query('ROLLBACK');
const BRIEF_LOCK_WAITS = query('SET innodb_lock_wait_timeout = 2, lock_wait_timeout = 2');
const MOST_PREPARED = 64;
/** Functions that answer a KILL with a value, as if they had finished. */
const SURVIVES_KILL = /\b(SLEEP|BENCHMARK|GET_LOCK)\b/i;

/** One call's use of a connection: its mode, its statements, and the reset that follows. */
export class Lease {
  #opening: Command[];
  /** Whether the session may hold something that the next call must not see. */
  #dirty = false;
  #spoilt = false;

  constructor(
    private readonly connection: MysqlConnection,
    private readonly flavor: Flavor,
    private readonly work: Work,
  ) {
    const reads = work.access === 'read';
    if (reads && flavor.readOnlyBy === 'rollback') this.#opening = [BEGIN];
    else if (flavor.readOnlyBy !== 'session' || connection.readOnly === reads) this.#opening = [];
    // A reset restores the server's default mode, which READ WRITE would override.
    else this.#opening = reads ? [READ_ONLY] : this.#closing();
  }

  /** Runs a statement as its own transaction. A prepared plain read is one packet; else the reset shares its write. */
  async runAlone(statement: SqlStatement, plainRead: boolean): Promise<Rows> {
    const keeps = plainRead && statement.reusable && this.connection.prepared.size < MOST_PREPARED;
    try {
      const known = this.#opening.length === 0 ? this.connection.prepared.get(statement.text) : undefined;
      const main = this.#command(statement, known ?? (await this.#ready(statement)));
      const outcome = await this.#send(keeps ? [main] : [main, ...this.#closing()]);
      const reply = outcome.replies[0] as Reply;
      // SHOW WARNINGS would show the next caller this one's values.
      this.#dirty = keeps && (reply.fault !== undefined || reply.warnings > 0);
      if (!keeps) this.#noteReset(outcome, 1);
      return this.#rows(statement, main, outcome, this.work.access === 'write');
    } finally {
      if (this.#dirty) await this.reset();
    }
  }

  begin(trial: boolean): void {
    if (trial) this.#opening.push(BRIEF_LOCK_WAITS);
    if (!this.#opening.includes(BEGIN)) this.#opening.push(BEGIN);
  }

  /** Runs one statement of a longer transaction. */
  async run(statement: SqlStatement): Promise<Rows> {
    const main = this.#command(statement, await this.#ready(statement));
    this.#dirty = true;
    // Giving up the connection would end the transaction, so a full result is read to its end.
    return this.#rows(statement, main, await this.connection.send([main], this.work.cancellation), false);
  }

  async commit(): Promise<void> {
    if (this.work.access === 'read') return this.reset();
    const outcome = await this.#send([COMMIT, ...this.#closing()]);
    this.#noteReset(outcome, 1);
    this.#check(outcome.replies[0] as Reply, outcome, true);
  }

  /** Rolls back too. */
  async reset(): Promise<void> {
    if (this.connection.usable) this.#noteReset(await this.connection.send(this.#closing()), 0);
  }

  /** Whether the server could undo everything. It warns where a table has no transactions. */
  async rollBack(): Promise<boolean> {
    if (!this.connection.usable) return true;
    const outcome = await this.connection.send([ROLLBACK, ...this.#closing()]);
    this.#noteReset(outcome, 1);
    return outcome.replies[0]?.warnings === 0;
  }

  /** Has the server compile a statement without running it. */
  async compile({ text }: SqlStatement): Promise<void> {
    const outcome = await this.#send([prepare(text), ...this.#closing()]);
    this.#noteReset(outcome, 1);
    const reply = outcome.replies[0] as Reply;
    if (!reply.fault || !isNotPreparable(reply.fault)) this.#check(reply, outcome, false);
  }

  /** The server runs a command even if the one before it failed, so the mode is confirmed before the statement goes. */
  async #ready(statement: SqlStatement): Promise<Prepared | undefined> {
    const { text, values } = statement;
    const opening = this.#opening.splice(0);
    const prepares = values.length > 0 || (this.flavor.preparesQueries === true && isQuery(text));
    if (opening.length === 0 && !prepares) return undefined;
    if (opening.includes(RESET)) this.connection.prepared.clear();
    const known = this.connection.prepared.get(text);
    const commands = prepares && !known ? [...opening, prepare(text)] : opening;
    if (commands.length === 0) return known;

    this.#dirty = true;
    const outcome = await this.#send(commands);
    for (const reply of outcome.replies.slice(0, opening.length)) {
      if (reply.fault) this.connection.usable = false;
      this.#check(reply, outcome, false);
    }
    this.connection.readOnly = this.#sessionIsReadOnly();
    const reply = outcome.replies[opening.length];
    if (!reply || (reply.fault && isNotPreparable(reply.fault) && values.length === 0)) return known;
    this.#check(reply, outcome, false);
    this.connection.prepared.set(text, reply.prepared as Prepared);
    return reply.prepared;
  }

  #command(statement: SqlStatement, prepared: Prepared | undefined): Command {
    const { text, values } = statement;
    const { session } = this.connection;
    this.work.cancellation.throwIfCancelled();
    checkForSession(statement, session, this.work);
    if (prepared && prepared.parameters !== values.length)
      throw new AgentError(
        `the statement has ${prepared.parameters} placeholders, and ${values.length} values.`,
      );
    this.#spoilt ||= !prepared && outlivesReset(text);
    const reader = new RowReader(new RowWriter(this.work.limits, this.work.shape), session, prepared);
    return prepared ? execute(prepared.id, values, reader) : query(text, reader);
  }

  #send(commands: readonly Command[]): Promise<Outcome> {
    this.work.cancellation.throwIfCancelled();
    return this.connection.send(commands, this.work.cancellation, this.work.access === 'read');
  }

  #sessionIsReadOnly(): boolean {
    return this.work.access === 'read' && this.flavor.readOnlyBy === 'session';
  }

  /** Leaves the session clean and in this call's mode, which the next call most likely wants too. */
  #closing(): Command[] {
    const { setup } = this.connection.session;
    if (setup === undefined) return [];
    return [
      ...(this.flavor.readOnlyBy === 'rollback' ? [ROLLBACK] : []),
      RESET,
      query(setup),
      ...(this.#sessionIsReadOnly() ? [READ_ONLY] : []),
    ];
  }

  #noteReset({ replies }: Outcome, from: number): void {
    const { connection } = this;
    this.#dirty = false;
    // Without a reset, prepared statements would pile up on the server.
    const holdsState = replies.length === from && connection.prepared.size > 0;
    if (
      this.#spoilt ||
      holdsState ||
      replies.some(({ done, fault }, index) => index >= from && (fault || !done))
    )
      connection.usable = false;
    connection.prepared.clear();
    connection.readOnly = this.#sessionIsReadOnly();
  }

  #check({ done, fault }: Reply, { lost }: Outcome, commits: boolean): void {
    if (fault && !endsSession(fault)) throw faultError(fault, this.work);
    if (done && !fault) return;
    if (commits) throw outcomeUnknown(lost);
    throw this.work.cancellation.reason ?? new Retry(lost as Error);
  }

  #rows({ text }: SqlStatement, command: Command, outcome: Outcome, commits: boolean): Rows {
    const reply = outcome.replies[0] as Reply;
    this.#check(reply, outcome, commits);
    const { writer, mixed } = command.reader as RowReader;
    if (!commits || (this.work.cancellation.reason && writer.layout && SURVIVES_KILL.test(text)))
      this.work.cancellation.throwIfCancelled();
    if (mixed && writer.shape === 'array')
      throw new AgentError(
        'the statement ran, but its results differ in their columns, which only resultFormat "rows" can show.',
      );
    return writer.finish(writer.layout ? undefined : reply.affected);
  }
}
