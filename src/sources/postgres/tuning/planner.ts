import type { Call } from '../../../core/call.js';
import { AgentError } from '../../../core/errors.js';
import { rowValues } from '../../../rows/row-text.js';
import type { RunStatement } from '../../../sql/database.js';
import { operatorStatement, type SqlStatement } from '../../../sql/statement.js';
import { replacePlaceholders } from '../../../sql/text/placeholders.js';
import { tokenize } from '../../../sql/text/tokens.js';
import type { PostgresDatabase } from '../database.js';
import { POSTGRES_DIALECT } from '../dialect.js';
import { inSchema, NO_JIT } from '../inspection/catalogue-query.js';
import { forOwnRows } from '../inspection/look-up.js';
import imagineIndexes from './sql/imagine-indexes.sql';
import type { Admitted } from './workload.js';

export interface PlanNode {
  readonly 'Total Cost': number;
  readonly Plans?: readonly PlanNode[];
  readonly [field: string]: unknown;
}

const PARAMETER_TYPES = operatorStatement(
  "SELECT to_json(parameter_types::text[]) AS types FROM pg_prepared_statements WHERE name = 'sluice_tuning'",
);

/** Asks Postgres for plans under indexes that do not exist. A statement that fails leaves it usable. */
export class Planner {
  constructor(
    private readonly run: RunStatement,
    private readonly hypopgSchema: string,
  ) {}

  async rows<Row>(statement: SqlStatement): Promise<Row[]> {
    try {
      const rows = await this.run(statement);
      if (rows.truncated) throw new AgentError('the plan is too large to study.');
      return rowValues<Row>(rows);
    } catch (error) {
      if (error instanceof AgentError) await this.run(operatorStatement('ROLLBACK TO tuning'));
      throw error;
    }
  }

  /** Makes these the only hypothetical indexes, and gives their estimated size in bytes. */
  async imagine(definitions: readonly string[]): Promise<number> {
    const statement = operatorStatement(imagineIndexes, [JSON.stringify(definitions)]);
    const [made] = await this.rows<{ bytes: number | null }>(inSchema(statement, this.hypopgSchema));
    return Number(made?.bytes ?? 0);
  }

  async plan(explain: SqlStatement): Promise<PlanNode> {
    const [row] = await this.rows<{ 'QUERY PLAN': [{ Plan: PlanNode }] }>(explain);
    const plan = row?.['QUERY PLAN'][0]?.Plan;
    if (!plan) throw new AgentError('the statement has no plan.');
    return plan;
  }

  /**
   * Turns each `$n` into a subquery of its type. The planner cannot see that value, so it plans for a
   * typical one. EXPLAIN's own GENERIC_PLAN needs Postgres 16 and the simple protocol.
   */
  async withUnknownValues({ text, explain }: Admitted): Promise<SqlStatement> {
    if (!tokenize(explain.text, POSTGRES_DIALECT).some(({ kind }) => kind === 'placeholder')) return explain;
    await this.rows({ ...explain, text: `PREPARE sluice_tuning AS ${text}` });
    const [prepared] = await this.rows<{ types: string[] }>(PARAMETER_TYPES).finally(() =>
      this.rows(operatorStatement('DEALLOCATE sluice_tuning')),
    );
    const unknownValue = (mark: string): string => {
      const type = prepared?.types[Number(mark.slice(1)) - 1];
      return `((SELECT NULL::${type})::${type})`;
    };
    return { ...explain, text: replacePlaceholders(explain.text, POSTGRES_DIALECT, unknownValue) };
  }
}

/**
 * Hypothetical indexes outlive a rollback, so they are removed before the connection goes back to the pool.
 * A cancellation that meets a running statement closes the connection instead. `work` must therefore wait
 * for nothing but the planner: cancelled between two statements, it could not clean up.
 */
export function withPlanner<T>(
  source: PostgresDatabase,
  hypopgSchema: string,
  call: Call,
  work: (planner: Planner) => Promise<T>,
): Promise<T> {
  return source.transaction(forOwnRows(call), async (run) => {
    await run({ ...NO_JIT, deferrable: true });
    await run({ ...operatorStatement('SAVEPOINT tuning'), deferrable: true });
    const planner = new Planner(run, hypopgSchema);
    try {
      return await work(planner);
    } finally {
      await planner.imagine([]);
    }
  });
}
