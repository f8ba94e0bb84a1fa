import { BoundedCache } from '../../../core/bounded-cache.js';
import type { Call } from '../../../core/call.js';
import { ServerError, WriteRefused } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import { RowWriter } from '../../../core/row-writer.js';
import type { Source } from '../../../core/source.js';
import type { Dialect } from '../../../sql/dialect.js';
import { SqlError, writeRefused } from '../../../sql/errors.js';
import { keyword, tokenize, withoutComments } from '../../../sql/tokens.js';
import type { Asker, GoogleApi } from '../api.js';
import { GoogleError } from '../errors.js';
import { path } from '../paths.js';
import type { TypedStatement } from '../statement.js';
import { dialectOf } from './dialect.js';
import type { SpannerConfig } from './source.js';
import { boundParameters, cellJson, joinChunks, type StructType } from './values.js';

const MOST_SESSIONS = 1000;
const NEEDS_WRITING = /read-write transaction|read-only transaction|single-use transaction/i;

interface PartialResult {
  readonly metadata?: { readonly rowType?: StructType; readonly transaction?: { readonly id?: string } };
  readonly values?: unknown[];
  readonly chunkedValue?: boolean;
  readonly stats?: { readonly rowCountExact?: string };
}

export class SpannerDatabase implements Source {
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

  /** Spanner enforces reading. The first word only spares a write the attempt. */
  async query(statement: TypedStatement, call: Call): Promise<Rows> {
    const verb = firstWord(statement.text, this.dialect);
    try {
      if (/^(INSERT|UPDATE|DELETE)$/.test(verb)) throw writeRefused(verb);
      return await this.#read(statement, call);
    } catch (error) {
      if (!(error instanceof WriteRefused) || call.access === 'read') return asSqlError(error);
    }
    return this.#write(statement, call).catch(asSqlError);
  }

  async ping(): Promise<void> {
    if (!this.api.usesCallerToken) await this.#createSession({ multiplexed: true }, {});
  }

  close(): Promise<void> {
    return this.api.close();
  }

  async #read(statement: TypedStatement, call: Call, mayRenew = true): Promise<Rows> {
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

  async #write(statement: TypedStatement, call: Call): Promise<Rows> {
    const cleanUp = { caller: call.caller };
    const session = await this.#createSession({}, cleanUp);
    let open: string | undefined;
    try {
      const begin = { path: `${session}:beginTransaction`, body: { options: { readWrite: {} } } };
      const { id } = await this.api.json<{ id: string }>(begin, call);
      open = id;
      // Spanner applies a sequence number once, so sending this request again cannot repeat the change.
      const rows = await this.#stream(session, statement, { transaction: { id }, seqno: '1' }, call, true);
      await this.api.json({ path: `${session}:commit`, body: { transactionId: id }, writes: true }, call);
      open = undefined;
      return rows;
    } finally {
      if (open)
        await this.api
          .json({ path: `${session}:rollback`, body: { transactionId: open } }, cleanUp)
          .catch(() => {});
      this.api.json({ method: 'DELETE', path: session }, cleanUp).catch(() => {});
    }
  }

  async #createSession(session: object, asker: Asker): Promise<string> {
    const request = { path: `${this.#database}/sessions`, body: { session } };
    return `/v1/${(await this.api.json<{ name: string }>(request, asker)).name}`;
  }

  /** Leaving the stream early drops its connection, which stops the query. */
  async #stream(
    session: string,
    statement: TypedStatement,
    options: object,
    call: Call,
    toEnd = false,
  ): Promise<Rows> {
    const parameters = boundParameters(statement.values, this.config.dialect === 'postgresql');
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

/** The first word after any statement hint, such as `@{LOCK_SCANNED_RANGES=exclusive}`. */
function firstWord(text: string, dialect: Dialect): string {
  const words = withoutComments(tokenize(text, dialect)).map(keyword);
  return words[words[0] === '@' ? words.indexOf('}') + 1 : 0] ?? '';
}

function asSqlError(error: unknown): never {
  if (!(error instanceof GoogleError)) throw error;
  throw new SqlError(error.status === 409 ? `${error.message} Nothing was written.` : error.message);
}
