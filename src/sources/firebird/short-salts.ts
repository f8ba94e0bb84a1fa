import type { XdrReader } from 'node-firebird/lib/wire/serialize.js';

/** op_cont_auth, op_accept_data and op_cond_accept. */
const SIGN_IN_REPLIES = new Set([92, 94, 98]);
const mended = new WeakSet<object>();

/**
 * The server drops a salt's leading zeros, and the driver then looks for the key after it at a rounded
 * offset. Unmended, one login in sixteen is always refused, and one in 256 ends the process.
 */
export function acceptShortSalts({ prototype }: typeof XdrReader): void {
  if (mended.has(prototype)) return;
  mended.add(prototype);
  const { readArray } = prototype;
  prototype.readArray = function (this: XdrReader) {
    const data = readArray.call(this);
    return data && SIGN_IN_REPLIES.has(this.buffer.readInt32BE(0)) ? withKeyWhereExpected(data) : data;
  };
}

/** The data is a salt and a key, each after its length in two bytes. */
function withKeyWhereExpected(data: Buffer<ArrayBuffer>): Buffer<ArrayBuffer> {
  const keyAt = data.length > 2 ? data.readUInt16LE(0) + 4 : data.length;
  if (keyAt >= data.length || keyAt + data.readUInt16LE(keyAt - 2) !== data.length) return data;
  return Buffer.concat([Buffer.concat([data], (keyAt + 1) & ~3), data.subarray(keyAt)]);
}
