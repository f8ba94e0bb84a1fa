import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { configOf, parameter, runSluice, scratch } from '../support/sluice.js';
import { sql } from './fixture.js';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const node = (args, cwd) =>
  new Promise((done) => execFile(process.execPath, args, { cwd }, (_error, out, err) => done(out + err)));
const TSC = resolve('node_modules/typescript/bin/tsc');
const STRICT = [
  '--ignoreConfig',
  '--strict',
  '--noEmit',
  '--module',
  'nodenext',
  '--target',
  'es2022',
  '--types',
  'node',
];

// A project that has installed the package and its dependencies, and none of its optional peers.
let project;
beforeAll(() => {
  project = scratch({ 'package.json': { type: 'module' } });
  for (const path of ['dist', 'package.json'])
    cpSync(path, project.file(`node_modules/sluice-mcp/${path}`), { recursive: true });
  for (const name of [...Object.keys(manifest.dependencies), '@types/node']) {
    mkdirSync(dirname(project.file(`node_modules/${name}`)), { recursive: true });
    symlinkSync(resolve('node_modules', name), project.file(`node_modules/${name}`), 'junction');
  }
});
afterAll(() => project.remove());

const CONSUMER = `
import { createSluice, Decimal, defineTool, textResult } from 'sluice-mcp';
import { ToolboxToolset } from 'sluice-mcp/adk';
import { ToolboxClient } from 'sluice-mcp/client';
import type { Tools } from './tools.js';

const client = new ToolboxClient<Tools>('http://localhost');
const find = await client.loadTool('find-items');
await find({ size: 'small', 'max price': new Decimal('1.5'), tags: ['a'] });
await find.bindParam('size', async () => 'large' as const)();
await (await client.loadTool('find-items', {}, { size: 'small' }))({ tags: null });
await (await client.loadTool('none'))();
// @ts-expect-error
await client.loadTool('absent');
// @ts-expect-error
await find({ size: 'medium' });
// @ts-expect-error
await find();
// @ts-expect-error
await find.bindParam('size', 'small')({ size: 'large' });

const tool = defineTool({
  type: 'own', description: 'Own.', writes: 'never',
  parameters: { box: { type: 'map', fields: { label: { type: 'string' } } } },
  run({ args }) {
    // @ts-expect-error
    args.box.weight;
    return textResult(args.box.label.toUpperCase());
  },
});
const sluice = await createSluice<Tools>({ config: 'tools.yaml', types: { tools: [tool] }, policy: { maxRows: 5 } });
await new ToolboxToolset(sluice, { credentials: { type: 'API_KEY', apiKey: 'k' } }).close();
`;

test('the published and generated types hold in a strict project without the optional peers', async () => {
  const parameters = [
    parameter('size', 'string', { allowedValues: ['small', 'large'], description: 'Ends */ a\ncomment.' }),
    parameter('max price', 'float', { required: false }),
    parameter('tags', 'array', { required: false, items: parameter('tag') }),
  ];
  const tools = { 'find-items': sql('SELECT 1', parameters), none: sql('SELECT 1') };
  project.write('tools.yaml', configOf({ kind: 'sqlite', database: 'test.db' }, tools));
  await runSluice(['types', '--config', 'tools.yaml', '--out', 'tools.ts'], { cwd: project.path });
  const entries = Object.keys(manifest.exports).filter((path) => !path.endsWith('.json'));
  project.write(
    'main.ts',
    CONSUMER + entries.map((path) => `await import('sluice-mcp${path.slice(1)}');`).join('\n'),
  );
  expect(await node([TSC, ...STRICT, '--exactOptionalPropertyTypes', 'main.ts'], project.path)).toBe('');
});

test('without ADK, its entry point names the package', async () => {
  const script = "import('sluice-mcp/adk').catch((error) => console.log(error.message, error.cause.code))";
  expect(await node(['-e', script], project.path)).toMatch(/npm install @google\/adk.*ERR_MODULE_NOT_FOUND/);
});

test('the examples type-check against the real frameworks', async () => {
  expect(await node([TSC, '-p', 'examples/code'])).toBe('');
});
