import { escapeJson, toWire } from '../../core/wire.js';

/**
 * Copies one value from Postgres's text form to its JSON, escaped as inside a JSON string, and returns
 * the offset after it. It writes at most `EXPANSION` bytes for each one read, plus `OVERHEAD`.
 */
export type Encoder = (source: Buffer, start: number, end: number, target: Buffer, at: number) => number;

export const EXPANSION = 7;
export const OVERHEAD = 8;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SPACE = 0x20;

/** A character's escape in a JSON string, escaped once more. */
const ESCAPES = Array.from({ length: BACKSLASH + 1 }, (_, code) =>
  Buffer.from(escapeJson(escapeJson(String.fromCharCode(code)))),
);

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

export function escapedBytes(json: string): Buffer {
  return Buffer.from(toWire(escapeJson(json)), 'latin1');
}

function quote(target: Buffer, at: number): number {
  target[at] = BACKSLASH;
  target[at + 1] = QUOTE;
  return at + 2;
}

function quoted(ascii: string, target: Buffer, at: number): number {
  const start = quote(target, at);
  return quote(target, start + target.write(ascii, start, 'latin1'));
}

export const NULL = Buffer.from('null');
const TRUE = Buffer.from('true');
const FALSE = Buffer.from('false');

export const encodeText: Encoder = (source, start, end, target, at) => {
  let to = quote(target, at);
  for (let from = start; from < end; from++) {
    const byte = source[from] as number;
    if (byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH) target[to++] = byte;
    else to = put(ESCAPES[byte] as Buffer, target, to);
  }
  return quote(target, to);
};

/** NaN and the infinities end in a letter, and JSON has no number for them. */
const encodeNumber: Encoder = (source, start, end, target, at) =>
  (source[end - 1] as number) > 0x39
    ? encodeText(source, start, end, target, at)
    : copyBytes(source, start, end, target, at);

const encodeBoolean: Encoder = (source, start, _end, target, at) =>
  put(source[start] === 0x74 ? TRUE : FALSE, target, at);

/** Drops the white space between tokens and keeps all else, so numbers keep their digits. */
const encodeJson: Encoder = (source, start, end, target, at) => {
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

const encodeBytea: Encoder = (source, start, end, target, at) =>
  source[start + 1] === 0x78 || start === end
    ? quoted(Buffer.from(source.toString('latin1', start + 2, end), 'hex').toString('base64'), target, at)
    : encodeText(source, start, end, target, at);

/** `infinity`, years before Christ and years past 9999 have no plain ISO form, and keep the engine's text. */
function isPlainTimestamp(source: Buffer, start: number, end: number): boolean {
  return source[start + 10] === SPACE && end - start > 18 && (source[end - 1] as number) <= 0x39;
}

const encodeTimestamp: Encoder = (source, start, end, target, at) => {
  const after = encodeText(source, start, end, target, at);
  if (isPlainTimestamp(source, start, end)) target[at + 12] = 0x54;
  return after;
};

const ZONED = /^(.{10}) (.{8})(\.\d+)?([+-])(\d\d)(?::(\d\d))?(?::(\d\d))?$/;

const encodeTimestampTz: Encoder = (source, start, end, target, at) => {
  if (!isPlainTimestamp(source, start, end)) return encodeText(source, start, end, target, at);
  if (source[end - 3] === 0x2b && source[end - 2] === 0x30 && source[end - 1] === 0x30) {
    const after = copyBytes(source, start, end - 3, target, quote(target, at));
    target[at + 12] = 0x54;
    target[after] = 0x5a;
    return quote(target, after + 1);
  }
  const [, date, time, fraction = '', sign, hours, minutes = 0, seconds = 0] =
    ZONED.exec(source.toString('latin1', start, end)) ?? [];
  const offset =
    (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * (sign === '-' ? -1000 : 1000);
  const instant = new Date(Date.parse(`${date}T${time}Z`) - offset);
  if (Number.isNaN(instant.getTime())) return encodeText(source, start, end, target, at);
  return quoted(`${instant.toISOString().slice(0, -5)}${fraction}Z`, target, at);
};

export const JSON_TYPES: readonly number[] = [114, 3802];

/** By type OID. Every other type is sent as the engine's text. */
export const ENCODERS: ReadonlyMap<number, Encoder> = new Map([
  [16, encodeBoolean],
  [17, encodeBytea],
  ...[20, 21, 23, 26].map((oid): [number, Encoder] => [oid, copyBytes]),
  ...[700, 701, 1700].map((oid): [number, Encoder] => [oid, encodeNumber]),
  ...JSON_TYPES.map((oid): [number, Encoder] => [oid, encodeJson]),
  [1114, encodeTimestamp],
  [1184, encodeTimestampTz],
]);
