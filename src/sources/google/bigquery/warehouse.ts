import { BoundedCache } from '../../../core/bounded-cache.js';
import type { Call } from '../../../core/call.js';
import { Refusal } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import type { Source } from '../../../core/source.js';
import { SqlError, writeRefused } from '../../../sql/errors.js';
import type { GoogleApi } from '../api.js';
import { path } from '../paths.js';
import type { TypedStatement } from '../statement.js';
import { AllowedDatasets, isTemporary, isTransparent, targetsOf } from './allowed-datasets.js';
import { type Job, Jobs, type Session } from './jobs.js';
import type { BigQueryConfig } from './source.js';

const MOST_SESSIONS = 1000;
const ENDED_SESSION = /session.*\b(expired|terminated|not found)|not found: session/i;

/** BigQuery, held to the source's write mode and datasets. */
export class Warehouse implements Source {
  readonly jobs: Jobs;
  readonly allowed: AllowedDatasets;
  /** For `writeMode: protected`, by caller, so that none sees another's temporary tables. */
  readonly #sessions = new BoundedCache<string, Promise<Session>>(MOST_SESSIONS);

  constructor(
    readonly api: GoogleApi,
    readonly config: BigQueryConfig,
  ) {
    this.jobs = new Jobs(api, config);
    this.allowed = new AllowedDatasets(config.project, config.allowedDatasets);
  }

  query(statement: TypedStatement, call: Call): Promise<Rows> {
    return this.inSession(call, async (session) => {
      if (statement.author === 'operator' && call.access === 'write')
        return this.jobs.run(statement, call, true, { session });
      const job = await this.inspect(statement, call, session);
      const type = job.statistics?.query?.statementType;
      const writes = type !== 'SELECT';
      if (writes && call.access === 'read') throw writeRefused(`BigQuery gives its type as ${type}`);
      if (writes && session && statement.author === 'model' && !writesOnlyTo(session, job)) {
        throw new Refusal(
          'writeMode is "protected", so a statement may write only to a temporary table, as CREATE TEMP TABLE does. Send one statement in each call.',
        );
      }
      return this.jobs.run(statement, call, writes, { session, location: job.jobReference?.location });
    });
  }

  /** The statement's dry run, if it keeps to the allowed datasets. */
  async inspect(statement: TypedStatement, call: Call, session: Session | undefined): Promise<Job> {
    const job = await this.jobs.dryRun(statement, call, { session });
    if (statement.author !== 'operator') this.allowed.check(statement.text, job, session);
    return job;
  }

  /** Gives `work` the caller's session, where the write mode keeps one. */
  async inSession<T>(call: Call, work: (session: Session | undefined) => Promise<T>): Promise<T> {
    if (this.config.writeMode !== 'protected') return work(undefined);
    const key = `${this.api.identity(call)} ${call.caller.id}`;
    const session = await this.#sessions
      .obtain(key, () => this.jobs.startSession(call))
      .catch((error: unknown) => {
        this.#sessions.delete(key);
        throw error;
      });
    try {
      return await work(session);
    } catch (error) {
      if (!(error instanceof SqlError && ENDED_SESSION.test(error.message))) throw error;
      this.#sessions.delete(key);
      throw new SqlError(
        'the session has ended, and its temporary tables with it. Call again for a new one.',
      );
    }
  }

  ping(): Promise<void> {
    return this.api.probe({
      path: path`/bigquery/v2/projects/${this.config.project}/datasets`,
      query: { maxResults: 1 },
    });
  }

  close(): Promise<void> {
    return this.api.close();
  }
}

function writesOnlyTo(session: Session, job: Job): boolean {
  const targets = targetsOf(job);
  return isTransparent(job) && targets.length > 0 && targets.every((target) => isTemporary(target, session));
}
