// A child process runs SQLite, because killing it is the only way to stop a runaway statement.
import { readSync, writeSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { toWire } from '../../../core/wire.js';
import { type ChildSettings, HEADER_END, REPLY_END, type Reply, type Request } from '../messages.js';
import { Session } from './session.js';

// If the server dies, its end of this pipe closes. Only another thread can notice that in mid-statement.
new Worker(
  "try { require('node:fs').readSync(3, Buffer.alloc(1)); } finally { process.kill(process.pid, 'SIGKILL'); }",
  {
    eval: true,
    // Otherwise Node opens process.stdout, which makes the pipe non-blocking, and a long reply fails.
    stdout: true,
    stderr: true,
    resourceLimits: { maxYoungGenerationSizeMb: 1 },
  },
);
// A normal exit would wait for that thread, and leave the server waiting too.
process.on('uncaughtException', (error) => {
  writeSync(2, `${error.stack}\n`);
  process.kill(process.pid, 'SIGKILL');
});
// Ctrl-C reaches the whole process group, and the server lets calls finish first.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});

function* lines(): Generator<string> {
  const buffer = Buffer.allocUnsafe(64 * 1024);
  const decoder = new StringDecoder();
  let rest = '';
  for (let length = readInput(buffer); length > 0; length = readInput(buffer)) {
    const parts = decoder.write(buffer.subarray(0, length)).split('\n');
    parts[0] = rest + parts[0];
    rest = parts.pop() ?? '';
    yield* parts;
  }
}

function readInput(buffer: Buffer): number {
  try {
    return readSync(0, buffer);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EINTR') return readInput(buffer);
    return 0;
  }
}

function send({ pieces = [], ...header }: Reply): void {
  const reply = toWire(JSON.stringify(header)) + HEADER_END + pieces.join('') + REPLY_END;
  for (let sent = 0; sent < reply.length; ) sent += writeSync(1, reply.slice(sent), null, 'latin1');
}

const REQUESTS_PER_TURN = 100;
let answered = 0;
let session: Session | undefined;
for (const line of lines()) {
  if (!session) {
    session = new Session(JSON.parse(line) as ChildSettings);
    writeSync(1, `{}${HEADER_END}${REPLY_END}`);
    continue;
  }
  const request = JSON.parse(line) as Request;
  send(
    session.answer(
      'drains' in request ? { ...request, drain: (rows, before) => send({ ...rows, before }) } : request,
    ),
  );
  // The driver frees collected statements only between turns of the event loop.
  if (++answered % REQUESTS_PER_TURN === 0) await setImmediate();
}
session?.close();
// A normal exit would wait for the watching thread.
process.kill(process.pid, 'SIGKILL');
