import { randomUUID } from 'node:crypto';
import type { Call } from '../../../core/call.js';
import { ArgumentError, Refusal } from '../../../core/errors.js';
import { FIXED_LIMITS } from '../../../core/limits.js';
import type { Rows } from '../../../core/result.js';
import { resultJson } from '../../../rows/row-text.js';
import type { RunStatement, SqlDatabase } from '../../../sql/database.js';
import { SqlError } from '../../../sql/errors.js';
import { guarded, runSql } from '../../../sql/run.js';
import type { Plan } from '../../../sql/schema/model.js';
import type { SqlStatement } from '../../../sql/statement.js';
import { firstKeyword, tokenize } from '../../../sql/text/tokens.js';
import type { GuardedStatement } from '../guard/guard.js';
import { type Explained, planOf } from './plan.js';

const EXPLAIN = 'EXPLAIN (FORMAT JSON) ';
const EXPLAIN_ANALYZE = 'EXPLAIN (ANALYZE, FORMAT JSON) ';
const PREPARABLE = /^(SELECT|WITH|VALUES|TABLE|INSERT|UPDATE|DELETE|MERGE|\()$/;
const MAX_PLACEHOLDERS = 1000;

const once = (text: string): SqlStatement => ({ text, values: [], author: 'operator', reusable: false });
const withNext = (text: string): SqlStatement => ({ ...once(text), deferrable: true });

export async function explain(
  database: SqlDatabase,
  statement: SqlStatement,
  call: Call,
  analyze: boolean,
): Promise<Plan> {
  // The plan as JSON is many times the size of what the caller is sent.
  const limits = { ...FIXED_LIMITS, queryTimeout: call.limits.queryTimeout };
  const planning = { ...call, shape: 'array', limits } as const;
  const prefix = analyze ? EXPLAIN_ANALYZE : EXPLAIN;
  const explaining = { ...statement, text: prefix + statement.text };
  const placeholders = tokenize(statement.text, database.dialect).reduce(
    (most, { kind, text }) => (kind === 'placeholder' ? Math.max(most, Number(text.slice(1))) : most),
    0,
  );
  if (placeholders > 0) return genericPlan(database, explaining, placeholders, planning);
  const running = analyze
    ? runSql(database, [explaining], planning)
    : besideGuard(database, explaining, planning);
  return planIn(await running.catch(withoutPrefix(prefix)));
}

/** Plans a statement while the guard looks up what it reaches. A refusal replaces the plan, and any error. */
async function besideGuard(database: SqlDatabase, explaining: SqlStatement, call: Call): Promise<Rows> {
  const verdicts: Promise<void>[] = [];
  const statement: GuardedStatement = {
    ...explaining,
    takeVerdict(verdict) {
      verdict.catch(() => {});
      verdicts.push(verdict);
    },
  };
  try {
    return await runSql(database, [statement], call);
  } finally {
    await Promise.all(verdicts);
  }
}

function planIn(rows: Rows): Plan {
  if (rows.truncated) throw new Refusal('the plan is too large to read; explain a part of the query.');
  const [[[explained]]] = JSON.parse(resultJson(rows)) as [[[Explained | undefined]]];
  if (!explained?.Plan) throw new ArgumentError('this kind of statement has no plan');
  return planOf(explained);
}

/** The plan for any values. `EXPLAIN (GENERIC_PLAN)` needs Postgres 16 and the simple protocol. */
async function genericPlan(
  database: SqlDatabase,
  explaining: SqlStatement,
  placeholders: number,
  call: Call,
): Promise<Plan> {
  if (placeholders > MAX_PLACEHOLDERS) throw new ArgumentError(`placeholders end at $${MAX_PLACEHOLDERS}`);
  const checked = await guarded(database, explaining, { ...call, commenter: undefined });
  if (!checked.text.startsWith(EXPLAIN.trimEnd()))
    throw new Refusal('write values in place of the placeholders of this query.');
  const withNulls = (settings: readonly string[]): Promise<Plan> =>
    whilePrepared(
      database,
      { ...checked, text: checked.text.slice(EXPLAIN.length) },
      call,
      async (run, name) => {
        for (const setting of ['plan_cache_mode = force_generic_plan', ...settings])
          await run(withNext(`SET LOCAL ${setting}`));
        return planIn(await run(once(`${EXPLAIN}EXECUTE ${name}(${Array(placeholders).fill('NULL')})`)));
      },
    );
  const plan = await withNulls([]);
  // No partition can match NULL, so the plan would have the query read nothing.
  if (!plan.text.includes('Subplans Removed')) return plan;
  const { summary = [], text } = await withNulls(['enable_partition_pruning = off']);
  return {
    summary: [...summary, 'All partitions are shown; a run skips those that its values rule out.'],
    text,
  };
}

/** Postgres resolves the names and types of queries and data changes alone before it runs them. */
export async function checkStatement(
  database: SqlDatabase,
  { text }: SqlStatement,
  call: Call,
): Promise<void> {
  if (PREPARABLE.test(firstKeyword(text, database.dialect)))
    await whilePrepared(database, once(text), call, async () => {});
}

async function whilePrepared<T>(
  database: SqlDatabase,
  statement: SqlStatement,
  call: Call,
  work: (run: RunStatement, name: string) => Promise<T>,
): Promise<T> {
  if (!database.transaction) throw new Refusal('this source cannot prepare a statement.');
  const name = `sluice_${randomUUID().slice(-12)}`;
  return database.transaction({ ...call, access: 'read' }, async (run) => {
    const prefix = `PREPARE ${name} AS `;
    await run({ ...statement, text: prefix + statement.text }).catch(withoutPrefix(prefix));
    // A prepared statement outlives a rollback, and a failed transaction could not remove it.
    await run(withNext('SAVEPOINT prepared'));
    try {
      return await work(run, name);
    } finally {
      await run(withNext('ROLLBACK TO prepared'));
      await run(once(`DEALLOCATE ${name}`));
    }
  });
}

/** Makes an error's position count from the start of what the caller wrote. */
function withoutPrefix(prefix: string): (error: unknown) => never {
  return (error) => {
    if (error instanceof SqlError)
      error.message = error.message.replace(/(?<=^POSITION: )\d+/m, (at) =>
        String(Number(at) - prefix.length),
      );
    throw error;
  };
}
