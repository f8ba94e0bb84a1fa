import type { Alias, ColumnRef, DefElem, JoinExpr, Node, RangeVar } from 'libpg-query';
import { messageOf, Refusal } from '../../../core/errors.js';
import { SqlError } from '../../../sql/errors.js';
import { isRecord } from '../../../util/json.js';
import { runtime } from '../../../util/runtime.js';

export interface Relation {
  readonly schema: string | undefined;
  readonly name: string;
  readonly alias: Alias | undefined;
  /** In bytes of UTF-8. */
  readonly location: number;
  /** Whether the statement acts on it, and does not merely read from it. */
  readonly isTarget: boolean;
}

type Fields = Record<string, unknown>;

/** All that the guard needs from a parse tree, gathered from every depth. */
export class Outline {
  /** Each statement node, the outermost first. */
  readonly statements: { readonly kind: string; readonly fields: Fields }[] = [];
  readonly relations: Relation[] = [];
  readonly functions = new Set<string>();
  readonly calls: { readonly name: string; readonly args: readonly Node[] }[] = [];
  /** Names after a dot. Postgres reads `x.f` as `f(x)` where `x` has no such column. */
  readonly attributes = new Set<string>();
  readonly operators = new Set<string>();
  readonly types = new Set<string>();
  readonly languages = new Set<string>();
  readonly columns: ColumnRef[] = [];
  readonly joins: JoinExpr[] = [];
  /** Every name under which a whole row can be referred to. */
  readonly rowNames = new Set<string>();

  constructor(tree: unknown) {
    // A queue, since a tree can be deeper than the stack. A constant holds only its value.
    const pending: [string, unknown][] = [['', tree]];
    for (const [key, node] of pending) {
      if (Array.isArray(node)) for (const item of node) pending.push([key, item]);
      else if (isRecord(node)) {
        this.#note(key, node);
        for (const name in node)
          if (typeof node[name] === 'object' && name !== 'A_Const') pending.push([name, node[name]]);
      }
    }
  }

  /** Goes by fields where it can: the tree names a node's type only where several could stand. */
  #note(key: string, node: Fields): void {
    if (/^[A-Z]\w+Stmt$/.test(key)) this.statements.push({ kind: key, fields: node });
    if (key === 'intoClause' || key === 'LockingClause') this.statements.push({ kind: key, fields: node });
    if (typeof node.relname === 'string') {
      const { schemaname: schema, relname: name = '', alias, location = 0 } = node as RangeVar;
      this.relations.push({ schema, name, alias, location, isTarget: key !== 'RangeVar' });
      this.rowNames.add(name);
    }
    if (typeof node.aliasname === 'string') this.rowNames.add(node.aliasname);
    if (typeof node.ctename === 'string') this.rowNames.add(node.ctename);
    addLast(this.functions, node.funcname ?? node.objname);
    if (key === 'FuncCall')
      this.calls.push({ name: namesIn(node.funcname).at(-1) ?? '', args: (node.args ?? []) as Node[] });
    addLast(this.operators, key === 'A_Expr' ? node.name : (node.operName ?? node.useOp));
    addLast(this.types, node.names);
    for (const name of namesIn(node.indirection)) this.attributes.add(name);
    if (key === 'JoinExpr') this.joins.push(node);
    else if (key === 'ColumnRef') {
      this.columns.push(node);
      for (const name of namesIn(node.fields).slice(1)) this.attributes.add(name);
    } else if (key === 'DefElem') this.#noteOption(node);
  }

  /** An aggregate, operator or type names its functions in options, as a name or as a string. */
  #noteOption({ defname, arg }: DefElem): void {
    if (!arg) return;
    if ('TypeName' in arg) addLast(this.functions, arg.TypeName.names);
    else if ('String' in arg && defname === 'language') addLast(this.languages, [arg]);
    else if ('String' in arg && /func|procedure/.test(defname ?? '')) addLast(this.functions, [arg]);
  }
}

/** The parts of a dotted name, with `*` for a star. */
export function namesIn(list: unknown): string[] {
  if (!Array.isArray(list)) return [];
  return list.flatMap((node: Node) => {
    if ('String' in node) return node.String.sval ?? '';
    return 'A_Star' in node ? '*' : [];
  });
}

function addLast(names: Set<string>, list: unknown): void {
  const name = namesIn(list).at(-1);
  if (name !== undefined) names.add(name);
}

let parser: ReturnType<typeof loadParser> | undefined;

async function loadParser(): Promise<typeof import('libpg-query')> {
  // Optimizing this WebAssembly takes V8 500 MB for a moment on Node 24, and saves 8 µs a statement.
  if (runtime.ownsProcess)
    (await import('node:v8')).setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
  return import('libpg-query');
}

/** Reads one statement with Postgres's own parser, which is loaded on first use. */
export async function outlineOf(text: string): Promise<Outline> {
  parser ??= loadParser();
  const { parse, hasSqlDetails } = await parser;
  const { stmts = [] } = await parse(text).catch((error: unknown) => {
    if (!hasSqlDetails(error)) throw new Refusal(`the statement cannot be checked: ${messageOf(error)}`);
    const position = (error.sqlDetails?.cursorPosition ?? 0) + 1;
    throw new SqlError(`ERROR: ${error.message} (SQLSTATE 42601)\nPOSITION: ${position}`, '42601');
  });
  if (stmts.length > 1) throw new Refusal('several statements stand where exactly one must.');
  return new Outline(stmts);
}
