import type { Dialect, Quote } from '../dialect.js';

export interface Token {
  readonly kind:
    | 'word'
    | 'number'
    | 'string'
    | 'name'
    | 'opaque'
    | 'comment'
    | 'placeholder'
    | 'symbol'
    | 'unclosed';
  readonly text: string;
  readonly start: number;
  readonly end: number;
  readonly quote?: Quote | undefined;
}

interface Tokenized {
  readonly text: string;
  readonly dialect: Dialect;
  readonly tokens: readonly Token[];
}

const SPACE = /[ \t\n\r\f\v]+/y;
const WORD = /[A-Za-z_\u0080-\uffff][\w$\u0080-\uffff]*/y;
const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?/y;
const COMMENT_MARK = /\/\*|\*\//g;

function endOf(pattern: RegExp | undefined, text: string, start: number): number | undefined {
  if (!pattern) return undefined;
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

/** The guard, the undo, the checks and the audit log each read a call's statement, one after another. */
let lastTokenized: WeakRef<Tokenized> | undefined;

/** Splits SQL as the engine's lexer would, as far as quoting, comments and placeholders go. */
export function tokenize(text: string, dialect: Dialect): readonly Token[] {
  const last = lastTokenized?.deref();
  if (last?.dialect === dialect && last.text === text) return last.tokens;
  const tokens: Token[] = [];
  for (let start = endOf(SPACE, text, 0) ?? 0; start < text.length; ) {
    const [kind, end, quote] = scan(text, start, dialect, tokens);
    tokens.push({ kind, text: text.slice(start, end), start, end, quote });
    start = endOf(SPACE, text, end) ?? end;
  }
  lastTokenized = new WeakRef({ text, dialect, tokens });
  return tokens;
}

export function withoutComments(tokens: readonly Token[]): Token[] {
  return tokens.filter(({ kind }) => kind !== 'comment');
}

/** The tokens of the text, apart from its comments. */
export function codeTokens(text: string, dialect: Dialect): Token[] {
  return withoutComments(tokenize(text, dialect));
}

export function firstKeyword(text: string, dialect: Dialect): string {
  return keyword(tokenize(text, dialect).find(({ kind }) => kind !== 'comment'));
}

/** A word in upper case, or a symbol; empty for anything else. */
export function keyword(token: Token | undefined): string {
  return token?.kind === 'word' || token?.kind === 'symbol' ? token.text.toUpperCase() : '';
}

/** The name that a word or a quoted name stands for. */
export function unquoted({ text, quote }: Token): string {
  return quote ? text.slice(1, -1).replaceAll(quote.close + quote.close, quote.close) : text;
}

/** Text as it must stand inside these quotes. */
export function escapeQuoted(text: string, { close, backslash, undoubled, singleLine }: Quote): string {
  let escaped = backslash ? text.replaceAll('\\', '\\\\') : text;
  if (singleLine) escaped = escaped.replaceAll('\n', '\\n').replaceAll('\r', '\\r');
  return escaped.replaceAll(close, (backslash && undoubled ? '\\' : close) + close);
}

/** A name in standard SQL's double quotes. */
export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** Text in standard SQL's single quotes. */
export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

function scan(
  text: string,
  start: number,
  dialect: Dialect,
  before: readonly Token[],
): [Token['kind'], number, Quote?] {
  const first = text.charAt(start);
  // These start nothing longer in any dialect, and are half of a long list's tokens.
  if (first === ',' || first === '(' || first === ')') return ['symbol', start + 1];
  const second = text.charAt(start + 1);
  const prefixed = dialect.quotes[second] && dialect.quotes[(first + second).toLowerCase()];
  let quote = prefixed ?? dialect.quotes[first];
  if (quote) {
    // GoogleSQL's triple-quoted strings start with a quote character.
    const long = endOf(dialect.opaque, text, start);
    if (long !== undefined) return ['opaque', long];
    // A string that follows another continues it, under the first one's rules.
    if (first === "'") quote = continuedString(before) ?? quote;
    const end = endOfQuoted(text, start + (prefixed ? 2 : 1), quote);
    return end === undefined ? ['unclosed', text.length] : [quote.kind, end, quote];
  }
  if (first === '/' && second === '*') {
    const end = endOfComment(text, start, dialect);
    return end === undefined ? ['unclosed', text.length] : ['comment', end];
  }
  const matched =
    match('comment', dialect.lineComment, text, start) ??
    match('opaque', dialect.opaque, text, start) ??
    match('placeholder', dialect.placeholder, text, start) ??
    match('word', WORD, text, start) ??
    match('number', NUMBER, text, start);
  // A cast, whose second colon must not start a placeholder.
  return matched ?? ['symbol', start + (first === ':' && second === ':' ? 2 : 1)];
}

function match(
  kind: Token['kind'],
  pattern: RegExp | undefined,
  text: string,
  start: number,
): [Token['kind'], number] | undefined {
  const end = endOf(pattern, text, start);
  return end === undefined ? undefined : [kind, end];
}

function continuedString(before: readonly Token[]): Quote | undefined {
  const previous = before.findLast(({ kind }) => kind !== 'comment');
  return previous?.kind === 'string' && previous.quote?.close === "'" ? previous.quote : undefined;
}

function endOfQuoted(text: string, from: number, { close, backslash, undoubled }: Quote): number | undefined {
  for (let index = from; index < text.length; index++) {
    const character = text[index];
    if (character === '\\' && backslash) index++;
    else if (character === close && (undoubled || text[++index] !== close))
      return undoubled ? index + 1 : index;
  }
  return undefined;
}

function endOfComment(text: string, start: number, { nestedComments }: Dialect): number | undefined {
  if (!nestedComments) {
    const close = text.indexOf('*/', start + 2);
    return close < 0 ? undefined : close + 2;
  }
  COMMENT_MARK.lastIndex = start;
  let depth = 0;
  for (let mark = COMMENT_MARK.exec(text); mark; mark = COMMENT_MARK.exec(text)) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return COMMENT_MARK.lastIndex;
  }
  return undefined;
}
