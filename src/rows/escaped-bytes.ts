import { escapeJson, inPieces, PIECE_BYTES, type Wire } from './wire.js';

// Writers of a row's JSON, escaped as inside a JSON string. Each returns the offset after what it wrote.

/** Copies one value from an engine's bytes. It writes at most `EXPANSION` bytes for each one read, plus `OVERHEAD`. */
export type Encoder = (source: Buffer, start: number, end: number, target: Buffer, at: number) => number;

export const EXPANSION = 7;
export const OVERHEAD = 8;
export const NULL = Buffer.from('null');

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SPACE = 0x20;
/** Up to this length, a loop beats the calls into native code. */
const SHORT_TEXT = 256;

/** Gives a view of a buffer, keeping the last, since row after row uses the same one. */
class ViewCache {
  #buffer: Buffer | undefined;
  #view: DataView | undefined;

  of(buffer: Buffer): DataView {
    if (buffer !== this.#buffer) {
      this.#buffer = buffer;
      this.#view = new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
    }
    return this.#view as DataView;
  }
}
const sourceView = new ViewCache();
const targetView = new ViewCache();

/** Fixed text, such as a row's keys, that is written four bytes at a time. It may overwrite three after its end. */
export class Fixed {
  readonly length: number;
  readonly #words: Int32Array;

  constructor(json: string) {
    const bytes = escapedBytes(json);
    const padded = Buffer.concat([bytes], (bytes.length + 3) & ~3);
    this.length = bytes.length;
    this.#words = Int32Array.from({ length: padded.length / 4 }, (_, index) => padded.readInt32LE(index * 4));
  }

  put(target: Buffer, at: number): number {
    const words = this.#words;
    const view = targetView.of(target);
    for (let index = 0; index < words.length; index++)
      view.setInt32(at + index * 4, words[index] as number, true);
    return at + this.length;
  }
}

/** Where in ESCAPES a character's escape in a JSON string is, and where the same escaped once more. */
const [ONCE, TWICE] = [0, BACKSLASH + 1];
const ESCAPES = [(json: string) => Buffer.from(json), escapedBytes].flatMap((encode) =>
  Array.from({ length: TWICE }, (_, code) => encode(escapeJson(String.fromCharCode(code)))),
);

/** The same, each padded to two words. */
const ESCAPE_WORDS = new DataView(new ArrayBuffer(ESCAPES.length * 8));
for (const [code, bytes] of ESCAPES.entries()) new Uint8Array(ESCAPE_WORDS.buffer).set(bytes, code * 8);
const ESCAPE_LENGTHS = Uint8Array.from(ESCAPES, ({ length }) => length);

export function escapedBytes(json: string): Buffer {
  return Buffer.from(escapeJson(json));
}

/** Quicker than `Buffer.copy` for the few bytes that a cell or a key has. */
export function copyBytes(
  source: Uint8Array,
  start: number,
  end: number,
  target: Buffer,
  at: number,
): number {
  let to = at;
  for (let from = start; from < end; from++) target[to++] = source[from] as number;
  return to;
}

export function put(bytes: Uint8Array, target: Buffer, at: number): number {
  return copyBytes(bytes, 0, bytes.length, target, at);
}

export function quote(target: Buffer, at: number): number {
  target[at] = BACKSLASH;
  target[at + 1] = QUOTE;
  return at + 2;
}

/** For text that needs no escapes, such as base64. */
export function quoted(ascii: string, target: Buffer, at: number): number {
  const start = quote(target, at);
  return quote(target, start + target.write(ascii, start, 'latin1'));
}

/** Writes JSON text, at most six bytes for each character. */
export function putJson(json: string, target: Buffer, at: number): number {
  let to = at;
  let index = 0;
  for (const length = json.length > SHORT_TEXT ? 0 : json.length; index < length; index++) {
    const code = json.charCodeAt(index);
    if (code < SPACE || code > 0x7ff) break;
    if (code === QUOTE || code === BACKSLASH) target[to++] = BACKSLASH;
    if (code > 0x7f) target[to++] = 0xc0 | (code >> 6);
    target[to++] = code > 0x7f ? 0x80 | (code & 0x3f) : code;
  }
  return index === json.length ? to : to + target.write(escapeJson(json.slice(index)), to);
}

/**
 * Sets the high bit of the first of four bytes that needs an escape, and maybe of later ones. A term sets
 * it where a byte is below its subtrahend.
 */
function specialBytes(word: number): number {
  const quotes = word ^ 0x22222222;
  const backslashes = word ^ 0x5c5c5c5c;
  const below =
    ((word - 0x20202020) & ~word) |
    ((quotes - 0x01010101) & ~quotes) |
    ((backslashes - 0x01010101) & ~backslashes);
  return below & 0x80808080;
}

/** UTF-8 text as a JSON string. It may overwrite some bytes after its end; what is past the target's is dropped. */
export const encodeText: Encoder = (source, start, end, target, at) =>
  quote(target, escapeInto(source, start, end, target, quote(target, at), TWICE));

let scratch: Buffer | undefined;

/** Text as it stands between the quotes of a JSON string. For a long one, this takes a third of `escapeJson`'s time. */
export function escapedPieces(text: string): Wire[] {
  const bytes = Buffer.from(text);
  scratch ??= Buffer.allocUnsafeSlow(PIECE_BYTES * EXPANSION);
  const target = scratch;
  return inPieces(bytes.length, (start, end) =>
    target.toString('latin1', 0, escapeInto(bytes, start, end, target, 0, ONCE)),
  );
}

function escapeInto(
  source: Buffer,
  start: number,
  end: number,
  target: Buffer,
  at: number,
  escapes: number,
): number {
  const input = sourceView.of(source);
  const output = targetView.of(target);
  const wordsEnd = Math.min(end, source.length - 3);
  const wordsRoom = target.length - 12;
  let from = start;
  let to = at;
  // Whole words are copied, and what was one too many is then written over.
  while (from < wordsEnd && to < wordsRoom) {
    const word = input.getInt32(from, true);
    output.setInt32(to, word, true);
    const special = specialBytes(word);
    if (special === 0) {
      from += 4;
      to += 4;
      continue;
    }
    const plain = (31 - Math.clz32(special & -special)) >> 3;
    from += plain;
    to += plain;
    if (from >= end) break;
    const entry = escapes + input.getUint8(from++);
    output.setInt32(to, ESCAPE_WORDS.getInt32(entry * 8, true), true);
    output.setInt32(to + 4, ESCAPE_WORDS.getInt32(entry * 8 + 4, true), true);
    to += ESCAPE_LENGTHS[entry] as number;
  }
  for (; from < end; from++) {
    const byte = source[from] as number;
    if (byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH) target[to++] = byte;
    else to = put(ESCAPES[escapes + byte] as Buffer, target, to);
  }
  return to - (from - end);
}

/** Valid JSON text. It drops the white space between tokens and keeps all else, so numbers keep their digits. */
export const encodeJson: Encoder = (source, start, end, target, at) => {
  let to = at;
  let inString = false;
  let escaped = false;
  for (let from = start; from < end; from++) {
    const byte = source[from] as number;
    if (byte === QUOTE || byte === BACKSLASH) target[to++] = BACKSLASH;
    if (byte === QUOTE && !escaped) inString = !inString;
    escaped = byte === BACKSLASH && !escaped;
    if (inString || byte > SPACE) target[to++] = byte;
  }
  return to;
};
