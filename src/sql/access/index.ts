import type { Call } from '../../core/call.js';
import { Refusal } from '../../core/errors.js';
import type { Rows } from '../../core/result.js';
import { BoundedCache } from '../../util/bounded-cache.js';
import { memoized } from '../../util/memoized.js';
import type { SqlDatabase } from '../database.js';
import { SqlError } from '../errors.js';
import type { SqlStatement } from '../statement.js';
import { overlaps } from '../statement.js';
import { untilConfirmed } from './catalogue/current.js';
import type { Exposure } from './catalogue/exposure.js';
import type { SqlText } from './catalogue/mentions.js';
import { compileFilter } from './check.js';
import type { AccessEngine } from './engine.js';
import { maskedResult, withoutHiddenTables } from './results.js';
import { rendered } from './rewrite/edits.js';
import type { Plan } from './rewrite/model.js';
import { planFor } from './rewrite/plan.js';
import { kindOfToken, kindOfValue } from './rewrite/planner-aids.js';
import { StatementReading } from './rewrite/reading.js';

// Masks, hidden tables and row filters, applied to a statement that the engine's own guard has passed.
// The catalogue is kept between calls, and each call confirms the part that it rests on.

const MAX_PLANS = 1000;
const MAX_NAMES = 1000;
const MAX_KEY_LENGTH = 8192;
const UNMASKED_ADVICE = ' The operator can set unmasked: true on this tool.';

interface Decision {
  /** The names on which it rests; undefined for all. */
  readonly names: readonly string[] | undefined;
  readonly outcome: Plan | Refusal;
  readonly quick: QuickCheck | undefined;
}

interface QuickCheck {
  readonly statements: readonly SqlStatement[];
  readonly noise: RegExp | undefined;
  hasRun?: boolean;
  hasFailed?: boolean;
  /** What it gave last. */
  candidate?: string | undefined;
  /** What it gave both before and after a confirmation. */
  trusted?: string | undefined;
}

const decisionsOf = memoized((_: Exposure) => new BoundedCache<string, Decision>(MAX_PLANS));

/** The statement to run in its place, by a catalogue that has just been confirmed. */
export function restricted(
  database: SqlDatabase,
  statement: SqlStatement,
  call: Call,
): Promise<SqlStatement> {
  return withDecision(database, statement, call, async (prepare, confirm) =>
    (await confirm()) ? prepare() : undefined,
  );
}

/**
 * Runs a read side by side with the confirmation, and discards its answer or its error if that fails. A statement
 * that comes often takes the engine's quick check along instead, once that has given the same on both sides of one.
 */
export function readRestricted(
  database: SqlDatabase,
  statement: SqlStatement,
  call: Call,
  execute: (statement: SqlStatement) => Promise<Rows>,
): Promise<Rows> {
  return withDecision(database, statement, call, async (prepare, confirm, { quick }) => {
    let seen: string | undefined;
    const { trusted, candidate } = quick ?? {};
    const companions =
      quick?.hasRun && !quick.hasFailed
        ? {
            statements: quick.statements,
            take: (rows: readonly Rows[]) => {
              seen = fingerprintOf(rows, quick.noise);
            },
          }
        : undefined;
    const running = prepare().then((prepared) =>
      execute(companions ? { ...prepared, companions } : prepared),
    );
    const [answer, confirmed] = await Promise.allSettled([
      running,
      companions && trusted ? undefined : confirm(),
    ]);
    if (confirmed.status === 'rejected') throw confirmed.reason;
    if (quick && companions && answer.status === 'rejected' && answer.reason instanceof SqlError) {
      // The error may be the check's.
      quick.hasFailed = true;
      return undefined;
    }
    if (answer.status === 'fulfilled' && trusted && seen === trusted) return answer.value;
    if (!(confirmed.value ?? (await confirm()))) return undefined;
    if (answer.status === 'rejected') throw answer.reason;
    if (quick)
      Object.assign(quick, { hasRun: true, candidate: seen, trusted: seen === candidate ? seen : undefined });
    return answer.value;
  });
}

function fingerprintOf(results: readonly Rows[], noise: RegExp | undefined): string {
  const text = results.flatMap(({ pieces }) => pieces).join('\0');
  return noise ? text.replace(noise, '') : text;
}

function withDecision<Result>(
  database: SqlDatabase,
  statement: SqlStatement,
  call: Call,
  attempt: (
    prepare: () => Promise<SqlStatement>,
    confirm: () => Promise<boolean>,
    decision: Decision,
  ) => Promise<Result | undefined>,
): Promise<Result> {
  return untilConfirmed(database, call, async (exposure, current) => {
    const sql = exposure.read(statement.text);
    const decision = await decide(statement, sql, exposure, current.rules);
    return attempt(
      () => applied(decision, statement, sql, exposure, database, call),
      () => current.confirms(exposure, decision.names, call),
      decision,
    );
  });
}

async function decide(
  statement: SqlStatement,
  sql: SqlText,
  exposure: Exposure,
  engine: AccessEngine,
): Promise<Decision> {
  const cache = decisionsOf(exposure);
  const key = statement.text.length > MAX_KEY_LENGTH ? undefined : shapeOf(statement, sql);
  const known = key === undefined ? undefined : cache.get(key);
  if (known) return known;
  const reading = new StatementReading(sql, statement.values, exposure);
  const outcome = await planFor(statement, reading).catch((error: unknown) => {
    if (error instanceof Refusal) return error;
    throw error;
  });
  const { names } = reading;
  const restsOnAll =
    names.length > MAX_NAMES || (outcome instanceof Refusal && outcome.code === 'unmatched-name');
  const statements =
    restsOnAll || reading.reachesRoutine ? undefined : engine.quickCheck?.(names, reading.reached);
  const quick = statements && { statements, noise: engine.quickCheckNoise };
  const decision = { names: restsOnAll ? undefined : names, outcome, quick };
  if (key !== undefined) cache.set(key, decision);
  return decision;
}

/** All that a plan depends on. Of a constant that is compared with, that is only its kind. */
function shapeOf({ text, author, exempt, values, valueSpans = [] }: SqlStatement, sql: SqlText): string {
  let shape = `${author} ${exempt} ${values.map(kindOfValue)} `;
  let copied = 0;
  for (const [at, token] of sql.tokens.entries()) {
    const isFilled = overlaps(token, valueSpans);
    const kind = sql.isCompared(at) ? kindOfToken(token) : undefined;
    if (!kind && !isFilled) continue;
    shape += `${text.slice(copied, token.start)}\0${isFilled} ${kind ?? `=${token.text}`}\0`;
    copied = token.end;
  }
  return shape + text.slice(copied);
}

async function applied(
  { outcome: plan }: Decision,
  statement: SqlStatement,
  sql: SqlText,
  exposure: Exposure,
  database: SqlDatabase,
  call: Call,
): Promise<SqlStatement> {
  if (plan instanceof Refusal) {
    const advice = statement.author === 'operator' && plan.code !== 'unmatched-name' ? UNMASKED_ADVICE : '';
    throw new Refusal(plan.message + advice, { code: plan.code });
  }
  for (const relation of plan.filtered ?? []) await compileFilter(database, relation, exposure, call);
  const { pieces, ranking, resultMasks, listsTables } = plan;
  let result = statement;
  if (pieces)
    result = { ...statement, ...rendered(pieces, sql, statement.values, call), valueSpans: undefined };
  if (ranking) {
    const ignoring = ranking.pieces
      ? rendered(ranking.pieces, sql, statement.values, call).text
      : result.text;
    result = exposure.rules.withoutIndexOrder(result, ranking.indexes, ignoring);
  }
  if (resultMasks) return { ...result, finish: (rows) => maskedResult(rows, resultMasks) };
  return listsTables
    ? { ...result, finish: (rows) => withoutHiddenTables(rows, exposure.concealment) }
    : result;
}
