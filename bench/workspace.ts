// npx tsx bench/workspace.ts: times the workspace tools on 50,000 files, beside the reference server and ripgrep.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { findProgram, npmPackages } from '../test/support/programs.js';
import { CLI, scratch, textOf } from '../test/support/sluice.js';
import { median, rateOf, stdioServer } from './harness.js';

const FILES = 50_000;
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
const REFERENCE = '@modelcontextprotocol/server-filesystem';
const only = new RegExp(process.argv[2] ?? '', 'i');

using folder = scratch();
const root = folder.file('tree');
const directoryOf = (index) => join(root, `package${index % 50}`, `module${index % 1000}`);
const pathOf = (index) => join(directoryOf(index), `file${index}.${index % 1000 === 7 ? 'sql' : 'ts'}`);
const sourceOf = (index) =>
  Array.from(
    { length: 20 + (index % 80) },
    (_, line) => `export const value${line} = compute(${index}, 'item ${line}');\n`,
  ).join('') + (index % 2500 === 0 ? '// FIXME_4711 rare\n' : '');
for (let index = 0; index < FILES; index++) {
  if (index < 1000) mkdirSync(directoryOf(index), { recursive: true });
  writeFileSync(pathOf(index), sourceOf(index));
}

async function start(command) {
  const env = { ...process.env, WORKSPACE_ROOTS: root, XDG_STATE_HOME: folder.path };
  const server = stdioServer(command, { env });
  const clientInfo = { name: 'bench', version: '1' };
  await server.request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
  return server;
}

const modules = npmPackages(REFERENCE);
const { version } = JSON.parse(readFileSync(join(modules, REFERENCE, 'package.json'), 'utf8'));
const ripgrep = findProgram('rg', { debian: 'ripgrep' });
const sluice = await start([process.execPath, CLI, '--prebuilt', 'workspace']);
// The harness adds --stdio, which this server would take for a directory.
const reference = await start([
  'sh',
  '-c',
  'exec "$0" "$1" "$2"',
  process.execPath,
  join(modules, REFERENCE, 'dist/index.js'),
  root,
]);

function check(text, part, times) {
  if (text.split(part).length - 1 !== times) throw new Error(`a wrong answer: ${text.slice(0, 300)}`);
}
const caller = (server, tool, args, part, times) => async () =>
  check(textOf(await server.call(tool, args)), part, times);
const searcher =
  (...args) =>
  () =>
    check(execFileSync(ripgrep, ['-n', ...args, root]).toString(), 'FIXME_4711', 20);

const timed = (work) => async () => {
  const started = performance.now();
  await work();
  return performance.now() - started;
};
const perCall = (call, clients) => async () => 1000 / (await rateOf(call, { clients, keys: FILES - 1 }));

const reads = (server, tool, clients) =>
  perCall(async (key) => {
    if (!(await server.raw(tool, { path: pathOf(key) })).includes(`compute(${key}, 'item 19')`))
      throw new Error('a wrong read');
  }, clients);

/** Each edit changes its file, however often the file comes round. */
let edits = 0;
const editor = (server, args, clients) =>
  perCall(async (key) => {
    const [from, to] = ['const value9 =', `const value9 = /*${++edits}*/`];
    if (!(await server.raw('edit_file', { path: pathOf(key), ...args(from, to) })).includes(`+export ${to}`))
      throw new Error('a wrong edit');
  }, clients);

const grep = (args) => timed(caller(sluice, 'grep_files', args, 'FIXME_4711', 20));
const rows = [
  [
    'Find by name',
    'reference',
    timed(caller(sluice, 'search_files', { pattern: '**/*.sql' }, '.sql', 50)),
    timed(caller(reference, 'search_files', { path: root, pattern: '**/*.sql' }, '.sql', 50)),
  ],
  ...[1, 16].flatMap((clients) => [
    [
      `Read, ${clients} at once`,
      'reference',
      reads(sluice, 'read_file', clients),
      reads(reference, 'read_text_file', clients),
    ],
    [
      `Edit, ${clients} at once`,
      'reference',
      editor(sluice, (old_str, new_str) => ({ old_str, new_str }), clients),
      editor(reference, (oldText, newText) => ({ edits: [{ oldText, newText }] }), clients),
    ],
  ]),
  ['Grep text', 'ripgrep', grep({ pattern: 'FIXME_4711' }), timed(searcher('-F', 'FIXME_4711'))],
  [
    'Grep in any case',
    'ripgrep',
    grep({ pattern: 'fixme_4711', case_insensitive: true }),
    timed(searcher('-iF', 'fixme_4711')),
  ],
  [
    'Grep an expression',
    'ripgrep',
    grep({ pattern: 'FIXME_\\d+', use_regex: true }),
    timed(searcher('FIXME_\\d+')),
  ],
  [
    'Grep an expression without text',
    'ripgrep',
    grep({ pattern: '[A-Z]{5}.\\d+', use_regex: true }),
    timed(searcher('[A-Z]{5}.\\d+')),
  ],
];

console.log(
  `${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}. The reference is ${REFERENCE} ${version}.\n`,
);
console.log('| Work | Sluice | Other | Sluice is faster by |\n|---|--:|--:|--:|');
for (const [label, other, ...measures] of rows.filter(([label]) => only.test(label))) {
  const samples = [[], []];
  // The first round warms both up.
  for (let round = 0; round <= ROUNDS; round++)
    for (const side of round % 2 ? [0, 1] : [1, 0]) samples[side].push(await measures[side]());
  const [ours, theirs] = samples.map((all) => median(all.slice(1)));
  const ms = (value) => `${Number(value.toPrecision(3))} ms`;
  console.log(`| ${label} | ${ms(ours)} | ${ms(theirs)} (${other}) | ${(theirs / ours).toFixed(2)}x |`);
}
await Promise.all([sluice.stop(), reference.stop()]);
