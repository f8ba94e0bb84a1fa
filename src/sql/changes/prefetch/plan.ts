import type { Limits } from '../../../core/limits.js';
import type { SqlStatement } from '../../statement.js';
import { StatementCapture } from '../capture/statement-capture.js';
import type { WriteStatement } from '../capture/write-statement.js';
import { PrefetchMiss } from '../failures.js';
import { type TableActions, UNDOING, Untrackable } from '../model.js';
import type { TableReader } from '../table-reader.js';
import { checkRestorable } from '../undo/statements.js';
import { Planner } from './planner.js';

/**
 * Learns which statements recording this one will send, by taking a `Planner` through the same steps as the
 * `Recorder`. Throws `Untrackable` where they cannot go in one batch.
 */
export async function planStatement(
  { engine, queue, options }: TableReader,
  statement: SqlStatement,
  limits: Limits,
  write: WriteStatement | undefined,
  keepsUndo: boolean,
): Promise<Planner> {
  const planner = new Planner(engine, queue, { ...options, isUnlimited: true });
  try {
    await engine.counters(planner.query);
    const capture = write && (await StatementCapture.prepare(planner, write));
    const changes = capture?.possibleChanges ?? [];
    // After a miss the write runs again, and a rollback does not undo all that a trigger can do.
    if (changes.some(firesTrigger)) throw new PrefetchMiss();
    await (capture ? capture.run(limits) : planner.run(statement, limits));
    await engine.counters(planner.query);
    await capture?.readAfter().catch(ignoreUntrackable);
    if (keepsUndo) {
      await engine.transactions?.currentId(planner.query);
      await checkRestorable(planner, changes).catch(ignoreUntrackable);
    }
    return planner;
  } catch (error) {
    throw error instanceof PrefetchMiss ? new Untrackable('its reads cannot be planned') : error;
  }
}

/** In the write, or in its undo. */
function firesTrigger({ table, actions }: TableActions): boolean {
  return table.triggers.some((action) => actions.includes(action) || actions.includes(UNDOING[action]));
}

/** The recorder will find the same, after the write. */
function ignoreUntrackable(error: unknown): void {
  if (!(error instanceof Untrackable)) throw error;
}
