import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { DatabaseSync } from '@photostructure/sqlite';
import { infer } from '../../dist/evals.js';
import { CLI, scratch } from '../support/sluice.js';

export const EXAMPLE = fileURLToPath(new URL('../../examples/evals', import.meta.url));
export const fixture = (path) => fileURLToPath(new URL(`../fixtures/${path}`, import.meta.url));

export const scripted = (script) => ({ type: 'scripted', script });
export const agentSaying = (...steps) => ({
  orchestrator: { agent_model: scripted({ cases: { one: steps } }) },
});
export const sql = (text) => ({ call: 'run', with: { sql: text } });

const DRIVE = {
  world_state: { cloud_drive: { files: [{ path: 'a.txt', text_content: 'alpha' }] } },
  tools: ['get_text_content', 'upload_file', 'delete_file'],
};

/** A dataset with the scenario `s`, on the in-memory drive unless `files` replaces it, and the case `one`. */
export function dataset(testCase = {}, files = {}) {
  const one = { uid: 'one', scenario: 's', query: 'Go.', checks: [{ not_called: 'nothing' }], ...testCase };
  const folder = scratch({
    'agent/a.yaml': { system_instructions: 'Help.', builtin_tools: [] },
    'scenario/s.yaml': DRIVE,
    'test_case/cases.yaml': { test_cases: [one] },
    ...files,
  });
  return Object.assign(folder, {
    run: (config, options = {}) => infer({ dataset: folder.path, config, ...options }),
  });
}

/** Runs the case `one` once, and gives its row. */
export async function trial(testCase, config, files = {}, options = {}) {
  using suite = dataset(testCase, files);
  return (await suite.run(config, options))[0];
}

/** The files of a world `db` whose tool `run` takes any SQL. */
export function worldFiles(source, { state = {}, server = {}, tools = {}, sources = {} } = {}) {
  const run = { kind: `${source.kind}-execute-sql`, source: 'main', description: 'Run SQL.' };
  return {
    'tools.yaml': { sources: { main: source, ...sources }, tools: { run, ...tools } },
    'servers.yaml': {
      servers: {
        db: { type: 'sluice', config: 'tools.yaml', env: { DIR: '{dir}' }, write_mode: 'allowed', ...server },
      },
    },
    'scenario/s.yaml': { world_state: { db: state }, tools: ['run', ...Object.keys(tools)] },
  };
}

export function makeSqlite(path, script) {
  const database = new DatabaseSync(path);
  database.exec(script);
  return database;
}

export const toolReplies = (row) =>
  row.messages.filter(({ T }) => T === 'ToolResponse').map(({ content }) => content);

export function startEval(args, options = {}) {
  const child = spawn(process.execPath, [CLI, 'eval', ...args], options);
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk) => {
      output += chunk;
    });
  return { child, exited: once(child, 'close'), output: () => output };
}

/** A model that deletes rows, and then never answers. */
export const STALLING_MODEL = `export default () => ({ async complete({ messages }) {
  if (messages.length > 2) await new Promise(() => setInterval(() => console.log('stalled'), 50));
  return { messages: [{ T: 'ParallelToolCall', metadata: {}, tool_calls: [
    { T: 'ToolCall', metadata: {}, id: '1', name: 'run', arguments: { sql: 'DELETE FROM t' } }] }] };
} });`;
