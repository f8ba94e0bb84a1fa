import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runSluice, scratch } from '../support/sluice.js';

const NESTED = `# The shop.

x-base: &base
  kind: sqlite-sql # shared
  source: db
# Sources come first.
sources:
  # The only one.
  db: # in memory
    kind: sqlite
    database: "\${DATABASE::memory:}" # or a file
tools:
  one:
    <<: *base
    description: 007
    statement: |
      SELECT ? AS v -- # no comment
    parameters: &parameters
      # Its key.
      - {name: id, type: integer, description: \${ABOUT:An id}, default: 9007199254740993}

  # The same again.
  two:
    # Borrowed.
    <<: *base
    description: 'It''s two.'
    statement: SELECT ? AS v
    parameters: *parameters
    authRequired:
  # No more tools.
toolsets:
  both: # all of them
    - one # first
    - two
# The end.
---
kind: toolset
name: flat # kept
tools: [one]
`;

test('a file is rewritten in place, with its comments, variables and meaning', async () => {
  using folder = scratch({ 'tools.yaml': NESTED, 'tools.yaml.bak': 'older' });
  chmodSync(folder.file('tools.yaml'), 0o600);
  const run = (...args) => runSluice([...args, '--config', 'tools.yaml'], { cwd: folder.path });
  const read = (name) => readFileSync(folder.file(name), 'utf8');
  const { stdout: preview } = await run('migrate', '--dry-run');
  expect(read('tools.yaml')).toBe(NESTED);

  expect((await run('migrate')).status).toBe(0);
  const flat = read('tools.yaml');
  expect(flat).toBe(preview);
  for (const kept of NESTED.match(/# .*|\$\{.*?\}|description: 007/g)) expect(flat).toContain(kept);
  expect(flat).toContain('# The same again.\nkind: tool\nname: two\n');
  expect(flat.match(/^kind: .*/gm).join()).toBe('kind: source,kind: tool,kind: tool,kind: group,kind: group');
  expect([read('tools.yaml.bak'), read('tools.yaml.bak2')]).toEqual(['older', NESTED]);
  expect(statSync(folder.file('tools.yaml.bak2')).mode).toBe(statSync(folder.file('tools.yaml')).mode);
  expect((await run('invoke', 'two', '--toolset', 'both')).stdout).toContain('9007199254740993');

  expect((await run('migrate')).stderr).toContain('flat format already');
  expect(read('tools.yaml')).toBe(flat);
});

test('JSON and Windows line ends are taken too', async () => {
  const files = { 'a.yaml': '{"sources": {"db": {"kind": "sqlite", "database": "1"}}}\r\n' };
  const { stdout } = await runSluice(['migrate', '--dry-run', '--config', 'a.yaml'], { files });
  expect(stdout).toBe('kind: source\r\nname: db\r\n"type": "sqlite"\r\n"database": "1"\r\n');
});

test('a fault in one file leaves every file as it is', async () => {
  using folder = scratch({ 'a.yaml': NESTED, 'b.yaml': 'tols:\n  a: {}\n' });
  const { status, stderr } = await runSluice(['migrate', '--config-folder', '.'], { cwd: folder.path });
  expect([status, stderr]).toEqual([1, expect.stringContaining('unknown section "tols"')]);
  expect(existsSync(folder.file('a.yaml.bak'))).toBe(false);
});
