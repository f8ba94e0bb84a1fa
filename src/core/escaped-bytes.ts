import { escapeJson } from './wire.js';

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

/** A character's escape in a JSON string, escaped once more. */
const ESCAPES = Array.from({ length: BACKSLASH + 1 }, (_, code) =>
  escapedBytes(escapeJson(String.fromCharCode(code))),
);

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

/** UTF-8 text as a JSON string. */
export const encodeText: Encoder = (source, start, end, target, at) => {
  let to = quote(target, at);
  for (let from = start; from < end; from++) {
    const byte = source[from] as number;
    if (byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH) target[to++] = byte;
    else to = put(ESCAPES[byte] as Buffer, target, to);
  }
  return quote(target, to);
};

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
