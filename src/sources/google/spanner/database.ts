import { BoundedCache } from '../../../core/bounded-cache.js';
import type { Call } from '../../../core/call.js';
import { outcomeUnknown, Refusal, ServerError, WriteRefused } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import { RowWriter } from '../../../core/row-writer.js';
import type { RunStatement, SqlDatabase, SqlStatement } from '../../../sql/database.js';
import type { Dialect } from '../../../sql/dialect.js';
import { SqlError, writeRefused } from '../../../sql/errors.js';
import type { Introspection } from '../../../sql/schema/model.js';
import type { Asker, GoogleApi } from '../api.js';
import { wordsOf } from '../dialects.js';
import { GoogleError } from '../errors.js';
import { awaitOperation, type Operation, OperationFailed, pausesOf } from '../operations.js';
import { path } from '../paths.js';
import { typedValues } from '../typed-sql.js';
import { introspect } from './catalogue.js';
import { dialectOf } from './dialect.js';
import type { SpannerConfig } from './source.js';
import { boundParameters, cellJson, joinChunks, type StructType } from './values.js';

const MOST_SESSIONS = 1000;
const NEEDS_WRITING = /(read-write|read-only|single-use) transaction|in this transaction type/i;
const CHANGES_DATA = /^(INSERT|UPDATE|DELETE)$/;
const CHANGES_SCHEMA = /^(CREATE|ALTER|DROP|RENAME|GRANT|REVOKE|ANALYZE)$/;
/** These act although they run in a read-only transaction, as `CALL cancel_query` does. */
const ACTS = /^(CALL|EXPORT)$/;
const SCHEMA_PAUSES = pausesOf({ delay: 250, maxDelay: 10_000, multiplier: 1.5, maxRetries: 10_000 });

interface PartialResult {
  readonly metadata?: { readonly rowType?: StructType; readonly transaction?: { readonly id?: string } };
  readonly values?: unknown[];
  readonly chunkedValue?: boolean;
  readonly stats?: { readonly rowCountExact?: string };
}

export class SpannerDatabase implements SqlDatabase {
  readonly dialect: Dialect;
  readonly #database: string;
  /** One multiplexed session serves all of an identity's reads at once. */
  readonly #sessions = new BoundedCache<string, Promise<string>>(MOST_SESSIONS);

  constructor(
    readonly api: GoogleApi,
    readonly config: SpannerConfig,
  ) {
    this.dialect = dialectOf(config);
    this.#database = path`/v1/projects/${config.project}/instances/${config.instance}/databases/${config.database}`;
  }

  guard(statement: SqlStatement): SqlStatement {
    return statement;
  }

  /** Spanner enforces reading. The first word picks the method, and spares a write the attempt. */
  async execute(statement: SqlStatement, call: Call): Promise<Rows> {
    const verb = this.#verb(statement);
    if (call.access === 'read' && [CHANGES_DATA, CHANGES_SCHEMA, ACTS].some((kind) => kind.test(verb)))
      throw writeRefused(verb);
    if (CHANGES_SCHEMA.test(verb)) return this.#changeSchema(statement, call).catch(asSqlError);
    try {
      if (!CHANGES_DATA.test(verb)) return await this.#read(statement, call);
    } catch (error) {
      if (!(error instanceof WriteRefused) || call.access === 'read') return asSqlError(error);
    }
    return this.transaction(call, (run) => run(statement));
  }

  async transaction<T>(call: Call, work: (run: RunStatement) => Promise<T>): Promise<T> {
    const cleanUp = { caller: call.caller };
    const session = await this.#createSession({}, cleanUp).catch(asSqlError);
    let open: string | undefined;
    let sequence = 0;
    try {
      const begin = { path: `${session}:beginTransaction`, body: { options: { readWrite: {} } } };
      const { id } = await this.api.json<{ id: string }>(begin, call);
      open = id;
      const result = await work((statement) => {
        if (CHANGES_SCHEMA.test(this.#verb(statement)))
          throw new Refusal(
            'Spanner changes a schema outside any transaction, so send that statement alone. Nothing was written.',
          );
        // Spanner applies a sequence number once, so sending a request again cannot repeat its change.
        return this.#stream(
          session,
          statement,
          { transaction: { id }, seqno: String(++sequence) },
          call,
          true,
        );
      });
      await this.api.json({ path: `${session}:commit`, body: { transactionId: id }, writes: true }, call);
      open = undefined;
      return result;
    } catch (error) {
      return asSqlError(error);
    } finally {
      if (open)
        await this.api
          .json({ path: `${session}:rollback`, body: { transactionId: open } }, cleanUp)
          .catch(() => {});
      this.api.json({ method: 'DELETE', path: session }, cleanUp).catch(() => {});
    }
  }

  canTry(statement: SqlStatement): boolean {
    return CHANGES_DATA.test(this.#verb(statement));
  }

  async introspection(): Promise<Introspection> {
    return introspect(this);
  }

  async ping(): Promise<void> {
    if (!this.api.usesCallerToken) await this.#createSession({ multiplexed: true }, {});
  }

  close(): Promise<void> {
    return this.api.close();
  }

  #verb({ text }: SqlStatement): string {
    return wordsOf(text, this.dialect)[0] ?? '';
  }

  async #read(statement: SqlStatement, call: Call, mayRenew = true): Promise<Rows> {
    const key = this.api.identity(call);
    const session = await this.#sessions
      .obtain(key, () => this.#createSession({ multiplexed: true }, { caller: call.caller }))
      .catch((error: unknown) => {
        this.#sessions.delete(key);
        throw error;
      });
    try {
      return await this.#stream(
        session,
        statement,
        { transaction: { singleUse: { readOnly: { strong: true } } } },
        call,
      );
    } catch (error) {
      if (!(error instanceof GoogleError)) throw error;
      if (NEEDS_WRITING.test(error.message)) throw writeRefused(error.message);
      if (!mayRenew || error.status !== 404 || !/session not found/i.test(error.message)) throw error;
      this.#sessions.delete(key);
      return this.#read(statement, call, false);
    }
  }

  async #changeSchema({ text }: SqlStatement, call: Call): Promise<Rows> {
    const { caller } = call;
    const request = { method: 'PATCH', path: `${this.#database}/ddl`, body: { statements: [text] } } as const;
    // This is not cut short, since only its answer says how to stop the change.
    const operation = `/v1/${(await this.api.json<Operation>({ ...request, writes: true }, { caller })).name}`;
    try {
      await awaitOperation(this.api, operation, SCHEMA_PAUSES, call);
    } catch (error) {
      if (error instanceof OperationFailed) throw new SqlError(error.message);
      await this.api.json({ method: 'POST', path: `${operation}:cancel` }, { caller }).catch(() => {});
      throw outcomeUnknown(error);
    }
    return new RowWriter(call.limits).finish(0);
  }

  async #createSession(session: object, asker: Asker): Promise<string> {
    const request = { path: `${this.#database}/sessions`, body: { session } };
    return `/v1/${(await this.api.json<{ name: string }>(request, asker)).name}`;
  }

  /** Leaving the stream early drops its connection, which stops the query. */
  async #stream(
    session: string,
    statement: SqlStatement,
    options: object,
    call: Call,
    toEnd = false,
  ): Promise<Rows> {
    const parameters = boundParameters(typedValues(statement), this.config.dialect === 'postgresql');
    const request = {
      path: `${session}:executeStreamingSql`,
      body: { sql: statement.text, ...parameters, ...options },
    };
    const writer = new RowWriter(call.limits, call.shape);
    let fields: NonNullable<StructType['fields']> = [];
    let cells: string[] = [];
    let unfinished: unknown;
    let rowsAffected: number | undefined;
    await this.api.stream<PartialResult>(request, call, ({ metadata, values = [], chunkedValue, stats }) => {
      if (metadata?.rowType?.fields?.length) {
        fields = metadata.rowType.fields;
        writer.setColumns(fields.map(({ name }) => name ?? ''));
      }
      if (stats?.rowCountExact !== undefined) rowsAffected = Number(stats.rowCountExact);
      if (values.length === 0 || writer.truncated) return true;
      if (unfinished !== undefined) values[0] = joinChunks(unfinished, values[0]);
      unfinished = chunkedValue ? values.pop() : undefined;
      for (const value of values) {
        cells.push(cellJson(value, (fields[cells.length] as (typeof fields)[number]).type));
        if (cells.length < fields.length) continue;
        if (!writer.addCells(cells)) return toEnd;
        cells = [];
      }
      return true;
    });
    if (!writer.truncated && (cells.length > 0 || unfinished !== undefined))
      throw new ServerError("Spanner's answer ended inside a row", { code: 'bad-answer' });
    return writer.finish(rowsAffected);
  }
}

function asSqlError(error: unknown): never {
  if (!(error instanceof GoogleError)) throw error;
  throw new SqlError(error.status === 409 ? `${error.message} Nothing was written.` : error.message);
}
