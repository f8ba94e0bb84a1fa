import type { Call } from '../../../core/call.js';
import { ifUnanswerable } from '../../../sql/errors.js';
import { filledTokens } from '../../../sql/guard/template-tokens.js';
import { shapeOf } from '../../../sql/shape.js';
import type { SqlStatement } from '../../../sql/statement.js';
import { BoundedCache } from '../../../util/bounded-cache.js';
import { POSTGRES_DIALECT } from '../dialect.js';
import { lookUp, type ReadAsCaller } from './catalogue.js';
import type { Settings } from './identity.js';
import { asksForStatistics, refusePlanOfOthers, refuseStatisticsOfOthers } from './other-callers.js';
import { type Outline, outlineOf } from './outline.js';
import { DATA_CHANGE, findingsOf, judge, type Rules } from './rules.js';
import { SHOW_ALL, showsAll, withoutSecretSettings } from './secret-settings.js';
import { type Substitute, substitute } from './substitute.js';
import { checkTemplateValues } from './template-values.js';

const CACHED_SHAPES = 2000;
const MAX_CACHED_TEXT_LENGTH = 4096;

export interface GuardedStatement extends SqlStatement {
  /** What must be set while it runs. */
  readonly settings?: Settings;
  /**
   * For an EXPLAIN that runs nothing: takes the verdict on what the plan reaches, which the guard then does not wait
   * for. Whoever sets this must await the verdict before passing on the statement's rows or its error.
   */
  readonly takeVerdict?: ((verdict: Promise<void>) => void) | undefined;
}

/** Judges the SQL that a model had a hand in. */
export class Guard {
  /** The shapes of statements that passed unchanged, by their text alone. */
  readonly #passed = {
    read: new BoundedCache<string, true>(CACHED_SHAPES),
    write: new BoundedCache<string, true>(CACHED_SHAPES),
    template: new BoundedCache<string, true>(CACHED_SHAPES),
  };

  constructor(
    private readonly rules: Rules,
    private readonly read: ReadAsCaller,
  ) {}

  check(statement: SqlStatement, call: Call): SqlStatement | Promise<SqlStatement> {
    if (statement.author === 'template') return this.#checkTemplate(statement);
    // No name that a rule knows has a free-standing number, but Unicode escapes could spell one in digits.
    const shape = statement.text.includes('&"') ? undefined : shapeOf(statement.text);
    const passed = shape !== undefined && this.#passed[call.access].has(shape);
    return passed ? statement : this.#judge(statement, call, shape);
  }

  /** Only one data change can be tried: the command tag does not count what a WITH query changes. */
  async canDryRun({ text }: SqlStatement, call: Call): Promise<boolean> {
    const outline = await outlineOf(text).catch(() => undefined);
    const changes = outline?.statements.map(({ kind }) => DATA_CHANGE.test(kind));
    if (!outline || changes?.lastIndexOf(true) !== 0 || findingsOf(outline).length > 0) return false;
    const reached = await lookUp(outline, call, this.read).catch(ifUnanswerable);
    if (!reached) return false;
    const { relations, functions } = reached;
    return (
      !relations.some(({ foreign, position }) => foreign && outline.relations[position - 1]?.isTarget) &&
      !functions.some(
        ({ builtIn, fromExtension, volatility }) => !builtIn && !fromExtension && volatility === 'v',
      )
    );
  }

  async #judge(statement: GuardedStatement, call: Call, shape: string | undefined): Promise<SqlStatement> {
    const outline = await outlineOf(statement.text);
    judge(outline, call.access, this.rules);
    const isStatistical = await this.#checkStatistics(statement, outline, call);
    const guarded = await this.#withoutCredentials(statement, outline);
    if (shape !== undefined && !isStatistical && guarded === statement)
      this.#passed[call.access].set(shape, true);
    return guarded;
  }

  /** True where the verdict rests on the catalogue, and so cannot be kept. */
  async #checkStatistics({ takeVerdict }: GuardedStatement, outline: Outline, call: Call): Promise<boolean> {
    if (!asksForStatistics(outline)) return false;
    const { callersDiffer } = this.rules;
    await refuseStatisticsOfOthers(outline, callersDiffer, call, this.read);
    const verdict = refusePlanOfOthers(outline, callersDiffer, call, this.read);
    // Where callers must be kept apart, not even the time that planning takes may show.
    if (takeVerdict && !callersDiffer) takeVerdict(verdict);
    else await verdict;
    return true;
  }

  async #withoutCredentials(statement: SqlStatement, outline: Outline): Promise<SqlStatement> {
    if (this.rules.allowHostAccess && outline.relations.every(({ name }) => name !== 'pg_stats'))
      return statement;
    if (showsAll(outline)) return { ...statement, text: SHOW_ALL };
    return edited(statement, outline, [...statisticsFilters(outline), ...withoutSecretSettings(outline)]);
  }

  #checkTemplate(statement: SqlStatement): SqlStatement {
    const { text, valueSpans } = statement;
    const key = text.length <= MAX_CACHED_TEXT_LENGTH ? JSON.stringify(valueSpans) + text : undefined;
    // A filling that comes twice is likely to come again, so it is prepared.
    if (key !== undefined && this.#passed.template.has(key)) return { ...statement, reusable: true };
    checkTemplateValues(statement, filledTokens(statement, POSTGRES_DIALECT), this.rules.callersDiffer);
    if (key !== undefined) this.#passed.template.set(key, true);
    return statement;
  }
}

async function edited(
  statement: SqlStatement,
  outline: Outline,
  substitutes: Substitute[],
): Promise<SqlStatement> {
  if (substitutes.length === 0) return statement;
  return {
    ...statement,
    text: await substitute(statement.text, outline, substitutes),
    valueSpans: undefined,
  };
}

/** To a superuser, pg_stats shows samples of the password hashes in pg_authid. */
function statisticsFilters({ relations }: Outline): Substitute[] {
  return relations
    .filter(({ name }) => name === 'pg_stats')
    .map((relation) => ({ relation, columns: '*', filter: "schemaname <> 'pg_catalog'" }));
}
