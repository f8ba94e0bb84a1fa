import type { MaskKind } from '../../../core/restrictions.js';
import { memoized } from '../../../util/memoized.js';
import type { Dialect } from '../../dialect.js';
import { folded } from '../../guard/terms.js';
import { type Concealment, type Entry, type RowFilter, strictest } from '../concealment.js';
import type { AccessRules } from '../engine.js';
import { SqlText } from './mentions.js';
import { type Catalogue, closure, familyOf, type StoredObject, type StoredRelation } from './model.js';

/** The column by which a system table names another table. */
const LISTED_NAME = /^(table_name|tablename|viewname|matviewname|relname|tbl_name|table)$/i;
const DYNAMIC_SQL = /^(EXECUTE|PREPARE)$/;

/** What must be done to one relation's own rows and columns. */
export interface Restriction {
  readonly hidden: boolean;
  readonly masks: ReadonlyMap<string, MaskKind>;
  readonly filters: readonly RowFilter[];
  /** Of a listing: the column that names tables, where some are hidden, and those that count rows. */
  readonly listedName: string | undefined;
  readonly counts: readonly string[];
}

export function isRestricted({ hidden, masks, filters, listedName, counts }: Restriction): boolean {
  return hidden || masks.size > 0 || filters.length > 0 || listedName !== undefined || counts.length > 0;
}

/** What one caller's restrictions come to in one reading of the catalogue, through all that is built on a table. */
export class Exposure {
  #unmatched: readonly Entry[] | undefined;
  #withoutTable: readonly Entry[] | undefined;

  constructor(
    readonly catalogue: Catalogue,
    readonly concealment: Concealment,
    readonly searchPath: readonly string[],
    readonly dialect: Dialect,
    readonly rules: AccessRules,
  ) {}

  read(text: string): SqlText {
    return new SqlText(text, this.dialect, this.rules);
  }

  readonly definitionOf = memoized((object: StoredObject) => this.read(object.definition ?? ''));

  /** Where the bare names in a view's definition are looked for. */
  searchPathOf(view: StoredRelation): readonly string[] {
    return this.rules.viewSearchPath ?? [view.schema, ...this.searchPath];
  }

  readonly restrictionOf = memoized((relation: StoredRelation) => this.#restrict(relation));

  /** These objects, and all that their definitions name, at any depth. */
  reachedFrom(objects: Iterable<StoredObject>): StoredObject[] {
    return closure(objects, (object) => this.#dependenciesOf(object));
  }

  /** Whether its definition lets through what a restriction on another relation keeps back. */
  readonly exposes = memoized((object: StoredObject): boolean => {
    const reached = this.reachedFrom([object]);
    const used = reached.flatMap((each): readonly (string | undefined)[] => {
      if (each.kind === 'routine') return each === object ? [undefined] : [];
      return each.definition === undefined ? [] : (each.usedColumns ?? [undefined]);
    });
    return reached.some((each) => {
      if (each === object || each.kind === 'routine') return false;
      const restriction = this.restrictionOf(each);
      const isMaskUsed = used.some((column) => column === undefined || restriction.masks.has(column));
      return isRestricted({ ...restriction, masks: isMaskUsed ? restriction.masks : new Map() });
    });
  });

  /** Why no substitute makes it safe to use, if none does. */
  objectionTo(object: StoredObject): string | undefined {
    for (const each of this.reachedFrom([object])) {
      const objection = this.#ownObjection(each);
      if (objection && each === object)
        return `${each.kind === 'routine' ? 'the function ' : ''}${each.name} ${objection}`;
      if (objection === 'is hidden') return `${object.name} is built on a hidden table`;
      if (objection) return `${object.name} is built on ${each.name}, which ${objection}`;
    }
    return undefined;
  }

  /** The first name in the text that could show concealed values, whatever the catalogue says. */
  revealingName(sql: SqlText): string | undefined {
    return sql.names.find((name, index) => {
      const reveals = name && this.rules.reveals(name.toLowerCase(), sql.useOf(index));
      return reveals === 'values' || (reveals === 'counts' && this.concealment.filtersRows);
    });
  }

  /** The indexes that could give a table's rows in the order of a masked column. */
  rankingIndexes(relation: StoredRelation): string[] {
    const masked = new Set([...this.restrictionOf(relation).masks.keys()].map(folded));
    if (masked.size === 0) return [];
    const ranking = closure([relation], ({ children }) => children)
      .flatMap(({ indexes }) => indexes)
      .filter(({ definition }) => this.read(definition).hasName(masked));
    return [...new Set(ranking.map(({ name }) => name))];
  }

  /** The entries that match nothing. What each was meant for may be there under another name. */
  get unmatched(): readonly Entry[] {
    this.#unmatched ??= this.concealment.unmatchedIn(this.catalogue.relations);
    return this.#unmatched;
  }

  /** Those whose table is missing too, so that they may have been meant for any table. */
  get unmatchedTables(): readonly Entry[] {
    this.#withoutTable ??= this.unmatched.filter(
      ({ matchesTable }) => !this.catalogue.relations.some(matchesTable),
    );
    return this.#withoutTable;
  }

  /** A mask for a column that this table lacks, which may so have been meant for any of its columns. */
  unmatchedMaskOf(relation: StoredRelation): Entry | undefined {
    if (this.unmatched.length === 0) return undefined;
    const family = familyOf(relation);
    return this.unmatched.find(({ matchesTable }) => family.some(matchesTable));
  }

  /** Such engines write a view's tables with their schema, and its stored functions in quotes. */
  #usesUnknown(definition: SqlText): boolean {
    const known = new Set(definition.mentions(this.catalogue, []).map(({ at }) => at));
    return definition.names.some((name, at) => {
      if (name === undefined) return false;
      if (definition.word(at + 1) !== '(')
        return definition.word(at - 1) === '.' && definition.isInFrom(at - 2) && !known.has(at);
      const isStored =
        definition.tokens[at]?.kind === 'name' && definition.word(definition.closing(at + 1) + 2) !== '(';
      return isStored && this.catalogue.routinesNamed(name).length === 0;
    });
  }

  readonly #ownObjection = memoized((object: StoredObject): string | undefined => {
    const definition = this.definitionOf(object);
    const couldRead = 'could read masked, hidden or filtered data';
    if (this.revealingName(definition)) return couldRead;
    if (object.kind === 'routine') {
      const isKnown =
        object.definition !== undefined && !definition.words.some((word) => DYNAMIC_SQL.test(word));
      return isKnown && !this.exposes(object) ? undefined : couldRead;
    }
    if (this.restrictionOf(object).hidden) return 'is hidden';
    if (closure([object], ({ children }) => children).some(({ kind }) => kind === 'opaque')) return couldRead;
    if (object.kind === 'view' && object.definition === undefined)
      return 'is a view whose definition this login may not read';
    if (this.rules.omitsUngranted && object.kind === 'view' && this.#usesUnknown(definition))
      return couldRead;
    return object.kind === 'copy' && this.exposes(object)
      ? 'holds a copy of masked or filtered data'
      : undefined;
  });

  readonly #dependenciesOf = memoized((object: StoredObject): StoredObject[] => {
    const definition = this.definitionOf(object);
    // A routine can have a search path of its own.
    const searchPath = object.kind === 'routine' ? undefined : this.searchPathOf(object);
    const relations = definition.mentions(this.catalogue, searchPath).map(({ relation }) => relation);
    return [...new Set([...relations, ...definition.routines(this.catalogue)])];
  });

  #restrict(relation: StoredRelation): Restriction {
    const { concealment, rules } = this;
    const family = familyOf(relation);
    const listed = relation.kind === 'listing' ? relation.columns.map(({ name }) => name) : [];
    return {
      hidden: family.some((table) => concealment.hides(table)),
      masks: this.#masks(relation, family),
      filters: [...new Set(family.flatMap((table) => concealment.filtersOf(table)))],
      listedName: concealment.hidden.size > 0 ? listed.find((name) => LISTED_NAME.test(name)) : undefined,
      counts: concealment.filtersRows ? listed.filter((name) => rules.countColumn?.test(name)) : [],
    };
  }

  /** Those that the config names on any table of the family, and in full, those generated from them. */
  #masks(relation: StoredRelation, family: readonly StoredRelation[]): Map<string, MaskKind> {
    const { columns } = relation;
    if (this.unmatchedMaskOf(relation)) return new Map(columns.map(({ name }) => [name, 'full']));
    const masks = new Map<string, MaskKind>();
    for (const { name } of columns) {
      const kind = strictest(family.flatMap((table) => this.concealment.maskOf(table, name) ?? []));
      if (kind) masks.set(name, kind);
    }
    for (let size = 0; size !== masks.size; ) {
      size = masks.size;
      const masked = new Set([...masks.keys()].map(folded));
      for (const { name, generatedBy } of columns)
        if (generatedBy && !masks.has(name) && this.read(generatedBy).hasName(masked))
          masks.set(name, 'full');
    }
    return masks;
  }
}
