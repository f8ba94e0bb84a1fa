import type { Rows } from '../../../core/result.js';
import { RowWriter } from '../../../core/row-writer.js';
import type { StatementRequest } from '../messages.js';
import type { Statement } from './driver.js';

type Cell = null | bigint | number | string | Uint8Array;

/** Runs a statement and encodes its rows. A read stops at the limit; a write runs to its end. */
export function readRows(statement: Statement, request: StatementRequest, access: 'read' | 'write'): Rows {
  const writer = new RowWriter(request, request.shape);
  const values = request.values.map((value) =>
    value !== null && typeof value === 'object' ? BigInt(value.integer) : value,
  );
  let encoders: ((cell: Cell) => string)[] | undefined;
  // Names are read after the first step, which compiles the statement again if its table has changed.
  const describe = (): ((cell: Cell) => string)[] => {
    const names = statement.columns().map(({ name }) => name);
    if (names.length > 0) writer.setColumns(names);
    return names.map((name) => (request.jsonColumns?.includes(name) ? embeddedJson : cellJson));
  };
  for (const row of statement.iterate(...values) as Iterable<Cell[]>) {
    encoders ??= describe();
    let leastBytes = 0;
    for (const cell of row)
      if (typeof cell === 'string' || cell instanceof Uint8Array) leastBytes += cell.length;
    const fits =
      writer.admits(leastBytes) &&
      writer.addCells(encoders.map((encode, index) => encode(row[index] as Cell)));
    if (!fits && access === 'read') break;
  }
  if (!encoders) describe();
  return writer.finish();
}

function cellJson(cell: Cell): string {
  if (typeof cell === 'string') return JSON.stringify(cell);
  if (typeof cell === 'number' && !Number.isFinite(cell)) return `"${cell}"`;
  if (!(cell instanceof Uint8Array)) return String(cell);
  return `"${Buffer.from(cell.buffer, cell.byteOffset, cell.length).toString('base64')}"`;
}

function embeddedJson(cell: Cell): string {
  if (typeof cell !== 'string') return cellJson(cell);
  try {
    JSON.parse(cell);
    return cell.replace(/[\n\r\t]/g, '');
  } catch {
    return cellJson(cell);
  }
}
