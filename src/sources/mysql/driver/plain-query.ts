import { keyword, type Token } from '../../../sql/text/tokens.js';
import { mysqlTokens } from '../statement-kinds.js';

const wordsOf = (list: string): ReadonlySet<string> => new Set(list.split(/\s+/));

/** Reserved, so a parenthesis after one is no call. */
const OPERATORS = wordsOf(`SELECT DISTINCT ALL FROM JOIN ON USING WHERE BY HAVING UNION AND OR NOT IN EXISTS
  BETWEEN LIKE CASE WHEN THEN ELSE`);
/** Built in, and they neither read nor set anything of the session. */
const FUNCTIONS =
  wordsOf(`COUNT SUM AVG MIN MAX IF IFNULL NULLIF COALESCE CAST CHAR DECIMAL CONCAT CONCAT_WS LOWER
  UPPER LENGTH CHAR_LENGTH ABS ROUND NOW DATE DATE_FORMAT JSON_EXTRACT JSON_UNQUOTE JSON_OBJECT`);
/** Each uses the session, takes locks, or names a table in a way that is not read here. */
const REFUSED = wordsOf('@ ; { [ INTO SQL_CALC_FOUND_ROWS FOR LOCK TABLE WITH STRAIGHT_JOIN');
const AFTER_TABLES = wordsOf('WHERE GROUP HAVING ORDER LIMIT UNION');
/** The SQL mode decides what a backslash means, and such a comment is run. */
const HIDES_CODE = /\\|\/\*(M?!|\+)/;

const isName = (token: Token | undefined): boolean => token?.kind === 'word' || token?.kind === 'name';

/**
 * The tables that a query names, as it writes them, if it can neither use nor change its session unless one of them
 * is a view. Undefined for any query of which that is not plain to see.
 */
export function tablesOfPlainQuery(text: string): string[] | undefined {
  const tokens = mysqlTokens(text);
  if (tokens.at(-1)?.text === ';') tokens.pop();
  if (keyword(tokens[0]) !== 'SELECT' || HIDES_CODE.test(text)) return undefined;
  // After a dot, any word is a name.
  const words = tokens.map((token, at) =>
    isName(token) && tokens[at - 1]?.text === '.' ? '' : keyword(token),
  );
  const tables = new Set<string>();
  /** For each open parenthesis, and for outside them: whether it is within a FROM clause. */
  const inFrom = [false];
  for (const [at, token] of tokens.entries()) {
    const [word = '', next] = [words[at], tokens[at + 1]];
    if (REFUSED.has(word)) return undefined;
    // A name that starts with digits lexes as a number and a word.
    if (token.kind === 'number' && next?.kind === 'word' && next.start === token.end) return undefined;
    // With a space before the parenthesis, COUNT is a stored function.
    const isCall = isName(token) && next?.text === '(' && !OPERATORS.has(word);
    if (isCall && !(FUNCTIONS.has(word) && next.start === token.end)) return undefined;

    if (word === '(') inFrom.push(false);
    else if (word === ')') inFrom.pop();
    else if (word === 'FROM' || AFTER_TABLES.has(word)) inFrom.splice(-1, 1, word === 'FROM');
    if (word !== 'FROM' && word !== 'JOIN' && !(word === ',' && inFrom.at(-1))) continue;
    if (words[at + 1] === '(' && words[at + 2] === 'SELECT') continue;
    const parts = tokens.slice(at + 1, words[at + 2] === '.' ? at + 4 : at + 2);
    if (!isName(parts[0]) || !isName(parts.at(-1))) return undefined;
    tables.add(parts.map((part) => part.text).join(''));
  }
  return [...tables];
}
