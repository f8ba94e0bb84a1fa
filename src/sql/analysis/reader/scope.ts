import type { Table } from '../../schema/model.js';
import type { SchemaView } from '../../schema/view.js';
import type { Span } from '../../statement.js';
import type {
  Analysis,
  ColumnReference,
  Expression,
  FunctionCall,
  OutputColumn,
  Query,
  Relation,
  Select,
  TableReference,
  Write,
} from '../model.js';
import type { Node } from './parser.js';
import type { Spans } from './spans.js';

/** What the reading of one statement is given, and what it gathers. */
export interface Reading {
  readonly grammar: string;
  readonly spans: Spans;
  readonly schema: SchemaView | undefined;
  readonly selects: Select[];
  readonly writes: Write[];
  readonly tablesRead: TableReference[];
  readonly views: Map<Table, Analysis>;
  readonly unresolved: string[];
  /** Counts what a table's name, a `*` or an alias stands for, and throws once that is too much in all. */
  expand(count: number): void;
  /** Queries, expressions and writes nest in each other, so they meet here instead of importing each other. */
  readQuery(node: Node, outer: Scope): Query;
  readWrite(node: Node, outer: Scope): Write;
  readView(view: Table): Analysis | undefined;
}

export interface Cte {
  readonly name: string;
  readonly span: Span;
  /** Undefined while its own definition is being read. */
  query?: Query | undefined;
  columns?: readonly OutputColumn[] | undefined;
}

/** Engines differ on case, and the engine has the last word: so any case matches, and the exact one wins. */
export function named<Item extends { readonly name: string }>(
  items: readonly Item[] | undefined,
  name: string,
): Item | undefined {
  const lower = name.toLowerCase();
  return (
    items?.find((item) => item.name === name) ?? items?.find((item) => item.name.toLowerCase() === lower)
  );
}

/** The names that one query block can see. */
export class Scope {
  readonly relations: Relation[] = [];
  readonly ctes: Cte[] = [];
  readonly aggregates: FunctionCall[] = [];
  /** The select list so far. */
  readonly outputs: OutputColumn[] = [];
  /** The expressions of `outputs`, each of which an alias can stand for. */
  readonly listed = new Set<Expression>();
  /** The right-hand columns of `USING`, which `*` leaves out. */
  readonly merged = new Set<OutputColumn>();
  correlated = false;

  constructor(
    readonly reading: Reading,
    readonly outer?: Scope,
  ) {}

  addOutput(output: OutputColumn): void {
    this.outputs.push(output);
    this.listed.add(output.expressions[0] as Expression);
  }

  visibleCtes(): Cte[] {
    return [...(this.outer?.visibleCtes() ?? []), ...this.ctes];
  }

  cte(name: string): Cte | undefined {
    return named(this.ctes, name) ?? this.outer?.cte(name);
  }

  relation(qualifier: readonly string[]): Relation | undefined {
    const schema = qualifier.at(-2)?.toLowerCase();
    const inSchema = this.relations.filter(
      ({ reference }) => (reference?.table ?? reference?.name)?.schema?.toLowerCase() === schema,
    );
    const name = qualifier.at(-1) ?? '';
    return (schema === undefined ? undefined : named(inSchema, name)) ?? named(this.relations, name);
  }

  /** Looks in this block alone. */
  own(qualifier: readonly string[], name: string): Pick<ColumnReference, 'relation' | 'column'> | undefined {
    if (qualifier.length > 0) {
      const relation = this.relation(qualifier);
      return relation && { relation, column: named(relation.columns, name) };
    }
    for (const relation of this.relations) {
      const column = named(relation.columns, name);
      if (column) return { relation, column };
    }
    return undefined;
  }

  resolve(
    qualifier: readonly string[],
    name: string,
  ): Pick<ColumnReference, 'relation' | 'column'> | undefined {
    const own = this.own(qualifier, name);
    if (own) return own;
    // A relation whose columns are not known may have it, and would then hide any further out.
    const open = qualifier.length > 0 ? [] : this.relations.filter(({ columns }) => !columns);
    if (open.length > 0) return { relation: open.length === 1 ? open[0] : undefined, column: undefined };
    const found = this.outer?.resolve(qualifier, name);
    if (found) this.correlated = true;
    return found;
  }
}
