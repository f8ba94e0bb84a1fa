import type { RowShape, Rows } from '../../../core/result.js';
import { type Encoder, EXPANSION, encodeText, type Fixed, NULL, put } from '../../../rows/escaped-bytes.js';
import { RowLayout, type RowWriter } from '../../../rows/row-writer.js';
import { noticeWarning, type ServerFault } from '../errors.js';
import type { TypeEncoders } from '../types.js';
import { lengthAt } from './message-stream.js';

const COUNTED_COMMAND = /^(?:INSERT \d+|UPDATE|DELETE|MERGE) (\d+)$/;

/** The columns of a result, from a RowDescription message. A prepared statement keeps its own. */
export class Columns {
  readonly names: string[] = [];
  readonly types: number[] = [];
  #plan: RowPlan | undefined;

  constructor(message: Buffer, start: number) {
    let at = start + 2;
    for (let left = message.readInt16BE(start); left > 0; left--) {
      const nameEnd = message.indexOf(0, at);
      this.names.push(message.toString('utf8', at, nameEnd));
      this.types.push(message.readUInt32BE(nameEnd + 7));
      at = nameEnd + 19;
    }
  }

  /** Undefined until every column's type is known. */
  plan(shape: RowShape, known: TypeEncoders): RowPlan | undefined {
    if (this.#plan?.shape === shape) return this.#plan;
    const encoders = this.types.map((oid) => known.get(oid));
    if (!encoders.every((encoder) => encoder !== undefined)) return undefined;
    this.#plan = { shape, layout: RowLayout.of(this.names, shape), encoders };
    return this.#plan;
  }
}

interface RowPlan {
  readonly shape: RowShape;
  readonly layout: RowLayout;
  readonly encoders: readonly Encoder[];
}

/** Copies DataRow messages into a RowWriter, with no row objects between. */
export class RowReader {
  columns: Columns | undefined;
  /** The command tag, such as `UPDATE 3`. */
  tag = '';
  #plan: RowPlan | undefined;
  /** Rows that came before their types were known. */
  readonly #held: Buffer[] = [];
  #heldBytes = 0;
  #heldAll = true;

  constructor(
    readonly writer: RowWriter,
    private readonly types: TypeEncoders,
  ) {}

  get waitsForTypes(): boolean {
    return this.columns !== undefined && this.#plan === undefined;
  }

  describe(columns: Columns): void {
    this.columns = columns;
    this.#plan = columns.plan(this.writer.shape, this.types);
    this.writer.layout = this.#plan?.layout;
  }

  /** Whether a row of this length on the wire could fit, judged before any of it is buffered. */
  admits(length: number): boolean {
    // No encoding is shorter than half of the engine's text: base64 is two thirds of hex.
    const leastBytes = (length - 4 * (this.columns?.names.length ?? 0)) >> 1;
    if (this.#plan) return this.writer.admits(leastBytes);
    const { maxRows, maxResultBytes } = this.writer.limits;
    this.#heldAll &&= this.#held.length < maxRows && this.#heldBytes + leastBytes <= maxResultBytes;
    this.#heldBytes += leastBytes;
    return this.#heldAll;
  }

  read(message: Buffer, start: number, end: number): void {
    if (!this.#plan) {
      this.#held.push(Buffer.from(message.subarray(start, end)));
      return;
    }
    const { encoders, layout } = this.#plan;
    const { keys, suffixBytes, overhead } = layout;
    let to = this.writer.reserve((end - start) * EXPANSION + overhead);
    const target = this.writer.buffer;
    let from = start + 2;
    for (let column = 0; column < encoders.length; column++) {
      to = (keys[column] as Fixed).put(target, to);
      const length = lengthAt(message, from);
      from += 4;
      if (length < 0) to = put(NULL, target, to);
      else {
        to = (encoders[column] as Encoder)(message, from, from + length, target, to);
        from += length;
      }
    }
    this.writer.commit(put(suffixBytes, target, to));
  }

  /** Takes a line of COPY's output. */
  readLine(message: Buffer, start: number, end: number): void {
    const { keys, suffixBytes, overhead } = this.writer.layout as RowLayout;
    const at = this.writer.reserve((end - start) * EXPANSION + overhead);
    const target = this.writer.buffer;
    const last = message[end - 1] === 0x0a ? end - 1 : end;
    const to = encodeText(message, start, last, target, (keys[0] as Fixed).put(target, at));
    this.writer.commit(put(suffixBytes, target, to));
  }

  notice(notice: ServerFault): void {
    this.writer.warn(noticeWarning(notice));
  }

  /** If it `waitsForTypes`, they must have been learnt. */
  finish(): Rows {
    if (this.waitsForTypes) this.describe(this.columns as Columns);
    for (const row of this.#held) if (this.admits(row.length)) this.read(row, 0, row.length);
    if (!this.#heldAll)
      this.writer.cut(this.#held.length < this.writer.limits.maxRows ? 'maxResultBytes' : 'maxRows');
    // Without columns, any number in the tag counts rows, as in CREATE TABLE AS.
    const count = this.writer.layout
      ? COUNTED_COMMAND.exec(this.tag)?.[1]
      : (/ (\d+)$/.exec(this.tag)?.[1] ?? '0');
    return this.writer.finish(count === undefined ? undefined : Number(count));
  }

  /** Gives the values whose types could not be looked up as Postgres's text. */
  finishWithUnknownTypes(): Rows {
    const { names, types } = this.columns as Columns;
    const { shape } = this.writer;
    this.writer.layout = RowLayout.of(names, shape);
    this.#plan = {
      shape,
      layout: this.writer.layout,
      encoders: types.map((oid) => this.types.get(oid) ?? encodeText),
    };
    const unknown = names.filter((_, index) => !this.types.get(types[index] as number));
    this.writer.warn({
      code: 'inexact-value',
      message: `The write was committed, but the types of these columns could not be looked up, so an array in them is Postgres's text: ${unknown.join(', ')}.`,
    });
    return this.finish();
  }
}
