import { Decimal, stringifyJson } from '../../../util/json.js';
import type { Fault } from '../errors.js';
import { TYPE } from './columns.js';
import { HEADER_BYTES, MAX_PAYLOAD } from './packet-stream.js';
import type { RowReader } from './row-reader.js';

/** One request to the server, as its packets. */
export interface Command {
  readonly bytes: Buffer;
  /** Whether the answer is a prepared statement. */
  readonly prepares?: boolean;
  /** Whether the answer is rows alone, without their columns. */
  readonly fetches?: boolean;
  /** Takes the rows. Without one they are dropped. */
  readonly reader?: RowReader;
  /** Is called once its reply has come, before those of later commands. */
  readonly onReply?: ((reply: { readonly fault: Fault | undefined }) => void) | undefined;
}

const COM = { quit: 0x01, query: 0x03, prepare: 0x16, execute: 0x17, fetch: 0x1c, reset: 0x1f } as const;
const UNSIGNED = 0x8000;
const MAX_LENGTH_BYTES = 9;

/** Adds headers to a payload that starts at `HEADER_BYTES`. */
function framed(packet: Buffer, end = packet.length): Buffer {
  if (end - HEADER_BYTES < MAX_PAYLOAD) {
    packet.writeUInt32LE(end - HEADER_BYTES);
    return packet.subarray(0, end);
  }
  const pieces: Buffer[] = [];
  for (let at = HEADER_BYTES, sequence = 0; at <= end; at += MAX_PAYLOAD, sequence++) {
    const payload = packet.subarray(at, Math.min(end, at + MAX_PAYLOAD));
    const header = Buffer.from([0, 0, 0, sequence]);
    header.writeUIntLE(payload.length, 0, 3);
    pieces.push(header, payload);
  }
  return Buffer.concat(pieces);
}

function withText(code: number, text = ''): Buffer {
  const packet = Buffer.allocUnsafe(HEADER_BYTES + 1 + Buffer.byteLength(text));
  packet[HEADER_BYTES] = code;
  packet.write(text, HEADER_BYTES + 1);
  return framed(packet);
}

export const QUIT: Command = { bytes: withText(COM.quit) };
/** Rolls back, and drops variables, locks, temporary tables and prepared statements. */
export const RESET: Command = { bytes: withText(COM.reset) };

export function query(text: string, reader?: RowReader): Command {
  return { bytes: withText(COM.query, text), reader };
}

export function prepare(text: string): Command {
  return { bytes: withText(COM.prepare, text), prepares: true };
}

export function fetchRows(id: number, count: number, reader: RowReader): Command {
  const packet = Buffer.alloc(HEADER_BYTES + 9);
  packet.writeUInt32LE(count, packet.writeUInt32LE(id, packet.writeUInt8(COM.fetch, HEADER_BYTES)));
  return { bytes: framed(packet), fetches: true, reader };
}

type Bound = readonly [type: number, value: bigint | number | string | null];

function bound(value: unknown): Bound {
  if (value === null || value === undefined) return [TYPE.null, null];
  if (typeof value === 'string') return [TYPE.varString, value];
  if (typeof value === 'number') return [TYPE.double, value];
  if (typeof value === 'boolean') return [TYPE.bigint, BigInt(value)];
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) return [TYPE.bigint, value];
  if (typeof value === 'bigint' && BigInt.asUintN(64, value) === value)
    return [TYPE.bigint | UNSIGNED, value];
  if (typeof value === 'bigint' || value instanceof Decimal) return [TYPE.decimal, value.toString()];
  return [TYPE.varString, stringifyJson(value)];
}

/** How many bytes of text these values are bound as. */
export function textBytesOf(values: readonly unknown[]): number {
  let bytes = 0;
  for (const [, value] of values.map(bound)) if (typeof value === 'string') bytes += Buffer.byteLength(value);
  return bytes;
}

export function execute(id: number, values: readonly unknown[], reader: RowReader, cursor: boolean): Command {
  const parameters = values.map(bound);
  const nullsAt = HEADER_BYTES + 10;
  const typesAt = nullsAt + ((parameters.length + 7) >> 3) + 1;
  let at = typesAt + 2 * parameters.length;
  let size = at;
  for (const [, value] of parameters)
    size += MAX_LENGTH_BYTES + (typeof value === 'string' ? Buffer.byteLength(value) : 0);

  const packet = Buffer.allocUnsafe(size).fill(0, 0, typesAt);
  packet[HEADER_BYTES] = COM.execute;
  packet.writeUInt32LE(id, HEADER_BYTES + 1);
  packet[HEADER_BYTES + 5] = Number(cursor);
  // One iteration, and the types follow.
  packet[HEADER_BYTES + 6] = 1;
  packet[typesAt - 1] = 1;
  for (const [index, [type, value]] of parameters.entries()) {
    packet.writeUInt16LE(type, typesAt + 2 * index);
    if (value === null) (packet[nullsAt + (index >> 3)] as number) |= 1 << (index & 7);
    else if (typeof value === 'bigint') at = packet.writeBigUInt64LE(BigInt.asUintN(64, value), at);
    else if (typeof value === 'number') at = packet.writeDoubleLE(value, at);
    else {
      at = writeLength(packet, Buffer.byteLength(value), at);
      at += packet.write(value, at);
    }
  }
  return { bytes: framed(packet, parameters.length > 0 ? at : nullsAt), reader };
}

function writeLength(packet: Buffer, length: number, at: number): number {
  if (length < 0xfb) return packet.writeUInt8(length, at);
  if (length <= 0xffff) return packet.writeUInt16LE(length, packet.writeUInt8(0xfc, at));
  if (length <= 0xffffff) return packet.writeUIntLE(length, packet.writeUInt8(0xfd, at), 3);
  return packet.writeBigUInt64LE(BigInt(length), packet.writeUInt8(0xfe, at));
}
