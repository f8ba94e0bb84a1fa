import { memoized } from '../../util/memoized.js';
import type { ColumnReference, Expression, Operation, Relation, Select } from './model.js';

/** What stands directly inside an expression. A subquery's own expressions belong to its selects. */
export function childrenOf(expression: Expression): readonly Expression[] {
  if (expression.kind === 'call') return [...expression.operands, ...expression.modifiers];
  return 'operands' in expression ? expression.operands : [];
}

/** An expression and all that is inside it, short of subqueries, outer ones first. */
export function partsOf(expression: Expression): Expression[] {
  // A set, since an alias that is used twice is one expression.
  const parts = new Set([expression]);
  for (const part of parts) for (const child of childrenOf(part)) parts.add(child);
  return [...parts];
}

export function columnsIn(expression: Expression): ColumnReference[] {
  return partsOf(expression).filter((part) => part.kind === 'column');
}

export function containsAggregate(expression: Expression): boolean {
  return partsOf(expression).some((part) => part.kind === 'call' && part.aggregate);
}

export function isOperation<Operator extends string>(
  expression: Expression | undefined,
  ...operators: Operator[]
): expression is Operation & { readonly operator: Operator } {
  return expression?.kind === 'operation' && operators.includes(expression.operator as Operator);
}

/** The conditions of a select's joins and its `WHERE`. */
export function conditionsOf({ joins, where }: Select): Expression[] {
  return [...joins.flatMap(({ conditions }) => conditions), ...where];
}

/** Every expression in a select's own clauses, at any depth short of subqueries. */
export const expressionsOf = memoized((select: Select): readonly Expression[] => {
  const outermost = [
    ...select.outputs.flatMap(({ expressions }) => expressions),
    ...select.relations.flatMap(({ operands }) => operands ?? []),
    ...conditionsOf(select),
    ...select.groupBy,
    ...select.having,
    ...select.otherExpressions,
    ...select.orderBy.map(({ expression }) => expression),
  ];
  return [...new Set(outermost.flatMap(partsOf))];
});

/** The relations that an outer join fills with NULLs where they have no match. */
export function optionalRelations({ joins }: Select): Set<Relation> {
  return new Set(
    joins.flatMap(({ kind, left, right }) => [
      ...(kind === 'right' || kind === 'full' ? left : []),
      ...(kind === 'left' || kind === 'full' ? right : []),
    ]),
  );
}
