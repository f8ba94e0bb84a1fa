import { symlinkSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { configOf, runSluice, startSluice } from '../support/sluice.js';
import { stateless } from '../support/stateless.js';

const CONFIG = configOf(
  { kind: 'sqlite', database: ':memory:' },
  { chart: { kind: 'sqlite-sql', statement: 'SELECT 1', ui: { resource: 'page' } } },
  {
    prompts: {
      review: {
        arguments: [
          { name: 'team', allowedValues: ['red', 'rose', 'blue'] },
          { name: 'top', type: 'integer', default: 3 },
        ],
        messages: [
          { content: 'Top {{.top}} of {{.team}}{{if gt .top 5}}, briefly{{end}}.' },
          { role: 'assistant', content: 'Yes.' },
        ],
      },
    },
    resources: {
      motto: { kind: 'text', text: 'Go.' },
      guide: { kind: 'file', path: 'docs/guide.md', maxSize: 4 },
      page: { kind: 'text', text: '<p>', ui: true, permissions: ['camera'] },
    },
    resourceTemplates: { docs: { kind: 'file', uriTemplate: 'docs://{path}', allowedPaths: ['docs'] } },
    groups: { bare: { tools: ['chart'] } },
  },
);
let app;
let client;
beforeAll(async () => {
  app = await startSluice(CONFIG, {
    files: {
      'docs/guide.md': 'café au lait',
      'docs/run.sh': '',
      'docs/.git/a.txt': '',
      'private.txt': 'private',
    },
  });
  symlinkSync(app.folder.file('private.txt'), app.folder.file('docs/link.txt'));
  client = await app.connect();
});
afterAll(() => app.stop());

test('renders a prompt, converting its arguments, and completes them', async () => {
  expect((await client.listPrompts()).prompts[0].arguments).toEqual([
    { name: 'team', required: true },
    { name: 'top', required: false },
  ]);
  const { messages } = await client.getPrompt({ name: 'review', arguments: { team: 'red', top: '7' } });
  expect(messages.map(({ role, content }) => `${role}: ${content.text}`)).toEqual([
    'user: Top 7 of red, briefly.',
    'assistant: Yes.',
  ]);
  await expect(client.getPrompt({ name: 'review' })).rejects.toThrow('"team" is required');
  const { completion } = await client.complete({
    ref: { type: 'ref/prompt', name: 'review' },
    argument: { name: 'team', value: 'R' },
  });
  expect(completion.values).toEqual(['red', 'rose']);
});

test('lists and reads resources, cutting a long file between characters', async () => {
  expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual([
    'file://guide',
    'text://motto',
  ]);
  const read = async (uri) => (await client.readResource({ uri })).contents[0];
  expect(await read('text://motto')).toEqual({ uri: 'text://motto', mimeType: 'text/plain', text: 'Go.' });
  expect((await read('file://guide')).text).toMatch(/^caf\n\n\[Cut/);
  expect(await read('docs://guide.md')).toMatchObject({ mimeType: 'text/markdown', text: 'café au lait' });
  expect((await app.rpc('resources/read', { uri: 'text://motto' }, { path: '/mcp/bare' })).error.code).toBe(
    -32002,
  );
});

test.for([
  '../private.txt',
  '%2e%2e/private.txt',
  'private.txt',
  'link.txt',
  'run.sh',
  '.git/a.txt',
  '%',
  'a%00.txt',
])('a template does not serve %s', async (path) => {
  const { error } = await app.rpc('resources/read', { uri: `docs://${path}` });
  expect(error.code).toBe(-32002);
  expect(error.message).not.toContain(app.folder.path);
});

test("a template serves neither the config nor a secret's file", async () => {
  const config = configOf(
    { kind: 'redis', address: ['127.0.0.1:1'], passwordFile: 'password.txt' },
    {},
    { resourceTemplates: { notes: { kind: 'file', uriTemplate: 'notes://{path}', allowedPaths: ['.'] } } },
  );
  await using own = await startSluice(config, { files: { 'password.txt': 'open sesame', 'a.txt': 'A' } });
  symlinkSync(own.folder.file('tools.yaml'), own.folder.file('link.txt'));
  const read = (name) => own.rpc('resources/read', { uri: `notes://${name}` });
  expect((await read('a.txt')).result.contents[0].text).toBe('A');
  for (const name of ['tools.yaml', 'password.txt', 'link.txt'])
    expect((await read(name)).error.code).toBe(-32002);
});

test('refuses a template that would serve the whole disk', async () => {
  const files = { 'c.yaml': { resourceTemplates: { all: { kind: 'file', uriTemplate: 'file:///{path}' } } } };
  expect((await runSluice(['check', '--config', 'c.yaml'], { files })).stderr).toContain('allowedPaths');
});

test("links a tool to its app's page for clients that take UI", async () => {
  const settings = { capabilities: { extensions: { 'io.modelcontextprotocol/ui': {} } }, path: '/mcp/bare' };
  expect((await stateless(app, 'tools/list', {}, settings)).result.tools[0]._meta.ui).toEqual({
    resourceUri: 'ui://page',
    visibility: ['model', 'app'],
  });
  expect(
    (await stateless(app, 'resources/read', { uri: 'ui://page' }, settings)).result.contents[0],
  ).toMatchObject({
    mimeType: 'text/html;profile=mcp-app',
    _meta: { ui: { permissions: { camera: {} } } },
  });
});

test('tells a subscriber when a file changes', async () => {
  const updated = [];
  client.setNotificationHandler(
    'notifications/resources/updated',
    ({ params }) => void updated.push(params.uri),
  );
  await client.subscribeResource({ uri: 'file://guide' });
  await expect
    .poll(() => app.folder.write('docs/guide.md', String(Date.now())) && updated)
    .toContain('file://guide');
});
