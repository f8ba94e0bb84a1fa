import { randomBytes } from 'node:crypto';
import type { TableName } from '../../access/concealment.js';
import { analyze, type Write } from '../../analysis/index.js';
import type { Dialect } from '../../dialect.js';
import type { Span, SqlStatement } from '../../statement.js';
import { keyword, type Token, unquoted } from '../../text/tokens.js';
import { kindOf } from '../data-changes.js';
import { type Fragment, Untrackable } from '../model.js';
import { Clauses, indexRange } from './clauses.js';

/** Text of ours, or a part of the statement. */
export type Piece = string | Span;

/** Words that a bracket can follow, and that name no function. */
const NO_FUNCTION = /^(?:AND|OR|NOT|IN|EXISTS|ANY|ALL|WHERE|VALUES|AS|ON|FROM|JOIN|USING|SELECT)$/;

/** A statement that changes the rows of one table, from whose parts other queries can be made. */
export class WriteStatement {
  readonly target: TableName;
  /** What the statement's expressions call the target. */
  readonly alias: string;
  /** A word that neither the statement nor its rows hold. */
  readonly mark = `sluice_${randomBytes(6).toString('hex')}`;
  readonly #targetSpan: Span;
  readonly #placeholders: readonly Token[];
  /** One for each of those. */
  readonly #values: readonly unknown[];

  /** Throws `Untrackable` for any other statement. */
  static async read(statement: SqlStatement, dialect: Dialect): Promise<WriteStatement> {
    const clauses = new Clauses(statement.text, dialect);
    const opening = statement.text.slice(0, clauses.verb?.start);
    if (kindOf({ ...statement, text: opening }, dialect) === 'change')
      throw new Untrackable('it writes in a WITH query');
    const analysis = await analyze(clauses.outline, dialect);
    const write = analysis.kind === 'unknown' ? undefined : analysis.writes[0];
    if (!write) throw new Untrackable('a statement has a form that Sluice does not follow');
    if (write.targets.length > 1) throw new Untrackable('one statement may write to several tables');
    return new WriteStatement(statement, write, clauses, dialect);
  }

  private constructor(
    readonly statement: SqlStatement,
    /** Of `clauses.outline`, so without `WITH`, the condition and all rows of `VALUES` but one. */
    readonly write: Write,
    readonly clauses: Clauses,
    private readonly dialect: Dialect,
  ) {
    const { name, reference } = write.targets[0] ?? {};
    if (!reference) throw new Untrackable('its target is not a table');
    [this.alias, this.target, this.#targetSpan] = [
      name ?? reference.name.name,
      reference.name,
      reference.span,
    ];
    this.#placeholders = clauses.tokens.filter(({ kind }) => kind === 'placeholder');
    // A mark without a number takes the value after the highest so far.
    let highest = 0;
    this.#values = this.#placeholders.map(({ text }) => {
      const number = Number(text.slice(1)) || highest + 1;
      highest = Math.max(highest, number);
      return statement.values[number - 1];
    });
  }

  /** Its `WITH` clause, which may be empty. */
  get with(): Span {
    return { start: 0, end: this.clauses.verb?.start ?? 0 };
  }

  /** The columns that an update, or an upsert's update, assigns. */
  get assigned(): string[] {
    const { kind, assignments, branches } = this.write;
    const updates = branches.flatMap((branch) => (branch.action === 'update' ? branch.assignments : []));
    return [...(kind === 'update' ? assignments : []), ...updates].map(({ target }) => target.name);
  }

  /** The `FROM`, `WHERE` and `LIMIT` of a query for the rows that an update or a delete acts on. */
  rowSource(tableSql: string): Piece[] {
    const [{ clauses }, { kind, rows }] = [this, this.write];
    const first = rows?.relations[0]?.reference?.span.start ?? this.#targetSpan.start;
    const end = clauses.find(/^(?:WHERE|ORDER|LIMIT|RETURNING)$/, first)?.start ?? clauses.end;
    const set = kind === 'update' ? clauses.find(/^SET$/, first) : undefined;
    const word = clauses.find(set ? /^FROM$/ : /^(?:USING|JOIN)$/, set?.end ?? first, end);
    const more = word && keyword(word) !== 'JOIN' ? word : undefined;
    const lists = [
      { start: first, end: (set ?? more)?.start ?? end },
      ...(more ? [{ start: more.end, end }] : []),
    ];
    // The full name passes by a WITH query that has the table's name.
    const { start: nameStart, end: nameEnd } = this.#targetSpan;
    const from = lists.flatMap((list, index): Piece[] => [
      index === 0 ? '\nFROM ' : '\n, ',
      ...(list.start <= nameStart && nameEnd <= list.end
        ? [{ start: list.start, end: nameStart }, tableSql, { start: nameEnd, end: list.end }]
        : [list]),
    ]);
    const tail = rows?.limit && clauses.find(/^(?:ORDER|LIMIT)$/, end);
    return [
      ...from,
      ...(clauses.condition ? ['\nWHERE ', clauses.condition] : []),
      ...(tail
        ? ['\n', { start: tail.start, end: clauses.find(/^RETURNING$/, tail.end)?.start ?? clauses.end }]
        : []),
    ];
  }

  /** The names of the functions that these pieces call, in lower case. An assignment to a variable counts as `:=`. */
  functionsIn(pieces: readonly Piece[]): string[] {
    const names = new Set<string>();
    const all = this.clauses.tokens;
    for (const piece of pieces) {
      const tokens = typeof piece === 'string' ? [] : all.slice(...indexRange(all, piece));
      for (const [index, token] of tokens.entries()) {
        const pair = `${keyword(token)} ${keyword(tokens[index + 1])}`;
        if (pair === ': =') names.add(':=');
        if (pair === 'NEXT VALUE' || pair === '. NEXTVAL') names.add('nextval');
        if (pair.endsWith('(') && /^(?:word|name)$/.test(token.kind) && !NO_FUNCTION.test(keyword(token)))
          names.add(unquoted(token).toLowerCase());
      }
    }
    return [...names];
  }

  /** Joins pieces into SQL whose placeholders have the values that they have in the statement. */
  compose(pieces: readonly Piece[]): Fragment {
    const values: unknown[] = [];
    const { reusesMarks, bindMark } = this.dialect;
    const texts = pieces.map((piece) => {
      if (typeof piece === 'string') return piece;
      let [text, from] = ['', piece.start];
      const [first, last] = indexRange(this.#placeholders, piece);
      for (let at = first; at < last; at++) {
        const mark = this.#placeholders[at] as Token;
        values.push(this.#values[at]);
        text += this.statement.text.slice(from, mark.start) + (reusesMarks ? bindMark(values.length) : '?');
        from = mark.end;
      }
      return text + this.statement.text.slice(from, piece.end);
    });
    return { text: texts.join(''), values };
  }
}
