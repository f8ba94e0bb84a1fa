import { memoized } from '../../util/memoized.js';
import {
  type ColumnReference,
  columnsIn,
  conditionsOf,
  type Expression,
  isOperation,
  partsOf,
  type Query,
  type Relation,
  type RelationColumn,
  type Select,
} from '../analysis/index.js';
import type { CheckContext } from './context.js';

/** What has only one value among a select's joined rows, once some columns are fixed: their functional closure. */
export interface Determined {
  readonly relations: ReadonlySet<Relation>;
  readonly columns: ReadonlySet<RelationColumn>;
}

/** The sets of columns in which no two of a relation's rows are alike, declared ones first. An empty set means one row. */
export function keysOf(relation: Relation, context: CheckContext): RelationColumn[][] {
  const { columns = [], query, reference } = relation;
  if (query)
    return factsOf(context)
      .keyPositions(query)
      .map((key) => key.flatMap((at) => columns[at] ?? []));
  const table = reference?.table;
  if (!table) return [];
  const declared = [table.primaryKey ?? [], ...(table.uniqueKeys ?? [])].filter((key) => key.length > 0);
  const profile = context.profiles.cached(table);
  const observed = [...(profile?.complete ? profile.columns : [])].flatMap(([name, { unique, nullShare }]) =>
    unique && nullShare === 0 ? [[name]] : [],
  );
  return [...declared, ...observed].flatMap((key) => {
    const found = columns.filter(({ stored }) => stored && key.includes(stored.column.name));
    return found.length === key.length ? [found] : [];
  });
}

/** What a statement's checks work out once, since they ask for it with each aggregate and each relation. */
const factsOf = memoized((context: CheckContext) => ({
  keyPositions: memoized((query: Query) => findKeyPositions(query, context)),
  keys: memoized((select: Select) => select.relations.map((each) => [each, keysOf(each, context)] as const)),
}));

/** Each equality of a select, both ways round: a column, and the columns that its other side is made from. */
const equalitiesOf = memoized((select: Select) =>
  conditionsOf(select)
    .flatMap((each) => (isOperation(each, '=') ? [each.operands, each.operands.toReversed()] : []))
    .flatMap(([target, source]) =>
      target?.kind === 'column' && target.column && source
        ? [[target.column, columnsIn(source)] as const]
        : [],
    ),
);

function findKeyPositions(query: Query, context: CheckContext): number[][] {
  const everyColumn = [(query.columns ?? []).map((_, at) => at)];
  const count = query.limit?.count;
  if (count?.kind === 'literal' && count.value === '1') return [[]];
  if (!query.columns) return [];
  if (query.kind !== 'select') return 'all' in query && !query.all ? everyColumn : [];
  const outputs = query.columns.map(({ expressions: [expression] }) => expression);
  if (query.groupBy.length > 0) {
    const key = query.groupBy.map((each) => outputs.findIndex((output) => isSame(output, each)));
    return key.includes(-1) ? [] : [key];
  }
  if (query.aggregates.length > 0 || query.relations.length === 0) return [[]];
  const single = outputs.flatMap((output, at) =>
    output?.kind === 'column' && determinesAll(query, [output], context) ? [[at]] : [],
  );
  return query.distinct ? [...single, ...everyColumn] : single;
}

/** Whether two expressions say the same. */
export function isSame(a: Expression | undefined, b: Expression | undefined): boolean {
  if (!a || !b || a === b) return a === b;
  const label = (part: Expression): unknown => {
    if (part.kind === 'column') return part.column ?? part;
    if (part.kind === 'literal') return `'${part.value}`;
    if (part.kind === 'operation') return `${part.operator} ${part.negated}`;
    if (part.kind === 'call') return `${part.name} ${part.distinct}`;
    return part.kind === 'cast' ? part.type : part;
  };
  const [left, right] = [partsOf(a), partsOf(b)];
  return (
    left.length === right.length && left.every((part, at) => label(part) === label(right[at] as Expression))
  );
}

/** What follows from fixing these expressions and one row of each of these relations, by keys and equalities. */
export function determinedBy(
  select: Select,
  expressions: readonly Expression[],
  context: CheckContext,
  rows: Iterable<Relation> = [],
): Determined {
  const relations = new Set(rows);
  const columns = new Set(expressions.flatMap((each) => (each.kind === 'column' && each.column) || []));
  const isFixed = ({ relation, column }: ColumnReference): boolean =>
    relation !== undefined &&
    (!select.relations.includes(relation) || (column !== undefined && columns.has(column)));
  const keys = factsOf(context).keys(select);
  for (let before = -1; before < columns.size + relations.size; ) {
    before = columns.size + relations.size;
    for (const [target, sources] of equalitiesOf(select)) if (sources.every(isFixed)) columns.add(target);
    for (const [relation, ownKeys] of keys)
      if (ownKeys.some((key) => key.every((column) => columns.has(column)))) relations.add(relation);
    for (const relation of relations) for (const column of relation.columns ?? []) columns.add(column);
  }
  return { relations, columns };
}

/** Whether no two of a select's joined rows are alike in these expressions. */
export function determinesAll(
  select: Select,
  expressions: readonly Expression[],
  context: CheckContext,
): boolean {
  const { relations } = determinedBy(select, expressions, context);
  return select.relations.every((relation) => relations.has(relation));
}

/** A relation's first key, as a query on the select's rows writes it. */
export function rowKey(relation: Relation, context: CheckContext): string[] | undefined {
  const { spell } = context.schema;
  const [key] = relation.name ? keysOf(relation, context) : [];
  return key?.length ? key.map(({ name }) => `${aliasOf(relation, context)}.${spell(name)}`) : undefined;
}

/** A relation's name, spelled as the statement spells it elsewhere. */
export function aliasOf(relation: Relation, context: CheckContext): string {
  const isQuoted = ['"', '`', '['].some((quote) => context.analysis.text.includes(quote + relation.name));
  return isQuoted ? context.schema.spell(relation.name) : relation.name;
}
