import { memoized } from '../../../util/memoized.js';
import type { Span } from '../../statement.js';
import type { ColumnReference, Expression, Relation } from '../model.js';
import { childrenOf } from '../walk.js';
import { nameParts } from './names.js';
import type { Node } from './parser.js';
import { named, type Reading, type Scope } from './scope.js';

/** How many parts an expression would have with its aliases written out. */
const sizeOf = memoized((expression: Expression): number =>
  childrenOf(expression).reduce((size, child) => size + sizeOf(child), 1),
);

/** A reference to each known column of a relation, as `*` makes. */
export function columnsOf(relation: Relation, span: Span, reading: Reading): ColumnReference[] {
  reading.expand(relation.columns?.length ?? 0);
  return (relation.columns ?? []).map((column) => {
    return { kind: 'column', span, qualifier: [relation.name], name: column.name, relation, column };
  });
}

export function readName(parts: Node[], scope: Scope): Expression {
  const { reading } = scope;
  const span = reading.spans.around([reading.spans.ofNode(parts)]);
  const qualifier = nameParts(parts, reading);
  const name = qualifier.pop() ?? '';
  const quote = parts[0].quote_style;
  if (!quote && (qualifier[0] ?? name).startsWith('@')) return { kind: 'parameter', span };
  const isBare = qualifier.length === 0;
  const alias = isBare && !scope.own([], name) ? named(scope.outputs, name)?.expressions[0] : undefined;
  if (alias) {
    reading.expand(sizeOf(alias));
    return alias;
  }
  const found = scope.resolve(qualifier, name);
  if (!found) {
    const operands = isBare ? wholeRow([name], parts, scope) : [];
    if (operands.length > 0) return { kind: 'operation', span, operator: 'row', negated: false, operands };
    if (isBare && !quote && /^default$/i.test(name))
      return { kind: 'operation', span, operator: 'other', negated: false, operands };
    // A field of a struct.
    if (!isBare && scope.resolve(qualifier.slice(0, -1), qualifier.at(-1) as string)?.column)
      return {
        kind: 'operation',
        span,
        operator: 'other',
        negated: false,
        operands: [readName(parts.slice(0, -1), scope)],
      };
  }
  if (!found?.column) reading.unresolved.push([...qualifier, name].join('.'));
  return { kind: 'column', span, qualifier, name, relation: found?.relation, column: found?.column };
}

/** The columns of a relation that is named as a value, as in `to_json(t)` and `count(t.*)`. */
export function wholeRow(qualifier: string[], node: Node, scope: Scope): Expression[] {
  const { spans } = scope.reading;
  for (let around: Scope | undefined = scope; around; around = around.outer) {
    const relation = around.relation(qualifier);
    if (!relation) continue;
    for (let inner = scope; inner !== around; inner = inner.outer as Scope) inner.correlated = true;
    return columnsOf(relation, spans.around([spans.ofNode(node)]), scope.reading);
  }
  return [];
}
