import type { Call } from '../core/call.js';
import { AccessDenied, AgentError, Refusal, WriteRefused } from '../core/errors.js';
import type { Preview } from '../core/preview.js';
import type { Rows } from '../core/result.js';
import { type Warning, withWarnings } from '../core/warning.js';
import { concealmentOf } from './access/concealment.js';
import { noteTables } from './audit/note-tables.js';
import { isRecorded, withUndoWarning } from './changes/data-changes.js';
import type { RunStatement, SqlDatabase } from './database.js';
import { throwIfLockTimeout, withLockTimeout } from './ddl/lock-timeout.js';
import { notChecked, SqlError } from './errors.js';
import { ResultSets } from './result-sets.js';
import type { SqlStatement } from './statement.js';
import { commented } from './text/comment.js';
import { ChangeCounter, sessionChangeIn } from './text/session-statements.js';

/** Runs statements as one unit, guarded. Several share a transaction, and each that has rows gives a result set. */
export async function runSql(
  database: SqlDatabase,
  given: readonly SqlStatement[],
  call: Call,
): Promise<Rows> {
  const statements = withLockTimeout(database, given, call);
  const [first] = statements;
  if (!first) throw new AgentError('there is no statement to run. Each call is a transaction of its own.');
  if (statements.length > 1 && call.access === 'read' && first.author === 'model') {
    throw new WriteRefused('several statements were sent, and a read must be exactly one');
  }
  try {
    if (statements.length > 1 || call.approvedRows !== undefined || isRecorded(database, statements, call))
      return await runTogether(database, statements, call);
    if (call.access === 'read' && isRestricted(database, first, call))
      return await readRestricted(database, first, call);
    const checking = guarded(database, first, call);
    const statement = checking instanceof Promise ? await checking : checking;
    refuseIfWithoutEffect(database, statements, call);
    return withUndoWarning(
      finished(statement, await database.execute(statement, call)),
      database,
      first,
      call,
    );
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    await throwIfLockTimeout(error, database, statements, call);
    throw await (await import('./schema/unknown-names.js')).withNearestNames(
      error,
      database,
      statements,
      call,
    );
  }
}

/** Tries the statements and rolls them back, where that leaves no trace. */
export async function previewSql(
  database: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
): Promise<Preview> {
  const action = statements.map(({ text }) => text.trim()).join(';\n');
  const checked = await guardAll(database, statements, call);
  const work = async (run: RunStatement): Promise<number> =>
    (await runEach(database, run, checked, call)).rowsAffected ?? 0;
  return { action, ...(await dryRun(database, statements, call, work)) };
}

/** For `check --connect`: has the engine compile an operator's statements, and throws its error. */
export async function verifySql(
  database: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
): Promise<void> {
  await confirmRestrictions(database, statements, call).catch((error: unknown) => {
    // A filter's claims are all that needs a caller.
    if (!(error instanceof AccessDenied)) throw error;
  });
  const introspection = await database.introspection();
  if (!introspection.checkStatement) throw notChecked();
  for (const statement of statements) await introspection.checkStatement(statement, call);
}

/** Runs `work` in a transaction that is rolled back, if these statements allow that. `work` gives its count of rows. */
export async function dryRun(
  database: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
  work: (run: RunStatement) => Promise<number>,
  canTry = (statement: SqlStatement) => database.canDryRun?.(statement, call),
): Promise<Omit<Preview, 'action'>> {
  const { previewRecorded, previewUntried } = await import('./changes/index.js');
  for (const statement of statements)
    if (!(await canTry(statement))) return previewUntried(database, statements, call);
  if (!database.transaction) return {};
  return previewRecorded(database, statements, call, (tried) => rolledBack(database, call, tried), work);
}

/** Runs `work` in a transaction that is then rolled back, and gives what it found. */
export async function rolledBack<T>(
  database: SqlDatabase,
  call: Call,
  work: (run: RunStatement) => Promise<T>,
): Promise<T> {
  const rollBack = new Error('the dry run was rolled back.');
  let found: T | undefined;
  const tryAll = async (run: RunStatement): Promise<never> => {
    found = await work(run);
    throw rollBack;
  };
  await database.transaction?.(call, tryAll, { dryRun: true }).catch((error: unknown) => {
    if (error !== rollBack) throw error;
  });
  return found as T;
}

/** Runs `work` in a transaction, and follows the rows that these statements change where the call needs them. */
export async function inTransaction(
  database: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
  work: (run: RunStatement) => Promise<Rows>,
): Promise<Rows> {
  if (!database.transaction)
    throw new Refusal('this engine has no transactions, so send one statement in each call.');
  if (!isRecorded(database, statements, call)) return database.transaction(call, work);
  return (await import('./changes/index.js')).runRecorded(database, statements, call, work);
}

/** What is to run in a statement's place, by the engine's guard and by what is concealed from the caller. */
export function guarded(
  database: SqlDatabase,
  statement: SqlStatement,
  call: Call,
): SqlStatement | Promise<SqlStatement> {
  let checked = passedByEngine(database, statement, call);
  if (isRestricted(database, statement, call))
    checked = Promise.resolve(checked).then(async (passed) =>
      (await accessControl()).restricted(database, passed, call),
    );
  return checked instanceof Promise
    ? checked.then((result) => tagged(database, result, call))
    : tagged(database, checked, call);
}

/** The rows of a guarded statement, as its caller may see them. */
export function finished(statement: SqlStatement, rows: Rows): Rows {
  return statement.finish?.(rows) ?? rows;
}

/** For statements that will be guarded inside a transaction, where no other connection may be left to read the catalogue. */
export async function confirmRestrictions(
  database: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
): Promise<void> {
  for (const statement of statements)
    if (isRestricted(database, statement, call))
      await (await accessControl()).restricted(database, statement, call);
}

let loadingAccessControl: Promise<typeof import('./access/index.js')> | undefined;

function accessControl(): Promise<typeof import('./access/index.js')> {
  loadingAccessControl ??= import('./access/index.js');
  return loadingAccessControl;
}

function isRestricted(database: SqlDatabase, { builtIn }: SqlStatement, call: Call): boolean {
  return !builtIn && !concealmentOf(database, call).isEmpty;
}

async function readRestricted(database: SqlDatabase, statement: SqlStatement, call: Call): Promise<Rows> {
  const passed = await passedByEngine(database, statement, call);
  return (await accessControl()).readRestricted(database, passed, call, async (restricted) => {
    // The source vouched for the text as it was written.
    const work = restricted === passed ? call : { ...call, plainRead: false };
    return finished(restricted, await database.execute(tagged(database, restricted, call), work));
  });
}

function passedByEngine(
  database: SqlDatabase,
  statement: SqlStatement,
  call: Call,
): SqlStatement | Promise<SqlStatement> {
  noteTables(database, statement, call);
  return statement.author === 'operator' ? statement : database.guard(statement, call);
}

function tagged(database: SqlDatabase, statement: SqlStatement, call: Call): SqlStatement {
  return database.sendsTags ? statement : commented(statement, call);
}

async function guardAll(
  database: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
): Promise<SqlStatement[]> {
  const checked: SqlStatement[] = [];
  for (const statement of statements) checked.push(await guarded(database, statement, call));
  refuseIfWithoutEffect(database, statements, call);
  return checked;
}

/** Each call has a session of its own, so one that only changes the session would succeed and do nothing. */
function refuseIfWithoutEffect(
  { dialect, features }: SqlDatabase,
  statements: readonly SqlStatement[],
  { access }: Call,
): void {
  // Under read access the guard has refused these already.
  if (access === 'read' || statements[0]?.author !== 'model' || features?.keepsSessions) return;
  const changes = statements.map(({ text }) => sessionChangeIn(text, dialect));
  if (changes.includes(undefined)) return;
  throw new Refusal(
    `${changes[0]} was refused, since alone it would have no effect: each call has a session of its own. Send it in one call with the statements that need it, or write names in full.`,
  );
}

async function runTogether(
  database: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
): Promise<Rows> {
  const checked = await guardAll(database, statements, call);
  return inTransaction(database, statements, call, async (run) => {
    const rows = await runEach(database, run, checked, call);
    checkApprovedRows(rows.rowsAffected ?? 0, call);
    return rows;
  });
}

export function checkApprovedRows(affected: number, { approvedRows }: Call): void {
  if (approvedRows === undefined || affected <= approvedRows) return;
  throw new Refusal(
    `the change was rolled back: it now affects ${affected} rows, and ${approvedRows} were approved.`,
    {
      code: 'approval-exceeded',
    },
  );
}

async function runEach(
  { dialect }: SqlDatabase,
  run: RunStatement,
  statements: readonly SqlStatement[],
  { limits }: Call,
): Promise<Rows> {
  const keepsLastOnly = dialect.fixedScripts && statements[0]?.author !== 'model';
  const changes = new ChangeCounter(dialect);
  let sets = new ResultSets(limits);
  const warnings: Warning[] = [];
  for (const statement of statements) {
    const rows = finished(statement, await run(statement, keepsLastOnly ? limits : sets.limits));
    changes.add(statement.text, rows.rowsAffected);
    warnings.push(...(rows.warnings ?? []));
    if (keepsLastOnly && rows.columns) sets = new ResultSets(limits);
    sets.add(rows);
  }
  const rows = withWarnings(sets.finish(), warnings);
  const onlyRead = rows.columns && rows.rowsAffected === undefined && changes.count === 0;
  return onlyRead ? rows : { ...rows, rowsAffected: changes.count };
}
