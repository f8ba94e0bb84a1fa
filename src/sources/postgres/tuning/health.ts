import pLimit from 'p-limit';
import type { Call } from '../../../core/call.js';
import type { Rows } from '../../../core/result.js';
import { rowValues } from '../../../rows/row-text.js';
import { requireSameRows } from '../../../sql/access/statistics.js';
import type { SqlDatabase } from '../../../sql/database.js';
import { runSql } from '../../../sql/run.js';
import type { SqlStatement } from '../../../sql/statement.js';
import { commented } from '../../../sql/text/comment.js';
import { type Finding, healthTool, SEVERITIES } from '../../../sql/tuning/health.js';
import { POSTGRES } from '../capability.js';
import { catalogueQuery, NO_JIT, withoutJit } from '../inspection/catalogue-query.js';
import { concealedValues, forOwnRows } from '../inspection/look-up.js';
import bloat from './sql/bloat.sql';
import cache from './sql/cache.sql';
import connections from './sql/connections.sql';
import duplicateIndexes from './sql/duplicate-indexes.sql';
import invalidIndexes from './sql/invalid-indexes.sql';
import replication from './sql/replication.sql';
import sequences from './sql/sequences.sql';
import unindexedForeignKeys from './sql/unindexed-foreign-keys.sql';
import unusedIndexes from './sql/unused-indexes.sql';
import wraparound from './sql/wraparound.sql';

/** Each gives a row per finding: its severity, object, finding and fix, and a weight to order by. */
const CHECKS = {
  unused_indexes: unusedIndexes,
  duplicate_indexes: duplicateIndexes,
  invalid_indexes: invalidIndexes,
  unindexed_foreign_keys: unindexedForeignKeys,
  bloat,
  wraparound,
  sequences,
  connections,
  cache,
  replication,
};

export const analyzeHealth = healthTool({
  type: 'postgres-analyze-health',
  needs: POSTGRES,
  names: Object.keys(CHECKS) as (keyof typeof CHECKS)[],
  async start(source, checks, limit, call) {
    requireSameRows(source, call);
    const values = { limit, ...(await concealedValues(source, call)) };
    const statements = checks.map((check) =>
      catalogueQuery(`SELECT severity, object, finding, fix, count(*) OVER () AS found FROM (${CHECKS[check]}) findings
    ORDER BY array_position('{${SEVERITIES}}', severity::text), weight DESC NULLS LAST, object LIMIT $limit`)(
        values,
      ),
    );
    const reading = forOwnRows(call);
    const answers = await readTogether(source, statements, reading);
    // Postgres skips whatever follows a failure. Those run again in turn, on one connection.
    const inTurn = pLimit(1);
    return statements.map(async (statement, at) => {
      const rows = answers[at] ?? (await inTurn(() => runSql(source, [withoutJit(statement)], reading)));
      const findings = rowValues<Finding & { found: number }>(rows);
      return { findings, found: findings[0]?.found ?? 0 };
    });
  },
});

/** The rows of each statement that succeeded. */
async function readTogether(
  source: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
): Promise<(Rows | undefined)[]> {
  const { limits, shape } = call;
  const items = [NO_JIT, ...statements].map((statement) => ({
    statement: commented(statement, call),
    limits,
    shape,
  }));
  const outcomes = await source.transaction?.(call, async (run) => run.batch?.(items));
  return (outcomes ?? []).slice(1).map((outcome) => (outcome instanceof Error ? undefined : outcome));
}
