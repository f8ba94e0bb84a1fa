// npx tsx bench/workspace.ts [pattern]: times the workspace tools beside the reference server and ripgrep.
import { spawnSync } from 'node:child_process';
import { closeSync, fsyncSync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { dirname, join } from 'node:path';
import { findProgram, npmPackages } from '../test/support/programs.js';
import { CLI, scratch, textOf } from '../test/support/sluice.js';
import { median, rateOf, stdioServer } from './harness.js';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
const REFERENCE = '@modelcontextprotocol/server-filesystem';
const only = new RegExp(process.argv[2] ?? '', 'i');

using folder = scratch();
const root = folder.file('root');

/** Writes files of `linesOf(index)` lines, of which twenty end in a rare one. */
function tree(name, files, linesOf) {
  const pathOf = (index) =>
    join(
      root,
      name,
      `package${index % 50}`,
      `module${index % 1000}`,
      `file${index}.${index % 1000 === 7 ? 'sql' : 'ts'}`,
    );
  for (let index = 0; index < files; index++) {
    const lines = Array.from(
      { length: linesOf(index) },
      (_, line) => `export const value${line} = compute(${index}, 'item ${line}');\n`,
    );
    mkdirSync(dirname(pathOf(index)), { recursive: true });
    writeFileSync(pathOf(index), lines.join('') + (index % (files / 20) === 0 ? '// FIXME_4711 rare\n' : ''));
  }
  return { path: join(root, name), files, pathOf, linesOf };
}
const SIZES = {
  '1–5 KB': tree('small', 50_000, (index) => 20 + (index % 80)),
  '10–50 KB': tree('typical', 1000, (index) => 200 + ((index * 37) % 780)),
  '1–3 MB': tree('large', 60, (index) => 19_000 + index * 600),
};
// Or the first edits would wait for all of that to reach the disk.
spawnSync('sync', ['-f', root]);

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
const nodeFlags = process.env.BENCH_NODE_FLAGS?.split(' ') ?? [];
const sluice = await start([process.execPath, ...nodeFlags, CLI, '--prebuilt', 'workspace']);
// The harness adds --stdio, which this server would take for a directory.
const reference = await start([
  'sh',
  '-c',
  'exec "$0" "$1" "$2"',
  process.execPath,
  join(modules, REFERENCE, 'dist/index.js'),
  root,
]);

/** Milliseconds for one run of `work`, whose answer must hold `part` so many times. */
const timed = (work, part, times) => async () => {
  const started = performance.now();
  const text = await work();
  if (text.split(part).length - 1 !== times) throw new Error(`a wrong answer: ${text.slice(0, 300)}`);
  return performance.now() - started;
};
const calling = (server, tool, args) => async () => textOf(await server.call(tool, args));
const perCall =
  (call, clients, { files }) =>
  async () =>
    1000 / (await rateOf(call, { clients, keys: files - 1 }));

const reader = (server, tool, args, size) => async (key) => {
  const reply = await server.raw(tool, { path: size.pathOf(key), ...args });
  if (reply.lastIndexOf(`compute(${key}, 'item ${size.linesOf(key) - 1}')`) < 0)
    throw new Error('a wrong read');
};

/** Each edit changes the middle of its file, however often the file comes round. */
let edits = 0;
const editor = (server, args, size) => async (key) => {
  const from = `const value${size.linesOf(key) >> 1} =`;
  const to = `${from} /*${++edits}*/`;
  if (
    !(await server.raw('edit_file', { path: size.pathOf(key), ...args(from, to) })).includes(`+export ${to}`)
  )
    throw new Error('a wrong edit');
};

/** The median time of the two syncs of a durable write, without the rest of it. */
function syncsAlone(size) {
  const timeSync = (fd) => {
    const started = performance.now();
    fsyncSync(fd);
    closeSync(fd);
    return performance.now() - started;
  };
  const times = Array.from({ length: 59 }, (_, index) => {
    const [path, fd] = [size.pathOf(index), openSync(`${size.pathOf(index)}.tmp`, 'w')];
    writeFileSync(fd, readFileSync(path));
    const first = timeSync(fd);
    renameSync(`${path}.tmp`, path);
    return first + timeSync(openSync(dirname(path), 'r'));
  });
  return median(times);
}

const SEARCHES = [
  ['text', { pattern: 'FIXME_4711' }, '-F'],
  ['text in any case', { pattern: 'fixme_4711', case_insensitive: true }, '-iF'],
  ['an expression', { pattern: 'FIXME_\\d+', use_regex: true }],
  [
    'alternatives in any case',
    { pattern: '(todo|fixme|hack|xxx)\\w*', use_regex: true, case_insensitive: true },
    '-i',
  ],
  ['classes alone', { pattern: '[A-Z]{5}.\\d+', use_regex: true }],
  ['common classes alone', { pattern: '\\w+\\s+[a-z]+$', use_regex: true }],
];

function* grepRows(label, { path, files }) {
  const grep = (args) => calling(sluice, 'grep_files', { path, ...args });
  const rg =
    (...args) =>
    () =>
      spawnSync(ripgrep, [...args, path], { maxBuffer: 2 ** 26 }).stdout.toString();
  for (const [what, args, ...flags] of SEARCHES) {
    const sides = [grep(args), rg('-n', ...flags, args.pattern)];
    yield [`Grep ${what}, ${label}`, 'ripgrep', ...sides.map((side) => timed(side, 'FIXME_4711', 20))];
  }
  if (files > 1000) return;
  const sides = [
    grep({ pattern: 'item \\d+', use_regex: true, output_mode: 'count', max_results: 0 }),
    rg('-c', 'item \\d+'),
  ];
  yield [
    `Grep to count a match in every line, ${label}`,
    'ripgrep',
    ...sides.map((side) => timed(side, '/file', files)),
  ];
}

function* fileRows(label, size) {
  const work = {
    Read: [
      reader(sluice, 'read_file', { max_bytes: 0 }, size),
      reader(reference, 'read_text_file', {}, size),
    ],
    Edit: [
      editor(sluice, (old_str, new_str) => ({ old_str, new_str }), size),
      editor(reference, (oldText, newText) => ({ edits: [{ oldText, newText }] }), size),
    ],
  };
  for (const [verb, sides] of Object.entries(work))
    for (const clients of [1, 16])
      yield [
        `${verb} ${label}, ${clients} at once`,
        'reference',
        ...sides.map((side) => perCall(side, clients, size)),
      ];
}

const sizes = Object.entries(SIZES);
const byName = { path: SIZES['1–5 KB'].path, pattern: '**/*.sql' };
const rows = [
  [
    'Find by name',
    'reference',
    ...[sluice, reference].map((server) => timed(calling(server, 'search_files', byName), '.sql', 50)),
  ],
  ...sizes.flatMap(([label, size]) => [
    ...grepRows(`${size.files.toLocaleString('en')} files of ${label}`, size),
  ]),
  ...sizes.flatMap(([label, size]) => [...fileRows(label, size)]),
];

const ms = (value) => `${Number(value.toPrecision(3))} ms`;
console.log(
  `${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}. The reference is ${REFERENCE} ${version}.`,
);
console.log(
  `An edit's two syncs alone: ${sizes.map(([label, size]) => `${ms(syncsAlone(size))} for ${label}`).join(', ')}.\n`,
);
console.log('| Work | Sluice | Other | Sluice is faster by |\n|---|--:|--:|--:|');
for (const [label, other, ...measures] of rows.filter(([label]) => only.test(label))) {
  const samples = [[], []];
  // The first round warms both up.
  for (let round = 0; round <= ROUNDS; round++)
    for (const side of round % 2 ? [0, 1] : [1, 0]) samples[side].push(await measures[side]());
  const [ours, theirs] = samples.map((all) => median(all.slice(1)));
  console.log(`| ${label} | ${ms(ours)} | ${ms(theirs)} (${other}) | ${(theirs / ours).toFixed(2)}x |`);
}
await Promise.all([sluice.stop(), reference.stop()]);
