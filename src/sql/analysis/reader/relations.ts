import type { Span } from '../../statement.js';
import type { Expression, Join, OutputColumn, Relation, RelationColumn, TableReference } from '../model.js';
import { columnsOf } from './columns.js';
import { expressionsIn, readConditions } from './expressions.js';
import { identifier, nameParts, tableReference } from './names.js';
import { type Node, Unreadable, variantOf } from './parser.js';
import { named, type Reading, type Scope } from './scope.js';

const JOIN_KINDS: Readonly<Record<string, Join['kind']>> = {
  Join: 'inner',
  Inner: 'inner',
  StraightJoin: 'inner',
  Left: 'left',
  LeftOuter: 'left',
  Right: 'right',
  RightOuter: 'right',
  FullOuter: 'full',
  CrossJoin: 'cross',
};

/** Adds the items of a `FROM` to the scope, and gives the joins between them. */
export function readFrom(items: readonly Node[], scope: Scope): Join[] {
  const joins: Join[] = [];
  const conditions: (() => void)[] = [];
  for (const item of items) {
    const left = [...scope.relations];
    const right = readJoined(item, scope, joins, conditions);
    if (left.length > 0) joins.push({ kind: 'comma', left, right, conditions: [] });
  }
  // SQLite lets an ON name a table that is joined after it.
  for (const read of conditions) read();
  return joins;
}

function readJoined(item: Node, scope: Scope, joins: Join[], later: (() => void)[]): Relation[] {
  const readSide = (node: Node): Relation[] => {
    if (node.NestedJoin && !node.NestedJoin.alias)
      return readJoined(node.NestedJoin.table_with_joins, scope, joins, later);
    const relation = readRelation(node, scope);
    scope.relations.push(relation);
    return [relation];
  };
  let left = readSide(item.relation);
  for (const { relation, join_operator } of item.joins ?? []) {
    const right = readSide(relation);
    const [operator, constraint] = variantOf(join_operator);
    const span = scope.reading.spans.around([scope.reading.spans.ofNode([relation, constraint])]);
    const conditions = sharedColumns(constraint, left, right, span, scope);
    const on = constraint?.On;
    const read = (): number =>
      conditions.push(
        ...(on ? readConditions(on, scope) : constraint?.Using ? [] : expressionsIn(constraint, scope)),
      );
    if (scope.reading.grammar === 'sqlite') later.push(read);
    else read();
    const isConstrained = constraint !== undefined && constraint !== 'None';
    const kind = operator === 'CrossJoin' && isConstrained ? 'inner' : (JOIN_KINDS[operator] ?? 'other');
    joins.push({ kind, left, right, conditions });
    left = [...left, ...right];
  }
  return left;
}

/** The equalities that `USING` or `NATURAL` stands for. */
function sharedColumns(
  constraint: Node,
  left: Relation[],
  right: Relation[],
  span: Span,
  scope: Scope,
): Expression[] {
  if (constraint !== 'Natural' && !constraint?.Using) return [];
  const leftColumns = left.flatMap((relation) => columnsOf(relation, span, scope.reading));
  const rightColumns = right.flatMap((relation) => columnsOf(relation, span, scope.reading));
  const names: string[] = constraint.Using
    ? constraint.Using.map((name: Node) => nameParts(name, scope.reading).at(-1))
    : rightColumns.map(({ name }) => name);
  return names.flatMap((name): Expression[] => {
    const [first, second] = [named(leftColumns, name), named(rightColumns, name)];
    if (!first || !second?.column) return [];
    scope.merged.add(second.column);
    return [{ kind: 'operation', span, operator: '=', negated: false, operands: [first, second] }];
  });
}

export function readRelation(node: Node, scope: Scope): Relation {
  const { reading } = scope;
  const [kind, content] = variantOf(node);
  const alias = content.alias && identifier(content.alias.name, reading);
  if (kind === 'Derived') {
    // Only a lateral subquery sees the relations before it. DuckDB and APPLY need no keyword for that.
    const isLateral = content.lateral || reading.grammar === 'duckdb' || reading.grammar === 'mssql';
    const hidden = isLateral ? [] : scope.relations.splice(0);
    const query = reading.readQuery(content.subquery, scope);
    scope.relations.push(...hidden);
    return {
      kind: 'subquery',
      name: alias ?? '',
      query,
      columns: renamed(query.columns, content.alias, reading),
    };
  }
  if (kind === 'NestedJoin' || /pivot|MatchRecognize/i.test(kind))
    throw new Unreadable('it has a pivot, a pattern match or an alias for a join');
  if (kind !== 'Table' || content.args) {
    const name = alias ?? (Array.isArray(content.name) ? nameParts(content.name, reading).at(-1) : '');
    return { kind: 'other', name, columns: undefined, operands: expressionsIn(content, scope) };
  }
  const cte = content.name.length === 1 ? scope.cte(identifier(content.name[0], reading)) : undefined;
  if (cte) {
    const columns = renamed(cte.columns, content.alias, reading);
    return { kind: 'cte', name: alias ?? cte.name, query: cte.query, columns };
  }
  const relation = tableRelation(tableReference(content.name, reading), alias, reading);
  return { ...relation, columns: renamed(relation.columns, content.alias, reading) };
}

/** A table or a view that the statement reads. */
export function tableRelation(
  reference: TableReference,
  alias: string | undefined,
  reading: Reading,
): Relation {
  const { table, name } = reference;
  reading.tablesRead.push(reference);
  const isView = table?.kind.includes('view') ?? false;
  const view = table && isView ? reading.readView(table) : undefined;
  if (!table || (isView && !view))
    reading.unresolved.push(name.schema ? `${name.schema}.${name.name}` : name.name);
  if (table && view) {
    for (const [each, analysis] of [...view.views, [table, view] as const]) reading.views.set(each, analysis);
    const inside = new Map(view.tablesRead.map((read) => [read.table ?? read.name.name, read]));
    for (const read of inside.values()) reading.tablesRead.push({ ...read, view: read.view ?? table });
    reading.unresolved.push(...new Set(view.unresolved));
  }
  // A view's `*` was spelled out when it was made, and its tables may have gained columns since.
  const selected = view?.query?.columns;
  const outputOf = (column: string, at: number): OutputColumn | undefined =>
    selected?.length === table?.columns.length ? selected?.[at] : named(selected, column);
  const columns = table?.columns.map((column, at): RelationColumn => {
    const expressions = outputOf(column.name, at)?.expressions ?? [];
    return { name: column.name, expressions, stored: { table, column } };
  });
  return { kind: 'table', name: alias ?? name.name, reference, query: view?.query, columns };
}

/** Copies of the columns, under the names that `AS t (a, b)` gives them. */
export function renamed(
  columns: readonly RelationColumn[] | undefined,
  alias: Node,
  reading: Reading,
): RelationColumn[] | undefined {
  reading.expand(columns?.length ?? 0);
  return columns?.map((column, at) => {
    const name = alias?.columns?.[at]?.name;
    return { ...column, name: name ? identifier(name, reading) : column.name };
  });
}
