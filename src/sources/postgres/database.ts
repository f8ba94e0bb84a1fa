import type { Call } from '../../core/call.js';
import { Cancellation } from '../../core/cancellation.js';
import { ServerError } from '../../core/errors.js';
import { FIXED_LIMITS } from '../../core/limits.js';
import { Pool } from '../../core/pool.js';
import { type Rows, rowValues } from '../../core/result.js';
import {
  operatorStatement,
  type RunStatement,
  type SqlDatabase,
  type SqlStatement,
} from '../../sql/database.js';
import type { Introspection } from '../../sql/schema/model.js';
import type { SessionConfig } from './config.js';
import { PostgresConnection } from './connection.js';
import { POSTGRES_DIALECT } from './dialect.js';
import type { PostgresEndpoint } from './endpoint.js';
import { Guard } from './guard/guard.js';
import { Lease, Retry, type Work } from './lease.js';
import { PlainReads } from './plain-reads.js';
import { signIn } from './sign-in.js';
import plainRead from './sql/plain-read.sql';
import { TypeEncoders } from './types.js';

const TRIAL_SETTINGS = { lock_timeout: '2s' };

/** A Postgres-compatible database, however it is reached. */
export class PostgresDatabase implements SqlDatabase {
  readonly dialect = POSTGRES_DIALECT;
  readonly #pool: Pool<PostgresConnection>;
  readonly #guard = new Guard({ allowHostAccess: false, confinedBy: undefined });
  readonly #types = new TypeEncoders();
  readonly #plainReads = new PlainReads(async (names, operators) => {
    const [verdict] = await this.query<{ plain: boolean }>(plainRead, [names, operators]);
    return verdict?.plain === true;
  });

  constructor(
    endpoint: PostgresEndpoint,
    { maxConnections, queryExecMode = 'cache_statement' }: SessionConfig,
  ) {
    const prepares = queryExecMode === 'cache_statement';
    this.#pool = new Pool(
      async () => new PostgresConnection(await signIn(endpoint), endpoint, prepares),
      maxConnections,
    );
  }

  guard(statement: SqlStatement, call: Call): SqlStatement | Promise<SqlStatement> {
    return this.#guard.check(statement, call);
  }

  execute(statement: SqlStatement, call: Call): Promise<Rows> {
    return this.#execute(statement, call, call.plainRead === true);
  }

  transaction<T>(
    call: Call,
    work: (run: RunStatement) => Promise<T>,
    options?: { trial: boolean },
  ): Promise<T> {
    return this.#pool.use(call.cancellation, async (connection) => {
      const lease = new Lease(connection, this.#types, call, options?.trial ? TRIAL_SETTINGS : undefined);
      let result: T;
      try {
        result = await work((statement) => lease.run(statement));
        call.cancellation.throwIfCancelled();
      } catch (error) {
        await lease.rollBack();
        throw error;
      }
      await lease.commit().catch(giveUp);
      return result;
    });
  }

  isPlainRead(text: string): boolean {
    return this.#plainReads.has(text);
  }

  /** Runs a read of Sluice's own, outside any call. */
  async query<Row>(text: string, values: readonly unknown[] = []): Promise<Row[]> {
    const cancellation = new Cancellation();
    const timer = setTimeout(
      () => cancellation.cancel(new ServerError('the database did not answer')),
      FIXED_LIMITS.queryTimeout,
    );
    try {
      const work = { access: 'read', limits: FIXED_LIMITS, shape: 'object', cancellation } as const;
      return rowValues<Row>(await this.#execute(operatorStatement(text, values), work, true));
    } finally {
      clearTimeout(timer);
    }
  }

  async introspection(): Promise<Introspection> {
    return (await import('./schema/introspection.js')).introspect(this);
  }

  async ping(): Promise<void> {
    await this.query('SELECT 1');
  }

  close(): void {
    this.#pool.close();
  }

  #execute(statement: SqlStatement, work: Work, isPlainRead: boolean): Promise<Rows> {
    const attempt = (toRun: SqlStatement): Promise<Rows> =>
      this.#pool.use(work.cancellation, (connection) =>
        new Lease(connection, this.#types, work, undefined).runAlone(toRun, isPlainRead),
      );
    return attempt(statement).catch((error: unknown) => {
      if (!(error instanceof Retry)) throw error;
      // Another connection may hold the same stale plan.
      return attempt({ ...statement, reusable: false }).catch(giveUp);
    });
  }
}

function giveUp(error: unknown): never {
  throw error instanceof Retry ? error.failure : error;
}
