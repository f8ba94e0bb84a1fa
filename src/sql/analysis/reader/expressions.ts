import type { Span } from '../../statement.js';
import type { Expression, FunctionCall, Literal, Operation } from '../model.js';
import { readName, wholeRow } from './columns.js';
import { nameParts } from './names.js';
import { type Node, variantOf } from './parser.js';
import type { Scope } from './scope.js';

const OPERATORS: Readonly<Record<string, string>> = {
  And: 'and',
  Or: 'or',
  Not: 'not',
  Eq: '=',
  NotEq: '<>',
  Lt: '<',
  LtEq: '<=',
  Gt: '>',
  GtEq: '>=',
  Plus: '+',
  Minus: '-',
  Multiply: '*',
  Divide: '/',
  Modulo: '%',
  StringConcat: '||',
  AtArrow: 'contains',
  PGOverlap: 'overlaps',
};

const AGGREGATE =
  /^(?:count(?:_?if|_big)?|sum|total|avg|mean|median|mode|min|max|(?:min|max)_by|arg_?(?:min|max)|any_value|every|list|listagg|group_concat|\w+_(?:array|object)?agg|json_group_\w+|bool_(?:and|or)|bit_(?:and|or|xor)|std(?:d?ev\w*)?|var(?:iance|_pop|_samp)|corr|covar_\w+|regr_\w+|percentile_\w+|quantile\w*|approx_\w+)$/;
const CALL_SUFFIX = /^(?:\(|FILTER|WITHIN|IGNORE|RESPECT|OVER)$/;
const TYPE_SUFFIX = /^(?:[([]|PRECISION|VARYING|WITH|WITHOUT|TIME|ZONE)$/;
const TEST_SUFFIX = /^(?:IS|NOT|NULL|ISNULL|NOTNULL|TRUE|FALSE|UNKNOWN)$/;
/** Keys that hold names which are not columns. */
const NOT_EXPRESSIONS = new Set(['span', 'data_type', 'collation', 'charset', 'name', 'alias', 'Dot']);

type Reader = (node: Node, scope: Scope) => Expression;

const READERS: Readonly<Record<string, Reader>> = {
  Identifier: (node, scope) => readName([node], scope),
  CompoundIdentifier: readName,
  Value: readValue,
  Function: readCall,
  Subquery: readSubquery,
  BinaryOp: readBinary,
  UnaryOp: readUnary,
  Nested(node, scope) {
    const inner = readExpression(node, scope);
    // A column's span stays that of its name, which is what a rewrite replaces.
    return inner.kind === 'operation' ? { ...inner, span: scope.reading.spans.bracketed(inner.span) } : inner;
  },
  Cast(node, scope) {
    const { spans } = scope.reading;
    const operand = readExpression(node.expr, scope);
    const span =
      node.kind === 'DoubleColon'
        ? spans.withSuffix(spans.withNext(outerSpan(node.expr, operand, scope), 2), TYPE_SUFFIX)
        : callSpan(outerSpan(node.expr, operand, scope), scope);
    return { kind: 'cast', span, type: typeName(node.data_type), operands: [operand] };
  },
  TypedString(node, scope) {
    const operand = readValue(node.value, scope);
    const span = scope.reading.spans.withPrefix(operand.span, /^(?:DATE\w*|TIME\w*|WITH\w*|ZONE|JSON)$/, 4);
    return { kind: 'cast', span, type: typeName(node.data_type), operands: [operand] };
  },
  Interval(node, scope) {
    const { spans } = scope.reading;
    const operand = readExpression(node.value, scope);
    const span = spans.withNext(spans.withPrefix(operand.span, /^INTERVAL$/), node.leading_field ? 1 : 0);
    return { kind: 'cast', span, type: 'interval', operands: [operand] };
  },
  In: (node, scope) => operation('in', [node.expr, node.target], scope, node.negated),
  Between: (node, scope) => operation('between', [node.expr, node.low, node.high], scope, node.negated),
  Like: (node, scope) => operation('like', [node.expr, node.pattern, node.escape_char], scope, node.negated),
  ILike: (node, scope) =>
    operation('ilike', [node.expr, node.pattern, node.escape_char], scope, node.negated),
  AnyOp: (node, scope) => readQuantified(node, scope, node.compare_op === 'Eq', false),
  AllOp: (node, scope) => readQuantified(node, scope, node.compare_op === 'NotEq', true),
  IsNull: (node, scope) => readTest('is null', node, scope, false),
  IsNotNull: (node, scope) => readTest('is null', node, scope, true),
  Exists(node, scope) {
    const test = operation('exists', [node.subquery], scope, node.negated);
    return {
      ...test,
      span: scope.reading.spans.withPrefix(test.span, /^(?:EXISTS|NOT)$/, node.negated ? 2 : 1),
    };
  },
  Case(node, scope) {
    const inner = operation(
      node.operand ? 'other' : 'case',
      [node.operand, node.conditions, node.else_result],
      scope,
    );
    return { ...inner, span: scope.reading.spans.ofNode([node.case_token, node.end_token]) ?? inner.span };
  },
  Array(node, scope) {
    const { spans } = scope.reading;
    const list = operation('array', node.elem, scope);
    return { ...list, span: spans.withPrefix(spans.bracketed(list.span), /^ARRAY$/) };
  },
  Tuple(node, scope) {
    const row = operation('row', node, scope);
    return { ...row, span: scope.reading.spans.bracketed(row.span) };
  },
  Lambda: (node, scope) => {
    const known = scope.reading.unresolved.length;
    const body = operation('other', [node.body], scope);
    // Its parameters look like columns that do not exist.
    scope.reading.unresolved.length = known;
    return body;
  },
};

/** Functions with a syntax of their own, such as `EXTRACT(year FROM day)`. */
const SPECIAL_CALL = /^(?:Extract|Substring|Trim|Position|Overlay|Ceil|Floor|Convert)$/;
const OTHER_OPERATION = /^(?:Is[A-Z]\w+|Collate|AtTimeZone|SimilarTo|RLike|\w+Access)$/;

export function readExpression(node: Node, scope: Scope): Expression {
  const [kind, content] = variantOf(node);
  const reader = READERS[kind];
  if (reader) return reader(content, scope);
  const other = operation('other', [content], scope);
  if (kind.startsWith('Is'))
    return { ...other, span: scope.reading.spans.withSuffix(other.span, TEST_SUFFIX) };
  if (kind === 'Collate') return { ...other, span: scope.reading.spans.withNext(other.span, 2) };
  if (!SPECIAL_CALL.test(kind)) return other;
  const plain = { modifiers: [], distinct: false, aggregate: false, window: false };
  const span = callSpan(other.span, scope);
  return { kind: 'call', span, name: kind.toLowerCase(), operands: other.operands, ...plain };
}

/** The outermost expressions anywhere in a piece of the tree, so that syntax which is not modelled hides no column. */
export function expressionsIn(node: Node, scope: Scope): Expression[] {
  if (typeof node !== 'object' || node === null) return [];
  if (Array.isArray(node)) return node.flatMap((item) => expressionsIn(item, scope));
  if ('body' in node && 'order_by' in node) return [readSubquery(node, scope)];
  const [kind] = variantOf(node);
  if (kind in READERS || SPECIAL_CALL.test(kind) || OTHER_OPERATION.test(kind))
    return [readExpression(node, scope)];
  if (kind === 'QualifiedWildcard') return wholeRow(nameParts(node[kind], scope.reading), node[kind], scope);
  return Object.keys(node).flatMap((key) =>
    NOT_EXPRESSIONS.has(key) ? [] : expressionsIn(node[key], scope),
  );
}

/** A condition, split at its `AND`s. */
export function readConditions(node: Node, scope: Scope): Expression[] {
  if (!node) return [];
  const condition = readExpression(node, scope);
  return condition.kind === 'operation' && condition.operator === 'and'
    ? [...condition.operands]
    : [condition];
}

function operation(operator: string, nodes: Node[], scope: Scope, negated = false): Operation {
  const { spans } = scope.reading;
  const operands = expressionsIn(nodes, scope);
  // An operand that is an alias has the span of the expression that it stands for.
  const written = operands.filter((operand) => !scope.listed.has(operand));
  const edges = [nodes[0], nodes.findLast(Boolean)].map((edge, at) =>
    edge?.Nested || written.length < operands.length
      ? outerSpan(edge, at === 0 ? operands[0] : operands.at(-1), scope)
      : undefined,
  );
  const span = spans.around([...written.map((operand) => operand.span), ...edges]);
  return { kind: 'operation', span, operator, negated, operands };
}

/** Where an operand is written, with any parentheses around it. */
function outerSpan(node: Node, operand: Expression | undefined, scope: Scope): Span {
  const { spans } = scope.reading;
  if (!operand || scope.listed.has(operand)) return spans.around([spans.ofNode(node)]);
  let { span } = operand;
  if (operand.kind !== 'operation')
    for (let at = node; at?.Nested; at = at.Nested) span = spans.bracketed(span);
  return span;
}

function callSpan(inside: Span, { reading: { spans } }: Scope): Span {
  return spans.withPrefix(spans.bracketed(inside), /^\w+$/);
}

function typeName(node: Node): string {
  const [name, content] = variantOf(node);
  return String(name === 'Custom' ? content[0].at(-1).Identifier.value : name).toLowerCase();
}

function readValue(node: Node, { reading: { spans } }: Scope): Expression {
  const span = spans.around([spans.ofNode(node)]);
  const [kind, content] = variantOf(node.value);
  const literal = (type: Literal['type'], value: unknown): Literal => {
    return { kind: 'literal', span, type, value: String(value) };
  };
  if (kind === 'Placeholder') return { kind: 'parameter', span };
  if (kind === 'Number') return literal('number', content[0]);
  if (kind === 'Boolean') return literal('boolean', content);
  if (kind === 'Null') return literal('null', 'NULL');
  if (/Hex|Byte/.test(kind))
    return { kind: 'operation', span, operator: 'other', negated: false, operands: [] };
  return literal('string', content.value ?? content);
}

function readSubquery(node: Node, scope: Scope): Expression {
  const query = scope.reading.readQuery(node, scope);
  return { kind: 'subquery', span: scope.reading.spans.bracketed(query.span), query };
}

function readBinary(node: Node, scope: Scope): Expression {
  const [name] = variantOf(node.op);
  // SQLite's `IS` takes any operand.
  if (/^Is(?:Not)?$/.test(name) && node.right.Value?.value === 'Null')
    return readTest('is null', node.left, scope, name === 'IsNot');
  const whole = operation(OPERATORS[name] ?? 'other', [node.left, node.right], scope);
  if (name !== 'And' && name !== 'Or') return whole;
  const operands = whole.operands.flatMap((operand) =>
    operand.kind === 'operation' && operand.operator === whole.operator ? operand.operands : [operand],
  );
  return { ...whole, operands };
}

function readUnary(node: Node, scope: Scope): Expression {
  const whole = operation(OPERATORS[variantOf(node.op)[0]] ?? 'other', [node.expr], scope);
  const span = scope.reading.spans.withPrefix(whole.span, /^(?:NOT|[-+~!])$/);
  const [operand] = whole.operands;
  return whole.operator === '-' && node.expr.Value && operand?.kind === 'literal' && operand.type === 'number'
    ? { ...operand, span, value: `-${operand.value}` }
    : { ...whole, span };
}

function readTest(operator: string, node: Node, scope: Scope, negated: boolean): Expression {
  const test = operation(operator, [node], scope, negated);
  return { ...test, span: scope.reading.spans.withSuffix(test.span, TEST_SUFFIX) };
}

/** `= ANY (…)` is `IN`, and `<> ALL (…)` is `NOT IN`, where the list is written out or is a subquery. */
function readQuantified(node: Node, scope: Scope, isMembership: boolean, negated: boolean): Expression {
  const whole = operation('other', [node.left, node.right], scope);
  const [value, list] = whole.operands;
  if (!isMembership || !value || !list) return whole;
  if (list.kind === 'subquery') return { ...whole, operator: 'in', negated };
  if (list.kind === 'operation' && list.operator === 'array')
    return { ...whole, operator: 'in', negated, operands: [value, ...list.operands] };
  return { ...whole, operator: 'contains', negated, operands: [list, value] };
}

function readCall(node: Node, scope: Scope): FunctionCall {
  const { spans } = scope.reading;
  const name = (nameParts(node.name, scope.reading).at(-1) ?? '').toLowerCase();
  const list = node.args?.List;
  const operands = expressionsIn(list ? list.args : node.args, scope);
  const modifiers = expressionsIn(
    [list?.clauses, node.parameters, node.filter, node.within_group, node.over],
    scope,
  );
  const nameSpan = spans.around([spans.ofNode(node.name)]);
  const whole = spans.around([nameSpan, spans.ofNode([node.filter, node.within_group, node.over])]);
  const window = Boolean(node.over);
  // With two arguments, SQLite's min and max are those of a row.
  const aggregate = !window && AGGREGATE.test(name) && !(/^m(?:in|ax)$/.test(name) && operands.length > 1);
  const distinct = list?.duplicate_treatment === 'Distinct';
  const span = node.args === 'None' ? whole : spans.withSuffix(whole, CALL_SUFFIX);
  const call: FunctionCall = { kind: 'call', span, name, operands, modifiers, distinct, aggregate, window };
  if (aggregate) scope.aggregates.push(call);
  return call;
}
