import type { Table } from '../schema/model.js';
import type { Analysis, ColumnUse, Expression, Query, RelationColumn, TableColumn } from './model.js';
import { childrenOf, isOperation } from './walk.js';

const COMPARISONS = ['=', '<>', '<', '<=', '>', '>=', 'in', 'between', 'like', 'ilike'];

/**
 * The stored columns that an expression passes on unchanged, through CTEs, subqueries, set operations and views.
 * A view's column comes before the one beneath it. Empty for a value that is computed.
 */
export function originsOf(expression: Expression): TableColumn[] {
  const origins: TableColumn[] = [];
  const seen = new Set([expression]);
  for (const part of seen) {
    const column = passedOn(part);
    if (column?.stored) origins.push(column.stored);
    for (const inner of column?.expressions ?? []) seen.add(inner);
  }
  return origins;
}

/** As `originsOf`, but empty or cut short where a set operation mixes in other values. */
export function soleOrigins(expression: Expression): TableColumn[] {
  const column = passedOn(expression);
  const [inner, ...others] = column?.expressions ?? [];
  return [
    ...(column?.stored ? [column.stored] : []),
    ...(inner && others.length === 0 ? soleOrigins(inner) : []),
  ];
}

/** The column whose value an expression gives unchanged, if there is one. */
export function passedOn(expression: Expression): RelationColumn | undefined {
  if (expression.kind === 'subquery') return expression.query.columns?.[0];
  return expression.kind === 'column' ? expression.column : undefined;
}

/** Every use of a stored column in a statement, and in the views that it reads. */
export function columnUses(analysis: Analysis): ColumnUse[] {
  return [
    ...[...analysis.views].flatMap(([view, inside]) => usesIn(inside, view)),
    ...usesIn(analysis, undefined),
  ];
}

function usesIn({ query, selects, writes }: Analysis, view: Table | undefined): ColumnUse[] {
  const uses: ColumnUse[] = [];
  const seen = new Map<Expression, Set<string>>();
  const seenQueries = new Set<Query>();

  function note(
    expressions: readonly Expression[],
    clause: ColumnUse['clause'],
    usage: ColumnUse['usage'],
  ): void {
    for (const expression of expressions) {
      const noted = seen.get(expression) ?? new Set();
      if (noted.has(clause + usage)) continue;
      seen.set(expression, noted.add(clause + usage));
      if (expression.kind === 'subquery') {
        noteQuery(expression.query);
        if (usage !== 'listed') note(outputsOf(expression.query), clause, usage);
      } else if (expression.kind === 'column') {
        for (const origin of originsOf(expression))
          uses.push({ ...origin, clause, usage, span: expression.span, view });
      } else note(childrenOf(expression), clause, usageWithin(expression));
    }
  }

  /** What is not a select's own: set operations, `VALUES` and `RETURNING`. A set operation notes all its branches. */
  function noteQuery(inner: Query | undefined, notedAbove: readonly ColumnUse['usage'][] = []): void {
    if (!inner || inner.kind === 'select' || seenQueries.has(inner)) return;
    seenQueries.add(inner);
    const usage = 'branches' in inner && !(inner.kind === 'union' && inner.all) ? 'compared' : 'listed';
    const isNoted = notedAbove.includes(usage);
    if (!isNoted) note(outputsOf(inner), 'select', usage);
    note(
      inner.orderBy.map(({ expression }) => expression),
      'order',
      'compared',
    );
    if ('branches' in inner)
      for (const branch of inner.branches) noteQuery(branch, isNoted ? notedAbove : [...notedAbove, usage]);
  }

  for (const select of selects) {
    for (const relation of select.relations) {
      if (relation.kind !== 'table') noteQuery(relation.query);
      note(relation.operands ?? [], 'from', 'computed');
    }
    note(outputsOf(select), 'select', select.distinct ? 'compared' : 'listed');
    note(
      select.joins.flatMap(({ conditions }) => conditions),
      'join',
      'compared',
    );
    note(select.where, 'where', 'compared');
    note(select.groupBy, 'group', 'compared');
    note(select.having, 'having', 'compared');
    note(
      select.orderBy.map(({ expression }) => expression),
      'order',
      'compared',
    );
    note(select.otherExpressions, 'other', 'compared');
  }
  noteQuery(query);
  for (const { assignments, branches, source, returning = [] } of writes) {
    const all = [...assignments, ...branches.flatMap((branch) => branch.assignments)];
    noteQuery(source);
    note(
      all.map(({ target }) => target),
      'write',
      'assigned',
    );
    note([...all.map(({ value }) => value), ...(source ? outputsOf(source) : [])], 'write', 'computed');
    note(
      branches.flatMap(({ condition }) => condition ?? []),
      'where',
      'compared',
    );
    note(
      returning.flatMap(({ expressions }) => expressions),
      'select',
      'listed',
    );
  }
  return uses;
}

function outputsOf(query: Query, found: Expression[] = []): Expression[] {
  if ('branches' in query) for (const branch of query.branches) outputsOf(branch, found);
  else
    for (const { expressions } of query.kind === 'select' ? query.outputs : (query.columns ?? []))
      for (const expression of expressions) found.push(expression);
  return found;
}

function usageWithin(parent: Expression): ColumnUse['usage'] {
  if (parent.kind === 'call' && parent.name === 'count' && parent.modifiers.length === 0)
    return parent.distinct ? 'compared' : 'counted';
  if (isOperation(parent, 'exists')) return 'listed';
  if (isOperation(parent, 'is null')) return 'null-tested';
  return isOperation(parent, ...COMPARISONS) ? 'compared' : 'computed';
}
