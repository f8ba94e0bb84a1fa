// The entry of a search thread, built as dist/search-thread.js. It answers each job with its findings.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { parentPort } from 'node:worker_threads';
import { AgentError } from '../../../core/errors.js';
import { asUtf8, encodingOf } from '../../encoding.js';
import { systemReason } from '../../failures.js';
import { READ_FLAGS, readInto } from '../../open-file.js';
import type { Finding, Job } from '../query.js';
import { LineSearch } from './line-search.js';

const FIRST_READ_BYTES = 256 * 1024;

/** Holds one file after another, and grows to the largest. */
let scratch = Buffer.allocUnsafeSlow(FIRST_READ_BYTES);
let last: { key: string; search: LineSearch } | undefined;

/** Undefined for a binary file. Most files take three system calls and no allocation. */
function readText(path: string, largest: number): Buffer | undefined {
  const fd = openSync(path, READ_FLAGS);
  try {
    let bytes: Buffer = scratch.subarray(0, readSync(fd, scratch, 0, FIRST_READ_BYTES, 0));
    const encoding = encodingOf(bytes);
    if (!encoding) return undefined;
    const size = bytes.length < FIRST_READ_BYTES ? bytes.length : fstatSync(fd).size;
    if (size > largest) throw new AgentError(`${size} bytes, more than the limit of ${largest}`);
    if (size > scratch.length) scratch = Buffer.allocUnsafeSlow(Math.min(2 * size, largest));
    if (size > bytes.length) bytes = readInto(scratch.subarray(0, size), fd, 0);
    return asUtf8(bytes, encoding);
  } finally {
    closeSync(fd);
  }
}

function run({ query, paths, cursor }: Job): Finding[] {
  const key = JSON.stringify([query.pattern, query.options]);
  if (last?.key !== key) last = { key, search: new LineSearch(query) };
  const findings: Finding[] = [];
  let [files, room] = [0, query.shown.most];
  for (let index = Atomics.add(cursor, 0, 1); index < paths.length; index = Atomics.add(cursor, 0, 1)) {
    const path = paths[index] as string;
    const skip = (problem: string): number => findings.push({ index, path, count: 0, matches: [], problem });
    try {
      const text = readText(path, query.largestFile);
      const found = text && last.search.in(text, query, room);
      if (!found) skip('binary');
      if (!found?.count) continue;
      findings.push({ index, path, ...found });
      room -= found.matches.length;
      if (++files === query.mostFiles) Atomics.store(cursor, 0, paths.length);
    } catch (error) {
      const reason = error instanceof AgentError ? error.message : systemReason(error);
      if (!reason) throw error;
      skip(reason);
    }
  }
  return findings;
}

parentPort?.on('message', (job: Job) => parentPort?.postMessage(run(job)));
