import type Oracle from 'oracledb';
import { Decimal, isRecord, stringifyJson } from '../../core/json.js';
import { compactJson } from '../../core/json-rows.js';
import { requirePackage } from '../../core/package.js';
import type { RowWriter } from '../../core/row-writer.js';
import { binaryJson, digitsJson, doubleJson, isoTimestamp, singleJson } from '../../sql/driver-values.js';

type Driver = typeof Oracle;
export type Column = Oracle.Metadata<unknown[]>;

const exactTimes = new WeakMap<Date, string>();
let wrapped = false;

/**
 * The driver cuts times to milliseconds, and reads those without a zone as local, which moves them when
 * the clocks change. So its parser is wrapped, to note the exact text beside each Date that it returns.
 */
export function keepTimestamps(): void {
  if (wrapped) return;
  wrapped = true;
  const { prototype } = requirePackage('oracledb/lib/impl/datahandlers/buffer.js').BaseBuffer;
  const parse: (bytes: Buffer, isLocal?: boolean, ...rest: unknown[]) => Date = prototype.parseOracleDate;
  prototype.parseOracleDate = function (bytes: Buffer, isLocal = true, ...rest: unknown[]): Date {
    const date = parse.call(this, bytes, isLocal, ...rest);
    const instant = isLocal ? parse.call(this, bytes, false) : date;
    const nanoseconds = bytes.length >= 11 ? String(bytes.readUInt32BE(7)).padStart(9, '0') : '';
    exactTimes.set(
      date,
      isoTimestamp(Math.floor(instant.getTime() / 1000), nanoseconds) + (isLocal ? '' : 'Z'),
    );
    return date;
  };
}

/** Numbers and JSON are fetched as text, so that no digit is lost. */
export function fetchType(driver: Driver, { dbType }: Column): Oracle.FetchTypeResponse | undefined {
  return dbType === driver.DB_TYPE_NUMBER || dbType === driver.DB_TYPE_JSON
    ? { type: driver.STRING }
    : undefined;
}

export function cellJson(driver: Driver, value: unknown, { dbType }: Column): string {
  if (typeof value === 'string') {
    // Oracle's client libraries write the session's decimal mark.
    if (dbType === driver.DB_TYPE_NUMBER) return digitsJson(value.replace(',', '.'));
    return dbType === driver.DB_TYPE_JSON ? compactJson(value) : JSON.stringify(value);
  }
  if (typeof value === 'number')
    return dbType === driver.DB_TYPE_BINARY_FLOAT ? singleJson(value) : doubleJson(value);
  if (Buffer.isBuffer(value)) return binaryJson(value);
  if (value instanceof Date) {
    const isLocal = dbType === driver.DB_TYPE_DATE || dbType === driver.DB_TYPE_TIMESTAMP;
    return `"${exactTimes.get(value) ?? millisecondTime(value, isLocal)}"`;
  }
  return stringifyJson(ArrayBuffer.isView(value) ? [...(value as Float64Array)] : value);
}

/** All that the driver keeps of a time when it works through Oracle's client libraries. */
function millisecondTime(date: Date, isLocal: boolean): string {
  const time = date.getTime() - (isLocal ? date.getTimezoneOffset() * 60_000 : 0);
  const fraction = String(date.getMilliseconds()).padStart(3, '0');
  return isoTimestamp(Math.floor(time / 1000), fraction) + (isLocal ? '' : 'Z');
}

/** One that cannot fit the result is not fetched. */
export async function lobJson(lob: Oracle.Lob, isText: boolean, writer: RowWriter): Promise<string> {
  const data = lob.length > 0 && writer.admits(lob.length) ? await lob.getData() : '';
  lob.destroy();
  return isText ? JSON.stringify(data) : binaryJson(Buffer.from(data));
}

export function bindings(values: readonly unknown[]): Oracle.BindParameters {
  const bound = values.map((value, index) => {
    const asText = Array.isArray(value) || isRecord(value) || value instanceof Decimal;
    return [`p${index + 1}`, asText ? stringifyJson(value) : value];
  });
  return Object.fromEntries(bound);
}
