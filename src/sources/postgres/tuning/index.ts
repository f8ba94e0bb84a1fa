import { defineTool } from '../../../core/tool.js';
import { POSTGRES } from '../capability.js';
import { analyzeHealth } from './health.js';

const suggestIndexes = defineTool({
  type: 'postgres-suggest-indexes',
  needs: POSTGRES,
  description:
    'Suggest indexes for given queries, or for the slowest in pg_stat_statements. Costs them with HypoPG, and builds and runs nothing.',
  parameters: {
    queries: {
      type: 'array',
      description: 'Statements, which may hold $1 placeholders. If left out, the recorded workload.',
      items: { type: 'string' },
      default: [],
    },
    max_queries: {
      type: 'integer',
      description: 'How many statements of the recorded workload to take.',
      default: 20,
      minValue: 1,
      maxValue: 100,
    },
    max_indexes: {
      type: 'integer',
      description: 'The most to suggest.',
      default: 10,
      minValue: 1,
      maxValue: 50,
    },
  },
  writes: 'never',
  freeForm: true,
  run: async ({ source, args, call }) => (await import('./adviser.js')).advise(source, args, call),
});

export const tools = [analyzeHealth, suggestIndexes];
