import { isSafeNumber, parse } from 'lossless-json';

const DECIMAL = Symbol.for('sluice.decimal');

/** A fractional number that a double cannot hold, kept as its digits. */
export class Decimal {
  constructor(readonly digits: string) {}

  /** The browser build holds its own copy of this class, and values cross between the two. */
  static [Symbol.hasInstance](value: unknown): value is Decimal {
    return typeof value === 'object' && value !== null && DECIMAL in value;
  }

  get [DECIMAL](): true {
    return true;
  }

  toString(): string {
    return this.digits;
  }

  valueOf(): number {
    return Number(this.digits);
  }
}

export type ExactNumber = number | bigint | Decimal;

export const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const LONG_NUMBER = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+[eE][+-]?\d{3})/;
/** BigInt takes quadratic time to parse, so longer integers stay digits. */
const BIGINT = /^-?\d{1,1000}$/;

export function exactNumber(digits: string): ExactNumber {
  if (isSafeNumber(digits) && !(BIGINT.test(digits) && !Number.isSafeInteger(Number(digits)))) {
    return Number(digits);
  }
  return BIGINT.test(digits) ? BigInt(digits) : new Decimal(digits);
}

export function isExactNumber(value: unknown): value is ExactNumber {
  return Number.isFinite(value) || typeof value === 'bigint' || value instanceof Decimal;
}

/** `JSON.parse`, except that numbers which a double would round become a bigint or a Decimal. */
export function parseJson(text: string): unknown {
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  return parse(text, null, { parseNumber: exactNumber, onDuplicateKey: ({ newValue }) => newValue });
}

/** `JSON.stringify` that writes bigints and Decimals as numbers. */
export function stringifyJson(value: unknown): string {
  if (typeof value === 'number') return Number.isFinite(value) ? String(value) : 'null';
  if (typeof value === 'bigint' || value instanceof Decimal) return value.toString();
  if (Array.isArray(value)) return `[${value.map(stringifyJson).join(',')}]`;
  if (!isRecord(value) || typeof value.toJSON === 'function') return JSON.stringify(value) ?? 'null';
  let members = '';
  for (const key of Object.keys(value)) {
    if (value[key] !== undefined) members += `,${JSON.stringify(key)}:${stringifyJson(value[key])}`;
  }
  return `{${members.slice(1)}}`;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Decimal);
}

/** Reads a key that a caller chose, without reaching `Object.prototype`. */
export function own<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return record !== undefined && Object.hasOwn(record, key) ? record[key] : undefined;
}
