import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { CLI, configOf, parameter, runSluice, scratch } from '../support/sluice.js';

const variable = (name) => `$\{${name}}`;
const CONFIG = configOf(
  { kind: 'sqlite', database: variable('SHOP') },
  {
    echo: {
      kind: 'sqlite-sql',
      statement: 'SELECT ? AS text, ? AS n',
      parameters: [
        parameter('text', 'string', { description: 'This | that,\nor so.' }),
        parameter('n', 'integer', { default: 3 }),
      ],
    },
    create: { kind: 'sqlite-sql', statement: 'CREATE TABLE t (a)' },
  },
  {
    groups: { read: { description: 'Reads: "all" # of it', tools: ['echo'] }, write: { tools: ['create'] } },
  },
);

async function generate(...args) {
  const folder = scratch({ 'tools.yaml': CONFIG, 'package.json': { type: 'module' } });
  const outcome = await runSluice(['skills-generate', ...args], { cwd: folder.path });
  return { ...folder, ...outcome, read: (name) => readFileSync(folder.file(`skills/${name}`), 'utf8') };
}

test('each group becomes a skill whose scripts run, with the flags that it was made under', async () => {
  const flags = ['--invocation-mode', 'binary', '--read-only', '--license-header', 'Mine.\n// All of it.'];
  using made = await generate(
    '--config',
    'tools.yaml',
    '--name',
    'shop',
    '--additional-notes',
    'Be brief.',
    ...flags,
  );
  expect(readdirSync(made.file('skills'))).toEqual(['shop-read', 'shop-write']);
  const page = made.read('shop-read/SKILL.md');
  expect(parse(page.split('---\n')[1])).toEqual({ name: 'shop-read', description: 'Reads: "all" # of it' });
  for (const text of [
    'Be brief.',
    'be set: SHOP',
    '| text | string | This \\| that, or so. | Yes |  |',
    '| No | `3` |',
  ])
    expect(page).toContain(text);
  expect(made.read('shop-read/assets/tools.yaml')).toContain(variable('SHOP'));

  mkdirSync(made.file('bin'));
  symlinkSync(CLI, made.file('bin/sluice'));
  const env = {
    ...process.env,
    PATH: made.file('bin') + delimiter + process.env.PATH,
    SHOP: ':memory:',
    XDG_STATE_HOME: made.path,
  };
  const run = (script, ...args) =>
    spawnSync(process.execPath, [made.file(`skills/${script}`), ...args], { env, encoding: 'utf8' });
  const text = `it's "$HOME" & more`;
  expect(JSON.parse(run('shop-read/scripts/echo.js', JSON.stringify({ text })).stdout)).toEqual([
    { text, n: 3 },
  ]);
  expect(run('shop-write/scripts/create.js')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--read-only'),
  });
  expect(run('shop-write/scripts/create.js', '--help').stderr).toContain('must be a JSON object');
});

test('one group or one prebuilt needs no name', async () => {
  using group = await generate(
    '--config',
    'tools.yaml',
    '--group',
    'write',
    '--description',
    'Makes tables.',
  );
  expect(group.read('write/SKILL.md')).toContain('description: Makes tables.');
  expect(group.read('write/scripts/create.js')).toContain('--package=sluice-mcp@');
  using prebuilt = await generate('--prebuilt', 'sqlite');
  expect(prebuilt.read('sqlite-sqlite_database_tools/scripts/execute_sql.js')).toContain('--prebuilt=sqlite');
});

test.for([
  [[], '--name is required'],
  [['--name', '../up'], "a skill's name is"],
  [['--group', 'raed'], 'no toolset or group "raed"'],
])('%j is refused', async ([args, message]) => {
  using made = await generate('--config', 'tools.yaml', ...args);
  expect([made.status, made.stderr]).toEqual([1, expect.stringContaining(message)]);
});
