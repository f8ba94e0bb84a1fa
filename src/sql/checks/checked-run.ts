import type { Call } from '../../core/call.js';
import type { Rows } from '../../core/result.js';
import { type Warning, withWarnings } from '../../core/warning.js';
import { rowValues } from '../../rows/row-text.js';
import { BoundedCache } from '../../util/bounded-cache.js';
import { memoized } from '../../util/memoized.js';
import { concealmentOf } from '../access/concealment.js';
import type { SqlDatabase } from '../database.js';
import { runSql } from '../run.js';
import type { SqlStatement } from '../statement.js';
import type { Outcome } from './context.js';
import type { StatementCheck } from './index.js';
import { waitForChecks } from './loading.js';

/** How long a result waits for its checks. With the work that follows, that stays under 100 ms. */
const WAIT_MS = 85;
/** `sluice invoke` always starts cold, and has no later call. */
const COMMAND_WAIT_MS = 2000;
/** How long a statement that drew no warning goes unchecked. Warnings are never kept: each is confirmed afresh. */
const CLEAR_MS = 2000;
const MAX_CLEARED = 2000;
const MAX_KEY_LENGTH = 4096;

const READS_TABLE = /\b(?:from|update)\b/i;
/** A write tool may also be sent a read. To take one for a write costs only its checks. */
const CHANGES_ROWS = /\b(?:insert|update|delete|merge|truncate|call|replace\s+into)\b/i;
const CHANGES_SCHEMA = /\b(?:create|alter|drop|rename|grant|revoke)\b/i;
/** A number that is compared with, or a text that is looked up and is no date. */
const COMPARED_LITERAL = /(?<=[=<>] ?)\d+\b|(?<=[^<>!]= ?)'(?!\d{4}-)[^'\\]*'/g;

/** Until when each statement, each shape of one, or all of a caller's go unchecked. */
const clearedByDatabase = new WeakMap<SqlDatabase, BoundedCache<string, number>>();
const shapesSeen = memoized((_: SqlDatabase) => new BoundedCache<string, true>(MAX_CLEARED));

/** Runs the model's SQL as `runSql` does, and adds the query checks' warnings to its result. */
export async function runChecked(
  database: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
): Promise<Rows> {
  const has = (words: RegExp): boolean =>
    call.access === 'write' && statements.some(({ text }) => words.test(text));
  const text = statements.length === 1 ? statements[0]?.text : undefined;
  const changesSchema = has(CHANGES_SCHEMA);
  const changesRows = has(CHANGES_ROWS);
  const isChecked =
    database.checks === true && text !== undefined && !changesSchema && READS_TABLE.test(text);

  const startedAt = performance.now();
  const running = runSql(database, statements, call);
  const isFirst = !clearedByDatabase.has(database);
  const shape = isChecked ? text.slice(0, MAX_KEY_LENGTH + 1).replace(COMPARED_LITERAL, '\0') : '';
  // A new statement may have the parser, the schema or a table's sample to wait for, so those start beside it.
  const early =
    isChecked && (isFirst || !changesRows) && isNewShape(database, shape)
      ? startCheck(database, text, call)
      : undefined;
  const rows = await running;
  if (changesSchema) (await import('../schema/current.js')).forgetSchema(database);
  if (changesSchema || changesRows) clearedByDatabase.get(database)?.clear();
  // Once rows have changed, the data no longer shows what the statement met.
  if (!isChecked || (changesRows && (rows.count > 0 || rows.rowsAffected))) return rows;

  // The first call's time is mostly that of connecting.
  const outcome = outcomeOf(rows, isFirst ? 0 : performance.now() - startedAt);
  const caller = (database.identityOf?.(call.caller) ?? '') + concealmentOf(database, call).identityOf(call);
  const prefix = `${caller}\0${outcome.isBlank}\0`;
  const keys = {
    caller,
    shape: `${prefix}${outcome.rowCount > 0}\0${shape}`,
    statement: `${prefix}${outcome.rowCount}\0${text}`,
  };
  const isCleared = (key: string): boolean => (clearedByDatabase.get(database)?.get(key) ?? 0) > startedAt;
  if (isCleared(keys.shape) || isCleared(keys.statement) || isCleared(keys.caller)) return rows;

  const clear = (key: string): unknown =>
    clearedByDatabase.get(database)?.set(key, performance.now() + CLEAR_MS);
  let check: StatementCheck | undefined;
  const judge = async (): Promise<readonly Warning[]> => {
    check = await (early ?? startCheck(database, text, call));
    const { warnings, holdsFor } = await check.judge(outcome);
    if (warnings.length === 0 && holdsFor && text.length <= MAX_KEY_LENGTH) clear(keys[holdsFor]);
    return warnings;
  };
  // A check that fails is no reason to fail the call. Most likely the schema cannot be read, so the next would too.
  const judging = judge().catch(() => void clear(keys.caller));
  const waitMs = call.caller.transport === 'cli' ? COMMAND_WAIT_MS : WAIT_MS;
  return withWarnings(rows, (await waitForChecks(database, waitMs, judging)) ?? check?.provisional);
}

function isNewShape(database: SqlDatabase, shape: string): boolean {
  const shapes = shapesSeen(database);
  if (shapes.has(shape)) return false;
  shapes.set(shape, true);
  return true;
}

function startCheck(database: SqlDatabase, text: string, call: Call): Promise<StatementCheck> {
  if (!clearedByDatabase.has(database)) clearedByDatabase.set(database, new BoundedCache(MAX_CLEARED));
  const starting = import('./index.js').then(
    ({ StatementCheck }) => new StatementCheck(database, text, call),
  );
  // Nobody waits for it if the statement fails.
  starting.catch(() => {});
  return starting;
}

function outcomeOf(rows: Rows, elapsedMs: number): Outcome {
  // A row that was cut off was found all the same.
  const rowCount = rows.before + rows.count + (rows.truncated ? 1 : 0);
  // Looking at the text first saves parsing nearly every row.
  const [piece = ''] = rows.pieces;
  const mayBeBlank =
    rowCount === 1 && piece.length < 1000 && /null|[:,["]0/.test(piece) && !/[:,[]-?[1-9]/.test(piece);
  const [row] = mayBeBlank ? rowValues<object>(rows) : [];
  const isBlank =
    row !== undefined && Object.values(row).every((cell) => cell === null || Number(cell) === 0);
  return { rowCount, isBlank, elapsedMs };
}
