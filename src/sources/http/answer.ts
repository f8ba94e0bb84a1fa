import { isUtf8 } from 'node:buffer';
import type { Call } from '../../core/call.js';
import { AgentError } from '../../core/errors.js';
import type { Rows } from '../../core/result.js';
import type { HttpResponse } from '../../net/http/client.js';
import { compactJson, readJsonRows } from '../../rows/json-rows.js';
import { MalformedJson } from '../../rows/json-scanner.js';
import { RowWriter } from '../../rows/row-writer.js';
import { escapeJson } from '../../rows/wire.js';

const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const MAX_CHARACTER_BYTES = 4;

/** A JSON array gives a row for each element. Any other body gives one value. */
export async function readAnswer(
  response: HttpResponse,
  { limits, access }: Call,
  clean: (json: string) => string,
): Promise<Rows> {
  const chunks = response.body[Symbol.asyncIterator]();
  /** Hanging up could stop a server that is still working on a write. */
  async function finishWrite(): Promise<void> {
    if (access === 'write') while (!(await chunks.next()).done);
  }
  try {
    const { head, whole } = await readHead(chunks, limits).catch(async (error: unknown) => {
      if (error instanceof AgentError && error.code === 'result-dropped') await finishWrite();
      throw error;
    });
    const contentType = String(response.headers['content-type'] ?? '');
    const text = decode(head, whole, contentType);
    let rows: Rows | undefined;
    if (text !== undefined && /^\s*\[/.test(text)) {
      const body = whole ? [Buffer.from(text)] : joined(head, chunks);
      const writer = new RowWriter(limits);
      const reading = readJsonRows(body, writer, { add: (json) => writer.addJson(clean(json)) });
      rows = await reading.then(() => writer.finish(), unlessMalformed);
    }
    await finishWrite();
    if (rows) return rows;

    const writer = new RowWriter(limits);
    const json = text !== undefined && whole ? asJson(text) : undefined;
    if (json !== undefined && fits(json, writer)) writer.addJson(clean(json));
    else if (text === undefined) {
      if (whole) writer.addJson(JSON.stringify({ contentType, base64: head.toString('base64') }));
    } else addText(clean(JSON.stringify(json ?? text)), writer);
    if (!whole) writer.cut('maxResultBytes');
    const value = writer.finish();
    return Object.assign(value, { single: value.count === 1 });
  } finally {
    await chunks.return?.();
  }
}

async function readHead(chunks: AsyncIterator<Buffer>, limits: Call['limits']) {
  const read: Buffer[] = [];
  for (let length = 0; length <= limits.maxResultBytes; ) {
    const { done, value } = await chunks.next();
    if (done) return { head: withoutMark(Buffer.concat(read)), whole: true };
    limits.holdMemory?.(value.length);
    read.push(value);
    length += value.length;
  }
  return { head: withoutMark(Buffer.concat(read)), whole: false };
}

function withoutMark(bytes: Buffer): Buffer {
  return BYTE_ORDER_MARK.equals(bytes.subarray(0, 3)) ? bytes.subarray(3) : bytes;
}

async function* joined(head: Buffer, rest: AsyncIterator<Buffer>): AsyncGenerator<Buffer> {
  yield head;
  for (let next = await rest.next(); !next.done; next = await rest.next()) yield next.value;
}

/** Undefined for bytes that are not text. UTF-8 comes first, since servers often name a charset by habit. */
function decode(bytes: Buffer, whole: boolean, contentType: string): string | undefined {
  const charset = /charset="?([\w-]+)/i.exec(contentType)?.[1] ?? 'utf-8';
  for (let cut = 0; cut < (whole ? 1 : MAX_CHARACTER_BYTES) && !/^utf-16/i.test(charset); cut++) {
    const start = bytes.subarray(0, bytes.length - cut);
    if (isUtf8(start)) return start.toString();
  }
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes, { stream: !whole });
  } catch {
    return undefined;
  }
}

function unlessMalformed(error: unknown): undefined {
  if (!(error instanceof MalformedJson)) throw error;
}

function asJson(text: string): string | undefined {
  try {
    return compactJson(text);
  } catch (error) {
    return unlessMalformed(error);
  }
}

const sentBytes = (json: string): number => Buffer.byteLength(escapeJson(json));

function fits(json: string, { limits }: RowWriter): boolean {
  // Escaping makes a character at most six bytes long.
  return json.length * 6 <= limits.maxResultBytes || sentBytes(json) <= limits.maxResultBytes;
}

/** Adds as much of a JSON string as fits. */
function addText(json: string, writer: RowWriter): void {
  let kept = json;
  while (kept !== '""' && !fits(kept, writer)) {
    const text: string = JSON.parse(kept);
    const share = Math.min(0.99, writer.limits.maxResultBytes / sentBytes(kept));
    kept = JSON.stringify(text.slice(0, Math.floor(text.length * share)).replace(/[\ud800-\udbff]$/, ''));
  }
  writer.addJson(kept);
  if (kept.length < json.length) writer.cut('maxResultBytes');
}
