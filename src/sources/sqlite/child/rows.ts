import { doubleJson } from '../../../core/double.js';
import type { Rows } from '../../../core/result.js';
import { RowWriter } from '../../../core/row-writer.js';
import type { BoundValue, StatementRequest } from '../messages.js';
import type { Cell } from './driver.js';
import type { Query } from './queries.js';

/** Runs a query and encodes its rows. A read stops at the limit; a write runs to its end. */
export function readRows({ names, run }: Query, request: StatementRequest, access: 'read' | 'write'): Rows {
  const writer = new RowWriter(request, request.shape);
  if (names.length > 0) writer.setColumns(names);
  const embeds = names.map((name) => request.jsonColumns?.includes(name));
  const cells: string[] = [];
  run(request.values.map(driverValue), (row) => {
    let leastBytes = 0;
    for (const cell of row)
      if (typeof cell === 'string' || cell instanceof Uint8Array) leastBytes += cell.length;
    if (writer.admits(leastBytes)) {
      for (let index = 0; index < row.length; index++)
        cells[index] = embeds[index] ? embeddedJson(row[index] as Cell) : cellJson(row[index] as Cell);
      writer.addCells(cells);
    }
    return !writer.truncated || access === 'write';
  });
  return writer.finish();
}

function driverValue(value: BoundValue): Cell {
  return value !== null && typeof value === 'object' ? BigInt(value.integer) : value;
}

function cellJson(cell: Cell): string {
  if (typeof cell === 'string') return JSON.stringify(cell);
  if (typeof cell === 'number') return doubleJson(cell);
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
