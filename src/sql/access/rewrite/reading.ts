import type { MaskKind } from '../../../core/restrictions.js';
import { type Analysis, analyze, type TableColumn } from '../../analysis/index.js';
import { folded } from '../../guard/terms.js';
import type { Table } from '../../schema/model.js';
import { SchemaView } from '../../schema/view.js';
import type { Exposure } from '../catalogue/exposure.js';
import { findRelation, type Mention, type SqlText } from '../catalogue/mentions.js';
import { familyOf, type StoredObject, type StoredRelation, type StoredRoutine } from '../catalogue/model.js';
import { readFilter } from './filters.js';
import { queryOf } from './substitutes.js';
import { type ViewMask, viewMasks } from './view-masks.js';

/** What a statement's tokens could name, and for the questions on which no secret rests, its analysis. */
export class StatementReading {
  readonly mentions: readonly Mention[];
  readonly routines: readonly StoredRoutine[];
  /** The relations that it mentions, and those beneath them. */
  readonly reached: readonly StoredRelation[];
  /** In folded case. */
  readonly maskedNames: ReadonlySet<string>;
  readonly #objects: readonly StoredObject[];
  readonly #stored = new Map<Table | undefined, StoredRelation>();
  readonly #viewMasks = new Map<StoredRelation | undefined, ReadonlyMap<string, ViewMask>>();
  #analysis: Promise<Analysis | undefined> | undefined;

  constructor(
    readonly sql: SqlText,
    readonly values: readonly unknown[],
    readonly exposure: Exposure,
  ) {
    this.mentions = sql.mentions(exposure.catalogue, exposure.searchPath);
    this.routines = sql.routines(exposure.catalogue);
    const mentioned = this.mentions.map(({ relation }) => relation);
    this.#objects = exposure.reachedFrom([...mentioned, ...this.routines]);
    this.reached = exposure.reachedFrom(mentioned).filter((each) => each.kind !== 'routine');
    this.maskedNames = new Set(
      this.reached.flatMap((each) => [...exposure.restrictionOf(each).masks.keys()].map(folded)),
    );
  }

  get reachesRoutine(): boolean {
    return this.#objects.some(({ kind }) => kind === 'routine');
  }

  get filtered(): StoredRelation[] {
    return this.reached.filter((each) => this.exposure.restrictionOf(each).filters.length > 0);
  }

  /** Whether it could pick a masked column in a way that the analysis does not follow. */
  get picksUnnamedColumns(): boolean {
    const { exposure, reached, sql } = this;
    const views = reached.filter((each) => exposure.exposes(each)).map((each) => exposure.definitionOf(each));
    const picks = ({ words }: SqlText): boolean =>
      exposure.rules.columnPicker?.test(words.join(' ')) ?? false;
    return this.maskedNames.size > 0 && [sql, ...views].some(picks);
  }

  /** Every name on whose meaning a decision about the statement rests. */
  get names(): string[] {
    const { exposure } = this;
    const filters = this.reached.flatMap((each) => exposure.restrictionOf(each).filters);
    const texts = [
      this.sql,
      ...this.#objects.map((each) => exposure.definitionOf(each)),
      ...filters.map((filter) => readFilter(filter, exposure)),
    ];
    const stored = [...this.#objects, ...this.reached.flatMap(familyOf)].map(({ name }) => name);
    return [
      ...new Set([...stored, ...texts.flatMap(({ names }) => names.filter((name) => name !== undefined))]),
    ];
  }

  /** Undefined where it cannot be read. `start` is the index of the token after any EXPLAIN. */
  analysis(start = 0): Promise<Analysis | undefined> {
    this.#analysis ??= this.#analyze(this.sql.tokens[start]?.start ?? 0);
    return this.#analysis;
  }

  storedOf(table: Table | undefined): StoredRelation | undefined {
    return this.#stored.get(table);
  }

  readonly maskOf = (column: TableColumn): MaskKind | undefined => {
    const stored = this.storedOf(column.table);
    const isFull = stored && this.#viewMasks.get(stored)?.get(column.column.name) === 'full';
    return isFull ? 'full' : this.#configuredMaskOf(column);
  };

  /** Call it after `analysis`. In a view that could not be followed, a name that is masked beneath is masked in full. */
  readonly viewMasksOf = (view: StoredRelation): ReadonlyMap<string, ViewMask> => {
    const { exposure } = this;
    const isMaskedBeneath = (column: string): boolean =>
      exposure
        .reachedFrom([view])
        .some(
          (each) =>
            each !== view && each.kind !== 'routine' && exposure.restrictionOf(each).masks.has(column),
        );
    const own = [...exposure.restrictionOf(view).masks.keys()];
    return this.#viewMasks.get(view) ?? new Map(own.filter(isMaskedBeneath).map((name) => [name, 'full']));
  };

  readonly #configuredMaskOf = ({ table, column }: TableColumn): MaskKind | undefined => {
    const stored = this.storedOf(table);
    return stored && this.exposure.restrictionOf(stored).masks.get(column.name);
  };

  async #analyze(offset: number): Promise<Analysis | undefined> {
    const { exposure, sql } = this;
    for (const relation of this.reached) {
      const { schema, name, columns, primaryKey } = relation;
      const isFollowed = relation.kind === 'view' && exposure.exposes(relation);
      const [bare] = findRelation(
        name,
        exposure.catalogue.relationsNamed(name),
        exposure.searchPath,
        exposure.rules,
      );
      const definition = isFollowed ? queryOf(exposure.definitionOf(relation)) : undefined;
      const kind = isFollowed ? 'view' : 'table';
      this.#stored.set(
        { schema, name, kind, columns, primaryKey, definition, unqualified: bare === relation },
        relation,
      );
    }
    const view = new SchemaView({ tables: [...this.#stored.keys()] as Table[], routines: [] });
    const analysis = await analyze(' '.repeat(offset) + sql.text.slice(offset), sql.dialect, view);
    if (analysis.kind === 'unknown') return undefined;
    for (const [table, inside] of analysis.views)
      this.#viewMasks.set(this.storedOf(table), viewMasks(table, inside, this.#configuredMaskOf));
    return analysis;
  }
}
