import type { Limits } from '../../../core/limits.js';
import type { Rows } from '../../../core/result.js';
import { joinRows } from '../../../rows/row-text.js';
import { RowWriter } from '../../../rows/row-writer.js';
import { unescapeJson } from '../../../rows/wire.js';
import type { SqlStatement } from '../../statement.js';
import { MAX_BYTES, MAX_ROWS, type Row, type StoredColumn } from '../model.js';
import { READ_LIMITS } from '../statement-queue.js';
import { type TableReader, tooManyRows } from '../table-reader.js';
import type { WriteStatement } from './write-statement.js';

export interface Returned {
  /** What the statement would have given as it was written. */
  readonly result: Rows;
  /** The cells of the columns that were asked for. Throws `Untrackable` if there were too many. */
  rows(): Row[];
}

/** Runs a write with a `RETURNING` list of ours, so that the engine itself names the rows that it wrote. */
export async function runReturning(
  reader: TableReader,
  write: WriteStatement,
  columns: readonly StoredColumn[],
  limits: Limits,
): Promise<Returned> {
  if (write.write.returning) return runWithOwnList(reader, write, columns, limits);
  const rows = await reader.run(
    appended(write, ` RETURNING ${reader.queries.cells(columns, write.alias)}`),
    READ_LIMITS,
    'array',
  );
  const warnings = rows.warnings?.filter(({ code }) => code !== 'invalid-utf8');
  const count = new RowWriter(limits).finish(rows.rowsAffected);
  return {
    result: { ...count, warnings: warnings?.length ? warnings : undefined },
    rows: () => reader.valuesOf(rows),
  };
}

/** Our columns follow the statement's own, after one whose name and value mark the place, and are cut off again. */
async function runWithOwnList(
  reader: TableReader,
  write: WriteStatement,
  columns: readonly StoredColumn[],
  limits: Limits,
): Promise<Returned> {
  const { mark } = write;
  const rows = await reader.run(
    appended(write, `, '${mark}' AS ${mark}, ${reader.queries.cells(columns, write.alias, mark)}`),
    {
      ...READ_LIMITS,
      maxRows: Math.max(MAX_ROWS, limits.maxRows + 1),
      maxResultBytes: MAX_BYTES + limits.maxResultBytes,
    },
  );
  const [open, close] = rows.shape === 'array' ? '[]' : '{}';
  const writer = new RowWriter(limits, rows.shape);
  writer.setColumns(rows.columns?.slice(0, -1 - columns.length) ?? []);
  const ours: string[] = [];
  for (const line of rows.count === 0 ? [] : unescapeJson(joinRows(rows, '\\n')).split('\n')) {
    const cut = line.indexOf(`,"${mark}"`);
    writer.addJson(line.slice(0, cut) + close);
    ours.push(open + line.slice(cut + 1));
  }
  if (rows.truncated) writer.cut(rows.truncated.limit);
  return {
    result: { ...writer.finish(rows.rowsAffected), warnings: rows.warnings },
    rows() {
      if (rows.truncated) throw tooManyRows();
      return ours.map((json) => Object.values<string>(JSON.parse(json)).slice(1));
    },
  };
}

function appended({ statement, clauses: { end } }: WriteStatement, clause: string): SqlStatement {
  return { ...statement, text: statement.text.slice(0, end) + clause + statement.text.slice(end) };
}
