import { isIPv6 } from 'node:net';
import type { SqlStatement } from './database.js';
import type { Dialect } from './dialect.js';
import { tokenize } from './tokens.js';

// For engines that take a statement as the body of an HTTP request.

export function originOf(host: string, port: number, secure: boolean | undefined): string {
  return `${secure ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Writes each value in place of its mark, between spaces so that it joins no token beside it. */
export function withLiterals(
  { text, values }: SqlStatement,
  dialect: Dialect,
  literal: (value: unknown) => string,
): string {
  if (values.length === 0) return text;
  const marks = tokenize(text, dialect).filter(({ kind }) => kind === 'placeholder');
  const pieces = marks.map(
    ({ start }, index) => `${text.slice(marks[index - 1]?.end ?? 0, start)} ${literal(values[index])} `,
  );
  return pieces.join('') + text.slice(marks.at(-1)?.end);
}
