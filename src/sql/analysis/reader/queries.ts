import type {
  Expression,
  Limit,
  OutputColumn,
  Query,
  Relation,
  Select,
  SetOperation,
  SortKey,
} from '../model.js';
import { containsAggregate } from '../walk.js';
import { columnsOf } from './columns.js';
import { expressionsIn, readConditions, readExpression } from './expressions.js';
import { identifier, nameParts } from './names.js';
import { type Node, Unreadable, variantOf } from './parser.js';
import { readFrom, renamed } from './relations.js';
import { type Cte, named, Scope } from './scope.js';

const SET_OPERATIONS: Readonly<Record<string, SetOperation['kind']>> = {
  Union: 'union',
  Intersect: 'intersect',
  Except: 'except',
  Minus: 'except',
};

/** Reads a body with the `WITH`, `ORDER BY` and `LIMIT` around it. */
export function readQuery(node: Node, outer: Scope): Query {
  const { reading } = outer;
  if (node.pipe_operators?.length) throw new Unreadable('it uses pipe syntax');
  const scope = node.with ? withCtes(node.with, outer) : outer;
  const [kind, body] = variantOf(node.body);
  if (kind === 'Select') return readSelect(body, node, scope);
  const span = reading.spans.around([reading.spans.ofNode(node)]);
  if (kind === 'Query') return ordered(readQuery(body, scope), node, scope);
  if (kind === 'SetOperation') {
    const left = readQuery({ body: body.left }, scope);
    // The second branch of a recursive CTE reads the columns of the first.
    const recursive = outer.ctes.at(-1);
    if (recursive && !recursive.query)
      recursive.columns ??= left.columns?.map(({ name }) => ({ name, expressions: [] }));
    const right = readQuery({ body: body.right }, scope);
    if (String(body.set_quantifier).includes('ByName')) throw new Unreadable('it unites columns by name');
    const columns =
      right.columns &&
      left.columns?.map(({ name, expressions }, at) => {
        return { name, expressions: [...expressions, ...(right.columns?.[at]?.expressions ?? [])] };
      });
    const parts = { span, columns, orderBy: [], all: body.set_quantifier === 'All' };
    return ordered(
      { kind: SET_OPERATIONS[body.op] ?? 'union', branches: [left, right], ...parts },
      node,
      scope,
    );
  }
  if (kind === 'Values') {
    const inner = new Scope(reading, scope);
    const rows: Expression[][] = body.rows.map((row: Node) =>
      row.content.map((cell: Node) => readExpression(cell, inner)),
    );
    const columns = rows[0]?.map((_, at) => {
      return { name: `column${at + 1}`, expressions: rows.flatMap((row) => row[at] ?? []) };
    });
    return {
      kind: 'values',
      span: reading.spans.withPrefix(span, /^(?:VALUES|ROW)$/, 2),
      columns,
      orderBy: [],
    };
  }
  return { kind: 'returning', span, columns: reading.readWrite(body, scope).returning, orderBy: [] };
}

function withCtes(node: Node, outer: Scope): Scope {
  const { reading } = outer;
  const scope = new Scope(reading, outer);
  // These engines need no keyword for a CTE to read itself.
  const isRecursive = node.recursive || /^(?:sqlite|mssql|oracle)$/.test(reading.grammar);
  for (const definition of node.cte_tables) {
    const { alias } = definition;
    const span = reading.spans.around([reading.spans.ofNode([alias, definition.closing_paren_token])]);
    const cte: Cte = { name: identifier(alias.name, reading), span };
    if (alias.columns?.length)
      cte.columns = alias.columns.map(({ name }: Node) => ({
        name: identifier(name, reading),
        expressions: [],
      }));
    if (isRecursive) scope.ctes.push(cte);
    cte.query = readQuery(definition.query, scope);
    cte.columns = renamed(cte.query.columns, alias, reading);
    if (!isRecursive) scope.ctes.push(cte);
  }
  return scope;
}

/** Gives a set operation, or a query in parentheses, the order and limit that follow it. */
function ordered(query: Query, node: Node, outer: Scope): Query {
  const scope = new Scope(outer.reading, outer);
  const result: Relation = { kind: 'subquery', name: '', query, columns: query.columns };
  scope.relations.push(result);
  for (const expression of columnsOf(result, query.span, outer.reading))
    scope.addOutput({ name: expression.name, expressions: [expression] });
  const orderBy = readOrder(node.order_by?.kind, scope);
  const limit = readLimit(node, undefined, scope) ?? query.limit;
  // The same object, since a select is also in the statement's list of them.
  return Object.assign(query, { orderBy: orderBy.length > 0 ? orderBy : query.orderBy, limit });
}

function readSelect(node: Node, around: Node, outer: Scope): Select {
  const { reading } = outer;
  const { spans } = reading;
  if (node.into) throw new Unreadable('it selects into a table, a variable or a file');
  if (node.lateral_views?.length || node.connect_by?.length)
    throw new Unreadable('it has a clause that is not followed');
  const scope = new Scope(reading, outer);
  const joins = readFrom(node.from, scope);
  const isKnown = readOutputs(node.projection, scope);
  const where = [...readConditions(node.prewhere, scope), ...readConditions(node.selection, scope)];
  const listed = scope.outputs.flatMap(({ expressions }) => expressions);
  const groupBy = node.group_by.Expressions
    ? node.group_by.Expressions[0].map((key: Node) => atPosition(key, scope) ?? readExpression(key, scope))
    : listed.filter((expression) => !containsAggregate(expression));
  const having = readConditions(node.having, scope);
  const otherExpressions = expressionsIn([node.distinct, node.qualify, node.named_window], scope);
  const select: Select = {
    kind: 'select',
    span: spans.around([
      spans.ofNode(around),
      ...[listed.at(-1), where.at(-1), having.at(-1)].map((last) => last?.span),
    ]),
    columns: isKnown ? scope.outputs : undefined,
    outputs: scope.outputs,
    distinct: node.distinct === 'Distinct',
    relations: scope.relations,
    joins,
    fromSpan: spans.clause('FROM', spans.ofNode(node.from)),
    where,
    whereSpan: spans.clause('WHERE', spans.ofNode(node.selection)),
    groupBy,
    having,
    otherExpressions,
    orderBy: readOrder(around.order_by?.kind, scope),
    limit: readLimit(around, node.top, scope),
    aggregates: scope.aggregates,
    correlated: scope.correlated,
    ctes: scope.visibleCtes().map(({ span }) => span),
  };
  reading.selects.push(select);
  return select;
}

/** Adds a select list to the scope's outputs. False if a `*` in it stands for columns that are not known. */
export function readOutputs(items: readonly Node[], scope: Scope): boolean {
  const { reading } = scope;
  let isKnown = true;
  for (const item of items) {
    const [kind, content] = variantOf(item);
    if (kind.endsWith('Wildcard')) {
      const columns =
        kind === 'Wildcard' ? readStar(undefined, content, scope) : readStar(content[0], content[1], scope);
      isKnown &&= columns.isKnown;
      for (const output of columns.outputs) scope.addOutput(output);
      continue;
    }
    const node = kind === 'UnnamedExpr' ? content : content.expr;
    const expression = readExpression(node, scope);
    const ownName = expression.kind === 'column' || expression.kind === 'call' ? expression.name : '';
    const name = content.alias ? identifier(content.alias, reading) : ownName;
    scope.addOutput({ name, expressions: [expression] });
  }
  return isKnown;
}

function readStar(
  qualifier: Node,
  options: Node,
  scope: Scope,
): { outputs: OutputColumn[]; isKnown: boolean } {
  const { reading } = scope;
  if (options.opt_ilike || options.opt_rename || qualifier?.Expr)
    throw new Unreadable('it has a * that is not followed');
  const span = reading.spans.around([reading.spans.ofNode([qualifier, options.wildcard_token])]);
  const relations = qualifier ? [scope.relation(nameParts(qualifier.ObjectName, reading))] : scope.relations;
  const { opt_exclude: exclude, opt_except: except } = options;
  const excluded = [exclude?.Single, exclude?.Multiple, except?.first_element, except?.additional_elements]
    .flat(2)
    .flatMap((name) => (name ? { name: identifier(name, reading) } : []));
  const replaced: OutputColumn[] = (options.opt_replace?.items ?? []).map((item: Node) => {
    return { name: identifier(item.column_name, reading), expressions: [readExpression(item.expr, scope)] };
  });
  const outputs = relations
    .flatMap((relation) => (relation ? columnsOf(relation, span, reading) : []))
    .filter(
      ({ name, column }) => !named(excluded, name) && (qualifier || !(column && scope.merged.has(column))),
    )
    .map((column) => named(replaced, column.name) ?? { name: column.name, expressions: [column] });
  // The columns of USING come first, except in SQLite.
  if (!qualifier && reading.grammar !== 'sqlite') {
    const isMerged = ({ name }: OutputColumn): number => (named([...scope.merged], name) ? 1 : 0);
    if (scope.merged.size > 0) outputs.sort((a, b) => isMerged(b) - isMerged(a));
  }
  return { outputs, isKnown: relations.every((relation) => relation?.columns) };
}

function atPosition(node: Node, scope: Scope): Expression | undefined {
  return scope.outputs[Number(node.Value?.value.Number?.[0]) - 1]?.expressions[0];
}

export function readOrder(node: Node, scope: Scope): SortKey[] {
  if (node?.All) {
    const descending = node.All.sort === 'Desc';
    return scope.outputs.flatMap(({ expressions }) =>
      expressions.map((expression) => ({ expression, descending })),
    );
  }
  return (node?.Expressions ?? []).map(({ expr, options }: Node) => {
    // Here an alias comes before a column of the same name.
    const alias = expr.Identifier && named(scope.outputs, identifier(expr, scope.reading))?.expressions[0];
    const expression = alias ?? atPosition(expr, scope) ?? readExpression(expr, scope);
    const nulls = options.nulls_first === undefined ? undefined : options.nulls_first ? 'first' : 'last';
    return { expression, descending: options.sort === 'Desc', nulls };
  });
}

function readLimit(node: Node, top: Node, scope: Scope): Limit | undefined {
  const [, clause] = variantOf(node.limit_clause);
  const { fetch } = node;
  if (!clause && !fetch && !top) return undefined;
  const { spans } = scope.reading;
  const constant = top?.quantity?.Constant;
  const topCount: Expression | undefined =
    constant === undefined
      ? undefined
      : { kind: 'literal', type: 'number', value: String(constant), span: spans.around([]) };
  const isCount = !(fetch ?? top)?.percent && !clause?.limit_by?.length;
  const count = topCount ?? expressionsIn([clause?.limit, fetch?.quantity, top?.quantity], scope)[0];
  return {
    count: isCount ? count : undefined,
    offset: expressionsIn(clause?.offset, scope)[0],
    withTies: Boolean((fetch ?? top)?.with_ties),
  };
}
