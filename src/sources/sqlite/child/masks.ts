import { concealedRefusal, maskedUse } from '../../../sql/access-refusals.js';
import { type Concealment, MASKED } from '../../../sql/concealment.js';
import { keyword, type Token } from '../../../sql/tokens.js';
import type { StatementRequest } from '../messages.js';
import { type Action, CHANGES } from './authorizer.js';
import { type ConcealedSchema, nameOf, readConcealedSchema, tokensOf } from './concealed-schema.js';
import { type Database, type Statement, sqlite } from './driver.js';

const { SQLITE_READ, SQLITE_INSERT, SQLITE_UPDATE } = sqlite.constants;

/** Compiles something that will not be run, and lists what the authorizer was asked meanwhile. */
export type Survey = <T>(compile: () => T) => { result: T; actions: readonly Action[] };

export interface Masking {
  /** Whether the authorizer must have SQLite read NULL instead. */
  blanks(action: Action): boolean;
  /** Has a blanked statement give the usual column names, and the mask in place of NULL. */
  label(statement: Statement): Statement;
}

const OPENS = /^(OpenRead|OpenWrite|ReopenIdx)$/;
const FILTERING_CLAUSES = /^(WHERE|ON|GROUP|HAVING|ORDER|PARTITION)$/;

/**
 * Applies `mask` and `hide` on one connection. The authorizer is not asked about the columns of USING and
 * NATURAL joins, nor about a table that INSERT copies whole, so the compiled program is read as well.
 */
export class Masks {
  #known: { readonly version: unknown; readonly schema: ConcealedSchema } | undefined;

  constructor(
    private readonly database: Database,
    private readonly concealment: Concealment,
  ) {}

  /** Throws if the statement could leak. Undefined where a template's values choose nothing concealed. */
  plan({ text, chosen }: StatementRequest, survey: Survey): Masking | undefined {
    if (chosen?.names.length === 0 && chosen.strings.length === 0) return undefined;
    const schema = this.#schema();
    const isSensitive = (name: string): boolean =>
      schema.tables.has(name) || schema.hidden.has(name) || schema.maskedNames.has(name);
    const chosenNames = chosen && [...chosen.names, ...chosen.strings.filter(isSensitive)];
    if (chosenNames?.length === 0) return undefined;

    const tokens = tokensOf(text);
    const { result: columns, actions } = survey(() => this.database.prepare(text).columns());
    const within = new Set(actions.flatMap(({ inside }) => inside?.toLowerCase() ?? []));
    const bodies = [
      tokens,
      ...schema.definitions.filter(({ name }) => within.has(name)).map(({ sql }) => tokensOf(sql)),
    ];
    const reads = actions.filter(({ code }) => code === SQLITE_READ);
    const opened = survey(() => this.#openedTables(text, tokens, schema)).result;
    const reached = [
      ...opened,
      ...within,
      ...actions.filter(({ code }) => code === SQLITE_READ || CHANGES.has(code)).map(tableOf),
      ...bodies
        .flat()
        .map(nameOf)
        .filter((name) => schema.hiddenVirtual.has(name)),
    ];
    const hidden = reached.findLast((name) => schema.hidden.has(name));
    if (hidden) throw concealedRefusal(`it reaches ${hidden}, which is hidden`);

    const isPlain = (name: string): boolean => !isSensitive(name) && !/^(\*|_?rowid_?|oid)$/.test(name);
    if (within.size === 0 && chosenNames?.every(isPlain)) return undefined;

    const masks = (table: string | null, column: string | null): boolean =>
      schema.masked.get(table?.toLowerCase() ?? '')?.has(column?.toLowerCase() ?? '') === true;
    const blanks = ({ code, first, second }: Action): boolean => code === SQLITE_READ && masks(first, second);
    const table = reached.find((name) => schema.masked.has(name));
    if (table === undefined) return { blanks, label: (statement) => statement };

    const someColumn = `${table}.${[...(schema.masked.get(table) ?? [])][0]}`;
    const written = actions.find(
      (action) =>
        (action.code === SQLITE_INSERT && schema.masked.has(tableOf(action))) ||
        (action.code === SQLITE_UPDATE && masks(action.first, action.second)),
    );
    if (written) throw concealedRefusal(`it would write a masked column of ${written.first}`);
    const changes = actions.some(({ code }) => CHANGES.has(code));
    if (bodies.some((body) => joinsUnseen(body, schema)) || (changes && bodies.some(selectsAll)))
      throw maskedUse(someColumn);

    const shown = columns.flatMap(({ table, column }, index) => (masks(table, column) ? index : []));
    const maskedReads = reads.filter(blanks);
    const [read] = maskedReads;
    const names = new Set(
      [...maskedReads.map(({ second }) => second), ...shown.map((index) => columns[index]?.name)].map(
        (name) => name?.toLowerCase(),
      ),
    );
    // Blanking keeps these from leaking, but they would give a wrong answer.
    if (read && (changes || maskedReads.length > shown.length || filtersOn(tokens, names)))
      throw maskedUse(`${read.first}.${read.second}`);
    return { blanks, label: (statement) => labelled(statement, columns, shown) };
  }

  #schema(): ConcealedSchema {
    const version = this.database.prepare('PRAGMA schema_version').get().schema_version;
    if (!this.#known || this.#known.version !== version)
      this.#known = { version, schema: readConcealedSchema(this.database, this.concealment) };
    return this.#known.schema;
  }

  #openedTables(text: string, tokens: readonly Token[], { owners }: ConcealedSchema): string[] {
    const start = tokens.find((token) => !/^(;|EXPLAIN|QUERY|PLAN)$/.test(keyword(token)))?.start;
    const program = this.database.prepare(`EXPLAIN ${text.slice(start)}`);
    program.setReadBigInts(true);
    return (program.all() as { opcode: string; p2: bigint; p3: bigint }[])
      .filter(({ opcode, p3: database }) => OPENS.test(opcode) && database === 0n)
      .flatMap(({ p2: rootPage }) => owners.get(Number(rootPage)) ?? []);
  }
}

function labelled(
  statement: Statement,
  columns: ReturnType<Statement['columns']>,
  masked: number[],
): Statement {
  // These are all that reading rows needs, and the driver's own cannot be replaced.
  const reading: Pick<Statement, 'columns' | 'iterate'> = {
    columns: () => columns,
    *iterate(...values: unknown[]) {
      for (const row of statement.iterate(...values)) {
        for (const index of masked) row[index] = MASKED;
        yield row;
      }
    },
  };
  return reading as Statement;
}

function tableOf({ first }: Action): string {
  return first?.toLowerCase() ?? '';
}

/** INDEXED BY counts too, since it can sort the rows by a masked column. */
function joinsUnseen(tokens: readonly Token[], { maskedNames }: ConcealedSchema): boolean {
  let inUsing = false;
  return tokens.some((token) => {
    const word = keyword(token);
    inUsing = word === 'USING' || (inUsing && word !== ')');
    return word === 'NATURAL' || word === 'INDEXED' || (inUsing && maskedNames.has(nameOf(token)));
  });
}

function selectsAll(tokens: readonly Token[]): boolean {
  return tokens.some(
    (token, index) => token.text === '*' && /^(SELECT|ALL)$/.test(keyword(tokens[index - 1])),
  );
}

function filtersOn(tokens: readonly Token[], names: ReadonlySet<string | undefined>): boolean {
  const start = tokens.findIndex((token) => FILTERING_CLAUSES.test(keyword(token)));
  return (
    start >= 0 && tokens.slice(start).some((token) => token.kind !== 'string' && names.has(nameOf(token)))
  );
}
