import type { Call } from '../../../core/call.js';
import { Refusal, ServerError, WriteRefused } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import { backoff, retrying } from '../../../net/http/retry.js';
import type { RunStatement, SqlDatabase } from '../../../sql/database.js';
import type { Dialect } from '../../../sql/dialect.js';
import { SqlError, writeRefused } from '../../../sql/errors.js';
import type { Introspection } from '../../../sql/schema/model.js';
import type { SqlStatement } from '../../../sql/statement.js';
import type { GoogleApi } from '../api.js';
import { GOOGLE_SQL, QUERIES, uncommented, wordsOf } from '../dialects.js';
import { advisedPause, GoogleError, isAborted } from '../errors.js';
import { typedValues } from '../typed-sql.js';
import { introspect } from './catalogue.js';
import { databaseName, type SpannerConfig } from './config.js';
import { checkHints, dialectOf } from './dialect.js';
import { planOf } from './plan.js';
import { laterToken, type PartialResult, type PrecommitToken, type Result, readResult } from './results.js';
import { changeSchema } from './schema-change.js';
import { Sessions } from './sessions.js';
import { boundParameters } from './values.js';

const MAX_COMMITS = 3;
const ABORT_PAUSE_MS = 10;
const MAX_PAUSE_MS = 2000;
const NEEDS_WRITING =
  /(read-write|read-only|single-use|partitioned-dml) transaction|in this transaction type/i;
const CHANGES_DATA = /^(INSERT|UPDATE|DELETE)$/;
const CHANGES_SCHEMA = /^(CREATE|ALTER|DROP|RENAME|GRANT|REVOKE|ANALYZE)$/;
/** These act although they run in a read-only transaction, as `CALL cancel_query` does. */
const ACTS = /^(CALL|EXPORT)$/;
const BEYOND_TRANSACTIONS = [CHANGES_SCHEMA, ACTS];
const READ_ONLY = { readOnly: { strong: true } };

/** A statement that the call's access permits, with its first word. */
interface Permitted extends SqlStatement {
  readonly verb: string;
}

export class SpannerDatabase implements SqlDatabase {
  readonly dialect: Dialect;
  readonly #database: string;
  readonly #sessions: Sessions;

  constructor(
    readonly api: GoogleApi,
    readonly config: SpannerConfig,
  ) {
    this.dialect = dialectOf(config);
    this.#database = `/v1/${databaseName(config)}`;
    this.#sessions = new Sessions(api, this.#database);
  }

  guard(statement: SqlStatement): SqlStatement {
    return statement;
  }

  async execute(statement: SqlStatement, call: Call): Promise<Rows> {
    const permitted = this.#permit(statement, call);
    const { verb } = permitted;
    // GoogleSQL's DDL has a parser of its own, which takes no comments.
    if (CHANGES_SCHEMA.test(verb))
      return changeSchema(
        this.api,
        this.#database,
        this.dialect === GOOGLE_SQL ? uncommented(statement.text) : statement.text,
        call,
      ).catch(asSqlError);
    try {
      if (!CHANGES_DATA.test(verb)) return (await this.#read(permitted, call)).rows;
    } catch (error) {
      if (verb === 'EXPORT' && error instanceof GoogleError)
        throw new SqlError(`${error.message}\nAn export keeps what it wrote before it failed.`);
      if (!(error instanceof WriteRefused) || call.access === 'read') return asSqlError(error);
    }
    return this.transaction(call, (run) => run(statement));
  }

  async transaction<T>(call: Call, work: (run: RunStatement) => Promise<T>): Promise<T> {
    try {
      return await this.#sessions.useForTransaction(call, (session) =>
        this.#untilNotAborted(session, call, work),
      );
    } catch (error) {
      return asSqlError(call.access === 'write' ? error : refusalIfWriting(error));
    }
  }

  canDryRun(statement: SqlStatement, call: Call): boolean {
    return CHANGES_DATA.test(this.#permit(statement, call).verb);
  }

  async introspection(): Promise<Introspection> {
    const plan = (statement: SqlStatement, call: Call, mode: string): Promise<Result> =>
      this.#read(this.#permit(statement, call), call, mode).catch(asSqlError);
    return {
      ...introspect(this),
      explain: async (statement, call, { analyze }) =>
        planOf((await plan(statement, call, analyze ? 'PROFILE' : 'PLAN')).stats),
      checkStatement: async (statement, call) => {
        if (!QUERIES.test(wordsOf(statement.text, this.dialect)[0] ?? ''))
          throw new Refusal('Spanner plans only queries without starting to write', { code: 'not-checked' });
        await plan(statement, call, 'PLAN');
      },
    };
  }

  /** A multiplexed session cannot be deleted, so none is made where sessions can be listed. */
  async ping(): Promise<void> {
    if (this.config.instanceType === 'cloud')
      return this.api.probe({ path: `${this.#database}/sessions`, query: { pageSize: 1 } });
    await this.#sessions.use({}, true, (session) =>
      this.api.json({ path: `${session}:executeSql`, body: { sql: 'SELECT 1' } }),
    );
  }

  close(): Promise<void> {
    return this.api.close();
  }

  /** Spanner enforces reading. The first word picks the method, so a write is refused without being sent. */
  #permit(statement: SqlStatement, { access }: Call): Permitted {
    const { text, author } = statement;
    if (this.dialect !== GOOGLE_SQL && author !== 'operator') checkHints(text);
    const [verb = ''] = wordsOf(text, this.dialect);
    if (access === 'read' && [CHANGES_DATA, ...BEYOND_TRANSACTIONS].some((kind) => kind.test(verb)))
      throw writeRefused(verb);
    return { ...statement, verb };
  }

  /** An aborted transaction has changed nothing, and the next one wins more locks by naming it. */
  #untilNotAborted<T>(session: string, call: Call, work: (run: RunStatement) => Promise<T>): Promise<T> {
    let id: string | undefined;
    return retrying(
      async () => {
        const readWrite = { multiplexedSessionPreviousTransactionId: id };
        const body = { options: call.access === 'write' ? { readWrite } : READ_ONLY };
        ({ id } = await this.api.json<{ id: string }>({ path: `${session}:beginTransaction`, body }, call));
        return this.#transact(session, id, call, work);
      },
      (error, attempt) =>
        isAborted(error)
          ? backoff(attempt, Math.max(advisedPause(error), ABORT_PAUSE_MS), MAX_PAUSE_MS)
          : undefined,
      call.cancellation,
    );
  }

  async #transact<T>(
    session: string,
    id: string,
    call: Call,
    work: (run: RunStatement) => Promise<T>,
  ): Promise<T> {
    const writes = call.access === 'write';
    const body = { transactionId: id };
    let sequence = 0;
    let token: PrecommitToken | undefined;
    try {
      const result = await work(async (statement, limits = call.limits) => {
        const permitted = this.#permit(statement, call);
        const { verb } = permitted;
        if (BEYOND_TRANSACTIONS.some((kind) => kind.test(verb)))
          throw new Refusal(
            `Spanner runs ${verb} outside any transaction, so send that statement alone. Nothing was written.`,
          );
        // Spanner applies a sequence number once, so sending a request again cannot repeat its change.
        const options = { transaction: { id }, seqno: String(++sequence) };
        const { rows, precommitToken } = await this.#query(
          session,
          permitted,
          options,
          { ...call, limits },
          writes,
        );
        token = laterToken(token, precommitToken);
        return rows;
      });
      // A read-only transaction is neither committed nor rolled back.
      if (writes) await this.#commit(session, id, token, call);
      return result;
    } catch (error) {
      if (writes)
        await this.api.json({ path: `${session}:rollback`, body }, { caller: call.caller }).catch(() => {});
      throw error;
    }
  }

  /** A reply with a new token says that nothing is committed yet, and to send that token. */
  async #commit(
    session: string,
    transactionId: string,
    token: PrecommitToken | undefined,
    call: Call,
  ): Promise<void> {
    let precommitToken = token;
    for (let attempt = 0; attempt < MAX_COMMITS; attempt++) {
      const request = { path: `${session}:commit`, body: { transactionId, precommitToken }, writes: true };
      ({ precommitToken } = await this.api.json<{ precommitToken?: PrecommitToken }>(request, call));
      if (!precommitToken) return;
    }
    throw new ServerError(`Spanner put the commit off ${MAX_COMMITS} times. Nothing was written.`);
  }

  async #read(statement: Permitted, call: Call, queryMode?: string): Promise<Result> {
    const options = { transaction: { singleUse: READ_ONLY }, queryMode };
    try {
      return await this.#sessions.use(call, !ACTS.test(statement.verb), (session) =>
        this.#query(session, statement, options, call, queryMode !== undefined),
      );
    } catch (error) {
      throw refusalIfWriting(error);
    }
  }

  #query(
    session: string,
    statement: Permitted,
    options: { readonly transaction: object },
    call: Call,
    toEnd: boolean,
  ): Promise<Result> {
    const parameters = boundParameters(typedValues(statement), this.config.dialect === 'postgresql');
    const body = { sql: statement.text, ...parameters, ...options };
    const writes = ACTS.test(statement.verb);
    return this.api.stream<PartialResult, Result>(
      {
        path: `${session}:executeStreamingSql`,
        body,
        writes,
        isTransaction: !writes && 'singleUse' in options.transaction,
      },
      call,
      (each) => readResult(each, call, toEnd || writes),
    );
  }
}

/** For an error from a read-only transaction. */
function refusalIfWriting(error: unknown): unknown {
  return error instanceof GoogleError && NEEDS_WRITING.test(error.message)
    ? writeRefused(error.message)
    : error;
}

function asSqlError(error: unknown): never {
  if (!(error instanceof GoogleError)) throw error;
  throw new SqlError(error.status === 409 ? `${error.message}\nNothing was written.` : error.message);
}
