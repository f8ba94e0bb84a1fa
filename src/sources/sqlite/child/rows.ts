import { doubleJson } from '../../../core/double.js';
import type { Rows } from '../../../core/result.js';
import { RowLayout, RowWriter } from '../../../core/row-writer.js';
import type { BoundValue, StatementRequest } from '../messages.js';
import type { Statement } from './driver.js';

type Cell = null | bigint | number | string | Uint8Array;

interface Described extends Pick<StatementRequest, 'shape' | 'jsonColumns'> {
  readonly compilations: number;
  readonly layout: RowLayout | undefined;
  readonly encoders: readonly ((cell: Cell) => string)[];
}

/** Asking for a statement's columns costs more than a key lookup, and they change only when it is compiled. */
const described = new WeakMap<Statement, Described>();
let compilations = 0;

export function noteCompilation(): void {
  compilations++;
}

/** Runs a statement and encodes its rows. A read stops at the limit; a write runs to its end. */
export function readRows(statement: Statement, request: StatementRequest, access: 'read' | 'write'): Rows {
  const writer = new RowWriter(request, request.shape);
  let encoders: Described['encoders'] | undefined;
  const cells: string[] = [];
  for (const row of statement.iterate(...request.values.map(driverValue)) as Iterable<Cell[]>) {
    encoders ??= describe(statement, request, writer);
    let leastBytes = 0;
    for (const cell of row)
      if (typeof cell === 'string' || cell instanceof Uint8Array) leastBytes += cell.length;
    if (writer.admits(leastBytes)) {
      for (const [index, encode] of encoders.entries()) cells[index] = encode(row[index] as Cell);
      writer.addCells(cells);
    }
    if (writer.truncated && access === 'read') break;
  }
  if (!encoders) describe(statement, request, writer);
  return writer.finish();
}

function driverValue(value: BoundValue): Cell {
  if (value === null || typeof value === 'string') return value;
  return 'integer' in value ? BigInt(value.integer) : Number(value.real);
}

/** Runs after the first step, which compiles the statement again if its table has changed. */
function describe(
  statement: Statement,
  { jsonColumns }: StatementRequest,
  writer: RowWriter,
): Described['encoders'] {
  let known = described.get(statement);
  if (
    known?.compilations !== compilations ||
    known.shape !== writer.shape ||
    jsonColumns ||
    known.jsonColumns
  ) {
    const names = statement.columns().map(({ name }) => name);
    const layout = names.length > 0 ? RowLayout.of(names, writer.shape) : undefined;
    const encoders = names.map((name) => (jsonColumns?.includes(name) ? embeddedJson : cellJson));
    known = { compilations, shape: writer.shape, jsonColumns, layout, encoders };
    described.set(statement, known);
  }
  writer.layout = known.layout;
  return known.encoders;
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
