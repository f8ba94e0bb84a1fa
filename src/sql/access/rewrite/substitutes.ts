import type { MaskKind } from '../../../core/restrictions.js';
import { folded } from '../../guard/terms.js';
import { quoteText } from '../../text/tokens.js';
import { type Exposure, isRestricted, type Restriction } from '../catalogue/exposure.js';
import { findRelation, type Mention, type SqlText } from '../catalogue/mentions.js';
import type { StoredRelation } from '../catalogue/model.js';
import { MASKED } from '../concealment.js';
import { type AccessRules, qualified } from '../engine.js';
import { HASH_DIGITS, hashKey } from '../masks.js';
import { concealedRefusal } from '../refusals.js';
import { asText, type Edit, joined, type Piece, withEdits } from './edits.js';
import { filterCondition } from './filters.js';
import { AFTER_TABLE } from './statement-kind.js';
import type { ViewMask } from './view-masks.js';

export interface SubstituteOptions {
  /** False for an operator's statement whose result is masked afterwards. */
  readonly masks: boolean;
  viewMasksOf(view: StoredRelation): ReadonlyMap<string, ViewMask>;
  readonly ignoresIndexes: boolean;
  /** Conditions of the statement that may also stand beside a relation's filter, where they can use its indexes. */
  readonly conditions: ReadonlyMap<StoredRelation, readonly Piece[]>;
}

/**
 * The WITH queries that a statement reads in place of restricted relations. Each has its relation's name, so a bare
 * name finds it, and a qualified name loses its qualifier. A real value then never enters the statement's expressions.
 */
export class Substitutes {
  /** Each after those that it reads. */
  readonly queries: Piece[][] = [];
  readonly names = new Map<StoredRelation, string>();
  /** The bare names in the views that were expanded, which no other WITH query may take. */
  readonly namesInViews = new Set<string>();

  constructor(
    private readonly exposure: Exposure,
    private readonly options: SubstituteOptions,
  ) {}

  /** The edits that have a text read the substitutes. */
  editsFor(sql: SqlText, mentions: readonly Mention[]): Edit[] {
    const { quoteName, renamesSubstitutes } = this.exposure.rules;
    return mentions.flatMap(({ relation, from, at }) => {
      const name = this.#nameFor(relation);
      const replaced = (text: string): Edit => ({ from, to: at + 1, pieces: [text] });
      if (name === undefined) return [];
      if (!renamesSubstitutes) return from === at ? [] : replaced(quoteName(name));
      // MariaDB takes this after a WITH query's name, and ignores it.
      if (sql.word(at + 1) === 'PARTITION' && sql.word(at + 2) === '(')
        throw concealedRefusal(`PARTITION cannot be used on ${relation.name}, which is masked or filtered`);
      const written = sql.tokens[at]?.text ?? '';
      if (sql.word(at + 1) === '.' || !sql.mayBeTable(from))
        return from === at || sql.word(at + 1) !== '.' ? [] : replaced(written);
      const hasAlias = sql.names[at + 1] !== undefined && !AFTER_TABLE.test(sql.word(at + 1));
      return replaced(
        hasAlias || sql.word(from - 1) === 'TABLE' ? quoteName(name) : `${quoteName(name)} AS ${written}`,
      );
    });
  }

  #restrictionOf(relation: StoredRelation): Restriction {
    const restriction = this.exposure.restrictionOf(relation);
    return this.options.masks ? restriction : { ...restriction, masks: new Map() };
  }

  /** An expanded view reads substitutes, whose masks it must not apply again. */
  #restrictionOfExpanded(view: StoredRelation): Restriction {
    const restriction = this.#restrictionOf(view);
    const overrides = this.options.viewMasksOf(view);
    const masks = [...restriction.masks].flatMap(([column, own]) => {
      const kind = overrides.get(column) ?? own;
      return kind === 'inherited' ? [] : [[column, kind] as const];
    });
    return { ...restriction, masks: new Map(masks) };
  }

  #expands(view: StoredRelation): boolean {
    const { exposure } = this;
    if (view.kind !== 'view' || !exposure.exposes(view)) return false;
    return exposure
      .reachedFrom([view])
      .some((each) => each !== view && each.kind !== 'routine' && isRestricted(this.#restrictionOf(each)));
  }

  #nameFor(relation: StoredRelation): string | undefined {
    const known = this.names.get(relation);
    if (known !== undefined) return known;
    const { exposure } = this;
    const { quoteName, inlined = '' } = exposure.rules;
    const isRefused = exposure.objectionTo(relation) !== undefined;
    const expands = !isRefused && this.#expands(relation);
    const restriction = expands ? this.#restrictionOfExpanded(relation) : this.#restrictionOf(relation);
    if (!isRefused && !expands && !isRestricted(restriction)) return undefined;

    const name = this.#freeName(relation);
    this.names.set(relation, name);
    const add = (own: string, query: readonly Piece[], columns = ''): void =>
      void this.queries.push([`${quoteName(own)}${columns} AS ${inlined}(`, ...query, ')']);
    // The analysis found that this name is a column's or an alias. If it was wrong, there is nothing to read.
    if (isRefused) add(name, [`SELECT NULL AS ${quoteName('concealed')}`]);
    else if (!expands)
      add(name, this.#restricted(relation, qualified(relation, exposure.rules), restriction));
    else if (!isRestricted(restriction)) add(name, this.#expanded(relation), this.#columnList(relation));
    else {
      add(`${name} in full`, this.#expanded(relation), this.#columnList(relation));
      add(name, this.#restricted(relation, quoteName(`${name} in full`), restriction));
    }
    return name;
  }

  /** Its own name, unless that means another schema's relation. */
  #freeName(relation: StoredRelation): string {
    const { catalogue, searchPath, rules } = this.exposure;
    const { name } = relation;
    const [bare = relation] = findRelation(name, catalogue.relationsNamed(name), searchPath, rules);
    const isTaken = [...this.names.values()].includes(name);
    return bare === relation && !isTaken && !rules.renamesSubstitutes ? name : `sluice ${this.names.size}`;
  }

  #columnList({ columns }: StoredRelation): string {
    const { lacksColumnLists, quoteName } = this.exposure.rules;
    return lacksColumnLists || columns.length === 0 ? '' : ` (${columns.map(({ name }) => quoteName(name))})`;
  }

  #expanded(view: StoredRelation): Piece[] {
    const { exposure } = this;
    const sql = exposure.read(queryOf(exposure.definitionOf(view)));
    const mentions = sql.mentions(exposure.catalogue, exposure.searchPathOf(view));
    const here = sql.mentions(exposure.catalogue, exposure.searchPath);
    const own = withQueryNames(sql);
    for (const { relation, from, at } of mentions) {
      const meansAnother = !here.some((mention) => mention.at === at && mention.relation === relation);
      if (meansAnother || (own.has(folded(relation.name)) && this.#nameFor(relation) !== undefined))
        throw concealedRefusal(`the view ${view.name} cannot be read here; query its tables instead`);
      if (from === at) this.namesInViews.add(folded(relation.name));
    }
    // MySQL writes a column as `schema.alias.column`, and a substitute is in no schema.
    const schemas = sql.names.flatMap((name, at): Edit[] => {
      const qualifiesAlias =
        sql.word(at + 1) === '.' && sql.word(at + 3) === '.' && !mentions.some(({ from }) => from === at);
      return exposure.rules.renamesSubstitutes && qualifiesAlias && exposure.catalogue.isNamespace(name ?? '')
        ? [{ from: at, to: at + 2, pieces: [] }]
        : [];
    });
    return asText(
      sql,
      withEdits(
        sql,
        [...this.editsFor(sql, mentions), ...schemas].sort((a, b) => a.from - b.from),
      ),
    );
  }

  #restricted(relation: StoredRelation, source: string, restriction: Restriction): Piece[] {
    const { exposure, options } = this;
    const { rules } = exposure;
    const alias = rules.quoteName(relation.name);
    const indexes =
      options.ignoresIndexes && restriction.masks.size > 0 ? exposure.rankingIndexes(relation) : [];
    const table = `${source} AS ${alias} ${(indexes.length > 0 && rules.ignoreIndexes?.(indexes)) || ''}`;
    const outputs = relation.columns.map(({ name }): Piece[] => {
      const [column, kind] = [rules.quoteName(name), restriction.masks.get(name)];
      if (restriction.counts.includes(name)) return [`NULL AS ${column}`];
      return kind ? [...maskSql(kind, `${alias}.${column}`, rules), ` AS ${column}`] : [column];
    });
    const select = ['SELECT ', ...joined(outputs, ', '), ' FROM '];
    if (restriction.filters.length === 0) return [...select, table, this.#withoutHidden(restriction)];

    const all = `SELECT ${relation.columns.map(({ name }) => rules.quoteName(name))} FROM ${table}`;
    const [before, after] = rules.fence('\0', all).split('\0') as [string, string];
    const copied = options.conditions.get(relation) ?? [];
    const condition = [
      ...filterCondition(relation, exposure),
      ...(copied.length > 0 ? [' AND ', ...copied] : []),
    ];
    const fenced = [before, `${all} WHERE `, ...condition, after];
    return restriction.masks.size === 0 ? fenced : [...select, '(', ...fenced, `) AS ${alias}`];
  }

  /** Names are no secret, so this is only a courtesy, and passes over those that would need escaping. */
  #withoutHidden({ listedName }: Restriction): string {
    const { catalogue, concealment, rules } = this.exposure;
    if (listedName === undefined) return '';
    const hidden = catalogue.relations.filter((each) => concealment.hides(each) && !/[\\?]/.test(each.name));
    const names = ['', ...hidden.map(({ name }) => name)].map(quoteText);
    return ` WHERE ${rules.quoteName(listedName)} NOT IN (${names})`;
  }
}

/** SQL for what `maskValue` gives. None of it can fail or warn, whatever the value. */
function maskSql(kind: MaskKind, column: string, rules: AccessRules): Piece[] {
  const { length, substring, position } = rules.textFunctions;
  const text = rules.asText(column);
  const unless = (shown: string): Piece[] => [
    `CASE WHEN ${column} IS NULL THEN NULL ${shown} ELSE '${MASKED}' END`,
  ];
  if (kind === 'full') return unless('');
  if (kind === 'last4') {
    const last = `${substring}(${text}, ${length}(${text}) - 3)`;
    return unless(`WHEN ${length}(${text}) > 4 THEN ${rules.concat("'****'", last)}`);
  }
  if (kind === 'email') {
    const isAddress = `${text} LIKE '_%@_%' AND ${text} NOT LIKE '%@%@%' AND ${text} NOT LIKE '% %'`;
    const domain = `${substring}(${text}, ${position}(${text}, '@'))`;
    return unless(`WHEN ${isAddress} THEN ${rules.concat(`${substring}(${text}, 1, 1)`, "'***'", domain)}`);
  }
  const hash = `${substring}(${rules.sha256(rules.concat(rules.asText('\0'), text))}, 1, ${HASH_DIGITS})`;
  const [before, after] = hash.split('\0') as [string, string];
  return [before, () => [hashKey()], after];
}

/** A view's query, without any CREATE VIEW before it. */
export function queryOf(definition: SqlText): string {
  const { text, tokens, words } = definition;
  let start = 0;
  if (words[0] === 'CREATE') {
    while (start < words.length && words[start] !== 'AS')
      start = words[start] === '(' ? definition.closing(start) : start + 1;
    start++;
  }
  return text.slice(tokens[start]?.start, tokens.findLast(({ text: token }) => token !== ';')?.end);
}

/** Each name that the text may give to a WITH query. */
export function withQueryNames(sql: SqlText): Set<string> {
  const names = sql.names.flatMap((name, index) => {
    if (name === undefined || !/^(WITH|RECURSIVE|,)$/.test(sql.word(index - 1))) return [];
    const next = sql.word(index + 1) === '(' ? sql.closing(index + 1) + 1 : index + 1;
    const isDefined = sql.word(next) === 'AS' && /^(\(|NOT|MATERIALIZED)$/.test(sql.word(next + 1));
    return isDefined || sql.word(next) === 'USING' ? [folded(name)] : [];
  });
  return new Set(names);
}
