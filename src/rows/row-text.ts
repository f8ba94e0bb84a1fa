import type { Rows, ToolResult, Truncation } from '../core/result.js';
import { counted } from '../util/counted.js';
import { parseJson, stringifyJson } from '../util/json.js';
import { joinWire, separateRows, toWire, unescapeJson, type Wire, wire } from './wire.js';

/** Whether the answer is a count of changed rows, with no rows of its own. */
export function isChangeCount(rows: Rows): boolean {
  return (
    rows.count === 0 &&
    rows.rowsAffected !== undefined &&
    !rows.columns &&
    !rows.truncated &&
    !rows.moreResults?.length
  );
}

/** The rows' escaped JSON as one text, with `separator` between them. */
export function joinRows({ pieces }: Rows, separator: string): Wire {
  const between = toWire(separator);
  return joinWire(pieces.map((piece) => separateRows(piece, between)));
}

/** The rows as one JSON value, escaped as inside a JSON string. */
export function escapedRowList(rows: Rows): Wire {
  if (isChangeCount(rows)) return wire`{\\"rowsAffected\\":${rows.rowsAffected as number}}`;
  return wire`[${joinRows(rows, ',')}]`;
}

/** The rows as values. Numbers that a double would round are bigints or Decimals. */
export function rowValues<Row = Record<string, unknown>>(rows: Rows): Row[] {
  return rows.count === 0 ? [] : (parseJson(unescapeJson(escapedRowList(rows))) as Row[]);
}

/** The whole result as JSON text, for interfaces that have no content blocks. */
export function resultJson(result: ToolResult): string {
  if (result.kind === 'rows')
    return unescapeJson(result.single ? joinRows(result, '') : escapedRowList(result));
  const texts = result.blocks.flatMap((block) => (block.type === 'text' ? [block.text] : []));
  return stringifyJson(
    result.structured ?? (texts.length === result.blocks.length ? texts.join('\n') : result.blocks),
  );
}

/** Plain text, not JSON, so that it cannot pass for a row. */
export function truncationNotice(result: ToolResult, { limit, value }: Truncation): string {
  // What is cut from a single document is items of its lists, and no rows.
  const count =
    result.kind === 'rows' &&
    !result.single &&
    (result.moreResults ?? []).reduce((sum, set) => sum + set.count, result.count);
  const kept = count === false ? '' : ` after ${counted(count, 'row')}`;
  const narrower =
    limit === 'maxRows' ? 'filter, aggregate or page the query' : 'ask for fewer rows or shorter values';
  return `Result cut${kept}: it reached the ${limit} limit of ${value}. To get the rest, ${narrower}, or ask the operator to raise ${limit}.`;
}
