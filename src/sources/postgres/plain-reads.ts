import { WriteRefused } from '../../core/errors.js';
import type { Rows } from '../../core/result.js';
import { SharedTrips } from '../../net/shared-trips.js';
import { rowValues } from '../../rows/row-text.js';
import type { Work } from '../../sql/database.js';
import type { SqlExecutor } from '../../sql/executor.js';
import { OWN_ROWS } from '../../sql/own-read.js';
import { PlainReads } from '../../sql/plain-reads.js';
import type { SqlStatement } from '../../sql/statement.js';
import { quoteName, quoteText } from '../../sql/text/tokens.js';
import { BoundedCache } from '../../util/bounded-cache.js';
import type { PostgresConnection } from './connection.js';
import { isStalePlan } from './errors.js';
import type { GuardedStatement } from './guard/guard.js';
import { parameterText } from './protocol/arrays.js';
import type { Step } from './protocol/prepared.js';
import plainRead from './sql/plain-read.sql';
import { ROLLBACK, SET_VALUE_SETTINGS, VALUE_SETTINGS } from './transaction-steps.js';
import { type Vocabulary, vocabularyOf } from './vocabulary.js';

/** How a connection learns whether a prepared query still means what it did. */
interface Watch {
  readonly probe: Step;
  readonly proof: Step;
  /** What the probe gave on each connection, in the transaction that proved the query plain. */
  readonly versions: WeakMap<PostgresConnection, string>;
  takesJson: boolean;
  isValid: boolean;
}

interface Read {
  readonly statement: SqlStatement;
  readonly work: Work;
  readonly watch: Watch;
}

const MAX_WATCHED = 1000;
const RETRY_PROOF_MILLISECONDS = 60_000;

/**
 * The shortcut for an operator's query that provably only reads: it stays prepared, skips the reset, and shares a
 * round trip with other calls of it. Each round trip checks that nothing on which the proof rests has changed.
 */
export class PlainReadRunner {
  /** Which queries are worth sending this way. */
  readonly #candidates = new PlainReads(async (text) => {
    const vocabulary = vocabularyOf(text);
    if (!vocabulary) return false;
    const [verdict] = await this.database.query<{ plain: boolean }>(plainRead, proofValues(vocabulary));
    return verdict?.plain === true;
  });
  readonly #watches = new BoundedCache<string, Watch | undefined>(MAX_WATCHED);
  readonly #trips = new SharedTrips<Read>({
    alone: (read) => this.#runAlone(read),
    together: (reads, cancellation) => this.#run(reads, { ...(reads[0] as Read).work, cancellation }),
  });
  /** False once a connection has turned out to keep no prepared statements, as behind a pooler. */
  #isPossible = true;

  constructor(
    private readonly database: SqlExecutor<PostgresConnection>,
    /** False where each caller has settings of its own. */
    private readonly sharesTrips: boolean,
  ) {}

  accepts(text: string): boolean {
    return this.#isPossible && this.#candidates.has(text);
  }

  /** Throws `WriteRefused` if the proof does not hold, on which the call is run again in the usual way. */
  async run(statement: SqlStatement, work: Work): Promise<Rows> {
    const { text, values, reusable } = statement;
    const watch =
      reusable && !work.limits.drain ? this.#watches.obtain(text, () => watchFor(statement)) : undefined;
    if (!watch?.isValid || (watch.takesJson && values.some(Array.isArray))) throw unproven();
    const read = { statement, work, watch };
    return this.sharesTrips ? this.#trips.run(text, read) : this.#runAlone(read);
  }

  async #runAlone(read: Read): Promise<Rows> {
    if (!read.watch.isValid) throw unproven();
    return (await this.#run([read], read.work))[0] as Rows;
  }

  #run(reads: readonly Read[], work: Work): Promise<Rows[]> {
    return this.database.withConnection(work, (connection) => this.#runOn(connection, reads, work));
  }

  async #runOn(connection: PostgresConnection, reads: readonly Read[], work: Work): Promise<Rows[]> {
    const { statement, watch } = reads[0] as Read;
    const { prepared } = connection.client;
    this.#isPossible = prepared.enabled;
    if (!prepared.enabled) throw unproven();
    prepared.trim();
    const isPrepared = prepared.has(statement.text) && prepared.has(watch.probe.text);
    const known = isPrepared ? watch.versions.get(connection) : undefined;
    if (known === undefined) for (const { text } of [statement, watch.probe]) prepared.forget(text);

    // The probe makes the value settings, in fewer steps, but too late for its own text to be parsed by them.
    const opening = connection.opening('read', work, known === undefined ? SET_VALUE_SETTINGS : []);
    // Given the version that is known, the probe fails on any other, so its row need not be read.
    const probe = known === undefined ? connection.reader(OWN_ROWS) : undefined;
    const proof = known === undefined ? connection.reader(OWN_ROWS) : undefined;
    const values = [...statement.values.map(() => null), known ?? null];
    const checks: Step[] = [
      ...opening,
      { text: watch.probe.text, values, keepPrepared: true, reader: probe },
    ];
    if (proof) checks.push({ ...watch.proof, reader: proof });
    const queries = reads.map((read) => ({
      text: statement.text,
      values: read.statement.values.map((value) => parameterText(value)),
      keepPrepared: true,
      reader: connection.reader(read.work),
    }));
    const reply = await connection.client.send([...checks, ...queries, ROLLBACK], reads.length === 1);
    connection.needsReset = reply.fault !== undefined;
    const failed = reply.completed < checks.length + queries.length && (reply.fault || reply.lost);
    if (failed && (reply.lost || work.cancellation.reason)) throw connection.error(reply, work);

    const holds = proof
      ? rowValues<[boolean]>(proof.finish())[0]?.[0] === true
      : reply.completed >= checks.length;
    if (!holds || (reply.fault && isStalePlan(reply.fault))) {
      connection.needsReset = true;
      prepared.forgetAll();
      this.#invalidate(statement.text, watch, proof !== undefined);
      throw unproven();
    }
    if (probe) {
      const version = rowValues<[string]>(probe.finish())[0]?.[0] ?? '';
      watch.versions.set(connection, version);
      watch.takesJson = version.includes('json');
    }
    if (watch.takesJson && reads.some((read) => read.statement.values.some(Array.isArray))) throw unproven();
    if (failed) throw connection.error(reply, work);
    const results: Rows[] = [];
    for (const { reader } of queries)
      results.push(reader.waitsForTypes ? await connection.learnTypes(reader, work) : reader.finish());
    return results;
  }

  #invalidate(text: string, watch: Watch, proofFailed: boolean): void {
    if (!watch.isValid) return;
    watch.isValid = false;
    if (proofFailed) setTimeout(() => this.#watches.delete(text), RETRY_PROOF_MILLISECONDS).unref();
    else {
      this.#watches.delete(text);
      this.#candidates.forget();
    }
  }
}

/**
 * Postgres analyses a prepared statement again whenever a table, view, policy or function that it uses has changed,
 * and reads the literal 'now' only then. So the probe holds the query, which it never runs, beside that literal. It
 * adds what Postgres does not track: a new table or function that takes over a name.
 */
function watchFor({ text, values, settings }: GuardedStatement): Watch | undefined {
  const vocabulary = vocabularyOf(text);
  if (!vocabulary || settings) return undefined;
  const { tables, calls } = vocabulary;
  const parts = [
    ...Object.entries(VALUE_SETTINGS).map(
      ([name, value]) => `pg_catalog.set_config('${name}', '${value}', true)`,
    ),
    "'now'::pg_catalog.timestamptz",
    ...values.map((_, index) => `pg_catalog.pg_typeof($${index + 1})`),
    ...tables.map((name) => `pg_catalog.to_regclass(${quoteText(quoteName(name))})::oid`),
  ];
  if (calls.length > 0)
    parts.push(`(SELECT sum(oid::int8) FROM pg_catalog.pg_proc WHERE proname IN (${calls.map(quoteText)}))`);
  const probe = `WITH sluice_probe AS (${text}\n)
    SELECT version, ${orFail(`version = coalesce($${values.length + 1}::text, version)`)}
    FROM (SELECT ROW(${parts})::text AS version) AS probe`;
  return {
    probe: { text: probe },
    proof: {
      text: `SELECT plain, ${orFail('plain')} FROM (${plainRead}) AS proof`,
      values: proofValues(vocabulary).map((list) => parameterText(list)),
    },
    versions: new WeakMap(),
    takesJson: false,
    isValid: true,
  };
}

/** An error makes Postgres skip the rest of the write, so a query whose proof has lapsed never runs. */
function orFail(condition: string): string {
  return `1 / (${condition})::int`;
}

function proofValues({ names, operators }: Vocabulary): string[][] {
  return [names, operators];
}

function unproven(): WriteRefused {
  return new WriteRefused('the statement is no longer known only to read');
}
