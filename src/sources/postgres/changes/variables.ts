import { MAX_ROWS, type RowVariables } from '../../../sql/changes/model.js';
import { positionsOf } from '../../../sql/changes/rows.js';
import { quoteName } from '../../../sql/text/tokens.js';

/** A variable is a setting of the transaction. It holds a JSON list, with an object for each row. */
export const POSTGRES_VARIABLES: RowVariables = {
  fill({ table, select }, variable, { maxBytes }) {
    const { text, values } = select(table.columns);
    const members = positionsOf(table, variable?.columns ?? []).map((at) => `'c${at}', c${at}`);
    const filling = variable
      ? `pg_catalog.set_config('sluice.${variable.name}',
          COALESCE(pg_catalog.json_agg(pg_catalog.json_build_object(${members}))::text, '[]'), true)`
      : "''";
    // The cast fails, and so keeps a write that is too large from running with our RETURNING list.
    const checked = `WITH sluice_rows AS MATERIALIZED (${text}\n)
SELECT * FROM sluice_rows WHERE (
  SELECT CASE WHEN pg_catalog.count(*) > ${MAX_ROWS} OR pg_catalog.sum(pg_catalog.pg_column_size(found.*)) > ${maxBytes}
    THEN ('Sluice stopped a batch of ' || pg_catalog.count(*) || ' rows, and goes on in steps')::int::text
    ELSE ${filling} END
  FROM sluice_rows found) IS NOT NULL`;
    return [{ text: checked, values }];
  },

  matching({ name, table: source, columns: held }, table, columns) {
    const values = positionsOf(source, held).map((at) => `(held ->> 'c${at}')::${source.columns[at]?.type}`);
    const list = `pg_catalog.json_array_elements(pg_catalog.current_setting('sluice.${name}')::json)`;
    return `${quoteName(table.schema ?? '')}.${quoteName(table.name)}
WHERE (${columns.map(quoteName)}) IN (SELECT ${values} FROM ${list} AS sluice_held (held))`;
  },
};
