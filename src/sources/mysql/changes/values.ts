import { type ChangeTracking, type StoredColumn, Untrackable } from '../../../sql/changes/model.js';

/** Text in these comes back from utf8mb4 as the same bytes. */
const CONVERTIBLE_CHARSET = /^(?:utf8.*|ascii|latin1)$/;
/** Starts the cell of a value that is too large, or of JSON that holds what its text cannot say, such as a DECIMAL. */
const INEXACT = '!';
const NUMBER = /^-?\d+(?:\.\d+)?(?:e[+-]?\d+)?$/;

/** Sorts a column into one of the forms that `MYSQL_VALUES` knows. Text of another character set is `_charset`. */
export function formOf(dataType: string, charset: string | null): string {
  if (/^(?:float|double|bit|timestamp|json)$/.test(dataType)) return dataType;
  if (/int$|^decimal$/.test(dataType) && !dataType.endsWith('point')) return 'number';
  if (/^(?:date|datetime|time|year|uuid|inet[46])$/.test(dataType)) return 'text';
  if (charset === null || charset === 'binary') return 'bytes';
  return CONVERTIBLE_CHARSET.test(charset) ? 'text' : `_${charset}`;
}

const isHex = (type: string): boolean => type === 'bytes' || /^_\w+$/.test(type);

const isInexact = (cell: string, { type }: StoredColumn): boolean =>
  cell.startsWith(INEXACT) && (type === 'json' || isHex(type));

/** No literal holds a quote or a backslash of the value's, so each means the same in every `sql_mode`. */
export const MYSQL_VALUES: Pick<
  ChangeTracking,
  'cell' | 'literal' | 'isInexact' | 'canFindDate' | 'display'
> = {
  cell(sql, { type }) {
    if (type === 'text') return `CONVERT(${sql} USING utf8mb4)`;
    // With no length, a derived table has no room for the zero of 0.99 in a DECIMAL(2,2), and cuts the last digit.
    if (type === 'number') return `CAST(${sql} AS CHAR(70) CHARACTER SET utf8mb4)`;
    if (type === 'json') {
      const text = `CONVERT(${sql} USING utf8mb4)`;
      const again = `CAST(${text} AS JSON)`;
      return `CONCAT(IF(${again} = ${sql} AND CONVERT(${again} USING utf8mb4) = ${text}, '', '${INEXACT}'), ${text})`;
    }
    // As text, a FLOAT has only six digits.
    if (type === 'float' || type === 'double') return `CONCAT(${sql} + 0e0)`;
    if (type === 'bit') return `CONCAT(CAST(${sql} AS UNSIGNED))`;
    if (type === 'timestamp') return `CONCAT(UNIX_TIMESTAMP(${sql}))`;
    // MariaDB's HEX gives NULL for a result over `max_allowed_packet`. The digest still shows a change.
    return `COALESCE(HEX(${sql}), CONCAT('${INEXACT}too large to read, with the SHA-256 ', SHA2(${sql}, 256)))`;
  },
  literal(cell, { type }) {
    if (type === 'text' || type === 'json')
      return /^[\w .:@-]*$/.test(cell)
        ? `_utf8mb4'${cell}'`
        : `_utf8mb4 X'${Buffer.from(cell).toString('hex')}'`;
    if (!(isHex(type) ? /^[\dA-F]*$/ : NUMBER).test(cell)) throw new Untrackable('a saved value is damaged');
    if (isHex(type)) return `${type === 'bytes' ? '' : type} X'${cell}'`;
    if (type === 'timestamp') return Number(cell) === 0 ? "'0000-00-00 00:00:00'" : `FROM_UNIXTIME(${cell})`;
    return (type === 'float' || type === 'double') && !cell.includes('e') ? `${cell}e0` : cell;
  },
  isInexact,
  // A date such as 2024-02-30 or 2024-00-00 is compared as if it were 0000-00-00.
  canFindDate(cell) {
    const day = cell.slice(0, 10);
    return day === '0000-00-00' || new Date(day).toJSON()?.startsWith(day) === true;
  },
  display(cell, column) {
    const { type } = column;
    if (isInexact(cell, column)) return cell.slice(1);
    if (type === 'timestamp') {
      const [seconds, fraction] = cell.split('.');
      return new Date(Number(seconds) * 1000).toISOString().replace('.000', fraction ? `.${fraction}` : '');
    }
    return isHex(type) ? `0x${cell}` : cell;
  },
};
