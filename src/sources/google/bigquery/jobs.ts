import { randomUUID } from 'node:crypto';
import type { Call } from '../../../core/call.js';
import { outcomeUnknown, ServerError } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import { RowWriter } from '../../../core/row-writer.js';
import type { SqlStatement } from '../../../sql/database.js';
import { SqlError } from '../../../sql/errors.js';
import type { GoogleApi } from '../api.js';
import { GoogleError } from '../errors.js';
import { projectPath } from './metadata.js';
import type { BigQueryConfig } from './source.js';
import { encoderFor, type Field, hasPicoseconds, queryParameters, type Row } from './values.js';

const POLL_MS = 10_000;
const MOST_PAGE_ROWS = 100_000;
const MAY_CHANGE_SCHEMA = /\b(CREATE|ALTER|DROP|LOAD|CALL)\b/i;

export interface DatasetReference {
  readonly projectId: string;
  readonly datasetId: string;
}

export interface TableReference extends DatasetReference {
  readonly tableId: string;
}

/** What a dry run finds. */
export interface QueryFacts {
  readonly statementType?: string;
  readonly totalBytesProcessed?: string;
  readonly referencedTables?: readonly TableReference[];
  readonly referencedLogicalViews?: readonly DatasetReference[];
  readonly referencedRoutines?: readonly DatasetReference[];
  readonly referencedPropertyGraphs?: readonly DatasetReference[];
  readonly ddlTargetTable?: DatasetReference;
  readonly ddlDestinationTable?: DatasetReference;
}

export interface Job {
  readonly jobReference?: { readonly location?: string };
  readonly configuration?: { readonly query?: { readonly destinationTable?: DatasetReference } };
  readonly status?: { readonly errorResult?: { readonly message: string; readonly reason?: string } };
  readonly statistics?: {
    readonly query?: QueryFacts;
    readonly sessionInfo?: { readonly sessionId: string };
  };
}

export interface Session {
  readonly id: string;
  /** The hidden dataset that holds its temporary tables. */
  readonly datasetId: string;
  readonly location: string | undefined;
}

export interface Placement {
  readonly session?: Session | undefined;
  readonly location?: string | undefined;
}

interface ResultPage {
  readonly jobComplete?: boolean;
  readonly schema?: { readonly fields?: readonly Field[] };
  readonly rows?: readonly Row[];
  readonly pageToken?: string;
  readonly numDmlAffectedRows?: string;
  readonly errors?: readonly unknown[];
}

/** Query jobs. They run what they are given: `Warehouse` decides what may run. */
export class Jobs {
  readonly #project: string;

  constructor(
    private readonly api: GoogleApi,
    private readonly config: BigQueryConfig,
  ) {
    this.#project = projectPath(config.project);
  }

  async dryRun(statement: SqlStatement, call: Call, placement: Placement = {}): Promise<Job> {
    // An answer from the cache would name no tables.
    const query = { ...this.#query(statement, placement), useQueryCache: false };
    const body = { jobReference: this.#reference(placement), configuration: { dryRun: true, query } };
    return checked(await this.api.json<Job>({ path: `${this.#project}/jobs`, body }, call).catch(asSqlError));
  }

  async startSession(call: Call, location?: string): Promise<Session> {
    const query = { query: 'SELECT 1', useLegacySql: false, createSession: true };
    const body = { jobReference: this.#reference({ location }), configuration: { dryRun: true, query } };
    const job = await this.api.json<Job>({ path: `${this.#project}/jobs`, body }, call);
    const id = job.statistics?.sessionInfo?.sessionId;
    const datasetId = job.configuration?.query?.destinationTable?.datasetId;
    if (!id || !datasetId) throw new ServerError('BigQuery started no session', { code: 'bad-answer' });
    return { id, datasetId, location: job.jobReference?.location };
  }

  async run(statement: SqlStatement, call: Call, writes: boolean, placement: Placement = {}): Promise<Rows> {
    call.cancellation.throwIfCancelled();
    const { caller } = call;
    const reference = { ...this.#reference(placement), jobId: `sluice_${randomUUID()}` };
    const configuration = {
      query: this.#query(statement, placement),
      jobTimeoutMs: String(Math.ceil(call.limits.queryTimeout)),
      labels: {
        'sluice-tool': call.toolName
          .toLowerCase()
          .replace(/[^\w-]/g, '_')
          .slice(0, 63),
      },
    };
    // This is not cut short, since only its answer says where the job is, and so how to stop it.
    const job = await this.api
      .json<Job>(
        { path: `${this.#project}/jobs`, body: { jobReference: reference, configuration }, writes },
        { caller },
      )
      .catch((error: unknown): Job => {
        // A repeated request finds the job that the first one made.
        if (!writes && error instanceof GoogleError && error.status === 409) return {};
        return asSqlError(error);
      });
    const location = checked(job).jobReference?.location ?? reference.location;
    try {
      return await this.#read(reference.jobId, location, call);
    } catch (error) {
      if (error instanceof GoogleError || error instanceof SqlError) return asSqlError(error);
      const cancel = `${this.#project}/jobs/${reference.jobId}/cancel`;
      const ended = await this.api
        .json<{ job?: Job }>({ method: 'POST', path: cancel, query: { location } }, { caller })
        .catch(() => undefined);
      // A job's own failure can come dressed as throttling or as a server error.
      if (error instanceof ServerError && ended?.job?.status?.errorResult?.reason !== 'stopped')
        checked(ended?.job ?? {});
      // A job that is asked to stop may finish all the same.
      throw writes ? outcomeUnknown(error) : error;
    } finally {
      if (writes && MAY_CHANGE_SCHEMA.test(statement.text)) this.api.schemaChanges++;
    }
  }

  async #read(jobId: string, location: string | undefined, call: Call): Promise<Rows> {
    const writer = new RowWriter(call.limits, call.shape);
    const query = {
      location,
      // One more row than fits shows that the result was cut.
      maxResults: Math.min(call.limits.maxRows + 1, MOST_PAGE_ROWS),
      timeoutMs: POLL_MS,
    };
    let format: object = { 'formatOptions.useInt64Timestamp': true };
    const pageAt = (pageToken?: string): Promise<ResultPage> =>
      this.api.json(
        { path: `${this.#project}/queries/${jobId}`, query: { ...query, ...format, pageToken } },
        call,
      );

    let page = await pageAt();
    while (!page.jobComplete) page = await pageAt();
    // These may be mere warnings; only the job itself says whether it failed.
    if (page.errors?.length)
      checked(await this.api.json({ path: `${this.#project}/jobs/${jobId}`, query: { location } }, call));
    // A data change comes with its table's schema, and no rows.
    if (page.numDmlAffectedRows !== undefined && !page.rows?.length)
      return writer.finish(Number(page.numDmlAffectedRows));
    const fields = page.schema?.fields ?? [];
    if (fields.length === 0) return writer.finish(0);
    if (fields.some(hasPicoseconds)) {
      format = { 'formatOptions.timestampOutputFormat': 'ISO8601_STRING' };
      page = await pageAt();
    }
    writer.setColumns(fields.map(({ name }) => name));
    const encoders = fields.map(encoderFor);
    const add = ({ f }: Row): boolean =>
      writer.addCells(encoders.map((encode, index) => encode(f[index]?.v)));
    while ((page.rows ?? []).every(add) && page.pageToken) page = await pageAt(page.pageToken);
    return writer.finish();
  }

  #reference({ session, location }: Placement): { projectId: string; location: string | undefined } {
    return {
      projectId: this.config.project,
      location: session?.location ?? this.config.location ?? location,
    };
  }

  #query(statement: SqlStatement, { session }: Placement): object {
    const { maximumBytesBilled } = this.config;
    return {
      query: statement.text,
      useLegacySql: false,
      ...queryParameters(statement),
      maximumBytesBilled: maximumBytesBilled ? String(maximumBytesBilled) : undefined,
      connectionProperties: session && [{ key: 'session_id', value: session.id }],
    };
  }
}

function checked(job: Job): Job {
  const failure = job.status?.errorResult;
  if (failure) throw new SqlError(failure.message, failure.reason);
  return job;
}

function asSqlError(error: unknown): never {
  throw error instanceof GoogleError ? new SqlError(error.message) : error;
}
