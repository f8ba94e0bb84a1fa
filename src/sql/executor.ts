import type { Call } from '../core/call.js';
import { type AgentError, messageOf, Refusal, ServerError } from '../core/errors.js';
import type { Restrictions } from '../core/restrictions.js';
import type { Rows } from '../core/result.js';
import { type Features, featuresOf } from '../core/source.js';
import { busyIfTimedOut, Pool, type Pooled } from '../net/pool.js';
import { Concealment, concealmentOf } from './access/concealment.js';
import { withheldError, withheldWarnings } from './access/engine-messages.js';
import type { RunBatch } from './batch.js';
import type { RunStatement, SqlDatabase, Work } from './database.js';
import type { Dialect } from './dialect.js';
import { CONNECT_TIMEOUT_MS, type Connection, type Engine, Retry, type TransactionMode } from './engine.js';
import { Lease } from './lease.js';
import { ownRead } from './own-read.js';
import type { Introspection } from './schema/model.js';
import { operatorStatement, type SqlStatement } from './statement.js';

/** The fields of a source's config that the executor reads. */
export interface ExecutorConfig extends Restrictions {
  readonly maxConnections?: number | undefined;
  readonly checks?: boolean | undefined;
  readonly profile?: boolean | undefined;
}

const MAX_ATTEMPTS = 3;

class PoolEntry<C extends Connection> implements Pooled {
  reusable = true;

  constructor(readonly connection: C) {}

  get usable(): boolean {
    return this.reusable && this.connection.usable;
  }

  close(): void {
    this.connection.close();
  }
}

/** Runs calls on an engine's connections. A subclass adds the engine's guard and its catalogue. */
export abstract class SqlExecutor<C extends Connection = Connection> implements SqlDatabase {
  readonly dialect: Dialect;
  readonly features: Features;
  readonly checks: boolean;
  readonly mayProfile: boolean;
  readonly concealment: Concealment;
  readonly #engine: Engine<C>;
  /** One pool serves both, unless the engine has `connectToRead`. */
  readonly #pools: Readonly<Record<Call['access'], Pool<PoolEntry<C>>>>;

  constructor(engine: Engine<C>, config: ExecutorConfig) {
    const { maxConnections, checks, profile } = config;
    this.concealment = new Concealment(config);
    this.#engine = engine;
    this.dialect = engine.dialect;
    this.features = featuresOf(engine);
    this.checks = checks ?? true;
    this.mayProfile = profile ?? !this.features.billsByScan;
    const { connectToRead, maxWriters = maxConnections, connectTimeout = 2 * CONNECT_TIMEOUT_MS } = engine;
    const poolOf = (connect: () => Promise<C>, size: number | undefined): Pool<PoolEntry<C>> =>
      new Pool(() => open(connect, connectTimeout), size, engine.maxConnectionAge);
    const write = poolOf(() => engine.connect(), maxWriters);
    const read = connectToRead ? poolOf(connectToRead, maxConnections) : write;
    this.#pools = { read, write };
  }

  abstract guard(statement: SqlStatement, call: Call): SqlStatement | Promise<SqlStatement>;
  abstract introspection(): Promise<Introspection>;

  async execute(statement: SqlStatement, work: Work): Promise<Rows> {
    const effects = this.#engine.effectsOf(statement, work);
    const mode = effects.runsAlone || !this.features.transactions ? undefined : work.access;
    const running = this.#perform(work, mode, (lease, retry) =>
      lease.run(retry?.statement ?? statement, effects),
    );
    return this.withheld(running, work, statement);
  }

  async transaction<T>(
    work: Work,
    action: (run: RunStatement) => Promise<T>,
    options?: { dryRun: boolean },
  ): Promise<T> {
    if (!this.features.transactions)
      throw new Refusal('this engine has no transactions, so send one statement in each call.');
    const running = this.#perform(work, options?.dryRun ? 'dryRun' : work.access, (lease) =>
      action(this.#runner(lease, work)),
    );
    // A deferred constraint fails in the commit.
    return this.#conceals(work)
      ? running.catch((error: unknown) => Promise.reject(withheldError(error)))
      : running;
  }

  #runner(lease: Lease<C>, work: Work): RunStatement {
    const run: RunStatement = async (statement, limits, shape = work.shape) => {
      const effects = this.#engine.effectsOf(statement, work);
      if (effects.commitsImplicitly)
        throw new Refusal(
          `the statements were rolled back: ${effects.commitsImplicitly} cannot share a transaction on this engine, so send it in a call of its own.`,
        );
      return this.withheld(
        lease.run(statement, effects, limits && { ...work, limits, shape }),
        work,
        statement,
      );
    };
    const batch: RunBatch = async (items) => {
      const effects = items.map(({ statement }) => this.#engine.effectsOf(statement, work));
      const outcomes = await lease.runBatch(items, effects);
      if (!outcomes || !this.#conceals(work)) return outcomes;
      return items.map(({ statement: { text, exempt } }, at) => {
        const outcome = outcomes[at];
        if (!outcome || exempt === 'all') return outcome;
        return outcome instanceof Error
          ? (withheldError(outcome, text) as AgentError)
          : withheldWarnings(outcome);
      });
    };
    return lease.connection.runBatch ? Object.assign(run, { batch }) : run;
  }

  /** Wherever anything is concealed from the caller, an engine's errors and warnings are put in our own words. */
  protected withheld(running: Promise<Rows>, work: Work, { text, exempt }: SqlStatement): Promise<Rows> {
    if (!this.#conceals(work) || exempt === 'all') return running;
    return running.then(withheldWarnings, (error: unknown) => Promise.reject(withheldError(error, text)));
  }

  #conceals(work: Work): boolean {
    return work.caller !== undefined && !concealmentOf(this, work).isEmpty;
  }

  /** For `check --connect`: each name that matches nothing, and each filter that the engine rejects. */
  async restrictionFaults(call: Call): Promise<string[]> {
    return this.#conceals(call) ? (await import('./access/check.js')).restrictionFaults(this, call) : [];
  }

  /** Lends a connection for work that changes nothing, such as planning a statement. */
  withConnection<T>(
    work: Work,
    action: (connection: C) => Promise<T>,
    { inTransaction = false, leavesState = false } = {},
  ): Promise<T> {
    return this.#perform(work, inTransaction ? 'read' : undefined, (lease) => {
      lease.needsReset = leavesState;
      return lease.wait(action(lease.connection));
    });
  }

  /** Runs a read of Sluice's own, outside any call. */
  query<Row>(text: string, values: readonly unknown[] = []): Promise<Row[]> {
    return ownRead((work) => this.execute(operatorStatement(text, values), work));
  }

  async ping(): Promise<void> {
    await this.query(this.#engine.pingSql ?? 'SELECT 1');
  }

  close(): Promise<void> | void {
    this.#pools.read.close();
    this.#pools.write.close();
  }

  async #perform<T>(
    work: Work,
    mode: TransactionMode | undefined,
    action: (lease: Lease<C>, retry: Retry | undefined) => Promise<T>,
  ): Promise<T> {
    const pool = this.#pools[work.access];
    let retry: Retry | undefined;
    let losses = 0;
    for (let attempt = 1; ; attempt++) {
      const queuedAt = pool.isBusy ? Date.now() : undefined;
      const taken = pool.acquire(work.cancellation, work.caller?.id);
      const entry = taken instanceof Promise ? await taken : taken;
      const waited = queuedAt === undefined ? 0 : Date.now() - queuedAt;
      const lease = new Lease(entry.connection, work);
      try {
        return await lease.perform(mode, () => action(lease, retry));
      } catch (error) {
        // Whatever ended this connection has probably ended the idle ones, which may not know it yet.
        const isBroken = lease.lost || (error instanceof Retry && !entry.connection.usable);
        if (isBroken) pool.closeIdle();
        if (!(error instanceof Retry))
          throw waited > work.limits.queryTimeout / 2 && !lease.changesMayRemain
            ? busyIfTimedOut(error)
            : error;
        // A statement that brings the server down is not sent a third time.
        if (attempt === MAX_ATTEMPTS || (isBroken && ++losses > 1)) throw error.failure;
        retry = error;
      } finally {
        const release = (): void => {
          entry.reusable = lease.reusable;
          pool.release(entry);
        };
        const needsReset = lease.needsReset || entry.connection.needsReset;
        if (needsReset && lease.reusable && entry.usable) void lease.reset().then(release);
        else release();
      }
    }
  }
}

function open<C extends Connection>(connect: () => Promise<C>, timeout: number): Promise<PoolEntry<C>> {
  return new Promise<PoolEntry<C>>((resolve, reject) => {
    let late = false;
    const timer = setTimeout(() => {
      late = true;
      reject(new Error('it did not answer'));
    }, timeout).unref();
    connect()
      .then((connection) => (late ? connection.close() : resolve(new PoolEntry(connection))), reject)
      .finally(() => clearTimeout(timer));
  }).catch((cause: unknown) => {
    if (cause instanceof ServerError) throw cause;
    throw new ServerError(`cannot connect to the database: ${messageOf(cause)}`, { cause });
  });
}
