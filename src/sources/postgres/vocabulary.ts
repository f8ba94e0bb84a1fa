import { codeTokens, keyword, type Token, unquoted } from '../../sql/text/tokens.js';
import { POSTGRES_DIALECT } from './dialect.js';

const WRITING_WORDS = new Set(['INSERT', 'UPDATE', 'DELETE', 'MERGE', 'INTO', 'SHARE', 'UESCAPE']);
const BEFORE_TABLE = new Set(['FROM', 'JOIN', 'TABLE', 'ONLY', ',', '(']);
/** Operators that SQL's own syntax can stand for, as IN and LIKE do. */
const IMPLIED_OPERATORS = ['=', '<>', '<', '<=', '>', '>=', '~~', '~~*', '!~~', '!~~*', '~', '!~'];

/** What a query could refer to, to look up in the catalogue. */
export interface Vocabulary {
  readonly names: string[];
  /** The names that stand where a table could. */
  readonly tables: string[];
  /** The names that a parenthesis follows. */
  readonly calls: string[];
  readonly operators: string[];
}

/** Undefined for any text but a single query that can stay prepared. */
export function vocabularyOf(text: string): Vocabulary | undefined {
  const tokens = codeTokens(text, POSTGRES_DIALECT);
  if (!isQuery(tokens) || tokens.some(isRelativeTime)) return undefined;
  return {
    names: [...new Set(tokens.flatMap(nameOf))],
    tables: [...new Set(possibleTables(tokens).flatMap(nameOf))],
    calls: tokens.filter((_, index) => tokens[index + 1]?.text === '(').flatMap(nameOf),
    operators: [...IMPLIED_OPERATORS, ...(text.match(/[-+*/<>=~!@#%^&|`?]+/g) ?? []).flatMap(readings)],
  };
}

function possibleTables(tokens: readonly Token[]): Token[] {
  const words = tokens.map(keyword);
  const start = words.findIndex((word) => word === 'FROM' || word === 'TABLE');
  if (start < 0) return [];
  return tokens.filter((_, index) => index > start && BEFORE_TABLE.has(words[index - 1] ?? ''));
}

function isQuery(tokens: readonly Token[]): boolean {
  const words = tokens.map(keyword);
  const single = !words.slice(0, -1).includes(';') && !words.join(' ').includes('U &');
  return (
    single &&
    /^(SELECT|WITH|VALUES|TABLE|\()$/.test(words[0] ?? '') &&
    !words.some((word) => WRITING_WORDS.has(word))
  );
}

/** Postgres reads 'today' when it prepares a statement, and would keep that date. */
function isRelativeTime({ kind, text }: Token): boolean {
  return kind !== 'word' && kind !== 'name' && /\b(now|today|tomorrow|yesterday)\b/i.test(text);
}

function nameOf(token: Token): string[] {
  if (token.kind === 'word') return [token.text.replace(/[A-Z]/g, (letter) => letter.toLowerCase())];
  return token.kind === 'name' ? [unquoted(token)] : [];
}

/** Postgres reads `=-` as two operators, unless the run holds a rarer character. */
function readings(run: string): string[] {
  return [run, run.replace(/[-+]+$/, ''), '-', '+'];
}
