import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { configOf, parameter, scratch } from '../support/sluice.js';
import { COMMANDS } from './servers.js';

const CONFIG = stringify(
  configOf(
    { kind: 'sqlite', database: `$\{SLUICE_TEST_UNSET:shop.db}` },
    { echo: { kind: 'sqlite-sql', statement: 'SELECT ?\nAS v', parameters: [parameter('v')] } },
    { toolsets: { a: ['echo'], b: ['echo'] }, prompts: { hello: { messages: [{ content: 'Hello.' }] } } },
  ),
);

function run(side, folder, ...args) {
  const [program, ...flags] = COMMANDS[side]();
  const words = [...flags, '--log-level', 'error', '--config', 'tools.yaml', ...args];
  return execFileSync(program, words, { cwd: folder.path, encoding: 'utf8' });
}

test('migrate gives the same documents, and Toolbox runs them', () => {
  using folder = scratch({ 'tools.yaml': CONFIG });
  const documents = (side) =>
    parseAllDocuments(run(side, folder, 'migrate', '--dry-run')).map((each) => each.toJS());
  expect(documents('sluice')).toEqual(documents('toolbox'));
  run('sluice', folder, 'migrate');
  expect(JSON.parse(run('toolbox', folder, 'invoke', 'echo', '{"v":"a"}'))).toEqual([{ v: 'a' }]);
});

test.for([
  ['--name', 'shop'],
  ['--toolset', 'a'],
  ['--group', 'b', '--name', 'shop'],
])('skills-generate %s %s writes the same files', (flags) => {
  using folder = scratch({ 'tools.yaml': CONFIG });
  const written = (side) => {
    run(side, folder, 'skills-generate', ...flags, '--description', 'Tools.', '--output-dir', side);
    return readdirSync(folder.file(side), { recursive: true }).sort();
  };
  expect(written('sluice')).toEqual(written('toolbox'));
});
