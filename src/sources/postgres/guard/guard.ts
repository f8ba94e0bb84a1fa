import { BoundedCache } from '../../../core/bounded-cache.js';
import type { Call } from '../../../core/call.js';
import { filledTokens } from '../../../sql/access-holes.js';
import type { SqlStatement } from '../../../sql/database.js';
import { POSTGRES_DIALECT } from '../dialect.js';
import { outlineOf } from './outline.js';
import { judge, type Rules } from './rules.js';
import { substitute } from './substitute.js';
import { checkTemplateValues } from './template-values.js';

const CACHED_SHAPES = 2000;
const LONGEST_CACHED_TEXT = 4096;
const WHOLE_NUMBER = /(?<=[ \n(,=<>])\d+(?![\w$\u0080-\uffff])/g;

/** Judges the SQL that a model had a hand in. */
export class Guard {
  /** The shapes of statements that passed, unchanged, as reads. */
  readonly #reads = new BoundedCache<string, true>(CACHED_SHAPES);

  constructor(private readonly rules: Rules) {}

  check(statement: SqlStatement, call: Call): SqlStatement | Promise<SqlStatement> {
    if (statement.author === 'template') {
      checkTemplateValues(statement, filledTokens(statement, POSTGRES_DIALECT));
      return statement;
    }
    const shape = shapeOf(statement.text);
    return shape !== undefined && this.#reads.has(shape) ? statement : this.#judge(statement, call, shape);
  }

  async #judge(statement: SqlStatement, call: Call, shape: string | undefined): Promise<SqlStatement> {
    const outline = await outlineOf(statement.text);
    judge(outline, call.access, this.rules);
    const statistics = outline.relations
      .filter(({ name }) => name === 'pg_stats')
      .map((relation) => ({ relation, columns: '*', filter: "schemaname <> 'pg_catalog'" }));
    if (statistics.length > 0) return { ...statement, text: await substitute(statement.text, statistics) };
    if (shape !== undefined && call.access === 'read') this.#reads.set(shape, true);
    return statement;
  }
}

/**
 * The text with its free-standing numbers made alike. Such digits move no token's boundary and are in no
 * name that a rule knows, so texts of one shape get one verdict. Unicode escapes could spell a name in digits.
 */
function shapeOf(text: string): string | undefined {
  return text.length > LONGEST_CACHED_TEXT || text.includes('&"')
    ? undefined
    : text.replace(WHOLE_NUMBER, '0');
}
