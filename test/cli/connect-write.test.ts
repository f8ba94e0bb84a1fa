import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { runSluice, scratch } from '../support/sluice.js';

const URL = 'http://127.0.0.1:5000/mcp';

function project(files) {
  const folder = scratch(files);
  const env = {
    HOME: folder.path,
    XDG_CONFIG_HOME: folder.file('.config'),
    CODEX_HOME: folder.file('.codex'),
  };
  return {
    ...folder,
    connect: (...args) => runSluice(['connect', ...args, '--write'], { cwd: folder.path, env }),
    read: (name) => readFileSync(folder.file(name), 'utf8'),
  };
}

test.concurrent.for([
  ['claude-code', '.mcp.json'],
  ['claude-desktop', '.config/Claude/claude_desktop_config.json'],
  ['cursor', '.cursor/mcp.json'],
  ['vscode', '.vscode/mcp.json'],
  ['gemini', '.gemini/settings.json'],
  ['codex', '.codex/config.toml'],
])('%s gets a new %s', async ([client, file]) => {
  using folder = project({});
  await folder.connect(client, '--url', URL);
  expect(folder.read(file)).toBe((await runSluice(['connect', client, '--url', URL])).stdout);
});

test('comments, other entries and line ends stay, with a backup, and a second run changes nothing', async () => {
  const before = `{\r\n\t// Mine.\r\n\t"servers": {\r\n\t\t"other": { "id": 9007199254740993 }, // keep\r\n\t},\r\n}\r\n`;
  using folder = project({ '.vscode/mcp.json': `\ufeff${before}` });
  expect((await folder.connect('vscode', '--url', URL)).stdout).toContain('mcp.json.bak');
  const after = folder.read('.vscode/mcp.json');
  for (const kept of ['// Mine.', '// keep', '9007199254740993', '\r\n\t\t"sluice"'])
    expect(after).toContain(kept);
  expect(parse(after).servers.sluice).toEqual({ type: 'http', url: URL });
  expect(folder.read('.vscode/mcp.json.bak')).toBe(`\ufeff${before}`);
  expect((await folder.connect('vscode', '--url', URL)).stdout).toContain('already');
  expect(existsSync(folder.file('.vscode/mcp.json.bak2'))).toBe(false);
});

test('a password that a person filled in is kept', async () => {
  const env = { SLUICE_DSN: 'postgres://ann:filled@127.0.0.1/shop' };
  using folder = project({ 'c.json': { mcpServers: { sluice: { command: 'old', env } } } });
  await folder.connect('claude-desktop', '--file', 'c.json', '--dsn', 'postgres://ann:other@127.0.0.1/shop');
  const { sluice } = parse(folder.read('c.json')).mcpServers;
  expect(sluice).toMatchObject({ command: process.execPath, env });
  expect(sluice.args).not.toContain('c.json');
});

test('the variables that a config reads are passed on, wherever a # stands', async () => {
  const config = `sources: # \${IN_COMMENT}
  db: { kind: sqlite, database: "shop #2 \${IN_STRING}.db" }
tools:
  one:
    kind: sqlite-sql
    source: db
    description: |
      # \${IN_HEADING} of \${WITH_DEFAULT:shops}
    statement: SELECT 1
`;
  using folder = project({ 'tools.yaml': config });
  await folder.connect('claude-code', '--config', 'tools.yaml');
  const { env } = parse(folder.read('.mcp.json')).mcpServers.sluice;
  expect(Object.keys(env)).toEqual(['IN_STRING', 'IN_HEADING']);
});

test('a table in TOML is replaced where it stands', async () => {
  const toml = (entry) =>
    `model = "m" # mine\n\n[mcp_servers.sluice]\n${entry}\n\n# Next.\n[mcp_servers.b]\nurl = "u"\n`;
  using folder = project({ '.codex/config.toml': toml('command = "old"\nargs = [\n  "x",\n]') });
  await folder.connect('codex', '--url', URL);
  expect(folder.read('.codex/config.toml')).toBe(toml(`url = "${URL}"`));
});

test.concurrent.for([
  ['cursor', '{\n"mcpServers": {"a" 1}}', 'c:2 cannot be read'],
  ['cursor', '{"mcpServers": ', 'c:1 cannot be read'],
  ['cursor', '{"mcpServers": []}', 'no object at "mcpServers"'],
  ['codex', 'model = ', 'c:1 cannot be read'],
  ['codex', 'mcp_servers = { a = { url = "u" } }', 'cannot be added to safely'],
])('%s: %j is left as it is', async ([client, text, message]) => {
  using folder = project({ c: text });
  const { status, stderr } = await folder.connect(client, '--url', URL, '--file', 'c');
  expect([status, stderr, folder.read('c')]).toEqual([1, expect.stringContaining(message), text]);
});
