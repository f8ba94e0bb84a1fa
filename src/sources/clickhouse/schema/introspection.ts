import { ArgumentError } from '../../../core/errors.js';
import { rowValues } from '../../../core/result.js';
import type { SqlDatabase } from '../../../sql/database.js';
import { runSql } from '../../../sql/run.js';
import { introspectWith } from '../../../sql/schema/catalogue.js';
import type { Introspection } from '../../../sql/schema/model.js';
import columns from './columns.sql';
import details from './details.sql';
import indexes from './indexes.sql';
import tables from './tables.sql';

export function introspect(database: SqlDatabase): Introspection {
  return {
    ...introspectWith(database, { tables, columns, indexes, details }),
    unknownName: [
      /Unknown table expression identifier '(?<table>.+?)'/,
      /Unknown expression (?:or function )?identifier [`'](?<column>.+?)[`']/,
    ],
    async explain(statement, call, { analyze }) {
      if (analyze) throw new ArgumentError('analyze is not available on ClickHouse; ask for the plan alone');
      const text = `EXPLAIN indexes = 1 ${statement.text}`;
      const rows = await runSql(database, [{ ...statement, text }], { ...call, shape: 'array' });
      const summary = rows.truncated ? [`The plan was cut at ${rows.truncated.limit}.`] : [];
      return { summary, text: rowValues<string[]>(rows).join('\n') };
    },
    async checkStatement(statement, call) {
      // Its values are all NULL, which does not stand for one of any type here, so only the syntax is checked.
      if (/^\s*(SELECT|WITH)\b/i.test(statement.text))
        await database.execute(
          { ...statement, text: `EXPLAIN AST ${statement.text}` },
          { ...call, access: 'read' },
        );
    },
  };
}
