import type { Call } from '../../core/call.js';
import type { Warning } from '../../core/warning.js';
import { type Analysis, analyze } from '../analysis/index.js';
import type { SqlDatabase } from '../database.js';
import { waitAtMost, withinTime } from '../schema/background.js';
import { cachedSchema, currentSchema } from '../schema/current.js';
import type { Table } from '../schema/model.js';
import { Profiles } from '../schema/values/profiles.js';
import { canBeSampled } from '../schema/values/sample.js';
import type { SchemaView } from '../schema/view.js';
import type { SqlStatement } from '../statement.js';
import { type Check, CheckContext, NOT_THIS_TIME, type Outcome, type Suspicion } from './context.js';
import { runProbes } from './probes.js';
import { fanOut } from './rules/fan-out.js';
import { integerDivision } from './rules/integer-division.js';
import { lastDay } from './rules/last-day.js';
import { limitTie } from './rules/limit-tie.js';
import { missingJoin } from './rules/missing-join.js';
import { nullComparison } from './rules/null-comparison.js';
import { nullInList } from './rules/null-in-list.js';
import { outerJoinCount } from './rules/outer-join-count.js';
import { outerJoinFilter } from './rules/outer-join-filter.js';
import { textAsNumber } from './rules/text-as-number.js';
import { ungroupedColumn } from './rules/ungrouped-column.js';
import { unknownValue } from './rules/unknown-value.js';
import { unrelatedJoin } from './rules/unrelated-join.js';

/** The gravest first, since only the first few warnings are given. */
const CHECKS: readonly Check[] = [
  missingJoin,
  unrelatedJoin,
  unknownValue,
  nullInList,
  fanOut,
  lastDay,
  textAsNumber,
  outerJoinFilter,
  outerJoinCount,
  nullComparison,
  integerDivision,
  ungroupedColumn,
  limitTie,
];

const MAX_WARNINGS = 3;
const MAX_SUSPICIONS = 8;
/** Each literal is sought among thousands of stored values, and a longer list was copied from a result. */
const MAX_FINDINGS_PER_CHECK = 200;

const SCHEMA_MS = 30_000;

export interface Verdict {
  readonly warnings: readonly Warning[];
  /**
   * What a verdict of no warnings holds for: this statement, or any that differs only in the literals that it
   * compares with. It holds for none if a profile was still being read.
   */
  readonly holdsFor?: 'statement' | 'shape' | undefined;
}

/**
 * Warnings for statements that have not run: a write that is previewed, or a fixed tool's, placeholders and all.
 * It only reads, never throws, and gives what it has found within `waitMs`.
 */
export async function checkStatements(
  database: SqlDatabase,
  statements: readonly SqlStatement[],
  call: Call,
  waitMs = 2000,
): Promise<Warning[]> {
  if (!database.checks) return [];
  const warnings: Warning[] = [];
  const checkAll = async (): Promise<void> => {
    for (const { text } of statements)
      warnings.push(...(await new StatementCheck(database, text, call).judge(undefined)).warnings);
  };
  await waitAtMost(
    waitMs,
    checkAll().catch(() => {}),
  );
  return warnings.slice(0, MAX_WARNINGS);
}

interface Reading {
  readonly analysis: Analysis;
  readonly schema: SchemaView;
  readonly profiles: Profiles;
  readonly lacksProfiles: boolean;
}

/** The checking of one statement. It starts at once on all that needs no result, so that can go on while it runs. */
export class StatementCheck {
  /** What keys and types alone suggest, for a caller who cannot wait for the verdict. */
  provisional: readonly Warning[] = [];
  readonly #cached: SchemaView | undefined;
  readonly #reading: Promise<Reading | undefined>;

  constructor(
    private readonly database: SqlDatabase,
    private readonly text: string,
    private readonly call: Call,
  ) {
    this.#cached = cachedSchema(database, call);
    this.#reading = this.#cached ? this.#read(this.#cached) : this.#readCold();
    // The statement may fail, and then nobody asks for a verdict.
    this.#reading.catch(() => {});
  }

  /** Rejects where the schema cannot be read. */
  async judge(outcome: Outcome | undefined): Promise<Verdict> {
    return this.#judge(await this.#reading, outcome, this.#cached !== undefined);
  }

  #currentSchema(): Promise<SchemaView> {
    return withinTime(this.call, SCHEMA_MS, (own) => currentSchema(this.database, own));
  }

  async #readCold(): Promise<Reading | undefined> {
    // The parser loads while the schema is read.
    const [schema] = await Promise.all([this.#currentSchema(), analyze(this.text, this.database.dialect)]);
    return this.#read(schema);
  }

  async #read(schema: SchemaView): Promise<Reading | undefined> {
    const analysis = await analyze(this.text, this.database.dialect, schema);
    if (analysis.kind === 'unknown' || analysis.explain) return undefined;
    const profiles = new Profiles(this.database, schema, this.call);
    const tables = [...new Set(analysis.tablesRead.flatMap(({ table }) => table ?? []))];
    const isMissing = (table: Table): boolean =>
      profiles.enabled && canBeSampled(table) && !profiles.cached(table);
    await profiles.current(tables.filter(isMissing));
    return { analysis, schema, profiles, lacksProfiles: tables.some(isMissing) };
  }

  async #judge(
    reading: Reading | undefined,
    outcome: Outcome | undefined,
    mayBeOutdated: boolean,
  ): Promise<Verdict> {
    if (!reading) return { warnings: [], holdsFor: 'shape' };
    const { analysis, schema, profiles, lacksProfiles } = reading;
    const context = new CheckContext(analysis, this.database, schema, profiles, outcome);
    const all = findings(context);
    const suspicions = all.filter((each) => each !== NOT_THIS_TIME);
    this.provisional = warningsOf(suspicions, new Map());
    // A warning must not rest on a key that has since gone, and a name that is not known may be a new one.
    const restsOnSchema = suspicions.some(({ probes }) => !probes) || namesNewTable(analysis);
    const [found, current] = await Promise.all([
      runProbes(suspicions, context, this.call),
      mayBeOutdated && restsOnSchema ? this.#currentSchema() : schema,
    ]);
    if (current !== schema) {
      this.provisional = [];
      return this.#judge(await this.#read(current), outcome, false);
    }
    const holdsFor = all.length === 0 ? 'shape' : 'statement';
    return { warnings: warningsOf(suspicions, found), holdsFor: lacksProfiles ? undefined : holdsFor };
  }
}

/** What the checks yield, up to the last suspicion that could be settled. */
function findings(context: CheckContext): Suspicion[] {
  const all: Suspicion[] = [];
  let suspicions = 0;
  function* findingsOf(check: Check): Iterable<Suspicion> {
    for (const select of context.analysis.selects) yield* check(select, context);
  }
  for (const check of CHECKS) {
    const limit = all.length + MAX_FINDINGS_PER_CHECK;
    for (const finding of findingsOf(check)) {
      all.push(finding);
      if (finding !== NOT_THIS_TIME && ++suspicions === MAX_SUSPICIONS) return all;
      if (all.length === limit) break;
    }
  }
  return all;
}

const namesNewTable = ({ tablesRead }: Analysis): boolean =>
  tablesRead.some(({ table, name, view }) => !table && !view && name.schema === undefined);

function warningsOf(suspicions: readonly Suspicion[], found: ReadonlyMap<string, boolean>): Warning[] {
  const warnings = new Map<string, Warning>();
  for (const { code, probes = [], message, withoutProbes } of suspicions) {
    const isProbed = probes.every((probe) => found.has(probe));
    const text = isProbed ? message(probes.map((probe) => found.get(probe) === true)) : withoutProbes;
    if (text) warnings.set(text, { code, message: text });
  }
  return [...warnings.values()].slice(0, MAX_WARNINGS);
}
