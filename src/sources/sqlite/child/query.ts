import type { Cell, Statement } from './driver.js';
import { RowAnswer } from './whole-text.js';

/** A statement as compiled for one version of the schema. */
export interface Query {
  readonly names: readonly string[];
  /** Each text cell comes as its JSON. `take` answers whether more rows are wanted. A stream may have millions. */
  run(values: readonly Cell[], take: (row: Cell[]) => boolean, isStream: boolean): void;
}

/** Gives the JSON of a text cell from what the driver gave. */
type ReadText = (cell: string) => string;

/** `node:sqlite` holds on to every cell that it passes to a function, until the statement gives a row itself. */
const ROWS_PER_STEP = 1000;

/** Set while a query runs. The driver never lets go of `rowFunction`, so that must hold no statement. */
let takeCells: ((cells: Cell[]) => number) | undefined;

export function rowFunction(...cells: Cell[]): number {
  return takeCells?.(cells) ?? RowAnswer.stop;
}

/** Stored text as a JSON string, or as `{"base64": …}` if its bytes are not valid in the database's encoding. */
export function textJson(bytes: Uint8Array, encoding: string): string {
  try {
    return JSON.stringify(new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes));
  } catch {
    return JSON.stringify({ base64: Buffer.from(bytes).toString('base64') });
  }
}

export function stepped(statement: Statement, names: readonly string[], readText: ReadText): Query {
  return {
    names,
    run(values, take) {
      for (const row of statement.iterate(...values) as Iterable<Cell[]>)
        if (!take(row.map((cell) => (typeof cell === 'string' ? readText(cell) : cell)))) break;
    },
  };
}

/** Runs `wrapped`, which passes the rows of `original` to `rowFunction`. */
export function collected(
  wrapped: Statement,
  original: Statement,
  names: readonly string[],
  encoding: string,
): Query {
  const run: Query['run'] = (values, take, isStream) => {
    const asWritten = new RowsAsWritten(original, values);
    let count = 0;
    let wantsMore = true;
    let firstCells: Cell[] | undefined;
    let awaitingBytes: Cell[] | undefined;
    takeCells = (someCells) => {
      // A very wide row comes in several calls.
      const cells = firstCells?.concat(someCells) ?? someCells;
      firstCells = cells.length < names.length ? cells : undefined;
      if (firstCells) return RowAnswer.next;
      if (!awaitingBytes && cells.some(mayHaveLostBytes)) {
        awaitingBytes = cells;
        return RowAnswer.wantsBytes;
      }
      let row =
        awaitingBytes?.map((cell, at) =>
          mayHaveLostBytes(cell) ? textJson(cells[at] as Uint8Array, encoding) : cell,
        ) ?? cells;
      awaitingBytes = undefined;
      if (row.some(mayBeRoundedInteger)) row = asWritten.restoreIntegers(row, count);
      count++;
      wantsMore = take(row);
      const pauses = isStream && count % ROWS_PER_STEP === 0;
      return wantsMore && !pauses ? RowAnswer.next : RowAnswer.stop;
    };
    try {
      if (!isStream) wrapped.get(...values);
      else for (const _pause of wrapped.iterate(...values)) if (!wantsMore) break;
    } finally {
      takeCells = undefined;
      asWritten.close();
    }
  };
  return { names, run };
}

function mayHaveLostBytes(cell: Cell): boolean {
  return typeof cell === 'string' && cell.includes('\ufffd');
}

function mayBeRoundedInteger(cell: Cell): boolean {
  return typeof cell === 'number' && Math.abs(cell) >= 2 ** 53 && Math.abs(cell) <= 2 ** 63;
}

/**
 * Reading from a subquery changes one thing: an integer in a column that SQLite takes for REAL, as it may in a
 * UNION, becomes a float. Where that can have cost digits, the query is also run as it was written.
 */
class RowsAsWritten {
  #rows: ReturnType<Statement['iterate']> | undefined;
  #position = 0;

  constructor(
    private readonly statement: Statement,
    private readonly values: readonly Cell[],
  ) {}

  restoreIntegers(row: readonly Cell[], position: number): Cell[] {
    this.#rows ??= this.statement.iterate(...this.values);
    let exact: Cell[] | undefined;
    for (; this.#position <= position; this.#position++) exact = this.#rows.next().value;
    return row.map((cell, at) => {
      const integer = exact?.[at];
      return typeof integer === 'bigint' && Number(integer) === cell ? integer : cell;
    });
  }

  close(): void {
    this.#rows?.return?.();
  }
}
