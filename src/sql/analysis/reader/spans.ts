import { memoized } from '../../../util/memoized.js';
import type { Span } from '../../statement.js';
import { keyword, type Token } from '../../text/tokens.js';
import type { Node } from './parser.js';

const ENDS_CLAUSE = new Set(
  `; WHERE PREWHERE GROUP HAVING WINDOW QUALIFY ORDER LIMIT OFFSET FETCH UNION INTERSECT EXCEPT MINUS
  RETURNING SELECT INTO LOCK OPTION SETTINGS FORMAT FOR`.split(/\s+/),
);
const OPENERS = new Set(['(', '[']);
const CLOSERS = new Set([')', ']']);

/** The parser gives the positions of names and literals only. This finds the rest from the tokens around them. */
export class Spans {
  readonly #words: string[];
  /** For each token, the bracket that it is inside; -1 at the top. */
  readonly #enclosing: number[] = [];
  readonly #closers = new Map<number, number>();
  /** For each line, the offset of each code point, as the parser counts in those. */
  readonly #offsets: number[][] = [[]];
  /** Each query is a part of all those around it, which would otherwise each walk it again. */
  readonly #extentOfQuery = memoized((query: Node) => this.#extentOf(query));

  constructor(
    readonly text: string,
    private readonly tokens: readonly Token[],
  ) {
    this.#words = tokens.map(keyword);
    let open = -1;
    for (const [index, word] of this.#words.entries()) {
      if (CLOSERS.has(word) && open >= 0) {
        this.#closers.set(open, index);
        open = this.#enclosing[open] as number;
      }
      this.#enclosing.push(open);
      if (OPENERS.has(word)) open = index;
    }
    let offset = 0;
    for (const character of `${text}\n`) {
      this.#offsets.at(-1)?.push(offset);
      offset += character.length;
      if (character === '\n') this.#offsets.push([]);
    }
  }

  /** From the first to the last position anywhere in a piece of the tree. Undefined if it holds none. */
  ofNode(node: Node): Span | undefined {
    const { start, end } = this.#extentOf(node);
    return end < 0 ? undefined : this.#balanced(this.#indexAt(start), this.#indexAt(end - 1));
  }

  #extentOf(node: Node): Span {
    let start = Number.POSITIVE_INFINITY;
    let end = -1;
    const include = (from: number, to: number): void => {
      start = Math.min(start, from);
      end = Math.max(end, to);
    };
    const visit = (part: Node): void => {
      for (const key in part) {
        const child = part[key];
        if (typeof child !== 'object') continue;
        if (key === 'Select' || key === 'SetOperation') {
          const inner = this.#extentOfQuery(child);
          include(inner.start, inner.end);
        } else if (key !== 'span') visit(child);
        else if (child.start.line > 0) include(this.#offset(child.start), this.#offset(child.end));
      }
    };
    visit(node);
    return { start, end };
  }

  /** The least span that holds these and closes every bracket that it opens. */
  around(spans: readonly (Span | undefined)[]): Span {
    let start = Number.POSITIVE_INFINITY;
    let end = 0;
    for (const span of spans) {
      if (!span || span.end === 0) continue;
      start = Math.min(start, span.start);
      end = Math.max(end, span.end);
    }
    return end === 0 ? { start: 0, end: 0 } : this.#balanced(this.#indexAt(start), this.#indexAt(end - 1));
  }

  /** With the brackets that it is inside. */
  bracketed(span: Span): Span {
    const open = this.#enclosing[this.#indexAt(span.start)] ?? -1;
    return open < 0 ? span : this.#between(open, this.#closers.get(open) ?? open);
  }

  /** With up to `most` tokens before it that match. */
  withPrefix(span: Span, words: RegExp, most = 1): Span {
    let first = this.#indexAt(span.start);
    for (let taken = 0; taken < most && first > 0 && words.test(this.#words[first - 1] ?? ''); taken++)
      first--;
    return { start: this.tokens[first]?.start ?? span.start, end: span.end };
  }

  /** With all the tokens after it that match. An opening bracket brings what it holds. */
  withSuffix(span: Span, words: RegExp): Span {
    let last = this.#indexAt(span.end - 1);
    while (words.test(this.#words[last + 1] ?? '')) last = this.#closers.get(last + 1) ?? last + 1;
    return { start: span.start, end: this.tokens[last]?.end ?? span.end };
  }

  /** With this many tokens after it. */
  withNext(span: Span, count: number): Span {
    return { start: span.start, end: this.tokens[this.#indexAt(span.end - 1) + count]?.end ?? span.end };
  }

  /** All that stands between a clause's keyword and the next clause, given a part of it. */
  clause(word: string, part: Span | undefined): Span | undefined {
    if (!part || part.end === 0) return undefined;
    const first = this.#words.lastIndexOf(word, this.#indexAt(part.start) - 1) + 1;
    const { end } = this.#balanced(first, this.#indexAt(part.end - 1));
    let last = this.#indexAt(end - 1);
    while (!this.#endsClause(last + 1)) last = this.#closers.get(last + 1) ?? last + 1;
    return this.#between(first, last);
  }

  #endsClause(index: number): boolean {
    const word = this.#words[index];
    if (word === 'ON') return /^(?:CONFLICT|DUPLICATE)$/.test(this.#words[index + 1] ?? '');
    return word === undefined || CLOSERS.has(word) || ENDS_CLAUSE.has(word);
  }

  #offset({ line, column }: { line: number; column: number }): number {
    return this.#offsets[Number(line) - 1]?.[Number(column) - 1] ?? this.text.length;
  }

  #indexAt(offset: number): number {
    let low = 0;
    let high = this.tokens.length - 1;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.tokens[middle] as Token).end > offset) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  #balanced(from: number, to: number): Span {
    let [first, last] = [from, to];
    while (this.#enclosing[first] !== this.#enclosing[last]) {
      const [left, right] = [this.#enclosing[first] ?? -1, this.#enclosing[last] ?? -1];
      const closer = this.#closers.get(right);
      if (right >= first && closer !== undefined) last = closer;
      else if (left >= 0) first = left;
      else break;
    }
    return this.#between(first, last);
  }

  #between(first: number, last: number): Span {
    return { start: this.tokens[first]?.start ?? 0, end: this.tokens[last]?.end ?? this.text.length };
  }
}
