// Both drivers turn bytes that are not UTF-8 into U+FFFD, and the package also cuts text at a NUL. So text never
// reaches them as it is stored: a query is placed inside another that encodes its text.
import { codeTokens, keyword, quoteName, type Token, unquoted } from '../../../sql/text/tokens.js';
import { BoundedCache } from '../../../util/bounded-cache.js';
import { SQLITE_DIALECT } from '../dialect.js';
import { keepingGroupOrder } from './group-order.js';

/** Takes a row's cells, which is quicker than stepping through rows, and answers with a `RowAnswer`. */
export const ROW_FUNCTION = 'sluice_row_5f0c9e';

/** After `wantsBytes`, ROW_FUNCTION is called with the same row again, each cell as a blob. */
export const RowAnswer = { next: 0, stop: 1, wantsBytes: 2 } as const;

const MAX_ARGUMENTS = 1000;
const MAX_COLUMNS = 2000;
const wrappers = new BoundedCache<number, [string, string]>(50);

export interface Rewritten {
  readonly text: string;
  /** A query passes its rows to ROW_FUNCTION, with text as JSON. A change returns its rows, with text in hexadecimal. */
  readonly kind: 'query' | 'change';
}

/** What must run in the place of a statement with these columns. Undefined where it returns no stored text. */
export function keepingTextWhole(
  text: string,
  names: readonly string[],
  hasSortedViews: boolean,
): Rewritten | undefined {
  // Its text arguments go into the result as JSON, so a statement that called it could forge rows.
  if (text.toLowerCase().includes(ROW_FUNCTION)) throw new Error(`no such function: ${ROW_FUNCTION}`);
  if (names.length === 0) return undefined;
  const tokens = codeTokens(text, SQLITE_DIALECT);
  if (!/^(SELECT|VALUES|WITH|INSERT|REPLACE|UPDATE|DELETE)$/.test(keyword(tokens[0]))) return undefined;
  if (tokens.some((token) => keyword(token) === 'RETURNING'))
    return { text: withHexReturning(text, tokens, names), kind: 'change' };
  const [before, after] = wrappers.obtain(names.length, wrapperFor);
  const end = outermost(tokens).at(-1)?.end ?? 0;
  const query = keepingGroupOrder(
    text.slice(0, end),
    tokens.filter((token) => token.end <= end),
    hasSortedViews,
  );
  return { text: before + query + after, kind: 'query' };
}

/**
 * The SQL before and after a query, which passes each of its rows to ROW_FUNCTION and has a row itself only once
 * that says stop. Each part keeps the planner from treating the query otherwise than if it stood alone:
 *
 * - An empty first arm names the columns. In a WITH query, the COLLATE of an ORDER BY would decide a UNION's duplicates.
 * - A function beside `*` keeps a sorted query from being merged into ours, which would compute its sort keys twice.
 * - The OFFSET keeps our condition out of the query, and each value from being computed anew where we mention it.
 */
function wrapperFor(width: number): [before: string, after: string] {
  const columns = Array.from({ length: width }, (_, index) => `c${index}`);
  const passing = (encode: (column: string) => string): string => {
    const calls: string[] = [];
    for (let at = 0; at < width; at += MAX_ARGUMENTS)
      calls.push(`${ROW_FUNCTION}(${columns.slice(at, at + MAX_ARGUMENTS).map(encode)})`);
    return calls.join(' + ');
  };
  // `json_quote` would leave the result of a JSON function as it is, unless that is made plain text first.
  const asJson = passing((column) => ifText(column, `json_quote(${column} || '')`));
  const asBytes = passing((column) => `CAST(${column} AS BLOB)`);
  const [filler, call] = width < MAX_COLUMNS ? [', 0', ', abs(0)'] : ['', ''];
  return [
    `SELECT 1 FROM (SELECT ${columns.map((column) => `'' AS ${column}`)}${filler} WHERE 0 UNION ALL SELECT *${call} FROM (`,
    `) LIMIT -1 OFFSET 0) WHERE CASE ${asJson} WHEN ${RowAnswer.next} THEN 0 WHEN ${RowAnswer.wantsBytes} THEN ${asBytes} ELSE 1 END`,
  ];
}

function ifText(value: string, encoded: string): string {
  return `CASE typeof(${value}) WHEN 'text' THEN ${encoded} ELSE ${value} END`;
}

/** The same change, with the text after RETURNING in hexadecimal. */
function withHexReturning(text: string, tokens: readonly Token[], names: readonly string[]): string {
  const outer = outermost(tokens);
  const start = outer.findIndex((token) => keyword(token) === 'RETURNING') + 1;
  const cut = endOfList(outer.slice(start));
  const items: Token[][] = [[]];
  for (const token of outer.slice(start).filter(({ end }) => end <= cut)) {
    if (keyword(token) === ',') items.push([]);
    else items.at(-1)?.push(token);
  }
  // A bare mark that is repeated would take another value.
  const marks = tokens.filter((token) => token.text === '?');
  const slice = (from: number, to = text.length): string => {
    let [numbered, at] = ['', from];
    for (const [index, { end }] of marks.entries())
      if (end > from && end <= to) [numbered, at] = [`${numbered}${text.slice(at, end)}${index + 1}`, end];
    return numbered + text.slice(at, to);
  };
  const stars = items.filter(([first]) => keyword(first) === '*').length;
  const left = [...names];
  const values = items.flatMap((item) => {
    if (keyword(item[0]) !== '*') {
      const expression = withoutAlias(item, left.shift());
      return `(${slice(expression[0]?.start ?? 0, expression.at(-1)?.end)})`;
    }
    return left.splice(0, (names.length - items.length) / stars + 1).map(quoteName);
  });
  return `${slice(0, outer[start]?.start)} ${values.map((value) => ifText(value, `hex(${value})`))} ${slice(cut)}`;
}

function withoutAlias(item: readonly Token[], name: string | undefined): readonly Token[] {
  const before = keyword(item.at(-2));
  if (item.length < 2 || before === '.' || unquoted(item.at(-1) as Token) !== name) return item;
  return item.slice(0, before === 'AS' ? -2 : -1);
}

/** The statement's tokens that are not inside parentheses. */
function outermost(tokens: readonly Token[]): Token[] {
  let depth = 0;
  return tokens.filter(({ text, kind }) => {
    if (text === ')') depth--;
    return (text === '(' ? depth++ : depth) === 0 && text !== ';' && kind !== 'unclosed';
  });
}

/** Where ORDER BY or LIMIT would start. */
function endOfList(outer: readonly Token[]): number {
  return outer.find((token) => /^(ORDER|LIMIT)$/.test(keyword(token)))?.start ?? outer.at(-1)?.end ?? 0;
}
