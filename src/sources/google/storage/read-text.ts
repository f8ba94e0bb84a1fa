import { isUtf8 } from 'node:buffer';
import type { Call } from '../../../core/call.js';
import { AgentError, ArgumentError } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import type { HttpResponse } from '../../../net/http/client.js';
import { documentOf } from '../../../net/rest/results.js';
import { crc32c } from '../crc32c.js';
import { isCompressed, verifyChecksum } from './checksums.js';

// A range gives the characters that start in it, so that consecutive ranges give each character once.

/** The most bytes that follow a character's first in UTF-8. */
const MAX_CONTINUATION_BYTES = 3;

export interface ByteRange {
  /** Undefined for the end of an object, whose size is not known yet. */
  readonly first: number | undefined;
  readonly last: number;
  /** Reaches far enough to finish the last character. */
  readonly header: string;
}

export function byteRange(text: string): ByteRange | undefined {
  if (!text) return undefined;
  const [whole, first, last] = /^bytes=(?=.*\d)(\d*)-(\d*)$/.exec(text) ?? [];
  if (!whole || (first && last && Number(first) > Number(last)))
    throw new ArgumentError('range must be like bytes=0-999, bytes=500- or bytes=-500');
  if (!first || !last) return { first: first ? Number(first) : undefined, last: Infinity, header: text };
  const header = `bytes=${first}-${BigInt(last) + BigInt(MAX_CONTINUATION_BYTES)}`;
  return { first: Number(first), last: Number(last), header };
}

/** The index of the first character that starts at `index` or after it. */
function characterStart(bytes: Buffer, index: number): number {
  let start = index;
  while (start - index < MAX_CONTINUATION_BYTES && (bytes[start] ?? 0) >> 6 === 0b10) start++;
  return start;
}

/** `offset` is where the text starts, if that is not where the range does. */
function charactersIn(range: ByteRange, bytes: Buffer, { headers }: HttpResponse) {
  const sentFrom = Number(/^bytes (\d+)-/.exec(String(headers['content-range']))?.[1] ?? 0);
  const first = range.first ?? sentFrom;
  const start = first === 0 ? 0 : characterStart(bytes, first - sentFrom);
  const end = characterStart(bytes, Math.min(range.last + 1 - sentFrom, bytes.length));
  return {
    text: bytes.subarray(start, end),
    offset: sentFrom + start === first ? undefined : sentFrom + start,
  };
}

export async function readText(
  response: HttpResponse,
  range: ByteRange | undefined,
  call: Call,
): Promise<Rows> {
  // Cloud Storage ignores the range of such an object, or gives a part that cannot be decompressed.
  if (range && isCompressed(response)) {
    await response.discard();
    throw new AgentError('the object is stored compressed, so it can only be read whole.');
  }
  const { maxResultBytes } = call.limits;
  const advice = range ? 'Ask for a smaller range.' : 'Read it in parts, with range.';
  const tooLarge = (): Error =>
    new AgentError(`as JSON, that is more than the maxResultBytes limit of ${maxResultBytes}. ${advice}`);

  const bytes = await response.bytes(maxResultBytes);
  if (bytes.length > maxResultBytes) throw tooLarge();
  verifyChecksum(response, crc32c(bytes));
  const { text, offset } = range ? charactersIn(range, bytes, response) : { text: bytes, offset: undefined };
  if (!isUtf8(text)) throw new AgentError('the object is not UTF-8 text.');
  const contentType = response.headers['content-type'];
  const document = documentOf({ content: text.toString(), contentType, size: text.length, offset }, call);
  if (document.truncated) throw tooLarge();
  return document;
}
