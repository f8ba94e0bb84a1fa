// Import this module lazily.
import type { Call } from '../../core/call.js';
import { Refusal, SluiceError } from '../../core/errors.js';
import type { Preview } from '../../core/preview.js';
import type { Rows } from '../../core/result.js';
import type { RunStatement, SqlDatabase } from '../database.js';
import type { SqlStatement } from '../statement.js';
import { kindOf, NOT_ONLY_ROWS, withCannotUndo } from './data-changes.js';
import { Display } from './display.js';
import { Interrupted, PrefetchMiss, reasonOf, rethrowCause, TransactionLost } from './failures.js';
import type { ChangeTracking } from './model.js';
import { describeChanges, rowsDigest } from './preview.js';
import { Recorder } from './recorder.js';
import { writtenTables } from './table-use.js';
import { entryFor } from './undo/entry.js';
import { Journal } from './undo/journal.js';

export type ChangePreview = Omit<Preview, 'action'>;

const OTHER_ENGINE = 'Sluice keeps an undo only on Postgres, MySQL, MariaDB and SQLite';
const MAX_ATTEMPTS = 3;
const NOT_KEPT = 'this tool keeps no undo';

/** Runs a call's statements in a transaction. It holds them to the rows that were approved, and keeps their undo. */
export async function runRecorded(
  database: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
  work: (run: RunStatement) => Promise<Rows>,
): Promise<Rows> {
  const engine = await database.changeTracking?.();
  let obstacle = engine && obstacleIn(statements, database, engine);
  for (let attempt = 1; engine && !obstacle; attempt++) {
    try {
      return await inStepsAfterMiss((prefetches) =>
        recordAndCommit(database, engine, call, work, prefetches),
      );
    } catch (error) {
      if (!(error instanceof TransactionLost)) throw error;
      // A statement of ours ended the transaction, which must not cost the caller the write.
      if (attempt < MAX_ATTEMPTS) continue;
      if (call.approvedDigest !== undefined) throw error.cause;
      obstacle = 'the database did not let Sluice follow its rows';
    }
  }
  const rows = await inTransaction(database, call, work);
  return obstacle && call.undo ? withCannotUndo(rows, obstacle) : rows;
}

/**
 * The whole transaction starts again, on a clean session. A rollback to a savepoint would leave what the write did to
 * `LAST_INSERT_ID()`, `lastval()` and variables, which it may also read.
 */
function inStepsAfterMiss<T>(transact: (prefetches: boolean) => Promise<T>): Promise<T> {
  return transact(true).catch((error: unknown) =>
    error instanceof PrefetchMiss ? transact(false) : Promise.reject(error),
  );
}

async function recordAndCommit(
  database: SqlDatabase,
  engine: ChangeTracking,
  call: Call,
  work: (run: RunStatement) => Promise<Rows>,
  prefetches: boolean,
): Promise<Rows> {
  const [journal, display] = [new Journal(), await Display.load(database, engine, call)];
  let undoId: string | undefined;
  async function record(recorder: Recorder): Promise<Rows> {
    // The executor runs this again only after an attempt that did not commit.
    if (undoId) await journal.remove(undoId);
    undoId = undefined;
    const result = await work(recorder.run);
    checkApprovedDigest(recorder, call);
    const cascaded = recorder.diffs.flatMap((diffs) => diffs.slice(1));
    call.tableUses?.push(writtenTables(engine, cascaded));
    if (!call.undo) return result;
    const reason = await recorder.whyNotUndoable();
    if (reason) return withCannotUndo(result, reason);
    if (recorder.diffs.length === 0) return result;
    try {
      const { source } = call.undo;
      undoId = await journal.add(
        await recorder.reader.attempt(() => entryFor(recorder, display, database, call, source)),
      );
      return { ...result, undoId };
    } catch (error) {
      return withCannotUndo(
        result,
        notStorable(error) ?? reasonOf(error, 'the database did not name its transaction'),
      );
    }
  }
  try {
    const rows = await inTransaction(database, call, (run) => {
      const onlyForUndo = call.approvedDigest === undefined;
      const recorder = new Recorder(database, engine, run, call, { onlyForUndo, prefetches });
      return record(recorder)
        .catch((error: unknown) => Promise.reject(error instanceof Interrupted ? error.cause : error))
        .finally(() => recorder.reader.release());
    });
    // If this fails, the entry stays pending, and is settled when it is needed.
    if (undoId) await journal.setState(undoId, 'pending', 'committed').catch(() => {});
    return rows;
  } catch (error) {
    if (undoId && error instanceof SluiceError && error.code === 'outcome-unknown')
      error.message += ` If it was committed, its undo is ${undoId}.`;
    else if (undoId) await journal.remove(undoId).catch(() => {});
    throw error;
  }
}

function inTransaction(
  database: SqlDatabase,
  call: Call,
  work: (run: RunStatement) => Promise<Rows>,
): Promise<Rows> {
  return database.transaction?.(call, work) as Promise<Rows>;
}

/** Runs a call's statements in `rolledBack`, and tells what they change. `work` gives the engine's count. */
export async function previewRecorded(
  database: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
  rolledBack: <T>(work: (run: RunStatement) => Promise<T>) => Promise<T>,
  work: (run: RunStatement) => Promise<number>,
): Promise<ChangePreview> {
  const engine = await database.changeTracking?.();
  const obstacle = engine ? obstacleIn(statements, database, engine) : OTHER_ENGINE;
  if (!engine || obstacle) {
    const unknown = [
      `The rows cannot be shown${engine ? '' : ' on this engine'}, nor what foreign keys and triggers change.`,
    ];
    return { rowsAffected: await rolledBack(work), unknown, undoable: false, whyNotUndoable: obstacle };
  }
  const display = await Display.load(database, engine, call);
  async function record(recorder: Recorder): Promise<ChangePreview> {
    const rowsAffected = await work(recorder.run);
    const whyNotUndoable = call.undo
      ? ((await recorder.whyNotUndoable()) ?? (await whyNotStorable()))
      : NOT_KEPT;
    return {
      rowsAffected,
      ...describeChanges(recorder.statements, display),
      undoable: whyNotUndoable === undefined,
      whyNotUndoable,
      rowsDigest: rowsDigest(recorder.statements),
    };
  }
  return inStepsAfterMiss((prefetches) =>
    rolledBack((run) => {
      const recorder = new Recorder(database, engine, run, call, { onlyForUndo: false, prefetches });
      return record(recorder)
        .catch(rethrowCause)
        .finally(() => recorder.reader.release());
    }),
  );
}

/** What can be said of statements that have no dry run. */
export async function previewUntried(
  database: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
): Promise<ChangePreview> {
  if (statements.every((statement) => kindOf(statement, database.dialect) === 'query')) return {};
  const engine = await database.changeTracking?.();
  const obstacle = engine ? obstacleIn(statements, database, engine) : OTHER_ENGINE;
  const changesRows = statements.some((statement) => kindOf(statement, database.dialect) === 'change');
  return {
    unknown: changesRows
      ? ['Which rows it changes is not known, nor what foreign keys and triggers change.']
      : undefined,
    undoable: false,
    whyNotUndoable: obstacle ?? (call.undo ? 'it has had no dry run, so no undo is promised' : NOT_KEPT),
  };
}

function obstacleIn(
  statements: readonly SqlStatement[],
  { dialect }: SqlDatabase,
  engine: ChangeTracking,
): string | undefined {
  if (statements.some((statement) => !/query|change/.test(kindOf(statement, dialect)))) return NOT_ONLY_ROWS;
  if (statements.slice(1).some(({ text }) => engine.dependsOnLastStatement?.test(text)))
    return 'a statement asks about the one before it, so nothing may run between them';
  return undefined;
}

function checkApprovedDigest({ statements }: Recorder, { approvedDigest }: Call): void {
  if (approvedDigest === undefined || rowsDigest(statements) === approvedDigest) return;
  throw new Refusal(
    'the change was rolled back: the rows that it changes are no longer those that were approved. Call again for a new approval.',
    { code: 'approval-exceeded' },
  );
}

function whyNotStorable(): Promise<string | undefined> {
  return new Journal().checkWritable().then(() => undefined, notStorable);
}

/** Undefined unless the error is the file system's. */
function notStorable(error: unknown): string | undefined {
  const { code, syscall } = error as NodeJS.ErrnoException;
  return syscall && `its rows cannot be saved in the state directory (${code})`;
}
