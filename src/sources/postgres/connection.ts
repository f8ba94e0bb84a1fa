import { AgentError, outcomeUnknown, ServerError } from '../../core/errors.js';
import { FIXED_LIMITS } from '../../core/limits.js';
import type { Rows } from '../../core/result.js';
import { rowValues } from '../../rows/row-text.js';
import { RowWriter } from '../../rows/row-writer.js';
import type { BatchItem, Outcome } from '../../sql/batch.js';
import type { Work } from '../../sql/database.js';
import { type Connection, Retry, type TransactionMode } from '../../sql/engine.js';
import { notUndone } from '../../sql/errors.js';
import { OWN_ROWS } from '../../sql/own-read.js';
import { BoundedCache } from '../../util/bounded-cache.js';
import type { PostgresEndpoint } from './endpoint.js';
import { faultError, isStalePlan, READ_ONLY_TRANSACTION, type ServerFault } from './errors.js';
import type { GuardedStatement } from './guard/guard.js';
import type { Identity } from './guard/identity.js';
import { hasArrayThatMayBeJson } from './protocol/array-parameters.js';
import { parameterText } from './protocol/arrays.js';
import { BatchClient, type Reply } from './protocol/batches.js';
import { JSON_TYPES } from './protocol/encoders.js';
import type { Step } from './protocol/prepared.js';
import { RowReader } from './protocol/row-reader.js';
import { type PostgresSession, signIn } from './protocol/sign-in.js';
import arrayElements from './sql/array-elements.sql';
import * as steps from './transaction-steps.js';
import { type ArrayType, TypeEncoders } from './types.js';

const MAX_REMEMBERED = 200;
const INVALID_TEXT = '22P02';

export interface ConnectionOptions {
  readonly identity: Identity;
  /** Whether it may keep named statements. */
  readonly prepares: boolean;
  /** When to give the connection up, so that its server is chosen again. */
  readonly expiresAt?: number | undefined;
}

/** Statements that took no JSON parameter when they were last described, on any connection. */
const takeNoJson = new BoundedCache<string, true>(MAX_REMEMBERED);

/** Runs calls on a Postgres session. A call of one statement goes in one write, transaction and reset included. */
export class PostgresConnection implements Connection {
  readonly client: BatchClient;
  /** A fault makes the server skip the rest of a batch, the rollback and the reset included. */
  needsReset = false;
  readonly #types = new TypeEncoders();
  #retired = false;
  #transaction: TransactionMode | undefined;
  /** The steps that open the call's transaction, until they are sent. */
  #opening: Step[] = [];
  /** Statements that go out with the transaction's next one. Its end makes them needless. */
  #deferred: Step[] = [];
  #access: Work['access'] = 'read';
  #modelWrote = false;

  constructor(
    private readonly session: PostgresSession,
    private readonly endpoint: PostgresEndpoint,
    private readonly options: ConnectionOptions,
  ) {
    this.client = new BatchClient(session, endpoint, options.prepares);
  }

  get usable(): boolean {
    return this.client.usable && !this.#retired && (this.#transaction !== undefined || !this.#isOutdated);
  }

  get #isOutdated(): boolean {
    const { expiresAt } = this.options;
    return this.client.wasPromoted || (expiresAt !== undefined && Date.now() > expiresAt);
  }

  begin(mode: TransactionMode, work: Work): void {
    this.#opening = this.opening(mode, work);
    this.#deferred = [];
    this.#transaction = mode;
  }

  async run(statement: GuardedStatement, work: Work): Promise<Rows> {
    const isAlone = !this.#transaction;
    const { text, values, author, builtIn, reusable, settings } = statement;
    if (statement.deferrable && !isAlone) {
      this.#deferred.push({ text });
      return new RowWriter(work.limits).finish();
    }
    const before = isAlone
      ? this.opening(work.access, work)
      : [...this.#opening.splice(0), ...this.#deferred.splice(0)];
    if (settings) before.push(...steps.setLocally(settings));
    const lockWait: Record<string, string> = statement.lockTimeout
      ? { lock_timeout: String(Math.ceil(statement.lockTimeout)) }
      : {};
    before.push(...steps.setLocally(lockWait));
    // An array is written differently for a JSON parameter, and only the server knows which it is.
    // And rows that are streamed cannot be held back until their types are known.
    const hasArray = hasArrayThatMayBeJson(statement);
    const presumesTypes =
      hasArray && isAlone && reusable && takeNoJson.has(text) && !values.some(isEmptyArray);
    const asksTypes = (hasArray && !presumesTypes) || work.limits.drain !== undefined;
    const types = asksTypes ? await this.#describe(before.splice(0), text, work) : undefined;
    if (types && reusable && !types.some((type) => JSON_TYPES.includes(type))) takeNoJson.set(text, true);
    const companions = isAlone && !asksTypes ? statement.companions : undefined;
    const checks = (companions?.statements ?? []).map(({ text }) => ({
      text,
      keepPrepared: true,
      reader: this.reader(OWN_ROWS),
    }));
    before.push(...checks);
    const main = {
      text,
      values: values.map((value, index) => parameterText(value, JSON_TYPES.includes(types?.[index] ?? 0))),
      keepPrepared: builtIn && reusable && isAlone,
      reader: this.reader(work),
    };
    this.#modelWrote ||= author === 'model' && work.access === 'write';
    if (!this.client.usable) throw this.#notSent(isAlone);
    const after = isAlone ? this.#closing(true) : [];
    const reply = await this.#send([...before, main, ...after], isAlone && work.access === 'read');
    // A failure in the reset ends the connection, but does not undo a write that was committed before it.
    if (reply.completed < before.length + (isAlone ? 2 : 1) && (reply.fault || reply.lost)) {
      if (presumesTypes && reply.fault && reply.bound === before.length && !work.cancellation.reason) {
        // Nothing has run, and a parameter may have become JSON.
        takeNoJson.delete(text);
        if (reply.fault.code === INVALID_TEXT)
          throw new Retry(this.error(reply, work), { ...statement, reusable: false });
      }
      const mayRunOutside = isAlone && work.access === 'write' && !this.options.identity.of(work.caller);
      if (mayRunOutside && refusesTransaction(reply.fault, statement))
        return this.#runOutside(main, work, lockWait);
      throw this.#failure(reply, work, { ...statement, reusable: false });
    }
    companions?.take(checks.map(({ reader }) => reader.finish()));
    return main.reader.waitsForTypes ? this.learnTypes(main.reader, work) : main.reader.finish();
  }

  async runBatch(items: readonly BatchItem[], work: Work): Promise<Outcome[] | undefined> {
    if (!items.every(needsNoStepBefore)) return undefined;
    if (!this.client.usable) throw this.#notSent(false);
    const before = [...this.#opening.splice(0), ...this.#deferred.splice(0)];
    const batch = items.map(({ statement: { text, values }, onAnswer, ...rows }) => ({
      text,
      values: values.map((value) => parameterText(value)),
      reader: this.reader(rows),
      onComplete: onAnswer,
    }));
    this.#modelWrote ||=
      work.access === 'write' && items.some(({ statement }) => statement.author === 'model');
    const reply = await this.#send([...before, ...batch]);
    const failure = reply.fault || reply.lost ? this.#failure(reply, work) : undefined;
    const completed = reply.completed - before.length;
    if (failure && (completed < 0 || reply.lost || !(failure instanceof AgentError))) throw failure;
    const outcomes: Outcome[] = [];
    for (const [at, { reader }] of batch.entries()) {
      if (at >= completed) outcomes.push(at === completed ? (failure as AgentError) : undefined);
      else if (!reader.waitsForTypes) outcomes.push(reader.finish());
      // A transaction that has failed cannot be asked for types.
      else outcomes.push(failure ? undefined : await this.learnTypes(reader, work));
    }
    return outcomes;
  }

  async commit(): Promise<void> {
    const reply = await this.#end(true);
    if (reply?.completed === 0) throw this.#failure(reply, { access: 'write' });
  }

  async rollBack(): Promise<void> {
    if (this.usable) await this.#end(false);
  }

  async reset(): Promise<void> {
    const { fault, lost } = await this.#send(steps.unprepared(this.#closing(false)));
    if (fault || lost) this.#retired = true;
  }

  cancel(): void {
    this.client.cancel();
  }

  close(): void {
    this.client.close();
  }

  /** Starts a call, and gives the steps that open its transaction. */
  opening(mode: TransactionMode, { access, caller }: Work, valueSettings = steps.SET_VALUE_SETTINGS): Step[] {
    const { clientEncoding } = this.session;
    this.client.prepared.trim();
    this.#access = access;
    this.#modelWrote = false;
    const identity = this.options.identity.of(caller);
    return [
      mode === 'read' ? steps.BEGIN_READ_ONLY : steps.BEGIN,
      ...(identity ? steps.setLocally(identity) : []),
      ...valueSettings,
      ...(clientEncoding ? steps.set('LOCAL', { client_encoding: clientEncoding }) : []),
      ...(mode === 'dryRun' ? [steps.BRIEF_LOCK_WAITS] : []),
    ];
  }

  reader({ limits, shape }: Pick<Work, 'limits' | 'shape'>): RowReader {
    return new RowReader(new RowWriter(limits, shape), this.#types);
  }

  /** Finishes a result that has a type which this connection has not met. */
  async learnTypes(reader: RowReader, { access }: Work): Promise<Rows> {
    try {
      await this.#learnTypesOf(reader);
    } catch (error) {
      // A write that was committed must not be reported as a failure.
      if (this.#transaction || access === 'read') throw error;
      return reader.finishWithUnknownTypes();
    }
    return reader.finish();
  }

  /** The error for a batch that did not complete. */
  error({ fault, lost }: Reply, { access }: Pick<Work, 'access'>): Error {
    return fault ? faultError(fault, access) : (lost as Error);
  }

  async #send(batch: readonly Step[], stopsWhenFull = false): Promise<Reply> {
    const reply = await this.client.send(batch, stopsWhenFull);
    this.needsReset = reply.fault !== undefined;
    if (this.#modelWrote) this.client.prepared.forgetAll();
    return reply;
  }

  /** Ends a transaction that `begin` opened, unless nothing was sent. */
  async #end(commits: boolean): Promise<Reply | undefined> {
    const wasSent = this.#transaction !== undefined && this.#opening.length === 0;
    this.#transaction = undefined;
    if (!wasSent) return undefined;
    return this.#send(commits ? this.#closing(true) : steps.unprepared(this.#closing(false)));
  }

  #closing(commits: boolean): readonly Step[] {
    if (this.#access === 'read') return steps.END_READ;
    const closing = [commits ? steps.COMMIT : steps.ROLLBACK, ...steps.RESET_AFTER_WRITE];
    return this.#modelWrote ? [...steps.unprepared(closing), steps.DEALLOCATE] : closing;
  }

  #notSent(isAlone: boolean): Error {
    const lost = new ServerError('the connection to the database was lost between two statements');
    return isAlone ? new Retry(lost) : lost;
  }

  #failure(reply: Reply, work: Pick<Work, 'access'>, unprepared?: GuardedStatement): Error {
    const error = this.error(reply, work);
    if (reply.fault && isStalePlan(reply.fault)) {
      this.client.prepared.forgetAll();
      return new Retry(error, unprepared);
    }
    if (reply.fault?.code !== READ_ONLY_TRANSACTION || work.access === 'read') return error;
    // The server may be a standby, from which the address has since moved to the primary.
    this.#retired = true;
    return new Retry(error);
  }

  /** Learns its columns' types and gives its parameters'. The transaction's locks keep both true. */
  async #describe(before: readonly Step[], text: string, work: Work): Promise<number[] | undefined> {
    const reader = this.reader(work);
    const reply = await this.#send([...before, { text, reader, describeOnly: true }]);
    if (reply.lost && !this.#transaction) throw this.#notSent(true);
    if (reply.fault || reply.lost) throw this.#failure(reply, work);
    if (reader.waitsForTypes) await this.#learnTypesOf(reader);
    return reply.parameterTypes;
  }

  async #runOutside(main: Step, work: Work, settings: Record<string, string>): Promise<Rows> {
    await this.reset();
    // Behind a pooler, a session's settings would reach other clients.
    if (!this.session.pooled)
      await this.#send(steps.set('SESSION', { ...steps.VALUE_SETTINGS, ...settings }));
    if (!this.usable) throw this.#notSent(true);
    const reader = this.reader(work);
    const reply = await this.#send([{ text: main.text, values: main.values, reader }]);
    this.needsReset = true;
    if (!reply.fault && !reply.lost)
      return reader.waitsForTypes ? this.learnTypes(reader, work) : reader.finish();
    const error = this.error(reply, work);
    if (reply.lost || work.cancellation.reason) throw outcomeUnknown(error);
    // These commit as they go. A failed CREATE INDEX CONCURRENTLY leaves an invalid index.
    throw /\b(CALL|DO|CONCURRENTLY)\b/i.test(main.text) ? notUndone(error) : error;
  }

  #learnTypesOf({ columns }: RowReader): Promise<void> {
    return this.#types.learn(columns?.types ?? [], (oids) => this.#findArrayTypes(oids));
  }

  async #findArrayTypes(oids: number[]): Promise<ArrayType[]> {
    const reader = this.reader({ limits: FIXED_LIMITS, shape: 'object' });
    // A read that was cut short has given up its connection.
    const client = this.client.usable
      ? this.client
      : new BatchClient(await signIn(this.endpoint), this.endpoint, false);
    const reply = await client.send([{ text: arrayElements, values: [parameterText(oids)], reader }]);
    if (client !== this.client) client.close();
    else this.needsReset ||= reply.fault !== undefined;
    if (reply.fault || reply.lost) throw this.error(reply, { access: 'read' });
    return rowValues<ArrayType>(reader.finish());
  }
}

/** Whether `run` would neither make settings for it nor ask for its types. */
function needsNoStepBefore({ statement, limits }: BatchItem): boolean {
  const { settings, lockTimeout }: GuardedStatement = statement;
  return !settings && !lockTimeout && !limits.drain && !hasArrayThatMayBeJson(statement);
}

/** Its literal, `{}`, is the only one that is valid JSON too. A JSON parameter refuses any other before the statement runs. */
function isEmptyArray(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}

/** VACUUM and its like refuse a transaction, as does a procedure that commits. */
function refusesTransaction(fault: ServerFault | undefined, { author }: GuardedStatement): boolean {
  return fault?.code === '25001' || (fault?.code === '2D000' && author === 'operator');
}
