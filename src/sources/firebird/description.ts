import type Statement from 'node-firebird/lib/wire/statement.js';
import { SqlError } from '../../sql/errors.js';
import { RowFormat } from './replies.js';
import { BLOB, binderFor } from './values.js';

const [SELECT, INSERT, UPDATE, DELETE, PROCEDURE, SELECT_FOR_UPDATE] = [1, 2, 3, 4, 8, 12];
const TRANSACTION_CONTROL = [9, 10, 11];
const SELECTED_COUNT = 13;

/** Equal for prepared statements that take and give the same types and names. */
export const signatureOf = ({ type, input, output }: Statement): string =>
  JSON.stringify([type, input, output]);

/** What the server said of a statement when it prepared it. Executing and fetching must both repeat it. */
export class Description {
  readonly signature: string;
  readonly format: RowFormat;
  readonly takesBlob: boolean;
  readonly #shape: Pick<Statement, 'type' | 'input' | 'output'>;
  readonly #binders: readonly ((value: unknown) => unknown)[];

  constructor(prepared: Statement) {
    const { type, input, output } = prepared;
    if (TRANSACTION_CONTROL.includes(type)) throw new SqlError('each call is one transaction of its own');
    // Before the binders change the inputs' types.
    this.signature = signatureOf(prepared);
    this.format = new RowFormat(output);
    this.takesBlob = input.some((slot) => slot.type === BLOB);
    this.#shape = { type, input, output };
    this.#binders = input.map(binderFor);
  }

  get columns(): string[] {
    return this.#shape.output.map(({ alias }) => alias ?? '');
  }

  get isQuery(): boolean {
    return [SELECT, SELECT_FOR_UPDATE].includes(this.#shape.type);
  }

  get changesRows(): boolean {
    return [INSERT, UPDATE, DELETE].includes(this.#shape.type);
  }

  get callsProcedure(): boolean {
    return this.#shape.type === PROCEDURE;
  }

  bind(values: readonly unknown[]): unknown[] {
    const { length } = this.#binders;
    if (length !== values.length)
      throw new SqlError(`the statement has ${length} placeholders, and ${values.length} values`);
    return this.#binders.map((bind, index) => bind(values[index]));
  }

  /** A statement's handle with this description, whatever the server has yet said of it. */
  appliedTo(statement: Statement): Statement {
    return Object.assign(Object.create(Object.getPrototypeOf(statement)), statement, this.#shape);
  }
}

/** Reads the answer to a request for a statement's record counts. */
export function changedRows(info: Buffer): number {
  let changed = 0;
  // After a header come items of a code, a length and a count; then an end mark.
  for (let at = 3; at < info.readUInt16LE(1) + 2; at += 3 + info.readUInt16LE(at + 1))
    if (info[at] !== SELECTED_COUNT) changed += info.readUInt32LE(at + 3);
  return changed;
}
