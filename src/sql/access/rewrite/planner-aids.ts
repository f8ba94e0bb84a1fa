import {
  type Analysis,
  type ColumnReference,
  type Expression,
  expressionsOf,
  isOperation,
  partsOf,
  type Relation,
  type Select,
} from '../../analysis/index.js';
import type { Table } from '../../schema/model.js';
import type { Span } from '../../statement.js';
import type { Exposure } from '../catalogue/exposure.js';
import type { SqlText } from '../catalogue/mentions.js';
import type { StoredRelation } from '../catalogue/model.js';
import { type Edit, joined, type Piece, valueIndex } from './edits.js';
import { HASH, hasPrimaryKey } from './masked-uses.js';

// A substitute keeps a table's indexes and its key from the planner. These give back what is safe to.

/** The types that each kind of constant compares with, with no cast of the column that could fail or warn. */
const TEXT = /^(|(tiny|medium|long)?text|n?(var)?char(acter( varying)?)?|string)$/;
const COMPARES_WITH = {
  integer: /^(|u?(tiny|small|medium|big|huge)?int(eger|\d+)?( unsigned)?|numeric)$/,
  date: new RegExp(`^(date|timestamp.*|datetime.*)$|${TEXT.source}`),
  uuid: new RegExp(`^uuid$|${TEXT.source}`),
  hash: TEXT,
  text: TEXT,
};
type ConstantKind = keyof typeof COMPARES_WITH;

export function kindOfValue(value: unknown): ConstantKind | undefined {
  if (typeof value === 'bigint' || typeof value === 'number')
    return /^\d{1,18}$/.test(String(value)) ? 'integer' : undefined;
  if (typeof value !== 'string') return undefined;
  if (/^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])( \d\d:\d\d:\d\d)?$/.test(value)) return 'date';
  if (/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(value)) return 'uuid';
  return HASH.test(value) ? 'hash' : 'text';
}

export function kindOfToken({ kind, text }: SqlText['tokens'][number]): ConstantKind | undefined {
  if (kind === 'number') return /^\d{1,18}$/.test(text) ? 'integer' : undefined;
  return kind === 'string' && /^'[^\\]*'$/s.test(text) ? kindOfValue(text.slice(1, -1)) : undefined;
}

/** The index of the first token that starts at or after an offset. */
export function tokenAt({ tokens }: SqlText, offset: number): number {
  let [low, high] = [0, tokens.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((tokens[middle]?.start ?? 0) >= offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

interface Context {
  readonly sql: SqlText;
  readonly values: readonly unknown[];
  readonly exposure: Exposure;
  storedOf(table: Table | undefined): StoredRelation | undefined;
}

/** For each filtered table, a condition on plain constants that every row which the statement uses must meet. */
export function copyableConditions(analysis: Analysis, context: Context): Map<StoredRelation, Piece[]> {
  const byReference = new Map<unknown, Piece[]>();
  for (const select of analysis.selects)
    for (const relation of select.relations)
      byReference.set(relation.reference, joined(conditionsOn(relation, select, context), ' AND '));
  const alternatives = new Map<StoredRelation, Piece[][]>();
  for (const reference of analysis.tablesRead) {
    const stored = context.storedOf(reference.table);
    if (stored)
      alternatives.set(stored, [...(alternatives.get(stored) ?? []), byReference.get(reference) ?? []]);
  }
  const bounded = [...alternatives].filter(([, each]) => each.every(({ length }) => length > 0));
  return new Map(bounded.map(([stored, each]) => [stored, ['((', ...joined(each, ') OR ('), '))']]));
}

function conditionsOn(relation: Relation, select: Select, context: Context): Piece[][] {
  const stored = context.storedOf(relation.reference?.table);
  if (!stored || select.joins.some(({ kind }) => kind === 'other')) return [];
  const { masks } = context.exposure.restrictionOf(stored);
  const isInner = select.joins.every(({ kind }) => kind === 'inner' || kind === 'comma' || kind === 'cross');
  const all = [...select.where, ...(isInner ? select.joins.flatMap(({ conditions }) => conditions) : [])];
  // A constant for one side of a join holds for the other.
  const equalTo = (column: ColumnReference): Expression[] =>
    all.flatMap((each) =>
      isOperation(each, '=') &&
      !each.negated &&
      each.operands.every(
        (side) => side.kind === 'column' && COMPARES_WITH.integer.test(typeOf(side) || '?'),
      ) &&
      each.operands.some(
        (side) =>
          side.kind === 'column' && side.column === column.column && side.relation === column.relation,
      )
        ? each.operands
        : [],
    );
  return all.flatMap((condition) => {
    if (!isOperation(condition, '=', '<', '<=', '>', '>=', 'in', 'between') || condition.negated) return [];
    const [left, ...constants] = condition.operands;
    if (left?.kind !== 'column' || context.sql.word(tokenAt(context.sql, left.span.start) - 1) === 'BINARY')
      return [];
    const own = [left, ...equalTo(left)].find((each) => each.kind === 'column' && each.relation === relation);
    const name = own?.kind === 'column' ? own.column?.stored?.column.name : undefined;
    if (own?.kind !== 'column' || name === undefined || masks.has(name)) return [];
    const tokens = constants.map((constant) => constantToken(constant, typeOf(own), context));
    // `= ANY ($1)` is read as `in` too, and SYMMETRIC as a plain `between`.
    const opening = context.sql.word(tokenAt(context.sql, left.span.end));
    if (
      tokens.length === 0 ||
      tokens.includes(-1) ||
      opening !== condition.operator.toUpperCase().slice(0, opening.length)
    )
      return [];
    const column = context.exposure.rules.quoteName(name);
    if (condition.operator === 'in')
      return [
        [
          `${column} IN (`,
          ...joined(
            tokens.map((at) => [at]),
            ', ',
          ),
          ')',
        ],
      ];
    if (context.sql.words.includes('SYMMETRIC')) return [];
    return [
      [
        `${column} ${condition.operator} `,
        ...joined(
          tokens.map((at) => [at]),
          ' AND ',
        ),
      ],
    ];
  });
}

function typeOf({ column }: ColumnReference): string {
  const type = column?.stored?.column.type.toLowerCase() ?? '?';
  return type.replace(/^((lowcardinality|nullable)\()+|\([\d, ]*\)|\)+$/g, '').trim();
}

/** The index of the one token that is this constant, or -1. */
function constantToken({ kind, span }: Expression, type: string, { sql, values }: Context): number {
  const at = tokenAt(sql, span.start);
  const token = sql.tokens[at];
  if ((kind !== 'literal' && kind !== 'parameter') || token?.end !== span.end) return -1;
  if (/^(COLLATE|::)$/.test(sql.word(at + 1)) || sql.tokens[at + 1]?.kind === 'string') return -1;
  const constant =
    token.kind === 'placeholder' ? kindOfValue(values[valueIndex(sql, at)]) : kindOfToken(token);
  return constant && COMPARES_WITH[constant].test(type) ? at : -1;
}

/** After `GROUP BY` a table's key, Postgres lets a query list its other columns. A substitute has no key, so they are added. */
export function completedGroups(
  analysis: Analysis,
  isSubstituted: (table: Table | undefined) => boolean,
  context: Context,
): Edit[] {
  const { sql, exposure } = context;
  if (!exposure.rules.groupsByKey) return [];
  return analysis.selects.flatMap((select) => {
    const keyed = select.relations.filter(
      (each) => isSubstituted(each.reference?.table) && hasPrimaryKey(each, select.groupBy),
    );
    if (keyed.length === 0) return [];
    const aggregated = new Set([...select.aggregates, ...select.where].flatMap(partsOf));
    const columns = expressionsOf(select).flatMap((each) =>
      each.kind === 'column' &&
      each.relation &&
      keyed.includes(each.relation) &&
      !aggregated.has(each) &&
      typeOf(each) !== 'json'
        ? `${exposure.rules.quoteName(each.relation.name)}.${exposure.rules.quoteName(each.column?.name ?? each.name)}, `
        : [],
    );
    const at = tokenAt(sql, ((select.whereSpan ?? select.fromSpan) as Span).end);
    return sql.word(at) === 'GROUP' ? [{ from: at + 2, to: at + 2, pieces: [...new Set(columns)] }] : [];
  });
}
