import type { Rows } from '../../core/result.js';
import { fromWire } from '../../rows/wire.js';
import type { Cell, Row } from './model.js';

const OPENING = '\\"';

/**
 * The rows of a result whose every value is text or NULL. Each is a JSON list, escaped as inside a JSON string.
 * Parsing that twice takes four times as long as cutting out the cells, nearly all of which hold no escape.
 */
export function cellsOf({ pieces }: Rows): Row[] {
  const text = fromWire(pieces.join(''));
  const rows: Row[] = [];
  let row: Cell[] = [];
  for (let at = text.indexOf('[') + 1; at > 0 && at < text.length; ) {
    if (text.startsWith(OPENING, at)) {
      const start = at + OPENING.length;
      const firstEscape = text.indexOf('\\', start);
      const end = closingQuote(text, firstEscape);
      const cell = text.slice(start, end);
      row.push(end === firstEscape ? cell : JSON.parse(`"${JSON.parse(`"${cell}"`)}"`));
      at = end + OPENING.length;
    } else if (text.startsWith('null', at)) {
      row.push(null);
      at += 'null'.length;
    } else throw new SyntaxError('a cell is not text');
    if (text[at] === ',') at++;
    else {
      rows.push(row);
      row = [];
      at = text.indexOf('[', at) + 1;
    }
  }
  return rows;
}

/** Where the `\"` that ends a cell is, from a backslash on. Within it, `\\` comes before what the cell's JSON escapes. */
function closingQuote(text: string, from: number): number {
  let at = from;
  while (text[at + 1] !== '"') {
    if (at < 0) throw new SyntaxError('a cell has no end');
    at = text.indexOf('\\', at + (text[at + 1] === '\\' && text[at + 2] === '\\' ? 4 : 2));
  }
  return at;
}
