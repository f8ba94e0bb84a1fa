import { ArgumentError } from '../../core/errors.js';
import { isExactNumber, isRecord } from '../../util/json.js';

// JSON.parse would round numbers, forget that 2.0 is a double, and move keys such as "2024" to the front.

/** A number as it was written. */
export class Digits {
  constructor(readonly text: string) {}
}

/** A string that holds an argument's text. */
export class FilledText {
  constructor(
    readonly text: string,
    /** How much of its start the author wrote. */
    readonly authored: number,
    /** The arguments' part of it. */
    readonly given: string,
  ) {}
}

/** An argument that stands for a whole value. */
export class Given {
  constructor(readonly tree: Tree) {}
}

export class Members {
  constructor(readonly entries: readonly (readonly [key: string | FilledText, value: Tree])[]) {}
}

export const NO_MEMBERS = new Members([]);

export type Tree = null | boolean | string | Digits | FilledText | Given | Members | readonly Tree[];

/** No JSON text holds this character unescaped, so it can mark where an argument goes. */
const MARK = '\x01';
const MAX_DEPTH = 100;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const ESCAPE_OR_CONTROL = /[^ -[\]-\uffff]/;
const WORDS = { t: true, f: false, n: null } as const;

export const markFor = (index: number): string => `${MARK}${index}${MARK}`;

function treeOf(value: unknown): Tree {
  if (isExactNumber(value)) return new Digits(String(value));
  if (Array.isArray(value)) return value.map(treeOf);
  if (isRecord(value)) return new Members(Object.entries(value).map(([key, item]) => [key, treeOf(item)]));
  return (value ?? null) as Tree;
}

/** `marked` holds what each `markFor` in the text stands for. */
export function parseTree(text: string, label: string, marked: readonly unknown[] = []): Tree {
  let at = 0;
  const fail = (
    fault = at < text.length ? `unexpected text at position ${at}` : 'it ends too soon',
  ): never => {
    throw new ArgumentError(`${label} is not valid JSON: ${fault}`);
  };

  function peek(): string | undefined {
    while (text[at] === ' ' || text[at] === '\n' || text[at] === '\t' || text[at] === '\r') at++;
    return text[at];
  }

  function expect(character: string): void {
    if (peek() !== character) fail();
    at++;
  }

  function list<T>(close: string, item: () => T): T[] {
    const items: T[] = [];
    for (at++; peek() !== close; items.push(item())) if (items.length > 0) expect(',');
    at++;
    return items;
  }

  function unescaped(part: string): string {
    if (!ESCAPE_OR_CONTROL.test(part)) return part;
    try {
      return JSON.parse(`"${part}"`);
    } catch {
      return fail(`a string before position ${at} has a bad escape or a control character`);
    }
  }

  function string(): string | FilledText {
    const start = at + 1;
    for (at = start; text[at] !== '"'; at += text[at] === '\\' ? 2 : 1) if (at >= text.length) fail();
    const inner = text.slice(start, at++);
    if (marked.length === 0 || !inner.includes(MARK)) return unescaped(inner);
    const parts = inner
      .split(MARK)
      .map((part, index) => (index % 2 ? String(marked[Number(part)]) : unescaped(part)));
    return new FilledText(
      parts.join(''),
      parts[0]?.length ?? 0,
      parts.filter((_, index) => index % 2).join(''),
    );
  }

  function member(depth: number): Members['entries'][number] {
    const key = value(depth);
    const name =
      key instanceof Given && typeof key.tree === 'string' ? new FilledText(key.tree, 0, key.tree) : key;
    if (typeof name !== 'string' && !(name instanceof FilledText))
      return fail(`a key before position ${at} is not a string`);
    expect(':');
    return [name, value(depth)];
  }

  function value(depth: number): Tree {
    if (depth > MAX_DEPTH) fail(`it is nested more than ${MAX_DEPTH} deep`);
    const first = peek();
    if (first === '"') return string();
    if (first === '{') return new Members(list('}', () => member(depth + 1)));
    if (first === '[') return list(']', () => value(depth + 1));
    if (first === MARK && marked.length > 0) {
      const start = at + 1;
      at = text.indexOf(MARK, start) + 1 || fail();
      return new Given(treeOf(marked[Number(text.slice(start, at - 1))]));
    }
    const word = WORDS[first as keyof typeof WORDS];
    NUMBER.lastIndex = at;
    const written = word === undefined ? NUMBER.exec(text)?.[0] : String(word);
    if (written === undefined || !text.startsWith(written, at)) return fail();
    at += written.length;
    return word === undefined ? new Digits(written) : word;
  }

  const tree = value(0);
  return peek() === undefined ? tree : fail();
}
