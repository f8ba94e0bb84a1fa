import type { Limits } from '../../../core/limits.js';
import type { Rows } from '../../../core/result.js';
import { unquoted } from '../../text/tokens.js';
import { reasonOf } from '../failures.js';
import {
  type Action,
  type Counters,
  type StoredTable,
  type TableActions,
  type TableCounts,
  UNDOING,
  Untrackable,
} from '../model.js';
import { changedColumns, countActions, writtenColumn } from '../rows.js';
import type { TableReader } from '../table-reader.js';
import { CandidateFinder, type Candidates } from './candidates.js';
import { Cascades, type WatchedTable } from './cascades.js';
import { TargetRows } from './target-rows.js';
import { agreesWithCount, type Found, ownChanges, unexplainedCounts } from './verify.js';
import type { WriteStatement } from './write-statement.js';

/** What one statement changed. */
export interface CapturedStatement {
  /** Undefined where the statement's own rows are not known. */
  readonly target: StoredTable | undefined;
  /** The target first. */
  readonly found: readonly Found[];
  /** What the engine counted beyond those. */
  readonly counted: readonly TableCounts[];
  readonly firesTrigger: boolean;
  /** Set for an `INSERT … SELECT` whose new keys depend on stored rows alone. */
  readonly copiesKeys?: boolean;
  /** The statement's words in lower case, among which are the columns that it reads and assigns. */
  readonly words?: ReadonlySet<string>;
  /** Sentences on the changes that are neither found nor counted. */
  readonly unknown: readonly string[];
  readonly whyNotUndoable: string | undefined;
}

const DISAGREES = 'the database counted other changes than those that Sluice saw';

/** One write: the rows that it may change are read before it runs and after, and the difference is checked. */
export class StatementCapture {
  readonly #finder: CandidateFinder;
  readonly #cascades: Cascades;
  readonly #target: WatchedTable;
  readonly #targetRows: TargetRows;
  #candidates: Candidates = { rows: new Map(), foundBy: 'matched' };

  /** Reads and locks the rows. */
  static async prepare(reader: TableReader, write: WriteStatement): Promise<StatementCapture> {
    const table = await reader.table(write.target);
    if (table.key.length === 0) throw new Untrackable(`${reader.label(table)} has no key`);
    const capture = new StatementCapture(reader, write, table);
    await capture.#readBefore();
    return capture;
  }

  private constructor(
    private readonly reader: TableReader,
    private readonly write: WriteStatement,
    private readonly table: StoredTable,
  ) {
    this.#finder = new CandidateFinder(reader, write, table);
    this.#cascades = new Cascades(reader);
    this.#target = this.#cascades.watch(table);
    this.#targetRows = new TargetRows(reader, write, this.#finder, this.#target);
  }

  /** Runs the write. Its errors are the caller's. */
  run(limits: Limits): Promise<Rows> {
    return this.#targetRows.run(limits);
  }

  /** What the write may do to each table, as far as is known before it runs. */
  get possibleChanges(): TableActions[] {
    const { kind } = this.write.write;
    return [...this.#cascades.tables.values()].map((watched) => {
      const { table, changingColumns, mayLoseRows } = watched;
      const actions: Action[] = [];
      if (watched === this.#target && (kind === 'insert' || kind === 'merge')) actions.push('insert');
      if (changingColumns.size > 0) actions.push('update');
      if (mayLoseRows) actions.push('delete');
      return { table, actions, changingColumns };
    });
  }

  async readAfter(): Promise<void> {
    this.#target.after = await this.#targetRows.readAfter();
    await this.#cascades.readAfter();
  }

  /** Call it where the counters show a trigger that the catalogue did not, which may have changed any column. */
  async readWholeRows(): Promise<void> {
    if (this.#targetRows.readsWholeRows || this.table.triggers.length > 0) return;
    this.#targetRows.readsWholeRows = true;
    await this.readAfter();
  }

  /** Call it after `readAfter`. `counters` are the engine's for this statement alone. */
  finish(result: Rows, counters: Counters): CapturedStatement {
    const { reader, write, table } = this;
    const { found, isAmbiguous } = this.#differences(result);
    const [inTarget] = found as [Found];
    const own = this.#target.isMerged ? ownChanges(inTarget, this.#candidates) : inTarget.rows;
    const { triggers, undoingTriggers } = this.#triggeredTables(found);
    const agrees = agreesWithCount(write, own, this.#candidates, result, {
      engine: reader.engine,
      replaces: this.#finder.replaces,
      cascadesToItself: this.#target.parents.size > 0,
      wasReturned: this.#targetRows.usesReturning,
      seesAllRows: !table.rowSecurity,
    });
    if (!agrees)
      throw new Untrackable(triggers[0] ? `${reader.label(triggers[0])} has a trigger` : DISAGREES);

    const counted = counters.tables ? unexplainedCounts(counters.tables, found) : [];
    const { unread, failure } = this.#cascades;
    const uncounted = this.#uncounted(found, own.length, result, counters);
    // Where the engine counts by table, it shows whether a table that could not be read has changed.
    const blindSpots = counters.tables && counted.length === 0 ? [] : unread.map(({ reason }) => reason);
    if (failure) blindSpots.push(failure);
    const unknown = [
      ...(counters.tables ? [] : blindSpots).map((reason) => `Foreign keys may change more rows: ${reason}.`),
      ...(counters.tables || counters.rows !== undefined ? [] : triggers).map(
        (each) => `What the trigger on ${reader.label(each)} changes is not known.`,
      ),
      ...(uncounted ? [uncounted] : []),
    ];
    const changed = found.filter(({ rows }) => rows.length > 0);
    const keyless = changed.find((each) => each.table.hasNoKey);
    const triggered = triggers[0] ?? undoingTriggers[0];
    const whyNotUndoable =
      (keyless && `${reader.label(keyless.table)} has no key`) ??
      (triggered && `${reader.label(triggered)} has a trigger, whose work Sluice cannot reverse`) ??
      blindSpots[0] ??
      (counted.length > 0 || uncounted ? DISAGREES : undefined) ??
      (isAmbiguous ? 'it changes the keys of rows that cannot be told apart' : undefined);
    return {
      target: table,
      found: changed,
      counted,
      firesTrigger: triggers.length > 0,
      copiesKeys: triggers.length === 0 && this.#finder.copiesKeys,
      words: new Set(this.write.clauses.tokens.map((token) => unquoted(token).toLowerCase())),
      unknown,
      whyNotUndoable,
    };
  }

  async #readBefore(): Promise<void> {
    const { write, table } = this;
    this.#candidates = await this.#finder.existing();
    const columns = write.assigned.map((name) => writtenColumn(table, name));
    await this.#cascades.follow(table, this.#candidates.rows, { deletes: this.#finder.mayDelete, columns });
    await this.#targetRows.prepare();
  }

  #differences({ rowsAffected = 0 }: Rows): { found: Found[]; isAmbiguous: boolean } {
    const { kind } = this.write.write;
    const onlyUpdates = kind === 'update' && !this.#finder.replaces;
    const found: Found[] = [];
    let isAmbiguous = false;
    for (const watched of this.#cascades.tables.values()) {
      const { table, repeats, keyMayChange, changingColumns } = watched;
      const isTarget = watched === this.#target;
      const onlyMoves = onlyUpdates || (!isTarget && !this.#finder.mayDelete) || table.hasNoKey === true;
      if (watched.hasNullKey)
        throw new Untrackable(`a row of ${this.reader.label(table)} has NULL in its key`);
      const diff = watched.diff(keyMayChange && onlyMoves);
      const counts = countActions(diff.rows);
      if (keyMayChange && !onlyMoves && counts.delete > 0 && (counts.insert > 0 || !this.#finder.mayDelete))
        throw new Untrackable('it changes keys in a way that cannot be followed');
      // Rows that are alike can be paired in any way, unless other rows follow their keys.
      const hasFollowers = this.#cascades.tables.size > 1 || watched.parents.size > 0;
      if (isTarget && (diff.mayReuseKeys || (diff.hasAlikeRows && hasFollowers))) isAmbiguous = true;
      // A row that is hidden from us would pass for one of these.
      const again = table.rowSecurity ? 0 : repeats;
      const unchanged = isTarget && kind !== 'delete' ? Math.max(0, rowsAffected - diff.rows.length) : 0;
      found.push({ table, rows: diff.rows, changingColumns, unseenUpdates: again + unchanged });
    }
    return { found, isAmbiguous };
  }

  /** The tables whose triggers the write has fired, and those whose triggers its undo would. */
  #triggeredTables(found: readonly Found[]): { triggers: StoredTable[]; undoingTriggers: StoredTable[] } {
    const { kind } = this.write.write;
    const withTrigger = (actionFor: (action: Action) => Action, stated?: string): StoredTable[] =>
      found
        .filter(({ table, rows }) => {
          if (table.triggers.length === 0) return false;
          const counts = countActions(rows);
          return table.triggers.some(
            (action) => counts[actionFor(action)] > 0 || (table === this.table && action === stated),
          );
        })
        .map(({ table }) => table);
    return {
      triggers: withTrigger((action) => action, kind),
      undoingTriggers: withTrigger((action) => UNDOING[action]),
    };
  }

  /** A sentence on what an engine that does not count by table has counted beyond what was found. */
  #uncounted(found: readonly Found[], own: number, result: Rows, counters: Counters): string | undefined {
    if ((counters.statements ?? 1) > 1)
      return 'A trigger or a function changes more rows. Which ones is not known.';
    const { table, rows } = found[0] as Found;
    const onlyAssigns = table.mayHideTriggers && this.write.write.kind === 'update';
    if (
      onlyAssigns &&
      changedColumns(table, rows).some(({ name }) => !this.#target.changingColumns.has(name))
    )
      return 'A trigger changes columns that the statement does not assign.';
    if (counters.rows === undefined) return undefined;
    const affected = result.rowsAffected ?? 0;
    const all = found.reduce((sum, { rows }) => sum + rows.length, 0);
    const repeats = [...this.#cascades.tables.values()].reduce((sum, { repeats }) => sum + repeats, 0);
    const more = counters.rows - (this.write.write.kind === 'delete' ? all : affected + all - own);
    if (more <= repeats) return undefined;
    return `Triggers or foreign keys make ${more} more change${more === 1 ? '' : 's'}. In which tables is not known.`;
  }
}

/** What is known of a statement whose rows could not be followed. */
export function uncaptured(error: unknown, counters: Counters | undefined): CapturedStatement {
  const reason = reasonOf(error, 'the database did not let Sluice read and lock the rows that it changes');
  const unknown = counters?.tables
    ? `The rows themselves cannot be shown: ${reason}.`
    : `The rows cannot be shown, nor what foreign keys and triggers change: ${reason}.`;
  const counted = counters?.tables ?? [];
  return {
    target: undefined,
    found: [],
    counted,
    firesTrigger: false,
    unknown: [unknown],
    whyNotUndoable: reason,
  };
}
