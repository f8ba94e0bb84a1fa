import { inspect } from 'node:util';

export const REDACTED = '[redacted]';

const known = new Set<string>();
let pattern: RegExp | undefined;

/** A configured credential. It prints as `[redacted]`, and `redact` removes it from other text. */
export class Secret {
  readonly #value: string;

  constructor(value: string) {
    this.#value = value;
    if (value === '' || known.has(value)) return;
    known.add(value).add(encodeURIComponent(value.toWellFormed())).add(JSON.stringify(value).slice(1, -1));
    pattern = undefined;
  }

  reveal(): string {
    return this.#value;
  }

  toString(): string {
    return REDACTED;
  }

  toJSON(): string {
    return REDACTED;
  }

  [inspect.custom](): string {
    return REDACTED;
  }
}

/** Removes every configured secret from text that we did not write, such as a driver's error. */
export function redact(text: string): string {
  if (known.size === 0) return text;
  pattern ??= new RegExp(
    [...known]
      .sort((a, b) => b.length - a.length)
      .map(asPattern)
      .join('|'),
    'g',
  );
  return text.replace(pattern, REDACTED);
}

function asPattern(secret: string): string {
  const literal = secret.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  // A short secret inside a longer word is a coincidence, and blanking it would garble the message.
  return secret.length < 8 ? `(?<![A-Za-z0-9])${literal}(?![A-Za-z0-9])` : literal;
}
