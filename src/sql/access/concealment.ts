import { createHash } from 'node:crypto';
import type { Call } from '../../core/call.js';
import type { MaskKind, Restrictions } from '../../core/restrictions.js';
import { append } from '../../util/append.js';
import { own, stringifyJson } from '../../util/json.js';
import { memoized } from '../../util/memoized.js';

/** What stands in a result for a value that is masked in full. */
export const MASKED = '[masked]';

export interface TableName {
  readonly schema?: string | undefined;
  readonly name: string;
}

export interface RowFilter {
  readonly condition: string;
  readonly claimsFrom: string | undefined;
}

/** One entry of `mask`, `hide` or `rowFilters`. */
export interface Entry {
  readonly field: 'mask' | 'hide' | 'rowFilters';
  /** As configured. */
  readonly name: string;
  /** What its name can mean for a table's, with any wildcards. */
  readonly tableNames: readonly string[];
  matches(table: TableName, column?: string): boolean;
  matchesTable(table: TableName): boolean;
}

const CLAIM = /:claims\.(\w+)/g;
/** ASCII with no wildcard. Two such names match exactly where they are equal in lower case. */
const PLAIN_NAME = /^[ -)+-~]*$/;

/**
 * The restrictions of a source, with those of a policy. Names match in any case, and one without a schema matches
 * in every schema. It knows names only: `tableAccess` also follows views, partitions and generated columns.
 */
export class Concealment {
  /** The names as configured, in lower case. */
  readonly masked: ReadonlySet<string>;
  readonly hidden: ReadonlySet<string>;
  readonly #masks: readonly (Entry & { readonly kind: MaskKind })[];
  readonly #hidden: readonly Entry[];
  readonly #filters: readonly (Entry & RowFilter)[];
  readonly #layers: readonly Restrictions[];
  readonly #narrowed = new WeakMap<Restrictions, Concealment>();
  readonly #masksOn: (table: TableName) => (Entry & { readonly kind: MaskKind })[];
  readonly #hiddenOn: (table: TableName) => Entry[];
  readonly #filtersOn: (table: TableName) => (Entry & RowFilter)[];
  readonly #claims: readonly (readonly [service: string, name: string])[];
  /** Equal for equal restrictions. It is a digest, since it is a part of many other keys. */
  readonly key: string;

  constructor(...layers: Restrictions[]) {
    this.#layers = layers;
    this.#masks = layers.flatMap(({ mask = [] }) =>
      maskEntries(mask).map(([name, kind]) => ({ ...entry('mask', name), kind })),
    );
    this.#hidden = layers.flatMap(({ hide = [] }) => hide.map((name) => entry('hide', name)));
    this.#filters = layers.flatMap(({ rowFilters = {}, claimsFrom }) =>
      Object.entries(rowFilters).map(([name, condition]) => ({
        ...entry('rowFilters', name),
        condition,
        claimsFrom,
      })),
    );
    this.masked = new Set(this.#masks.map(({ name }) => name.toLowerCase()));
    this.hidden = new Set(this.#hidden.map(({ name }) => name.toLowerCase()));
    this.#masksOn = byTable(this.#masks);
    this.#hiddenOn = byTable(this.#hidden);
    this.#filtersOn = byTable(this.#filters);
    const claims = this.#filters.flatMap(({ condition, claimsFrom = '' }) =>
      [...condition.matchAll(CLAIM)].map(([, name = '']) => [claimsFrom, name] as const),
    );
    this.#claims = [...new Map(claims.map((claim) => [claim.join('\0'), claim])).values()];
    this.key = this.isEmpty ? '' : createHash('sha256').update(JSON.stringify(this.entries)).digest('hex');
  }

  get entries(): Entry[] {
    return [...this.#masks, ...this.#hidden, ...this.#filters];
  }

  get isEmpty(): boolean {
    return this.#masks.length + this.#hidden.length + this.#filters.length === 0;
  }

  get filtersRows(): boolean {
    return this.#filters.length > 0;
  }

  /** With a policy's restrictions added. It is the same object each time, so it can key a cache. */
  narrowedBy(restrictions: Restrictions | undefined): Concealment {
    if (!restrictions) return this;
    const narrowed = this.#narrowed.get(restrictions) ?? new Concealment(...this.#layers, restrictions);
    this.#narrowed.set(restrictions, narrowed);
    return narrowed;
  }

  hides(table: TableName): boolean {
    return this.#hiddenOn(table).length > 0;
  }

  masks(table: TableName, column: string): boolean {
    return this.maskOf(table, column) !== undefined;
  }

  /** In a document, `column` may be a dotted path. */
  maskOf(table: TableName, column: string): MaskKind | undefined {
    const masks = this.#masksOn(table).filter(({ matches }) => matches(table, column));
    return strictest(masks.map(({ kind }) => kind));
  }

  /** A row must meet them all. */
  filtersOf(table: TableName): readonly RowFilter[] {
    return this.#filtersOn(table);
  }

  /** The entries that match none of these tables, or for a mask, none of their columns. */
  unmatchedIn(tables: readonly (TableName & { readonly columns: readonly { name: string }[] })[]): Entry[] {
    const matched = new Set<Entry>();
    for (const table of tables) {
      for (const each of [...this.#hiddenOn(table), ...this.#filtersOn(table)]) matched.add(each);
      for (const mask of this.#masksOn(table))
        if (!matched.has(mask) && table.columns.some(({ name }) => mask.matches(table, name)))
          matched.add(mask);
    }
    return this.entries.filter((each) => !matched.has(each));
  }

  /** Equal for callers whom it shows the same data. */
  identityOf({ caller }: Pick<Call, 'caller'>): string {
    const claims = this.#claims.map(([service, name]) => own(caller.claims.get(service), name) ?? null);
    return claims.length > 0 ? this.key + stringifyJson(claims) : this.key;
  }
}

const NOTHING = new Concealment();

/** All that this call may not see of a source. */
export function concealmentOf(
  source: { readonly concealment?: Concealment | undefined },
  { restrictions }: Pick<Call, 'restrictions'>,
): Concealment {
  return (source.concealment ?? NOTHING).narrowedBy(restrictions);
}

/** Each partial mask shows something that another does not, so two that differ come to a full one. */
export function strictest(kinds: readonly MaskKind[]): MaskKind | undefined {
  return kinds.every((kind) => kind === kinds[0]) ? kinds[0] : 'full';
}

/** Finds the entries that match a table, without trying those that plainly name another. */
function byTable<Own extends Entry>(entries: readonly Own[]): (table: TableName) => Own[] {
  const patterns: Own[] = [];
  const named = new Map<string, Own[]>();
  for (const each of entries) {
    if (!each.tableNames.every((name) => PLAIN_NAME.test(name))) patterns.push(each);
    else
      for (const name of new Set(each.tableNames.map((written) => written.toLowerCase())))
        append(named, name, each);
  }
  if (entries.length === 0) return () => [];
  return memoized((table: TableName) => {
    const candidates = PLAIN_NAME.test(table.name)
      ? [...(named.get(table.name.toLowerCase()) ?? []), ...patterns]
      : entries;
    return candidates.filter(({ matchesTable }) => matchesTable(table));
  });
}

function maskEntries(mask: NonNullable<Restrictions['mask']>): [string, MaskKind][] {
  return Array.isArray(mask)
    ? mask.map((name) => [name, 'full'])
    : Object.entries(mask as Record<string, MaskKind>);
}

function entry(field: Entry['field'], name: string): Entry {
  const parts = name.split('.');
  const hasColumn = field === 'mask';
  // `a.b.c` is a schema's table's column, or a collection's nested field.
  const schemaParts = hasColumn ? (parts.length > 2 ? [0, 1] : [0]) : [parts.length - 1];
  const readings = schemaParts.map((count) => ({
    schema: wildcard(parts.slice(0, count).join('.') || '*'),
    table: wildcard(parts[count] ?? ''),
    column: wildcard(hasColumn ? parts.slice(count + 1).join('.') : '*'),
  }));
  const isOn = ({ schema, table }: (typeof readings)[number], found: TableName): boolean =>
    table.test(found.name) && (found.schema === undefined || schema.test(found.schema));
  return {
    field,
    name,
    tableNames: schemaParts.map((count) => parts[count] ?? ''),
    matches: (table, found = '') => readings.some((each) => each.column.test(found) && isOn(each, table)),
    matchesTable: (table) => readings.some((each) => isOn(each, table)),
  };
}

function wildcard(pattern: string): RegExp {
  return new RegExp(`^${pattern.replace(/[$()+.?[\\\]^{|}]/g, '\\$&').replaceAll('*', '.*')}$`, 'isu');
}
