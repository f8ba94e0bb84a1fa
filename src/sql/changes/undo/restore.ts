import { ifUnanswerable, SqlError } from '../../errors.js';
import { tableKey } from '../../schema/model.js';
import type { Counters, Row, RowPair, TableDiff } from '../model.js';
import { inChunks, keyReader, positionsOf } from '../rows.js';
import { ownItem, succeeded } from '../statement-queue.js';
import type { TableReader } from '../table-reader.js';
import { reversingSql } from './statements.js';

/** Rows that one statement can restore: all were inserted, all deleted, or all updated. */
interface RowGroup {
  readonly table: TableDiff['table'];
  readonly rows: readonly RowPair[];
}

const ROWS_PER_STATEMENT = 200;
const STATEMENTS_PER_TRIP = 50;
/** Well under the 4 MB to which some MySQL servers limit a statement, even in hexadecimal. */
const CHARACTERS_PER_STATEMENT = 512 * 1024;

/**
 * Puts back the rows that one statement changed. Constraints may demand an order that is not known, so what the
 * engine rejects is tried again, row by row, for as long as any row gets through.
 */
export class Restorer {
  /** How many statements it has sent that change rows. */
  statementsSent = 0;
  /** By table, how many updates it has made beyond those that it reverses. */
  readonly extraUpdates = new Map<string, number>();
  /** The rows that are inserted without their references. */
  readonly #partialRows = new Set<Row>();

  constructor(
    private readonly reader: TableReader,
    /** The engine's counters before the statements that `statementsSent` counts. */
    public startCounters: Counters,
  ) {}

  /** Throws the engine's error if some rows cannot be restored in any order. */
  async restore(diffs: readonly TableDiff[]): Promise<void> {
    let pending = groupsOf(diffs);
    if (pending.length > 1 && (await this.#applyAll(pending))) return;
    let hasBrokenCycles = false;
    while (pending.length > 0) {
      const rejected: RowGroup[] = [];
      let failure: SqlError | undefined;
      for (const group of pending) {
        await this.reader
          .attempt(() => this.#apply(group))
          .catch((error: unknown) => {
            if (!(error instanceof SqlError)) throw error;
            failure ??= error;
            rejected.push(group);
          });
      }
      // A chain of rows that is in the wrong order is then in the right one.
      if (rejected.length < pending.length) pending = rejected.reverse();
      else if (rejected.some(({ rows }) => rows.length > 1))
        pending = rejected.flatMap(({ table, rows }) => rows.map((pair) => ({ table, rows: [pair] })));
      else if (hasBrokenCycles) throw failure;
      else {
        pending = await this.#withoutCycles(rejected, diffs);
        hasBrokenCycles = true;
      }
    }
  }

  /** Sends many statements in each round trip. False, with nothing changed, if the driver or the engine refuses. */
  async #applyAll(groups: readonly RowGroup[]): Promise<boolean> {
    const { reader } = this;
    if (!reader.queue.hasBatches) return false;
    const sendAll = async (): Promise<boolean> => {
      for (const chunk of inChunks(groups, STATEMENTS_PER_TRIP)) {
        const outcomes = await reader.queue.runBatch(
          chunk.map((group) => ownItem(reversingSql(reader, group))),
        );
        if (outcomes?.every(succeeded)) continue;
        throw (
          outcomes?.find((outcome) => outcome instanceof Error) ?? new SqlError('a statement was not run')
        );
      }
      return true;
    };
    const isApplied = await reader.attempt(sendAll).catch(ifUnanswerable);
    if (isApplied) this.statementsSent = groups.length;
    else this.startCounters = await reader.engine.counters(reader.query);
    return isApplied === true;
  }

  async #apply(group: RowGroup): Promise<void> {
    const [{ reader }, { table, rows }] = [this, group];
    const [[before, after] = []] = rows;
    // The row may be one whose insert is still to come.
    if (before && after && this.#partialRows.has(after) && (await reader.reread(table, [after])).length === 0)
      throw new SqlError('a row could not be inserted again');
    this.statementsSent++;
    await reader.execute(reversingSql(reader, group));
  }

  /** Rows that refer to each other are inserted with those references NULL, and then given them. */
  async #withoutCycles(groups: readonly RowGroup[], diffs: readonly TableDiff[]): Promise<RowGroup[]> {
    const { reader } = this;
    const references = [];
    for (const { table } of diffs) references.push(...(await reader.references(await reader.table(table))));
    const inserts: RowGroup[] = [];
    const updates: RowGroup[] = [];
    for (const group of groups) {
      const {
        table,
        rows: [[before, after] = []],
      } = group;
      const referring = references
        .filter(({ child }) => tableKey(child) === tableKey(table))
        .flatMap(({ childColumns }) => childColumns);
      const nulled = positionsOf(table, referring).filter(
        (at) => table.columns[at]?.nullable && before?.[at] !== null,
      );
      if (!before || after || nulled.length === 0) {
        inserts.push(group);
        continue;
      }
      const partial = before.map((cell, at) => (nulled.includes(at) ? null : cell));
      this.#partialRows.add(partial);
      this.extraUpdates.set(tableKey(table), (this.extraUpdates.get(tableKey(table)) ?? 0) + 1);
      inserts.push({ table, rows: [[partial, null]] });
      updates.push({ table, rows: [[before, partial]] });
    }
    return [...inserts, ...updates];
  }
}

/** New rows go first, children before parents, which frees their unique values. The rest come parents first. */
function groupsOf(diffs: readonly TableDiff[]): RowGroup[] {
  const deletes = diffs.toReversed().flatMap(({ table, rows }) =>
    split(
      table,
      rows.filter(([before]) => !before),
    ),
  );
  const others = diffs.flatMap(({ table, rows }) => {
    const keyOf = keyReader(table);
    const updated = rows.filter(([before, after]) => before && after);
    const keepsKey = ([before, after]: RowPair): boolean => keyOf(before as Row) === keyOf(after as Row);
    return [
      ...updated.filter((pair) => !keepsKey(pair)).map((pair) => ({ table, rows: [pair] })),
      ...split(table, updated.filter(keepsKey)),
      ...split(
        table,
        rows.filter(([, after]) => !after),
      ),
    ];
  });
  return [...deletes, ...others];
}

function split(table: RowGroup['table'], rows: readonly RowPair[]): RowGroup[] {
  return [...inChunks(rows, ROWS_PER_STATEMENT)].flatMap((chunk) => {
    const characters = chunk
      .flatMap(([before]) => before ?? [])
      .reduce((sum, cell) => sum + (cell?.length ?? 0), 0);
    return (characters > CHARACTERS_PER_STATEMENT ? chunk.map((pair) => [pair]) : [chunk]).map((each) => ({
      table,
      rows: each,
    }));
  });
}
