import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { agentSaying, fixture, toolReplies, trial } from '../evals/suite.js';
import { findProgram } from '../support/programs.js';

const fastmcp = findProgram('fastmcp', { conda: ['fastmcp'], condaOnly: true });

test.skipIf(!fastmcp)('a FastMCP server runs unchanged', async () => {
  const command = [join(dirname(fastmcp), 'python'), fixture('evals-python/counter.py')];
  const add = (amount) => ({ call: 'add', with: { amount } });
  const row = await trial({}, agentSaying(add('many'), add(9007199254740993n), 'Done.'), {
    'servers.yaml': { servers: { counter: { type: 'mcp-process', command } } },
    'scenario/s.yaml': { world_state: { counter: { count: 2 } }, tools: ['add'] },
  });
  expect(toolReplies(row)[0]).toContain('amount');
  expect(row.effects).toEqual({ counter: { count: 9007199254740995n } });
});
