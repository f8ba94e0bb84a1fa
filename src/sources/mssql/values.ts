import type * as Tedious from 'tedious';
import type { Metadata } from 'tedious/lib/metadata-parser.js';
import { Decimal, isRecord, stringifyJson } from '../../core/json.js';
import { compactJson } from '../../core/json-rows.js';
import { requirePackage } from '../../core/package.js';
import { binaryJson, doubleJson, isoTimestamp, scaledJson, singleJson } from '../../sql/driver-values.js';

type ValueParser = typeof import('tedious/lib/value-parser.js');
type DataType = (typeof Tedious.TYPES)['Int'];

const MONEY_SCALE = 4;
const MOST_DIGITS = 38;
/** The codes of the types in a sql_variant whose digits are read here. */
const VARIANT_TYPES: Readonly<Record<number, string>> = {
  60: 'Money',
  106: 'NumericN',
  108: 'NumericN',
  127: 'BigInt',
};

const exactConnections = new WeakSet<object>();
let wrapped = false;

/**
 * tedious turns decimals and money into doubles, and has no option against it. So its reader is wrapped,
 * for our connections alone, to take the digits from the bytes that it has just read.
 */
export function keepDigits(connection: Tedious.Connection): void {
  exactConnections.add(connection.config.options);
  if (wrapped) return;
  wrapped = true;
  const parser: { readValue: ValueParser['readValue'] } = requirePackage('tedious/lib/value-parser.js');
  const { readValue } = parser;
  parser.readValue = (buffer, offset, metadata, options) => {
    const result = readValue(buffer, offset, metadata, options);
    if (result.value === null || !exactConnections.has(options)) return result;
    const digits = digitsOf(metadata.type.name, metadata.scale ?? 0, buffer, offset, result.offset);
    if (digits !== undefined) result.value = new Decimal(digits);
    return result;
  };
}

function digitsOf(
  type: string,
  scale: number,
  buffer: Buffer,
  start: number,
  end: number,
): string | undefined {
  switch (type) {
    case 'NumericN':
    case 'DecimalN': {
      // A length, a sign, and the magnitude from its low end.
      const units = BigInt(
        `0x${Buffer.from(buffer.subarray(start + 2, end))
          .reverse()
          .toString('hex')}`,
      );
      return scaledJson(buffer[start + 1] === 1 ? units : -units, scale);
    }
    case 'Money':
    case 'MoneyN':
    case 'SmallMoney': {
      if (end - start < 8) return scaledJson(buffer.readInt32LE(end - 4), MONEY_SCALE);
      const units = (BigInt(buffer.readInt32LE(end - 8)) << 32n) + BigInt(buffer.readUInt32LE(end - 4));
      return scaledJson(units, MONEY_SCALE);
    }
    case 'BigInt':
    case 'IntN':
      return end - start < 8 ? undefined : String(buffer.readBigInt64LE(end - 8));
    case 'Variant': {
      // Four bytes of length, the type, a count of properties, and for a decimal its precision and scale.
      const inner = VARIANT_TYPES[buffer[start + 4] as number];
      return (
        inner &&
        digitsOf(inner, buffer[start + 7] as number, buffer, start + (inner === 'NumericN' ? 7 : 6), end)
      );
    }
    default:
      return undefined;
  }
}

export function cellJson(value: unknown, { type, dataLength }: Metadata, holdsJson: boolean): string {
  if (typeof value === 'string') return holdsJson ? compactJson(value) : JSON.stringify(value);
  if (typeof value === 'number')
    return type.name === 'Real' || (type.name === 'FloatN' && dataLength === 4)
      ? singleJson(value)
      : doubleJson(value);
  if (value instanceof Date) return `"${dateText(value, type.name)}"`;
  return Buffer.isBuffer(value) ? binaryJson(value) : String(value);
}

function dateText(date: Date & { nanosecondsDelta?: number }, type: string): string {
  const ticks = date.getUTCMilliseconds() * 10_000 + Math.round((date.nanosecondsDelta ?? 0) * 1e7);
  const text = isoTimestamp(Math.floor(date.getTime() / 1000), String(ticks).padStart(7, '0'));
  if (type === 'Date') return text.slice(0, 10);
  if (type === 'Time') return text.slice(11);
  return type === 'DateTimeOffset' ? `${text}Z` : text;
}

/** A value's type and what is sent for it. */
export function parameterOf(value: unknown, types: typeof Tedious.TYPES): [DataType, unknown] {
  if (typeof value === 'boolean') return [types.Bit, value];
  if (typeof value === 'number') return [types.Float, value];
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) return [types.BigInt, value];
  if (Array.isArray(value) || isRecord(value)) return [types.NVarChar, stringifyJson(value)];
  if (typeof value !== 'bigint' && !(value instanceof Decimal)) return [types.NVarChar, value];
  const digits = String(value);
  if (/e/i.test(digits)) return [types.Float, Number(digits)];
  // Declared as a decimal and sent as text, since tedious would send it through a double.
  const scale = Math.min(digits.split('.')[1]?.length ?? 0, MOST_DIGITS);
  return [{ ...types.NVarChar, declaration: () => `decimal(${MOST_DIGITS}, ${scale})` }, digits];
}
