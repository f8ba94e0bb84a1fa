import { memoized } from '../../../util/memoized.js';
import {
  type ColumnReference,
  childrenOf,
  conditionsOf,
  type Expression,
  expressionsOf,
  type FunctionCall,
  isOperation,
  type Relation,
  type Select,
} from '../../analysis/index.js';
import type { CheckContext, Suspicion } from '../context.js';
import { determinedBy, rowKey } from '../keys.js';
import { rerun } from '../probes.js';

const code = 'fan-out';
const ADDS_ROWS_UP = /^(?:sum|total|avg|count)$/;

/** The rows that an aggregate takes, in the select that joins them. */
interface Input {
  readonly select: Select;
  readonly values: readonly Expression[];
  /** What is the same throughout one group. */
  readonly groupBy: readonly Expression[];
  /** False inside a view, whose text is not the statement's. */
  readonly canRerun: boolean;
}

/** A sum, an average or a count that takes a row once for each of its matches in a join. */
export function* fanOut(select: Select, context: CheckContext): Iterable<Suspicion> {
  // Every `count(*)` of a select counts the same rows.
  const finestOf = memoized((input: Input) => finestRelation(input, context));
  const allRows: Input = { select, values: [], groupBy: select.groupBy, canRerun: true };
  for (const call of select.aggregates) {
    if (!ADDS_ROWS_UP.test(call.name)) continue;
    if (call.distinct) {
      yield* distinctSum(call, select, context);
      continue;
    }
    const isConstant = call.operands.every((each) => each.kind === 'literal' && each.type !== 'null');
    let input: Input | undefined = isConstant ? allRows : { ...allRows, values: call.operands };
    while (input) {
      const suspicion = input.select.relations.length > 1 && suspect(call, input, finestOf, context);
      if (suspicion) yield suspicion;
      input = innerInput(input, context);
    }
  }
}

/** `sum(DISTINCT x)` is a common cure for a fan-out, and loses the rows that happen to have equal values. */
function* distinctSum(call: FunctionCall, select: Select, context: CheckContext): Iterable<Suspicion> {
  const { operands: values, name } = call;
  const [measured, ...others] = measuredRelations({ select, values });
  if (name === 'count' || select.relations.length === 1 || !measured || others.length > 0) return;
  const key = rowKey(measured, context);
  const parts = key && {
    where: values.map((value) => `(${context.sql(value)}) IS NOT NULL`).join(' AND '),
    groupBy: [...select.groupBy, ...values].flatMap((each) =>
      each.kind === 'literal' ? [] : context.sql(each),
    ),
    having: [key.map((column) => `count(DISTINCT ${column}) > 1`).join(' OR ')],
  };
  const probe = parts && rerun(select, parts, context);
  if (!probe) return;
  const table = measured.reference?.table?.name ?? measured.name;
  const message = `${context.shown(call)} takes different ${table} rows that have the same value only once; drop DISTINCT, and aggregate ${table} apart from the join.`;
  yield { code, probes: [probe], message: ([hasEqual]) => (hasEqual ? message : undefined) };
}

/** Follows the values into a CTE, a subquery or a view that passes its joined rows on. */
function innerInput({ select, values, groupBy, canRerun }: Input, context: CheckContext): Input | undefined {
  const columns = values.flatMap(valueColumns);
  const relation = columns[0]?.relation;
  const inner = relation?.query;
  if (!relation || inner?.kind !== 'select' || columns.some((column) => column.relation !== relation))
    return undefined;
  if (
    inner.distinct ||
    inner.limit ||
    inner.groupBy.length + inner.aggregates.length + inner.otherExpressions.length > 0
  )
    return undefined;
  // A filter on a row number is the usual cure.
  if (expressionsOf(inner).some((part) => part.kind === 'call' && part.window)) return undefined;
  const fixed = determinedBy(select, groupBy, context).columns;
  return {
    select: inner,
    values: [...new Set(columns.flatMap(({ column }) => column?.expressions ?? []))],
    groupBy: (relation.columns ?? []).flatMap((column) => (fixed.has(column) ? column.expressions : [])),
    canRerun: canRerun && relation.kind !== 'table',
  };
}

function suspect(
  call: FunctionCall,
  input: Input,
  finestOf: (input: Input) => Relation[],
  context: CheckContext,
): Suspicion | undefined {
  const { select, values, groupBy } = input;
  const countsRows = call.name === 'count' && values.every(({ kind }) => kind === 'literal');
  const own = countsRows ? finestOf(input) : measuredRelations(input);
  const [measured] = own;
  if (!measured) return undefined;
  // The average of one row is that row's, and to count a group's own key is a way to count its matches.
  const ofGroup = determinedBy(select, groupBy, context).relations;
  if (call.name !== 'sum' && call.name !== 'total' && own.every((relation) => ofGroup.has(relation)))
    return undefined;

  const fixed = determinedBy(select, groupBy, context, own).relations;
  const repeating = select.relations.filter((relation) => !fixed.has(relation));
  const byKeys = repeating.find((relation) => isChildOfAny(relation, fixed, select, context));
  const other = countsRows ? byKeys : (byKeys ?? repeating[0]);
  const [ownName, otherName] = [measured, other].map(
    (relation) => relation?.reference?.table?.name ?? relation?.name,
  );
  // A table that is joined to itself is counted in pairs on purpose.
  if (!other || (countsRows && ownName === otherName)) return undefined;
  const advice =
    call.name === 'count'
      ? `count DISTINCT ${ownName} keys`
      : `aggregate ${ownName} apart from that join, or filter with EXISTS`;
  const message = `${context.shown(call)} takes each ${ownName} row once for every ${otherName} row joined to it; to take each once, ${advice}.`;

  const probe = input.canRerun ? probeForRepeats(input, own, context) : undefined;
  if (probe)
    return {
      code,
      probes: [probe],
      message: ([repeats]) => (repeats ? message : undefined),
      withoutProbes: byKeys && message,
    };
  return byKeys && { code, message: () => message };
}

/** The relations whose values are added up. Empty if some belong to a query further out. */
function measuredRelations({ select, values }: Pick<Input, 'select' | 'values'>): Relation[] {
  const measured = new Set(values.flatMap(valueColumns).map(({ relation }) => relation));
  const own = select.relations.filter((relation) => measured.has(relation));
  return own.length === measured.size ? own : [];
}

/** What `count(*)` counts: the relation whose rows fix most of the others. */
function finestRelation({ select, groupBy }: Input, context: CheckContext): Relation[] {
  const reach = new Map(
    select.relations.map((each) => [each, determinedBy(select, groupBy, context, [each]).relations.size]),
  );
  return select.relations.toSorted((a, b) => (reach.get(b) ?? 0) - (reach.get(a) ?? 0)).slice(0, 1);
}

function probeForRepeats(
  { select, values, groupBy }: Input,
  own: readonly Relation[],
  context: CheckContext,
): string | undefined {
  const keys = own.map((relation) => rowKey(relation, context));
  if (keys.includes(undefined)) return undefined;
  const key = keys.flatMap((columns) => columns ?? []);
  const present = [...values.map((value) => `(${context.sql(value)})`), ...key.slice(0, 1)];
  const parts = {
    where: present.map((value) => `${value} IS NOT NULL`).join(' AND '),
    groupBy: [...groupBy.flatMap((each) => (each.kind === 'literal' ? [] : context.sql(each))), ...key],
    having: ['count(*) > 1'],
  };
  return rerun(select, parts, context);
}

/** The columns whose values are added up. Those that only choose among values, in a `CASE`, are not. */
function valueColumns(expression: Expression): ColumnReference[] {
  if (expression.kind === 'column') return [expression];
  const children = childrenOf(expression);
  if (isOperation(expression, 'case'))
    return children.filter((_, at) => at % 2 === 1 || at === children.length - 1).flatMap(valueColumns);
  const isTest = isOperation(
    expression,
    '=',
    '<>',
    '<',
    '<=',
    '>',
    '>=',
    'in',
    'between',
    'like',
    'ilike',
    'is null',
  );
  return isTest ? [] : children.flatMap(valueColumns);
}

/** Whether it is joined to one of these by a declared key that lets many of its rows belong to one of theirs. */
function isChildOfAny(
  relation: Relation,
  parents: ReadonlySet<Relation>,
  select: Select,
  context: CheckContext,
): boolean {
  return conditionsOf(select).some((condition) => {
    const sides = isOperation(condition, '=')
      ? condition.operands.filter((side) => side.kind === 'column')
      : [];
    const own = context.stored(sides.find((side) => side.relation === relation));
    const other = context.stored(sides.find((side) => side.relation && parents.has(side.relation)));
    if (!own || !other || relation.query) return false;
    return context.schema.joins
      .between(own.table, other.table)
      .some(
        ({ child, columns, origin, cardinality }) =>
          child === own.table &&
          columns.includes(own.column.name) &&
          origin !== 'inferred' &&
          cardinality === 'many-to-one',
      );
  });
}
