import { ArgumentError } from '../../../core/errors.js';
import type { Warning } from '../../../core/warning.js';
import type { SqlStatement } from '../../../sql/statement.js';
import type { Fault } from '../errors.js';

/** A row of SHOW WARNINGS. */
export type Condition = readonly [level: string, code: number, message: string];

/** EXPLAIN's notes on how it read the query, and our own stopping of a statement whose result was full. */
const NOT_WORTH_TELLING = new Set([1003, 1276, 1028, 1317]);
/** A value was no number, date or JSON, and another was taken for it. The message quotes it. */
const UNREADABLE_VALUE = new Set([1292, 1367, 1411, 1525, 1918, 3156]);
/** A value did not fit its column, and another was stored: outside strict mode, or with IGNORE. */
const ALTERED_VALUE = new Set([1264, 1265, 1366, 1406]);
/** A KILL, `max_statement_time` and `lock_wait_timeout`, each with the SQLSTATE that it has as an error. */
const INTERRUPTIONS = new Map([
  [1317, '70100'],
  [1969, '70100'],
  [1205, 'HY000'],
]);
const INCOMPLETE_ROLLBACK = 1196;
/** The server cuts a value that it quotes, and escapes all but printable ASCII. */
const QUOTED_VERBATIM = /^[ -~]{0,60}/;
const MIN_TELLING_LENGTH = 4;

/** The only way by which the text of a server's warning, which may quote any stored value, reaches a caller. */
export function engineWarnings(conditions: readonly Condition[]): Warning[] {
  return conditions
    .filter(([, code]) => !NOT_WORTH_TELLING.has(code))
    .map(([level, code, message]) => ({ code: 'engine-warning', message: `${level} ${code}: ${message}` }));
}

/** The error that the server has turned into one of these warnings. */
export function interruptionIn(conditions: readonly Condition[]): Fault | undefined {
  for (const [level, number, message] of conditions) {
    const state = INTERRUPTIONS.get(number);
    if (state && level === 'Warning') return { number, state, message };
  }
  return undefined;
}

export function tellsOfIncompleteRollback(conditions: readonly Condition[] = []): boolean {
  return conditions.some(([, code]) => code === INCOMPLETE_ROLLBACK);
}

/** Programs read a fixed tool's rows and not its warnings, so an argument that the server misread fails the call. */
export function refuseMisreadArguments(statement: SqlStatement, conditions: readonly Condition[]): void {
  if (statement.author === 'model') return;
  const { text, values, valueSpans = [] } = statement;
  const given = [
    // In `? = '' OR id = ?`, the empty string stands for no argument.
    ...values.filter((value) => value !== null && !(value === '' && text.includes("''"))),
    ...valueSpans.map(({ start, end }) => text.slice(start, end).replace(/^(['"])(.*)\1$/s, '$2')),
  ];
  for (const [level, code, message] of conditions) {
    if (level === 'Note') continue;
    const misread = UNREADABLE_VALUE.has(code) ? given.find((value) => quotes(message, value)) : undefined;
    if (misread === undefined && !(ALTERED_VALUE.has(code) && given.length > 0)) continue;
    throw new ArgumentError(
      `the database would take an argument for another value (warning ${code}: ${message}). Send it as its column's type is written, such as 2031-06-09 08:15:00 for a time and 1 or 0 for a flag.`,
    );
  }
}

function quotes(message: string, value: unknown): boolean {
  const text = String(value);
  const start = QUOTED_VERBATIM.exec(text)?.[0] ?? '';
  // The statement may have joined it to other text.
  if (typeof value === 'string' && start.length >= MIN_TELLING_LENGTH)
    return message.includes(start, message.indexOf("'"));
  if (start === text) return message.includes(`'${text}'`);
  return message.split(`'${start}`).some((rest, index) => index > 0 && /^([^ -~]|[?\\])/.test(rest));
}
