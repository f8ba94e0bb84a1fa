import { append } from '../../util/append.js';
import { nearest } from '../../util/spelling.js';
import { quoteName } from '../text/tokens.js';
import { type Join, JoinGraph } from './joins.js';
import type { Schema, Table } from './model.js';
import { type Entry, SchemaIndex } from './search/ranking.js';

const spellPlainly = (name: string): string => (/^[A-Za-z_]\w*$/.test(name) ? name : quoteName(name));

/** A name as written, without the quotes of any engine. */
export const bareName = (written: string): string => written.replace(/["`[\]]/g, '').trim();

/** A schema with what is derived from it. Keep one for as long as the schema stands. */
export class SchemaView {
  #index: SchemaIndex | undefined;
  #joins: JoinGraph | undefined;
  #names: Map<string, Table[]> | undefined;

  constructor(
    readonly schema: Schema,
    readonly spell: (name: string) => string = spellPlainly,
  ) {}

  get index(): SchemaIndex {
    this.#index ??= new SchemaIndex(this.schema);
    return this.#index;
  }

  get joins(): JoinGraph {
    this.#joins ??= new JoinGraph(this.schema.tables);
    return this.#joins;
  }

  /** As a query must write it. */
  nameOf({ schema, name, unqualified }: Entry): string {
    return schema === undefined || unqualified
      ? this.spell(name)
      : `${this.spell(schema)}.${this.spell(name)}`;
  }

  /** `album.artist_id = artist.artist_id` */
  conditionOf({ child, columns, parent, parentColumns }: Join): string {
    const column = (table: Table, name = ''): string => `${this.nameOf(table)}.${this.spell(name)}`;
    return columns
      .map((name, at) => `${column(child, name)} = ${column(parent, parentColumns[at])}`)
      .join(' AND ');
  }

  /** The tables that a name can mean, with or without quotes and schema. Case counts only to break a tie. */
  find(written: string): Table[] {
    const bare = bareName(written);
    const preferences = [
      (table: Table) => this.nameOf(table) === written,
      (table: Table) => table.unqualified,
      (table: Table) => bare.endsWith(table.name),
    ];
    return preferences.reduce(
      (tables, prefers) => (tables.some(prefers) ? tables.filter(prefers) : tables),
      this.#byName().get(bare.toLowerCase()) ?? [],
    );
  }

  /** The tables that a name which is not known may have been meant for. */
  nearestTables(written: string, count: number): Table[] {
    const name = bareName(written).replace(/^.*\./s, '');
    const alike = nearest(name, this.#byName().keys(), count).flatMap((key) => this.#byName().get(key) ?? []);
    const related = alike.length > 0 ? [] : this.index.rank(name).hits;
    return [...new Set([...alike, ...related.filter((entry) => 'columns' in entry)])].slice(0, count);
  }

  #byName(): Map<string, Table[]> {
    if (this.#names) return this.#names;
    const names = new Map<string, Table[]>();
    for (const table of this.schema.tables) {
      for (const name of table.schema === undefined
        ? [table.name]
        : [table.name, `${table.schema}.${table.name}`]) {
        const key = bareName(name).toLowerCase();
        append(names, key, table);
      }
    }
    this.#names = names;
    return names;
  }
}
