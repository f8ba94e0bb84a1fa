import { LosslessNumber } from 'lossless-json';
import { csvLine } from '../../../core/csv.js';

/** A value as the server wrote it. A number is never parsed for display, so it keeps every digit. */
export interface Cell {
  readonly kind: 'null' | 'text' | 'number' | 'json';
  readonly text: string;
}

export interface Grid {
  readonly columns: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
}

const NULL: Cell = { kind: 'null', text: 'NULL' };
const STRUCTURE = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]/g;
const FENCED = /^<(untrusted-\w+)>[^\n]*\n(.*)\n<\/\1>[^\n]*$/s;
/** Documents that share few fields would make a grid of mostly nothing. */
const MOST_CELLS = 5_000_000;

export const unfenced = (text: string): string => FENCED.exec(text)?.[2] ?? text;

/** The items of an array, or an object's keys and values in turn, as JSON text and in their written order. */
function partsOf(json: string): string[] {
  const parts: string[] = [];
  let depth = 0;
  let from = 0;
  for (const { 0: token, index } of json.matchAll(STRUCTURE)) {
    if (token === '{' || token === '[') {
      if (depth++ === 0) from = index + 1;
    } else if (token === '}' || token === ']' ? --depth === 0 : depth === 1 && token.length === 1) {
      parts.push(json.slice(from, index).trim());
      from = index + 1;
    }
  }
  return parts.filter(Boolean);
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function cellOf(json: string): Cell {
  if (json === 'null') return NULL;
  if (json.startsWith('"')) return { kind: 'text', text: JSON.parse(json) };
  return { kind: /^[-\d]/.test(json) ? 'number' : 'json', text: json };
}

/** Reads the `table` format: a list of names, then a list of values on each line. */
export function gridOfLists(text: string): Grid | undefined {
  const lines = text.split('\n');
  if (!lines.every((line) => line.startsWith('[') && isJson(line))) return undefined;
  const [names = [], ...rows] = lines.map((line) => partsOf(line).map(cellOf));
  const isTable =
    names.every(({ kind }) => kind === 'text') && rows.every((row) => row.length === names.length);
  return isTable ? { columns: names.map((name) => name.text), rows } : undefined;
}

/** Reads a JSON object on each line, or one list of them. Undefined for any other text. */
export function gridOfObjects(text: string): Grid | undefined {
  const records = text.startsWith('[') && isJson(text) ? partsOf(text) : text.split('\n');
  if (!records.every((record) => record.startsWith('{') && isJson(record))) return undefined;
  const positions = new Map<string, number>();
  const rows = records.map((record) => {
    const parts = partsOf(record);
    const cells = new Map<number, Cell>();
    for (let at = 0; at < parts.length; at += 2) {
      const key = parts[at] as string;
      if (!positions.has(key)) positions.set(key, positions.size);
      cells.set(positions.get(key) as number, cellOf(parts[at + 1] as string));
    }
    return cells;
  });
  if (positions.size * rows.length > MOST_CELLS) return undefined;
  const columns = [...positions.keys()].map((key): string => JSON.parse(key));
  return { columns, rows: rows.map((cells) => columns.map((_, index) => cells.get(index) ?? NULL)) };
}

export function isNumeric({ rows }: Grid, column: number): boolean {
  const kinds = new Set(rows.map((row) => row[column]?.kind));
  kinds.delete('null');
  return kinds.size === 1 && kinds.has('number');
}

const collator = new Intl.Collator('en', { numeric: true });

function compareNumbers(a: string, b: string): number {
  const roughly = Number(a) - Number(b);
  if (roughly || a === b || /e/i.test(a + b)) return roughly || 0;
  // Equal as doubles, so the digits decide.
  const scaled = (digits: string): bigint => {
    const [whole, fraction = ''] = digits.split('.');
    return BigInt(whole + fraction.padEnd(a.length + b.length, '0'));
  };
  return Math.sign(Number(scaled(a) - scaled(b)));
}

/** NULL comes last in either direction. */
export function sortedBy({ columns, rows }: Grid, column: number, direction: 1 | -1): Grid {
  const compare = (a: Cell, b: Cell): number => {
    if (a.kind === 'null' || b.kind === 'null') return Number(a.kind === 'null') - Number(b.kind === 'null');
    if (a.kind !== b.kind) return a.kind < b.kind ? -direction : direction;
    return direction * (a.kind === 'number' ? compareNumbers : collator.compare)(a.text, b.text);
  };
  return { columns, rows: rows.toSorted((a, b) => compare(a[column] as Cell, b[column] as Cell)) };
}

export function csvOf({ columns, rows }: Grid): string {
  const value = ({ kind, text }: Cell): unknown => {
    if (kind === 'null') return null;
    return kind === 'number' ? new LosslessNumber(text) : text;
  };
  // Without the byte order mark, Excel does not read UTF-8.
  return `\ufeff${[columns, ...rows.map((row) => row.map(value))].map(csvLine).join('\r\n')}\r\n`;
}
