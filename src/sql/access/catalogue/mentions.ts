import type { Dialect } from '../../dialect.js';
import { folded } from '../../guard/terms.js';
import { codeTokens, keyword, type Token, unquoted } from '../../text/tokens.js';
import type { AccessRules } from '../engine.js';
import { concealedRefusal } from '../refusals.js';
import type { Catalogue, StoredRelation, StoredRoutine } from './model.js';

/** A name that could be a relation's. It may as well be a column's or an alias: tokens cannot tell. */
export interface Mention {
  readonly relation: StoredRelation;
  /** The indexes of its first qualifier's token, and of its own. */
  readonly from: number;
  readonly at: number;
}

/** SQL as tokens, with the name that each could be. */
export class SqlText {
  readonly tokens: readonly Token[];
  /** Each token's upper-case word or symbol. */
  readonly words: readonly string[];
  #names: (string | undefined)[] | undefined;
  #closers: Map<number, number> | undefined;
  #tablePlaces: boolean[] | undefined;

  constructor(
    readonly text: string,
    readonly dialect: Dialect,
    private readonly rules: AccessRules,
  ) {
    this.tokens = codeTokens(text, dialect);
    this.words = this.tokens.map(keyword);
  }

  get names(): readonly (string | undefined)[] {
    this.#names ??= this.tokens.map((token, index) => {
      const isName =
        token.kind === 'word' ||
        token.kind === 'name' ||
        (token.kind === 'string' && this.rules.stringsAreNames && !this.isCompared(index));
      return isName ? (this.rules.nameOf ?? unquoted)(token) : undefined;
    });
    return this.#names;
  }

  word(index: number): string {
    return this.words[index] ?? '';
  }

  /** Whether a token follows a comparison, where no table can stand. */
  isCompared(index: number): boolean {
    return /^[=<>]$/.test(this.word(index - 1));
  }

  /** How a name could run a function, if it could. */
  useOf(index: number): 'call' | 'member' | undefined {
    if (this.word(index + 1) === '(' || (this.word(0) === 'CALL' && index < 4)) return 'call';
    return this.rules.callsAfterDot && this.word(index - 1) === '.' ? 'member' : undefined;
  }

  /** Whether a table starts at a token, in the usual ways. It serves for SQL that the operator or the engine wrote. */
  isInFrom(at: number): boolean {
    const before = this.word(at - 1);
    if (/^(JOIN|STRAIGHT_JOIN|TABLE|IN)$/.test(before)) return true;
    if (before === '(') return this.word(at - 2) !== 'IN' && this.isInFrom(at - 1);
    if (before !== ',' && (before !== 'FROM' || this.word(at - 2) === 'DISTINCT')) return false;
    // Not the FROM of `extract(year FROM x)`, nor a comma of another clause.
    let hasFrom = false;
    for (let index = at - 1, depth = 0; index >= 0 && depth >= 0; index--) {
      const word = this.word(index);
      if (word === ')') depth++;
      else if (word === '(') depth--;
      else if (depth === 0 && word === 'FROM') hasFrom = true;
      else if (depth === 0 && /^(SELECT|BY)$/.test(word)) return hasFrom && word === 'SELECT';
    }
    return false;
  }

  /** Whether MySQL's grammar, whose keywords are reserved, could take what starts at a token for a table. */
  mayBeTable(at: number): boolean {
    this.#tablePlaces ??= tablePlaces(this);
    return this.#tablePlaces[at] ?? false;
  }

  hasName(wanted: ReadonlySet<string>): boolean {
    return this.names.some((name) => name !== undefined && wanted.has(folded(name)));
  }

  /** The index of the parenthesis that closes the one at `open`. */
  closing(open: number): number {
    if (!this.#closers) {
      const unclosed: number[] = [];
      this.#closers = new Map();
      for (const [index, word] of this.words.entries()) {
        if (word === '(') unclosed.push(index);
        else if (word === ')') this.#closers.set(unclosed.pop() ?? -1, index);
      }
    }
    return this.#closers.get(open) ?? this.words.length;
  }

  /** Refuses each way of spelling a name that the engine would read otherwise than `names` does. */
  requirePlainNames(): void {
    for (const [index, token] of this.tokens.entries()) {
      const next = this.tokens[index + 1];
      const touches = next?.start === token.end;
      const isString = token.kind === 'string' || token.kind === 'opaque';
      const odd =
        token.kind === 'unclosed' ||
        (touches &&
          this.word(index) === 'U' &&
          next.text === '&' &&
          (this.rules.stringsAreNames ? /["']/ : /"/).test(this.text.charAt(next.end))) ||
        (touches && token.text === '$') ||
        // MySQL's names can start with digits.
        (touches &&
          token.kind === 'number' &&
          next.kind === 'word' &&
          !/^0[xb]/.test(token.text + next.text)) ||
        (touches && this.rules.namesStartWithDigits && this.names[index] && /^\.\d/.test(next.text)) ||
        (this.rules.stringsAreNames &&
          isString &&
          !this.isCompared(index) &&
          (token.kind === 'opaque' || token.quote?.backslash || next?.kind === 'string'));
      if (odd) {
        const written = this.text.slice(token.start, next?.end).slice(0, 40).toWellFormed();
        throw concealedRefusal(`${written} could spell a concealed name; write it plainly, or in quotes`);
      }
    }
  }

  /** Without a `searchPath`, a bare name is taken for a relation in any schema. */
  mentions(catalogue: Catalogue, searchPath: readonly string[] | undefined): Mention[] {
    return this.names.flatMap((name, at) => {
      const candidates = name === undefined ? [] : catalogue.relationsNamed(name);
      if (name === undefined || candidates.length === 0) return [];
      let from = at;
      while (this.word(from - 1) === '.' && this.names[from - 2] !== undefined) from -= 2;
      return this.#resolve(name, at, candidates, catalogue, searchPath).map((relation) => ({
        relation,
        from,
        at,
      }));
    });
  }

  routines(catalogue: Catalogue): StoredRoutine[] {
    const symbols = this.tokens.map(({ kind, text }) => (kind === 'symbol' ? text : ' ')).join('');
    return [
      ...catalogue.operators.filter(({ name }) => symbols.includes(name)),
      ...this.names.flatMap((name, index) =>
        catalogue.routinesNamed(name ?? '').filter(({ runBy }) => runBy === 'name' || this.useOf(index)),
      ),
    ];
  }

  #resolve(
    name: string,
    at: number,
    candidates: readonly StoredRelation[],
    catalogue: Catalogue,
    searchPath: readonly string[] | undefined,
  ): readonly StoredRelation[] {
    const find = (schemas: readonly string[]): StoredRelation[] =>
      findRelation(name, candidates, schemas, this.rules);
    if (this.word(at - 1) !== '.') return searchPath ? find(searchPath) : candidates;
    const qualifier = this.names[at - 2];
    if (qualifier !== undefined && catalogue.isNamespace(qualifier)) {
      const inSchema = candidates.some(({ schema }) => folded(schema) === folded(qualifier));
      if (inSchema) return find([qualifier]);
      // DuckDB takes the database's name in place of a schema's.
      const isSchema = catalogue.relations.some(({ schema }) => folded(schema) === folded(qualifier));
      return isSchema ? [] : searchPath ? find(searchPath) : candidates;
    }
    // What is left is a column of an alias, unless it is MariaDB's `.table`.
    const isAttached = this.tokens[at - 2]?.end === this.tokens[at - 1]?.start;
    if (isAttached && (qualifier !== undefined || /^[)\]]$/.test(this.word(at - 2)))) return [];
    throw concealedRefusal(`write the dot before ${name} straight after the name that it follows`);
  }
}

/** `mayBeTable` for each token. */
function tablePlaces(sql: SqlText): boolean[] {
  const places: boolean[] = [];
  /** For each open parenthesis, and the text around them all: whether a comma there parts tables. */
  const listsTables = [true];
  for (const [at, token] of sql.tokens.entries()) {
    const before = sql.word(at - 1);
    const isPlace =
      /^(FROM|JOIN|STRAIGHT_JOIN|TABLE)$/.test(before) ||
      sql.word(at - 2) === '{' ||
      (before === '(' && places[at - 1] === true) ||
      (before === ',' && (listsTables.at(-1) ?? true));
    places.push(isPlace);
    const word = /^[.@]$/.test(before) && token.kind === 'word' ? '' : sql.word(at);
    // Not the BY of `USE INDEX FOR ORDER BY`.
    const endsTables = word === 'SELECT' || (word === 'BY' && sql.word(at - 2) !== 'FOR');
    if (word === 'FROM' || endsTables || word === ')') listsTables.pop();
    if (word === 'FROM' || endsTables) listsTables.push(word === 'FROM');
    else if (word === '(') listsTables.push(isPlace);
  }
  return places;
}

/** The relation that a name means in the first of these schemas to have one. */
export function findRelation(
  name: string,
  candidates: readonly StoredRelation[],
  schemas: readonly string[],
  { isCaseSensitive }: AccessRules,
): StoredRelation[] {
  for (const schema of schemas) {
    const exact = candidates.filter((each) => each.schema === schema && each.name === name);
    if (exact.length > 0) return exact;
    const alike = isCaseSensitive ? [] : candidates.filter((each) => folded(each.schema) === folded(schema));
    // Where engines differ from us on which spellings are alike, the name must be the one that is stored.
    if (alike.length > 1 || (alike[0] && alike[0].name !== name && /[^ -~]| $/.test(name + alike[0].name)))
      throw concealedRefusal(`write ${name} exactly as the schema spells it`);
    if (alike.length > 0) return alike;
  }
  return [];
}
