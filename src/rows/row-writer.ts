import { isUtf8 } from 'node:buffer';
import type { RowLimits } from '../core/limits.js';
import type { RowShape, Rows, Truncation } from '../core/result.js';
import { MAX_WARNINGS, type Warning } from '../core/warning.js';
import { BoundedCache } from '../util/bounded-cache.js';
import { escapedBytes, Fixed, OVERHEAD, put, putJson } from './escaped-bytes.js';
import { invalidUtf8Warning, withBytesAsBase64 } from './invalid-utf8.js';
import { returnBuffer, takeBuffer } from './row-buffers.js';
import { inPieces } from './wire.js';

const FIRST_BUFFER_BYTES = 16 * 1024;
const PIECE_BYTES = 64 * 1024;
const NEWLINE = 0x0a;
const EMPTY = Buffer.alloc(0);
const layouts = new BoundedCache<string, RowLayout>(256);

/** The names of a result's columns, made unique, and the JSON that goes around their values. */
export class RowLayout {
  readonly columns: readonly string[];

  readonly suffixBytes: Buffer;
  /** What precedes each column's value. */
  readonly keys: readonly Fixed[];
  /** The most that a row takes beyond what its values expand to. */
  readonly overhead: number;

  /** The same columns come again and again, so layouts are kept. */
  static of(names: readonly string[], shape: RowShape): RowLayout {
    return layouts.obtain(JSON.stringify([shape, names]), () => new RowLayout(names, shape));
  }

  constructor(names: readonly string[], shape: RowShape) {
    const [open, close] = shape === 'object' ? ['{', '}'] : ['[', ']'];
    this.columns = uniqueNames(names);
    const prefixes = this.columns.map(
      (name, index) => (index === 0 ? open : ',') + (shape === 'object' ? `${JSON.stringify(name)}:` : ''),
    );

    this.keys = prefixes.map((prefix) => new Fixed(prefix));
    this.suffixBytes = escapedBytes(names.length === 0 ? open + close : close);
    this.overhead = this.keys.reduce((sum, prefix) => sum + prefix.length + OVERHEAD, OVERHEAD);
  }
}

function uniqueNames(names: readonly string[]): string[] {
  const taken = new Set(names);
  const lastSuffix = new Map<string, number>();
  return names.map((name) => {
    let suffix = lastSuffix.get(name);
    if (suffix === undefined) {
      lastSuffix.set(name, 1);
      return name;
    }
    do suffix++;
    while (taken.has(`${name}_${suffix}`));
    lastSuffix.set(name, suffix);
    taken.add(`${name}_${suffix}`);
    return `${name}_${suffix}`;
  });
}

/**
 * Collects a result's rows within the call's limits. Each `add` method answers false once the result
 * is full: a read should then stop, and a write should run to its end.
 */
export class RowWriter {
  /** Set by an engine that writes escaped bytes itself, between `reserve` and `commit`. */
  buffer: Buffer = EMPTY;
  layout: RowLayout | undefined;
  truncated: Truncation | undefined;
  #length = 0;
  #count = 0;
  /** How far the rows may grow before the memory budget is asked again. */
  #reserved = FIRST_BUFFER_BYTES;
  #drained = 0;
  #warnings: Warning[] | undefined;

  constructor(
    readonly limits: RowLimits,
    readonly shape: RowShape = 'object',
  ) {}

  setColumns(names: readonly string[]): void {
    this.layout = RowLayout.of(names, this.shape);
  }

  /** Adds a row from the JSON text of each cell, in the order given to `setColumns`. */
  addCells(cells: readonly string[]): boolean {
    const { keys, suffixBytes, overhead } = this.layout as RowLayout;
    let characters = 0;
    for (const cell of cells) characters += cell.length;
    if (!this.admits(characters)) return false;
    let at = this.reserve(characters * 6 + overhead);
    for (let index = 0; index < keys.length; index++) {
      at = putJson(cells[index] as string, this.buffer, (keys[index] as Fixed).put(this.buffer, at));
    }
    return this.commit(put(suffixBytes, this.buffer, at));
  }

  /** Adds any JSON value as a row, for stores whose results have no columns. It must be on one line. */
  addJson(json: string): boolean {
    if (!this.admits(json.length)) return false;
    const start = this.reserve(json.length * 6);
    return this.commit(putJson(json, this.buffer, start));
  }

  /** Whether one more row of at least this size fits. If not, the result counts as cut. */
  admits(leastBytes: number): boolean {
    if (this.truncated) return false;
    if (this.#count >= this.limits.maxRows) return this.cut('maxRows');
    return this.#length + leastBytes <= this.limits.maxResultBytes || this.cut('maxResultBytes');
  }

  /** Makes room in `buffer` for one row, and gives the offset at which it starts. */
  reserve(mostBytes: number): number {
    if (this.buffer === EMPTY) this.buffer = takeBuffer(FIRST_BUFFER_BYTES);
    const needed = this.#length + mostBytes + 1;
    if (needed > this.buffer.length) {
      const grown = takeBuffer(Math.max(needed, this.buffer.length * 2));
      this.buffer.copy(grown, 0, 0, this.#length);
      this.buffer = grown;
    }
    if (this.#count === 0) return 0;
    this.buffer[this.#length] = NEWLINE;
    return this.#length + 1;
  }

  /** Keeps the row that was written up to `end`, if it fits. */
  commit(end: number): boolean {
    if (end > this.limits.maxResultBytes) return this.cut('maxResultBytes');
    if (end > this.#reserved) {
      const reserved = end + PIECE_BYTES;
      if (this.limits.reserveMemory?.(reserved - this.#reserved) === false) return this.cut('maxResultBytes');
      this.#reserved = reserved;
    }
    this.#length = end;
    this.#count++;
    if (end > PIECE_BYTES && this.limits.drain) {
      this.limits.drain(this.finish());
      this.#drained += this.#count;
      this.#length = this.#count = 0;
    }
    return true;
  }

  /** Attaches a warning to the result. Repeats are dropped. */
  warn(warning: Warning): void {
    this.#warnings ??= [];
    const isNew = this.#warnings.every(({ message }) => message !== warning.message);
    if (isNew && this.#warnings.length < MAX_WARNINGS) this.#warnings.push(warning);
  }

  cut(limit: Truncation['limit']): false {
    this.truncated ??= { limit, value: this.limits[limit] };
    return false;
  }

  /** `rowsAffected` is for a statement that changes data; it is shown when no columns come back. */
  finish(rowsAffected?: number): Rows {
    const written = this.buffer.subarray(0, this.#length);
    const bytes = isUtf8(written) ? written : this.#withValidText(written);
    const pieces = inPieces(bytes.length, (start, end) => bytes.toString('latin1', start, end));
    if (this.buffer !== EMPTY) returnBuffer(this.buffer);
    this.buffer = EMPTY;
    const columns = this.layout?.columns;
    const shape = columns ? this.shape : 'object';
    return {
      kind: 'rows',
      columns,
      shape,
      pieces,
      count: this.#count,
      before: this.#drained,
      truncated: this.truncated,
      rowsAffected,
      warnings: this.#warnings,
    };
  }

  #withValidText(bytes: Buffer): Buffer {
    const indexes = new Set<number>();
    const rows: string[] = [];
    let length = -1;
    for (const row of bytes.toString('latin1').split('\n')) {
      const valid = withBytesAsBase64(row, (index) => indexes.add(index));
      length += valid.length + 1;
      if (length <= this.limits.maxResultBytes || this.limits.drain) rows.push(valid);
      else this.cut('maxResultBytes');
    }
    this.#count = rows.length;
    this.warn(invalidUtf8Warning(this.layout?.columns.filter((_, index) => indexes.has(index)) ?? []));
    return Buffer.from(rows.join('\n'), 'latin1');
  }
}
