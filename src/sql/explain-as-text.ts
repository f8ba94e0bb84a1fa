import type { SqlDatabase } from './database.js';
import { planText } from './driver-values.js';
import { runSql } from './run.js';
import type { Introspection } from './schema/model.js';

/** For an engine whose `EXPLAIN` and `EXPLAIN ANALYZE` give the lines of a plan. */
export function explainAsText(database: SqlDatabase): NonNullable<Introspection['explain']> {
  return async (statement, call, { analyze }) => {
    const text = `EXPLAIN ${analyze ? 'ANALYZE ' : ''}${statement.text}`;
    return {
      text: planText(await runSql(database, [{ ...statement, text }], { ...call, shape: 'array' })).trimEnd(),
    };
  };
}
