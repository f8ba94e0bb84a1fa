import { closeSync, openSync, readSync } from 'node:fs';
import { countNewlines } from '../diff.js';
import { decodeLossy, encodingOf } from '../encoding.js';
import { READ_FLAGS, readWhole } from '../open-file.js';
import { compilePattern, type Pattern } from '../pattern.js';
import type { Roots } from '../roots.js';

export interface Hit {
  /** Counted from 1. */
  readonly line: number;
  readonly lastLine: number;
  /** Where in its first line the match starts. */
  readonly column: number;
}

export interface Found {
  readonly lines: readonly string[];
  readonly hits: readonly Hit[];
}

export interface SearchOptions {
  readonly pattern: string;
  readonly use_regex: boolean;
  readonly case_insensitive: boolean;
  readonly multiline: boolean;
}

/** Most files fit, and then take three system calls and no allocation. */
const scratch = Buffer.allocUnsafeSlow(256 * 1024);
/** These mean something else in a whole text than in one line. */
const TEXT_ANCHORS = /\\[Az]|\(\?\w*-\w*m/;

/** Finds the lines of files that match. */
export class LineSearch {
  readonly #pattern: Pattern;
  readonly #needle: Buffer | undefined;
  readonly #testsWholeText: boolean;
  readonly #multiline: boolean;

  constructor(
    { pattern, use_regex: regex, case_insensitive: caseless, multiline }: SearchOptions,
    private readonly roots: Roots,
    private readonly largest: number,
  ) {
    this.#multiline = multiline || (!regex && pattern.includes('\n'));
    this.#pattern = compilePattern(pattern.replaceAll('\r\n', '\n'), {
      regex,
      caseless,
      lines: true,
      dotAll: multiline,
    });
    this.#needle = regex || caseless || pattern.includes('\n') ? undefined : Buffer.from(pattern);
    this.#testsWholeText = multiline || !regex || !TEXT_ANCHORS.test(pattern);
  }

  /** Undefined for a file without a match. It throws for one that is too large or cannot be read. */
  in(path: string): Found | 'binary' | undefined {
    const bytes = this.#read(path);
    const encoding = encodingOf(bytes);
    if (!encoding) return 'binary';
    if (this.#needle && encoding === 'utf-8' && !bytes.includes(this.#needle)) return undefined;
    const decoded = decodeLossy(bytes, encoding);
    const text = decoded.includes('\r') ? decoded.replaceAll('\r\n', '\n') : decoded;
    if (this.#testsWholeText && !this.#pattern.test(text)) return undefined;
    const lines = text.split('\n');
    if (lines.at(-1) === '') lines.pop();
    const hits = this.#multiline ? this.#acrossLines(text, lines.length) : this.#withinLines(lines);
    return hits.length > 0 ? { lines, hits } : undefined;
  }

  #read(path: string): Buffer {
    const fd = openSync(path, READ_FLAGS);
    try {
      const length = readSync(fd, scratch, 0, scratch.length, 0);
      if (length < scratch.length && length <= this.largest) return scratch.subarray(0, length);
    } finally {
      closeSync(fd);
    }
    return encodingOf(scratch) || this.largest < scratch.length
      ? readWhole(path, this.roots, this.largest)
      : scratch;
  }

  #withinLines(lines: readonly string[]): Hit[] {
    const hits: Hit[] = [];
    for (const [index, text] of lines.entries()) {
      if (!this.#pattern.test(text)) continue;
      const [first] = text.length > LONGEST_LINE ? this.#pattern.matches(text) : [];
      hits.push({ line: index + 1, lastLine: index + 1, column: first?.start ?? 0 });
    }
    return hits;
  }

  #acrossLines(text: string, lineCount: number): Hit[] {
    const hits: Hit[] = [];
    let [line, lineStart, nextLine] = [1, 0, text.indexOf('\n') + 1];
    for (const { start, end } of this.#pattern.matches(text)) {
      for (; nextLine > 0 && nextLine <= start; line++)
        [lineStart, nextLine] = [nextLine, text.indexOf('\n', nextLine) + 1];
      if (line > lineCount || hits.at(-1)?.line === line) continue;
      hits.push({ line, lastLine: line + countNewlines(text, start, end - 1), column: start - lineStart });
    }
    return hits;
  }
}

const LONGEST_LINE = 500;

/** A long line is shown only around its match. */
export function excerpt(line: string, column = 0): string {
  if (line.length <= LONGEST_LINE) return line;
  const start = Math.max(0, column - LONGEST_LINE / 5);
  const end = start + LONGEST_LINE;
  return `${start > 0 ? '…' : ''}${line.slice(start, end).toWellFormed()}${end < line.length ? '…' : ''}`;
}
