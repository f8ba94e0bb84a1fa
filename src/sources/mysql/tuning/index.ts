import { defineTool } from '../../../core/tool.js';
import { requireNothingConcealed } from '../../../sql/access/statistics.js';
import { healthTool } from '../../../sql/tuning/health.js';
import { adviceParameters } from '../../../sql/tuning/parameters.js';
import { MYSQL_SERVER } from '../capability.js';
import { CHECK_NAMES } from './check-names.js';

export const tuningTools = [
  healthTool({
    type: 'mysql-analyze-health',
    needs: MYSQL_SERVER,
    names: CHECK_NAMES,
    async start(source, checks, limit, call) {
      requireNothingConcealed(source, call);
      return checks.map((await import('./health.js')).checker(source, limit, call));
    },
  }),
  defineTool({
    type: 'mysql-suggest-indexes',
    needs: MYSQL_SERVER,
    description:
      'Suggest indexes for given queries, or for the slowest in performance_schema. A cost is an estimate of the rows read. Builds nothing, and runs none of the queries.',
    parameters: adviceParameters('?'),
    writes: 'never',
    freeForm: true,
    async run({ source, args, call }) {
      requireNothingConcealed(source, call);
      return (await import('./adviser.js')).advise(source, args, call);
    },
  }),
];
