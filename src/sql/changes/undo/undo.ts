import type { Call } from '../../../core/call.js';
import { Refusal, SluiceError } from '../../../core/errors.js';
import type { ShownValues, TableChanges } from '../../../core/preview.js';
import { concealmentOf } from '../../access/concealment.js';
import type { RunStatement, SqlDatabase } from '../../database.js';
import { SqlError } from '../../errors.js';
import { tableKey } from '../../schema/model.js';
import { countersSince } from '../capture/verify.js';
import { Display, type ShownDiff } from '../display.js';
import { rethrowCause } from '../failures.js';
import { type Counters, type RowPair, Untrackable } from '../model.js';
import { countActions } from '../rows.js';
import { StatementQueue, together } from '../statement-queue.js';
import { TableReader } from '../table-reader.js';
import { writtenTables } from '../table-use.js';
import { type Conflict, checkDefinitions, differencesFrom, referringRows } from './conflicts.js';
import { asOriginalCaller, type Entry, identityOf } from './entry.js';
import type { Journal, Listing } from './journal.js';
import { settle } from './pending.js';
import { Restorer } from './restore.js';

/** What an undo restores. Each row's `before` is as it is now, and its `after` as it will be again. */
export interface Restoration {
  readonly tables: readonly TableChanges[];
  /** With those of hidden tables left out. */
  readonly rowCount: number;
}

const SHOWN_CONFLICTS = 5;
const CONFLICT_TEXTS = {
  changed: 'has changed',
  deleted: 'has been deleted',
  added: 'has been added, with a key that the undo needs',
  referring: 'refers to one of its rows',
};

/** Reverses a saved change in one transaction, or changes nothing. A `dryRun` does all of it, and rolls it back. */
export async function undo(
  database: SqlDatabase,
  undoCall: Call,
  journal: Journal,
  entry: Entry & Listing,
  { dryRun }: { readonly dryRun: boolean },
): Promise<Restoration> {
  const { id, header, statements } = entry;
  if (entry.state === 'undone')
    throw new Refusal(`the change ${id} has been undone already.`, { code: 'undo-spent' });
  const engine = await database.changeTracking?.();
  if (!engine || !database.transaction || engine.location !== header.location)
    throw new Refusal(
      `the change ${id} was made in ${header.location}, and the source "${header.source}" is now another database.`,
    );
  const call = asOriginalCaller(undoCall, header);
  if (identityOf(database, call) !== header.identity)
    throw new Refusal(
      `the source "${header.source}" no longer gives the role and settings under which the change ${id} was made.`,
    );

  const display = await Display.load(database, engine, call);
  let { state } = entry as Listing;
  const moveTo = async (next: Listing['state']): Promise<void> => {
    if (state !== next) await journal.setState(id, state, next);
    state = next;
  };
  const work = async (run: RunStatement): Promise<void> => {
    const reader = new TableReader(engine, new StatementQueue(run, call.shape, engine.interruptions), {
      concealment: concealmentOf(database, call),
      isUnlimited: true,
    });
    await reader.open(header.author);
    await together([
      ...engine.beforeRestoring.map((statement) => reader.execute(statement)),
      checkDefinitions(reader, statements.flat()),
    ]);
    if (entry.state === 'pending') await settle(entry, reader, journal);
    for (const diffs of statements.toReversed())
      await reverse(diffs, reader, display, diffs === statements[0]);
    // If the process ends before the commit is confirmed, the rows decide.
    if (!dryRun) await moveTo('pending');
  };
  try {
    await database.transaction(call, (run) => work(run).catch(rethrowCause), { dryRun });
  } catch (error) {
    if (!(error instanceof SluiceError && error.code === 'outcome-unknown'))
      await moveTo(entry.state).catch(() => {});
    throw explained(
      error,
      id,
      concealmentOf(database, call).isEmpty && !statements.flat().some(hasConcealment),
    );
  }
  if (!dryRun) await moveTo('undone').catch(() => {});

  const reversed = statements
    .toReversed()
    .flatMap((diffs) =>
      diffs.map((diff) => ({ ...diff, rows: diff.rows.map(([before, after]): RowPair => [after, before]) })),
    );
  undoCall.tableUses?.push(writtenTables(engine, reversed));
  const targets = reversed.map(({ table }) => table);
  const tables = [...display.tables(reversed, targets).values()];
  return {
    tables,
    rowCount: tables.reduce((sum, each) => sum + each.inserted + each.updated + each.deleted, 0),
  };
}

async function reverse(
  diffs: readonly ShownDiff[],
  reader: TableReader,
  display: Display,
  isLast: boolean,
): Promise<void> {
  const { engine, query } = reader;
  const [start, changed] = await together([engine.counters(query), differencesFrom('after', reader, diffs)]);
  const conflicts =
    changed.length > 0 ? changed : await referringRows(reader, diffs, start.tables !== undefined);
  if (conflicts.length > 0) throw new Untrackable(conflictText(conflicts, display));
  const restorer = new Restorer(reader, start);
  await restorer.restore(diffs);
  const [end, [wrong]] = await together([
    engine.counters(query),
    differencesFrom('before', reader, diffs),
    isLast && engine.afterRestoring && reader.execute(engine.afterRestoring),
  ]);
  if (await reachedOtherRows(countersSince(restorer.startCounters, end), diffs, restorer, reader))
    throw new Untrackable('undoing it would also change other rows, through a foreign key or a trigger');
  if (wrong)
    throw new Untrackable(
      `the database did not take the rows of ${reader.label(wrong.diff.table)} back exactly`,
    );
}

/** Whether the engine counted changes to rows that the undo cannot see. */
async function reachedOtherRows(
  counted: Counters,
  diffs: readonly ShownDiff[],
  restorer: Restorer,
  reader: TableReader,
): Promise<boolean> {
  if ((counted.statements ?? 0) > restorer.statementsSent) return true;
  for (const counts of counted.tables ?? []) {
    let [deletes, updates, isRestored, hidesRows] = [0, 0, false, false];
    for (const { table, rows } of diffs) {
      const { countedAs = table, rowSecurity = false } = await reader.table(table);
      if (tableKey(countedAs) !== tableKey(counts)) continue;
      const actions = countActions(rows);
      deletes += actions.insert;
      updates += actions.update + (restorer.extraUpdates.get(tableKey(table)) ?? 0);
      [isRestored, hidesRows] = [true, hidesRows || rowSecurity];
    }
    // Where every row is visible, `referringRows` has looked. The counts include attempts that were rolled back.
    if (!isRestored || (hidesRows && (counts.deleted > deletes || counts.updated > updates))) return true;
  }
  return false;
}

function conflictText(conflicts: readonly Conflict[], display: Display): string {
  const lines: string[] = [];
  for (const { kind, diff, rows } of conflicts.slice(0, SHOWN_CONFLICTS)) {
    const concealed = display.concealed(diff);
    if (concealed.hidden || concealed.filtered) {
      lines.push(`a row of ${concealed.hidden ? 'a hidden table' : diff.table.name} ${CONFLICT_TEXTS[kind]}`);
      continue;
    }
    const { key, before, after } = display.row(diff.table, rows, concealed);
    const values =
      kind === 'changed' ? `: the change left ${json(before)}, and it is now ${json(after)}` : '';
    lines.push(`${diff.table.name} ${json(key)} ${CONFLICT_TEXTS[kind]}${values}`);
  }
  if (conflicts.length > lines.length) lines.push(`and ${conflicts.length - lines.length} more`);
  return `later changes conflict with it.${lines.map((line) => `\n  ${line}`).join('')}`;
}

const json = (values: ShownValues | undefined): string => JSON.stringify(values);

function hasConcealment({ concealed }: ShownDiff): boolean {
  return Boolean(concealed?.hidden || concealed?.filtered || concealed?.masks?.some(Boolean));
}

/** The engine's message can quote a row, so it is given only where nothing is concealed. */
function explained(error: unknown, id: string, mayQuoteRows: boolean): unknown {
  const refusal = (reason: string): Refusal =>
    new Refusal(`the change ${id} was not undone, and nothing was changed: ${reason}`, {
      code: 'undo-conflict',
    });
  if (error instanceof Untrackable)
    return refusal(error.message.includes('\n') ? error.message : `${error.message}.`);
  if (!(error instanceof SqlError)) return error;
  const detail = mayQuoteRows ? `\n${error.message.replace(/^.*?execute query: /, '')}` : '';
  return refusal(`the database refused to restore its rows (code ${error.engineCode}).${detail}`);
}
