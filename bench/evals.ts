// npx tsx bench/evals.ts: what a trial on a SQLite world costs apart from the model, start-up included.
import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';

const [TRIALS, CASES, AT_ONCE, TARGET_MS] = [200, 5, 20, 100];
const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

const args = ['-d', path('../examples/evals'), '-r', TRIALS / CASES, '-b', AT_ONCE, '--min-pass-rate', 1];
const started = performance.now();
const run = spawnSync(process.execPath, [path('../dist/cli.js'), 'eval', 'infer', ...args.map(String)], {
  encoding: 'utf8',
});
const each = (performance.now() - started) / TRIALS;
if (!run.stdout.includes(`${TRIALS} of ${TRIALS} trials passed`)) throw new Error(run.stdout + run.stderr);

console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}`);
console.log(
  `${TRIALS} trials, ${AT_ONCE} at a time: ${each.toFixed(1)} ms each (the target is under ${TARGET_MS})`,
);
process.exitCode = each < TARGET_MS ? 0 : 1;
