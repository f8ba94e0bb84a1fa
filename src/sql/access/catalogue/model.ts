import { append } from '../../../util/append.js';
import { folded } from '../../guard/terms.js';
import type { CatalogueRow } from '../engine.js';

export interface StoredColumn {
  readonly name: string;
  readonly type: string;
  readonly generatedBy: string | undefined;
  readonly position: number;
}

/** A table or a view. Unlike the schema model, this has every one, whoever may read it. */
export interface StoredRelation {
  readonly schema: string;
  readonly name: string;
  kind: 'table' | 'view' | 'copy' | 'listing' | 'opaque';
  definition?: string | undefined;
  /** The columns of other relations that its definition uses, where the engine records them. */
  usedColumns?: readonly string[] | undefined;
  readonly columns: StoredColumn[];
  readonly primaryKey: string[];
  readonly indexes: { readonly name: string; readonly definition: string }[];
  readonly parents: StoredRelation[];
  readonly children: StoredRelation[];
  /** The tables whose rows a change to its own can change, by a foreign key. */
  readonly cascadesTo: StoredRelation[];
}

export interface StoredRoutine {
  readonly kind: 'routine';
  readonly name: string;
  readonly runBy: 'call' | 'name' | 'operator';
  /** Undefined where it could do anything. */
  readonly definition: string | undefined;
}

export type StoredObject = StoredRelation | StoredRoutine;

/** One reading of what a database holds. */
export class Catalogue {
  readonly relations: StoredRelation[] = [];
  readonly operators: StoredRoutine[] = [];
  readonly #relations = new Map<string, StoredRelation[]>();
  readonly #byFullName = new Map<string, StoredRelation>();
  readonly #routines = new Map<string, StoredRoutine[]>();
  readonly #namespaces = new Set<string>();
  readonly #versions = new Map<string, string[]>();
  readonly #allVersions = new Set<string>();

  constructor(rows: readonly CatalogueRow[], versions: readonly CatalogueRow[]) {
    for (const row of rows) if (row[2] !== 'fills') this.#add(row);
    for (const [, , part, item, type, detail] of rows) {
      const filled = part === 'fills' ? this.#relation(type ?? '', item ?? '') : undefined;
      if (filled?.kind === 'table' || filled?.kind === 'copy')
        Object.assign(filled, { kind: 'copy', definition: `${filled.definition ?? ''}\n;${detail}` });
    }
    for (const { columns } of this.relations) columns.sort((a, b) => a.position - b.position);
    for (const row of versions) {
      if (row[0] === null) continue;
      const version = JSON.stringify(row);
      append(this.#versions, row[0], version);
      this.#allVersions.add(version);
    }
  }

  /** In any schema, whatever the case. */
  relationsNamed(name: string): readonly StoredRelation[] {
    return this.#relations.get(folded(name)) ?? [];
  }

  routinesNamed(name: string): readonly StoredRoutine[] {
    return this.#routines.get(folded(name)) ?? [];
  }

  isNamespace(name: string): boolean {
    return this.#namespaces.has(folded(name));
  }

  /** Whether the engine, asked for the versions of these names, gave what this reading has. */
  agreesWith(names: readonly string[], rows: readonly CatalogueRow[]): boolean {
    const found = new Set(rows.flatMap((row) => (row[0] === null ? [] : JSON.stringify(row))));
    return (
      [...found].every((version) => this.#allVersions.has(version)) &&
      ['', ...names].every((name) => (this.#versions.get(name) ?? []).every((version) => found.has(version)))
    );
  }

  #add([name, schema, part, item, type, detail, position]: CatalogueRow): void {
    if (name === null) return;
    const definition = detail || undefined;
    if (part === 'namespace') this.#namespaces.add(folded(schema));
    else if (part === 'routine') {
      const routine = { kind: part, name, runBy: type as StoredRoutine['runBy'], definition } as const;
      if (type === 'operator') this.operators.push(routine);
      else append(this.#routines, folded(name), routine);
    } else
      this.#describe(this.#relation(schema, name), [name, schema, part, item, type, definition, position]);
  }

  #describe(relation: StoredRelation, [, , part, item, type, detail, position]: CatalogueRow): void {
    const name = item ?? '';
    if (part === 'column')
      relation.columns.push({
        name,
        type: type ?? '',
        generatedBy: detail ?? undefined,
        position: Number(position),
      });
    else if (part === 'key') relation.primaryKey.push(name);
    else if (part === 'index') relation.indexes.push({ name, definition: detail ?? '' });
    else if (part === 'cascade') this.#relation(type ?? '', name).cascadesTo.push(relation);
    else if (part === 'parent') {
      const parent = this.#relation(type ?? '', name);
      relation.parents.push(parent);
      parent.children.push(relation);
    } else {
      relation.kind = part as StoredRelation['kind'];
      relation.definition = detail ?? undefined;
      relation.usedColumns = item ? JSON.parse(item) : undefined;
    }
  }

  #relation(schema: string, name: string): StoredRelation {
    const key = `${schema}\0${name}`;
    const known = this.#byFullName.get(key);
    if (known) return known;
    // It stays opaque unless a row says what it is.
    const lists = { columns: [], primaryKey: [], indexes: [], parents: [], children: [], cascadesTo: [] };
    const relation: StoredRelation = { schema, name, kind: 'opaque', ...lists };
    this.#byFullName.set(key, relation);
    append(this.#relations, folded(name), relation);
    this.#namespaces.add(folded(schema));
    this.relations.push(relation);
    return relation;
  }
}

/** All that can be reached from `start`, itself included. */
export function closure<Item>(start: Iterable<Item>, next: (item: Item) => Iterable<Item>): Item[] {
  const found = new Set(start);
  for (const item of found) for (const other of next(item)) found.add(other);
  return [...found];
}

/** Itself, and the tables that share rows with it by inheritance or partitioning. */
export function familyOf(relation: StoredRelation): StoredRelation[] {
  return closure(
    closure([relation], ({ children }) => children),
    ({ parents }) => parents,
  );
}
