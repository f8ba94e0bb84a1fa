import { isDeepStrictEqual } from 'node:util';
import type { Rows } from '../../../core/result.js';
import type { Outcome } from '../../batch.js';
import { PrefetchMiss } from '../failures.js';
import type { Fragment, Row, RowVariable } from '../model.js';
import type { Lookup } from '../row-queries.js';
import { keyReader, positionsOf } from '../rows.js';

/** What the engine has answered already, to a statement that a capture is expected to send. */
export interface Answer {
  readonly to: Fragment;
  readonly outcome: Outcome;
  /** Where the engine also left some cells of its rows, for later queries of the batch. */
  readonly variable?: RowVariable | undefined;
}

/**
 * The answers from a write's batch. They are given only for the very same statements, on the same side of the write,
 * so a wrong plan costs time and changes no result.
 */
export class Prefetch {
  #answers: readonly Answer[];
  #isAfterWrite = false;
  readonly #variables: { readonly variable: RowVariable; readonly rows: readonly Row[] }[] = [];

  constructor(
    before: readonly Answer[],
    private readonly write: Answer,
    private readonly after: readonly Answer[],
  ) {
    this.#answers = before;
  }

  /** Undefined where the engine must be asked. Before the write it is too late for that, so it throws `PrefetchMiss`. */
  answer(statement: Fragment): Rows | undefined {
    const isWrite = !this.#isAfterWrite && isSame(this.write.to, statement);
    const { outcome } = isWrite ? this.write : (this.#find(statement) ?? {});
    if (outcome instanceof Error) throw outcome;
    if (!outcome && !this.#isAfterWrite) throw new PrefetchMiss();
    if (isWrite) [this.#answers, this.#isAfterWrite] = [this.after, true];
    return outcome;
  }

  /** Call it with the rows of each query, so that `variablesFor` knows what the variables held. */
  noteRows(query: Fragment, rows: readonly Row[]): void {
    const { variable } = this.#find(query) ?? {};
    if (!variable) return;
    const { table } = variable;
    const [keyAt = 0] = positionsOf(table, table.key);
    if (rows.some((row) => row[keyAt] === null)) throw new PrefetchMiss();
    this.#variables.push({ variable, rows });
  }

  /** The variables that held the values which a lookup is for, and no others. */
  variablesFor({ source, sourceColumns, rows }: Lookup): RowVariable[] {
    const valuesOf = keyReader(source, sourceColumns);
    const holdsSame = (held: readonly Row[]): boolean => {
      if (held.length === rows.length && held.every((row, at) => row === rows[at])) return true;
      const [ours, theirs] = [new Set(rows.map(valuesOf)), new Set(held.map(valuesOf))];
      return ours.size === theirs.size && [...ours].every((values) => theirs.has(values));
    };
    return this.#variables.flatMap(({ variable, rows: held }) =>
      variable.table.name === source.name && holdsSame(held) ? variable : [],
    );
  }

  has(query: Fragment): boolean {
    return this.#find(query)?.outcome !== undefined;
  }

  #find(query: Fragment): Answer | undefined {
    return this.#answers.find(({ to }) => isSame(to, query));
  }
}

function isSame(left: Fragment, right: Fragment): boolean {
  return left.text === right.text && isDeepStrictEqual(left.values, right.values);
}
