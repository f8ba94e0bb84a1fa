import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { AgentError } from '../../../core/errors.js';

const START_BYTES = 256 * 1024;

function bytesOf(file: string): Readable {
  const stored = createReadStream(file);
  // A failure of either stream reaches the reader of the last.
  return file.endsWith('.gz') ? pipeline(stored, createGunzip(), () => {}) : stored;
}

export async function startOf(file: string): Promise<Buffer> {
  let start = Buffer.alloc(0);
  for await (const bytes of bytesOf(file)) {
    start = Buffer.concat([start, bytes]);
    if (start.length >= START_BYTES) break;
  }
  return start;
}

export function markedEncoding(start: Buffer): string | undefined {
  return { fffe: 'utf-16le', feff: 'utf-16be' }[start.toString('hex', 0, 2)];
}

/** Writes a file again as the engine can read it: in UTF-8, with one kind of line end. */
export async function copyAsUtf8(
  file: string,
  start: Buffer,
  copy: string,
  signal: AbortSignal,
): Promise<void> {
  const unfinished = `${copy}.${randomUUID()}`;
  const decoder = new TextDecoderStream(markedEncoding(start), { fatal: true });
  try {
    const text = Readable.toWeb(bytesOf(file)).pipeThrough(decoder);
    await writeFile(unfinished, withPlainLineEnds(text), { signal });
    await rename(unfinished, copy);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new AgentError(
      "it is not in UTF-8. Save it as UTF-8, or give read_csv its encoding, such as 'latin-1'.",
    );
  } finally {
    await rm(unfinished, { force: true });
  }
}

/** Lines of spaces become empty too. What stands in quotes is kept. */
async function* withPlainLineEnds(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let quotes = 0;
  let held = '';
  const tidy = (text: string): string => {
    const parts = text.split('"');
    const tidied = parts.map((part, index) =>
      (quotes + index) % 2 ? part : part.replace(/\r\n?/g, '\n').replace(/\n +(?=\n)/g, '\n'),
    );
    quotes += parts.length - 1;
    return tidied.join('"');
  };
  for await (const chunk of chunks) {
    // White space at the end of a chunk may go on in the next.
    const end = chunk.trimEnd().length;
    if (end > 0) yield tidy(held + chunk.slice(0, end));
    held = end > 0 ? chunk.slice(end) : held + chunk;
  }
  yield tidy(held);
}
