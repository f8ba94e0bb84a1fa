import type Transaction from 'node-firebird/lib/wire/transaction.js';
import type { RowWriter } from '../../rows/row-writer.js';
import { binaryJson } from '../../sql/values.js';
import type { Attachment, Done } from './driver.js';
import { type BlobCell, textJson } from './values.js';

const LAST_SEGMENT = 2;

/** A blob as JSON, read for as long as the writer has room for it. */
export async function readBlob(
  wire: Attachment,
  transaction: Transaction,
  { id, isText }: BlobCell,
  writer: RowWriter,
  ask: <T>(send: (done: Done<T>) => void) => Promise<T>,
): Promise<string> {
  const blob = await ask((done) => wire.openBlob(id, transaction, done));
  const segments: Buffer[] = [];
  for (let length = 0, ended = false; !ended && writer.admits(length); ) {
    const { buffer = Buffer.alloc(0), handle } = await ask<{ buffer?: Buffer; handle: number }>((done) =>
      wire.getSegment(blob, done),
    );
    for (let at = 0; at < buffer.length; ) {
      const segment = buffer.subarray(at + 2, at + 2 + buffer.readUInt16LE(at));
      segments.push(segment);
      length += segment.length;
      at += segment.length + 2;
    }
    ended = handle === LAST_SEGMENT;
  }
  wire.closeBlob(blob);
  const bytes = Buffer.concat(segments);
  return isText ? textJson(bytes) : binaryJson(bytes);
}
