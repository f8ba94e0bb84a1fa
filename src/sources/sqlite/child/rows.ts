import type { Rows } from '../../../core/result.js';
import { doubleJson } from '../../../rows/double.js';
import { invalidUtf8Warning } from '../../../rows/invalid-utf8.js';
import { RowWriter } from '../../../rows/row-writer.js';
import type { BoundValue, StatementRequest } from '../messages.js';
import type { Cell } from './driver.js';
import type { Query } from './query.js';

/** Runs a query and encodes its rows. A read stops at the limit; a write runs to its end. */
export function readRows({ names, run }: Query, request: StatementRequest, access: 'read' | 'write'): Rows {
  const writer = new RowWriter(request, request.shape);
  if (names.length > 0) writer.setColumns(names);
  const embeds = names.map((name) => request.jsonColumns?.includes(name));
  const json = (cell: Cell, index: number): string => {
    if (typeof cell !== 'string') return otherJson(cell);
    if (cell[0] === '"') return (embeds[index] && embeddedJson(JSON.parse(cell))) || cell;
    writer.warn(invalidUtf8Warning([names[index] as string]));
    return cell;
  };
  const cells: string[] = [];
  const take = (row: Cell[]): boolean => {
    let leastBytes = 0;
    for (const cell of row)
      if (typeof cell === 'string' || cell instanceof Uint8Array) leastBytes += cell.length;
    if (writer.admits(leastBytes)) {
      for (let index = 0; index < row.length; index++) cells[index] = json(row[index] as Cell, index);
      writer.addCells(cells);
    }
    return !writer.truncated || access === 'write';
  };
  run(request.values.map(driverValue), take, request.drains === true);
  return writer.finish();
}

function driverValue(value: BoundValue): Cell {
  return value !== null && typeof value === 'object' ? BigInt(value.integer) : value;
}

function otherJson(cell: Exclude<Cell, string>): string {
  if (typeof cell === 'number') return doubleJson(cell);
  if (!(cell instanceof Uint8Array)) return String(cell);
  return `"${Buffer.from(cell.buffer, cell.byteOffset, cell.length).toString('base64')}"`;
}

/** The text on one line, if it is JSON. */
function embeddedJson(text: string): string | undefined {
  try {
    JSON.parse(text);
    return text.replace(/[\n\r\t]/g, '');
  } catch {
    return undefined;
  }
}
