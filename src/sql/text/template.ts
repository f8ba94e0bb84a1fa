import { Refusal } from '../../core/errors.js';
import type { Interpolation, Piece } from '../../template/render.js';
import { Marked, printValue, unmarked } from '../../template/values.js';
import type { Dialect } from '../dialect.js';
import type { Span } from '../statement.js';
import { ambiguities } from './ambiguity.js';
import { Joined } from './template-values.js';
import { escapeQuoted, keyword, type Token, tokenize, withoutComments } from './tokens.js';

export interface FilledTemplate {
  readonly text: string;
  /** Where the model's own text stands. */
  readonly valueSpans: readonly Span[];
}

/** Takes an interpolation's place while the author's text is read, and lexes as part of a word. */
const STAND_IN = '\uf8f2';

/** Words that would start a clause or a statement, or join two, if they stood where a name should. */
const RESERVED = new Set(
  `ALL ALTER ANALYZE AND ANY AS ATTACH BETWEEN BY CALL CASE COLLATE COMMIT COPY CREATE CROSS DELETE DISTINCT DO DROP
   ELSE EXCEPT EXEC EXECUTE EXISTS EXPLAIN FETCH FOR FROM FULL GRANT GROUP HAVING ILIKE IN INNER INSERT INTERSECT INTO IS
   JOIN LATERAL LEFT LIKE LIMIT MERGE MINUS NATURAL NOT OFFSET ON OR ORDER OUTER PRAGMA RETURNING REVOKE RIGHT ROLLBACK
   SELECT SET TABLE THEN TRUNCATE UNION UPDATE USING VACUUM VALUES WHEN WHERE WINDOW WITH XOR CASCADE CHECKPOINT SHUTDOWN
   RECONFIGURE`.split(/\s+/),
);
/** After these, a name before "(" is a table with its columns, not a function. */
const BEFORE_TABLE = new Set(['INTO', 'INSERT', 'UPDATE', 'IGNORE', 'TABLE', 'EXISTS', 'VIEW', 'REFERENCES']);
// One letter a token: Name, Literal, Direction.
const LITERAL_OR_NAMES = /^(?:[-+]?L|D|(?:\*|N(?:\.N)*(?:\.\*)?)D?(?:,(?:\*|N(?:\.N)*(?:\.\*)?)D?)*)?$/;

interface Placed extends Span {
  readonly interpolation: Interpolation;
  /** Where its stand-in is in the skeleton. */
  readonly at: number;
  readonly inCode: boolean;
  readonly vouched: boolean;
}

/** Joins a rendered template into SQL in which no value adds a clause, a call or a statement. */
export function fillTemplate(pieces: readonly Piece[], dialect: Dialect): FilledTemplate {
  // Text that the operator vouches for is code like the rest, unless it turns out to stand in quotes.
  const authored = inlineVouched(pieces, dialect);
  const { skeleton, contexts } = readContexts(authored, dialect);
  const placed: Placed[] = [];
  let text = '';
  for (const piece of authored) {
    if (typeof piece === 'string') {
      text += piece;
      continue;
    }
    const context = contexts[placed.length] as Context;
    const { token, at } = context;
    const start = text.length;
    text += encode(piece, context, dialect);
    placed.push({
      interpolation: piece,
      at,
      start,
      end: text.length,
      inCode: token.kind === 'word',
      vouched: isVouched(piece.value),
    });
  }
  if (placed.length > 0) verify(skeleton, tokenize(text, dialect), placed);
  return {
    text,
    valueSpans: placed.filter(({ vouched }) => !vouched).map(({ start, end }) => ({ start, end })),
  };
}

interface Context {
  readonly token: Token;
  /** The token that touches its front, if one does. */
  readonly prefix: string;
  readonly at: number;
}

/** Lexes the author's text alone, to find the token in which each interpolation stands. */
function readContexts(
  pieces: readonly Piece[],
  dialect: Dialect,
): { skeleton: readonly Token[]; contexts: Context[] } {
  const positions: number[] = [];
  let text = '';
  for (const piece of pieces) {
    if (typeof piece !== 'string') positions.push(text.length);
    text += typeof piece === 'string' ? piece : STAND_IN;
  }
  const skeleton = tokenize(text, dialect);
  let index = 0;
  const contexts = positions.map((at) => {
    while ((skeleton[index] as Token).end <= at) index++;
    const [before, token] = [skeleton[index - 1], skeleton[index] as Token];
    return { token, prefix: before?.end === token.start ? before.text : '', at };
  });
  return { skeleton, contexts };
}

function isVouched(value: unknown): boolean {
  return value instanceof Joined ? value.items.every(isVouched) : value instanceof Marked;
}

function print(value: unknown): string {
  return value instanceof Joined ? value.toString() : printValue(value);
}

function inlineVouched(pieces: readonly Piece[], dialect: Dialect): readonly Piece[] {
  if (!pieces.some((piece) => typeof piece !== 'string' && isVouched(piece.value))) return pieces;
  const { contexts } = readContexts(pieces, dialect);
  let index = 0;
  return pieces.map((piece, position) => {
    if (typeof piece === 'string') return piece;
    const quoted = contexts[index++]?.token.quote !== undefined;
    if (quoted || !isVouched(piece.value)) return piece;
    const before = pieces[position - 1];
    const endsName = typeof before === 'string' && /\w$/.test(before);
    return endsName ? print(piece.value) : unsigned(print(piece.value));
  });
}

/** Keeps `5-{{.n}}` from becoming a comment. */
function unsigned(text: string): string {
  return text.startsWith('-') ? ` ${text}` : text;
}

function encode(interpolation: Interpolation, { token, prefix }: Context, dialect: Dialect): string {
  if (unmarked(interpolation.value) == null) refuse(interpolation, 'has no value');
  const text = print(interpolation.value);
  if (text.includes('\0')) refuse(interpolation, 'may not hold a NUL character');
  if (token.quote?.rawPrefix?.test(prefix)) {
    // Nothing can be escaped here. `verify` refuses a value that moves the string's end.
    if (/[\n\r]/.test(text)) refuse(interpolation, 'may not hold a line break where it stands');
    return text;
  }
  if (token.quote && prefix === '&' && text.includes('\\'))
    refuse(interpolation, 'may not hold a backslash after U&');
  if (token.quote) return escapeQuoted(text, token.quote);
  if (token.text !== STAND_IN) {
    // It is part of a longer name, of a comment or of a routine's body.
    if (!/^[\p{L}\p{N}_]*$/u.test(text))
      refuse(interpolation, 'may hold only letters, digits and underscores where it stands');
    return text;
  }
  if (dialect.dashedName?.test(text)) return prefix === '-' ? text : `\`${text}\``;
  for (const item of interpolation.value instanceof Joined
    ? interpolation.value.items.map(printValue)
    : [text]) {
    const tokens = tokenize(item, dialect);
    // To some engines, one of our words with a no-break space in it is two.
    const [ambiguity] = ambiguities(item, tokens, dialect);
    if (ambiguity) refuse(interpolation, `may not hold ${ambiguity.what}`);
    if (!LITERAL_OR_NAMES.test(tokens.map(letterFor).join(''))) {
      refuse(interpolation, 'must be one literal, or a list of names with an optional ASC or DESC');
    }
  }
  return unsigned(text);
}

function letterFor(token: Token): string {
  if (token.kind === 'symbol') return token.text;
  if (token.kind === 'string' || token.kind === 'number') return 'L';
  if (token.kind === 'word' && /^(ASC|DESC)$/.test(keyword(token))) return 'D';
  return token.kind === 'word' || token.kind === 'name' ? 'N' : '?';
}

/** Checks the finished text, since a value that is harmless alone can combine with its neighbours. */
function verify(skeleton: readonly Token[], filled: readonly Token[], placed: readonly Placed[]): void {
  const byStart = new Map(filled.map((token) => [token.start, token]));
  let passed = 0;
  let shift = 0;
  const moved = (position: number): number => {
    for (let placement = placed[passed]; placement && placement.at < position; placement = placed[++passed])
      shift += placement.end - placement.start - 1;
    return position + shift;
  };
  for (const token of skeleton) {
    const [start, end] = [moved(token.start), moved(token.end)];
    // Numbers and dots merge with a neighbouring value, as in `1.{{.n}}`, and carry no structure.
    if (
      (token.kind === 'word' && token.text.includes(STAND_IN)) ||
      token.kind === 'number' ||
      token.text === '.'
    )
      continue;
    const same = byStart.get(start);
    if (same?.end !== end || same.kind !== token.kind || same.quote !== token.quote) {
      refuse((placed[Math.max(0, passed - 1)] as Placed).interpolation, 'would change the text around it');
    }
  }
  verifyNames(withoutComments(filled), placed);
}

function verifyNames(tokens: readonly Token[], placed: readonly Placed[]): void {
  let next = 0;
  for (const [index, token] of tokens.entries()) {
    while ((placed[next]?.end ?? Number.POSITIVE_INFINITY) <= token.start) next++;
    const place = placed[next];
    if (!place || place.start >= token.end || place.vouched) continue;
    const qualified = keyword(tokens[index - 1]) === '.';
    if (place.inCode && RESERVED.has(keyword(token)) && !qualified) {
      refuse(place.interpolation, `may not be the keyword ${keyword(token)}; quote it if it is a name`);
    }
    if (letterFor(token) !== 'N' || keyword(tokens[index + 1]) !== '(') continue;
    let first = index;
    while (keyword(tokens[first - 1]) === '.') first -= 2;
    if (!BEFORE_TABLE.has(keyword(tokens[first - 1])))
      refuse(place.interpolation, 'may not choose a function');
  }
}

function refuse({ action }: Interpolation, fault: string): never {
  throw new Refusal(
    `the value for ${action} ${fault}. The operator can admit other text with allowedValues or raw: true.`,
    { code: 'template-value' },
  );
}
