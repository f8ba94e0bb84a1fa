import { AgentError } from '../../../core/errors.js';
import type { Work } from '../../../sql/database.js';
import { Retry } from '../../../sql/engine.js';
import { SqlError } from '../../../sql/errors.js';
import { OWN_ROWS } from '../../../sql/own-read.js';
import type { SqlStatement } from '../../../sql/statement.js';
import { faultError, INTERRUPTED, isFromReplica, isNotPreparable } from '../errors.js';
import type { Flavor } from '../flavor.js';
import { asMindsdbBinds } from '../mindsdb.js';
import { Channel } from '../protocol/channel.js';
import { type Command, execute, prepare, query } from '../protocol/commands.js';
import type { Prepared, Reply } from '../protocol/reply.js';
import { type PlanKeeper, type RowPlan, RowReader } from '../protocol/row-reader.js';
import { callsProcedure, changesRows, isQuery } from '../statement-kinds.js';
import { type Batched, mayGoAtOnce, type Request } from './request.js';
import { hasConditions, type Result, withChecks } from './result.js';
import type { MysqlSession } from './session.js';
import { UNKNOWN_ZONE } from './time-zone.js';

interface Answers {
  readonly results: Result[];
  /** The replies to the commands after the statements. */
  readonly after: readonly Reply[];
}

/** The session is no longer what a new one would be. Nothing was written. */
export class SettingsChanged extends AgentError {
  constructor() {
    super("the server's settings keep changing; try again.");
  }
}

/** To MariaDB, the statement that was prepared last. */
const LAST_PREPARED = 0xffffffff;
/** Its answer tells which id MySQL has come to. */
const ASK_FOR_ID = prepare('DO 0');
const WRONG_VALUE_FOR_VARIABLE = 1231;

/** Sends statements on one session, in as few round trips as its server allows. */
export class Exchange implements PlanKeeper {
  readonly channel: Channel;
  plan: RowPlan | undefined;
  /** False once the session may hold something that a reset does not remove. */
  reusable = true;
  isRunningStatement = false;
  readonly #warningsPlan: PlanKeeper = {};
  /** MySQL numbers a session's statements in order, those that it refuses included. */
  #nextStatementId = 1;
  /** Set once a statement has not got the id that was expected. From then on, each reset first asks for the id. */
  #losesCount = false;

  constructor(
    readonly session: MysqlSession,
    private readonly flavor: Flavor,
  ) {
    this.channel = new Channel(session.stream);
  }

  /** Throws what happens before the statements run. Their own errors are in their replies. */
  async send(request: Request): Promise<{ results: Result[]; isReset: boolean }> {
    const { isDirect, zoneCheck, commitIfClean } = this.session;
    const { statements, ending } = request;
    const warnings = ending === 'nothing' || this.flavor.isMindsdb ? undefined : this.#showWarnings();
    const commit = ending === 'commit' ? commitIfClean : undefined;
    // The check of the zone would clear the warnings on which the commit depends.
    const checks = warnings ? [warnings, commit ?? [], zoneCheck ?? []].flat() : [];
    const closing = ending === 'reset' ? this.#resetCommands() : [];
    this.isRunningStatement = true;
    try {
      if (ending === 'batch')
        return { results: (await this.#sendAtOnce(request, []))?.results ?? [], isReset: false };
      const atOnce = isDirect && statements.every((statement) => mayGoAtOnce(statement, request));
      const answers = atOnce ? await this.#sendAtOnce(request, [...checks, ...closing]) : undefined;
      if (atOnce && !answers && warnings) checks[0] = this.#showWarnings();
      // In an open transaction, what came before the statements has taken effect, and a savepoint is released only once.
      const rest = atOnce && request.isOpen ? { ...request, before: [] } : request;
      const { results, after } = answers ?? (await this.#sendInSteps(rest, [...checks, ...closing]));
      const closed = this.#wasReset(after.slice(checks.length, checks.length + closing.length));
      const last = results.pop() as Result;
      const committed = commit && last.reply.succeeded && this.#hasCommitted(after[1] as Reply);
      const zoneReply = zoneCheck && after[checks.length - 1];
      results.push(warnings ? withChecks(last, checks[0], zoneReply, committed) : last);
      if (ending === 'reset' && !closed) this.reusable = false;
      return { results, isReset: ending === 'reset' && closed };
    } finally {
      this.isRunningStatement = false;
    }
  }

  /** Asks what `send` with no ending has not, and only where it matters, since each question changes ROW_COUNT(). */
  async followUp(result: Result): Promise<Result> {
    const warnings = hasConditions(result.reply) && !result.conditions ? this.#showWarnings() : undefined;
    const zoneCheck = result.reader.reliesOnZone ? this.session.zoneCheck : undefined;
    const replies = await this.command([warnings ?? [], zoneCheck ?? []].flat());
    return withChecks(result, warnings, zoneCheck && replies.at(-1));
  }

  async reset(): Promise<void> {
    if (!this.#wasReset(await this.channel.send(this.#resetCommands()))) this.reusable = false;
  }

  /** Sends commands of Sluice's own, and throws the first failure. */
  async command(commands: readonly Command[]): Promise<readonly Reply[]> {
    const replies = await this.channel.send(commands);
    for (const reply of replies) this.check(reply, 'write');
    return replies;
  }

  /** Prepares a statement without running it. */
  async compile(before: readonly Command[], text: string, access: Work['access']): Promise<void> {
    const reply = (await this.channel.send([...before, prepare(text)])).at(-1) as Reply;
    this.#nextStatementId++;
    if (!reply.fault || !isNotPreparable(reply.fault)) this.check(reply, access);
  }

  /** Throws unless the reply is a success. */
  check({ fault, succeeded }: Reply, access: Work['access']): void {
    if (succeeded) return;
    if (fault && isFromReplica(fault)) this.reusable = false;
    throw fault && !this.channel.lost ? faultError(fault, access) : this.channel.lost;
  }

  #resetCommands(): readonly Command[] {
    return this.#losesCount ? [ASK_FOR_ID, ...this.session.reset] : this.session.reset;
  }

  #wasReset(replies: readonly Reply[]): boolean {
    if (replies[0]?.prepared) this.#nextStatementId = replies[0].prepared.id + 1;
    return replies.every(({ succeeded }) => succeeded);
  }

  #hasCommitted(reply: Reply): boolean {
    // A KILL may have come just after the commit, so the outcome is as unknown as if the connection were lost.
    if (reply.fault?.number === INTERRUPTED) this.channel.close();
    this.check(reply, 'write');
    return reply.isAutocommitting;
  }

  #showWarnings(): Command {
    const format = { binary: false, zone: UNKNOWN_ZONE, extendedMetadata: this.session.extendedMetadata };
    return query('SHOW WARNINGS', new RowReader(OWN_ROWS, format, this.#warningsPlan));
  }

  /** Executes each statement by the id that it is about to get. Undefined if one did not get it, and so did not run. */
  async #sendAtOnce(request: Request, after: readonly Command[]): Promise<Answers | undefined> {
    const { before, statements, work } = request;
    const commands = [...before];
    let nextId = this.#nextStatementId;
    const { isMariadb } = this.session;
    // In a batch, Sluice's own queries have no FLOAT among their columns.
    const isBatch = request.ending === 'batch';
    const toPrepare = statements.flatMap((each, index) =>
      (isBatch && each.builtIn ? each.values.length > 0 : this.#prepares(each)) ? index : [],
    );
    const preparedAt: number[] = [];
    const sent = statements.map((statement, index) => {
      const prepares = toPrepare.includes(index);
      // MySQL uses up an id when a value's type makes it prepare a statement again, so all are prepared before one runs.
      if (prepares && preparedAt[index] === undefined)
        for (const each of isMariadb ? [index] : toPrepare)
          preparedAt[each] = commands.push(prepare((statements[each] as Batched).text)) - 1;
      const statementId = prepares ? (isMariadb ? LAST_PREPARED : nextId++) : undefined;
      const command = { ...this.#command(statement, statementId, request), onReply: statement.onReply };
      return { statement, statementId, reader: command.reader as RowReader, at: commands.push(command) - 1 };
    });
    const asksId = isBatch && !isMariadb && toPrepare.length > 0;
    const replies = await this.channel.send(
      [...commands, ...after, ...(asksId ? [ASK_FOR_ID] : [])],
      request.stop,
    );
    this.#checkOpening(replies.slice(0, before.length), work);
    const results = sent.map(({ statement, statementId, reader, at }, index): Result | undefined => {
      if (statementId === undefined) return { reply: replies[at] as Reply, reader, statementId };
      const preparing = replies[preparedAt[index] as number] as Reply;
      const prepared = this.#notePrepared(preparing, statement);
      if (preparing.fault && isNotPreparable(preparing.fault)) return undefined;
      if (!prepared) return { reply: preparing, reader, statementId: undefined };
      const ran = statementId === LAST_PREPARED || statementId === prepared.id;
      this.#losesCount ||= !ran;
      return ran ? { reply: replies[at] as Reply, reader, statementId: prepared.id } : undefined;
    });
    if (asksId) this.#notePrepared(replies.at(-1) as Reply, { values: [] });
    if (results.includes(undefined)) return undefined;
    return { results: results as Result[], after: replies.slice(commands.length) };
  }

  /** The server runs a command even if the one before it failed, so those are confirmed before the statements go. */
  async #sendInSteps(request: Request, after: readonly Command[]): Promise<Answers> {
    const { before, statements, work } = request;
    const toPrepare = statements.filter((statement) => this.#prepares(statement));
    const first = await this.channel.send([...before, ...toPrepare.map(({ text }) => prepare(text))]);
    if (this.channel.lost) throw new Retry(this.channel.lost);
    this.#checkOpening(first.slice(0, before.length), work);
    const ids = statements.map((statement) => {
      if (!toPrepare.includes(statement)) return undefined;
      const reply = first[before.length + toPrepare.indexOf(statement)] as Reply;
      const prepared = this.#notePrepared(reply, statement);
      if (reply.fault && isNotPreparable(reply.fault) && statement.values.length === 0) return undefined;
      this.check(reply, work.access);
      return prepared?.id;
    });
    // Without a reset, prepared statements would pile up on the server.
    if (toPrepare.length > 0 && this.session.reset.length === 0) this.reusable = false;
    throwIfCancelled(work);
    const commands = statements.map((statement, index) => this.#command(statement, ids[index], request));
    const replies = await this.channel.send([...commands, ...after], request.stop);
    return {
      results: commands.map(({ reader }, index) => ({
        reply: replies[index] as Reply,
        reader: reader as RowReader,
        statementId: ids[index],
      })),
      after: replies.slice(commands.length),
    };
  }

  /** Only the rows of a prepared statement hold every digit of a FLOAT. */
  #prepares({ text, values }: SqlStatement): boolean {
    if (values.length > 0) return true;
    return (
      this.flavor.preparesQueries === true && (isQuery(text) || changesRows(text) || callsProcedure(text))
    );
  }

  #command(
    { text, values, rows }: Batched,
    id: number | undefined,
    { work, zone, cursor }: Request,
  ): Command {
    const { isMindsdb } = this.flavor;
    const format = {
      binary: id !== undefined,
      zone,
      extendedMetadata: this.session.extendedMetadata,
      isMindsdb,
    };
    const reader = new RowReader(rows ?? work, format, this);
    if (id === undefined) return query(text, reader);
    return execute(id, isMindsdb ? values.map(asMindsdbBinds) : values, reader, cursor === true);
  }

  #checkOpening(replies: readonly Reply[], { access }: Work): void {
    const failed = replies.find(({ fault }) => fault);
    if (!failed) return;
    this.reusable = false;
    if (this.session.isDirect && failed.fault?.number === WRONG_VALUE_FOR_VARIABLE)
      throw new SettingsChanged();
    this.check(failed, access);
  }

  #notePrepared({ prepared }: Reply, { values }: Pick<SqlStatement, 'values'>): Prepared | undefined {
    this.#nextStatementId = (prepared?.id ?? this.#nextStatementId) + 1;
    if (!prepared || prepared.parameters === values.length) return prepared;
    throw new AgentError(
      `the statement has ${prepared.parameters} placeholders, and ${values.length} values.`,
    );
  }
}

/** To the executor, a `SqlError` says that a write which it cancelled was certainly not committed. */
export function throwIfCancelled({ cancellation }: Work): void {
  if (cancellation.reason) throw new SqlError('the statement was stopped');
}
