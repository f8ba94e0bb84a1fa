import { memoized } from '../../../util/memoized.js';
import {
  childrenOf,
  type Expression,
  expressionsOf,
  isOperation,
  partsOf,
  type Select,
} from '../../analysis/index.js';
import type { CheckContext, Suspicion } from '../context.js';
import { isSame } from '../keys.js';

const INTEGER_TYPE = /^(?:tiny|small|medium|big)?int(?:eger|[248])?\b/i;
const KEEPS_TYPE = /^(?:sum|min|max|abs|coalesce|nullif|ifnull)$/;

/** A division of two integers, on an engine that drops the remainder. */
export function* integerDivision(select: Select, context: CheckContext): Iterable<Suspicion> {
  if (!context.database.dialect.integerDivision) return;
  const expressions = expressionsOf(select);
  const buckets = select.groupBy.flatMap(partsOf);
  const isInteger = integerTest(context);
  for (const division of expressions) {
    if (!isOperation(division, '/') || !division.operands.every(isInteger)) continue;
    const [dividend, divisor] = division.operands as [Expression, Expression];
    const parent = expressions.find((each) => childrenOf(each).includes(division));
    // Rounding down is the point of a bucket, of `x / 10 * 10`, and of a quotient beside its remainder.
    const isMeant =
      buckets.some((bucket) => isSame(bucket, division)) ||
      (isOperation(parent, '*') && parent.operands.some((factor) => isSame(factor, divisor))) ||
      (parent?.kind === 'call' && /^(?:floor|trunc)$/.test(parent.name)) ||
      (parent?.kind === 'cast' && INTEGER_TYPE.test(parent.type)) ||
      expressions.some(
        (each) => isOperation(each, '%') && partsOf(each).some((part) => isSame(part, dividend)),
      );
    if (isMeant) continue;
    const message = `${context.shown(division)} divides two integers, which drops the fraction; to keep it, write 1.0 * ${context.shown(division)}.`;
    yield { code: 'integer-division', message: () => message };
  }
}

/** Tells whether an expression is an integer. Each is judged once, since many paths through CTEs can lead to it. */
function integerTest(context: CheckContext): (expression: Expression) => boolean {
  const { widensSums } = context.database.dialect.traits ?? {};
  const all = (operands: readonly Expression[]): boolean => operands.length > 0 && operands.every(isInteger);
  const isInteger = memoized((expression: Expression): boolean => {
    switch (expression.kind) {
      case 'literal':
        return expression.type === 'number' && /^-?\d+$/.test(expression.value);
      case 'cast':
        return INTEGER_TYPE.test(expression.type);
      case 'subquery':
        return all(expression.query.columns?.[0]?.expressions ?? []);
      case 'column': {
        if (!expression.column?.stored) return all(expression.column?.expressions ?? []);
        // SQLite keeps a fraction in a column of any type.
        const hasFractions = context.stored(expression)?.profile?.values.some((value) => value.includes('.'));
        return INTEGER_TYPE.test(expression.column.stored.column.type) && !hasFractions;
      }
      case 'call':
        if (expression.name === 'sum' && widensSums && expression.operands.some(isWide)) return false;
        return (
          /^(?:count|length)$/.test(expression.name) ||
          (KEEPS_TYPE.test(expression.name) && all(expression.operands))
        );
      default:
        if (isOperation(expression, 'case'))
          return all(
            expression.operands.filter((_, at, operands) => at % 2 === 1 || at === operands.length - 1),
          );
        return isOperation(expression, '+', '-', '*', '/', '%') && all(expression.operands);
    }
  });
  return isInteger;
}

/** Postgres sums a bigint, which is also what a count or a sum gives, as an exact decimal. */
const isWide = memoized((expression: Expression): boolean =>
  partsOf(expression).some((part) => {
    if (part.kind === 'column' && !part.column?.stored) return part.column?.expressions.some(isWide);
    const type =
      part.kind === 'column' ? part.column?.stored?.column.type : part.kind === 'cast' && part.type;
    return (
      /^(?:bigint|int8)/i.test(type || '') || (part.kind === 'call' && /^(?:count|sum)$/.test(part.name))
    );
  }),
);
