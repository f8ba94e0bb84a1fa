import { serialize } from 'pg-protocol';
import type { Columns, RowReader } from './row-reader.js';

/** One statement of a batch. */
export interface Step {
  readonly text: string;
  readonly values?: readonly (string | null)[] | undefined;
  /** A statement that is kept also keeps the types of its parameters, and the tables that its names meant. */
  readonly keepPrepared?: boolean | undefined;
  /** Without one, its rows are dropped. */
  readonly reader?: RowReader | undefined;
  /** Asks for the types of its parameters, and does not run it. It must come last. */
  readonly describeOnly?: boolean | undefined;
  /** Is called when it has completed, which the server is then asked to tell at once. */
  readonly onComplete?: (() => void) | undefined;
}

interface Prepared {
  readonly name: string;
  /** Whether the server has acknowledged it. */
  parsed: boolean;
  /** Null for a statement that returns no rows; undefined until it has been described. */
  columns: Columns | null | undefined;
  /** The Bind message, for a statement without values. */
  bind: Buffer | undefined;
}

export interface EncodedBatch {
  readonly bytes: Buffer;
  /** For each step, its named statement. */
  readonly statements: readonly (Prepared | undefined)[];
  /** The same for each Parse message. */
  readonly parsing: (Prepared | undefined)[];
}

const MAX_PREPARED = 200;
const DESCRIBE_PORTAL = serialize.describe({ type: 'P' });
const DESCRIBE_STATEMENT = serialize.describe({ type: 'S' });
const EXECUTE = serialize.execute();
const FLUSH = serialize.flush();
const SYNC = serialize.sync();

/** The named statements of one connection, and the messages that run a batch on it. */
export class PreparedStatements {
  readonly #byText = new Map<string, Prepared>();
  readonly #toClose: string[] = [];
  #made = 0;

  constructor(readonly enabled: boolean) {}

  /** One write with one Sync, so that a pooler keeps the batch on one server session. */
  encode(steps: readonly Step[]): EncodedBatch {
    const statements = steps.map(({ text, keepPrepared }) =>
      keepPrepared && this.enabled ? this.#obtain(text) : undefined,
    );
    const messages: Buffer[] = this.#toClose.splice(0).map((name) => serialize.close({ type: 'S', name }));
    const parsing: (Prepared | undefined)[] = [];
    for (const [index, { text, values, reader, describeOnly, onComplete }] of steps.entries()) {
      const prepared = statements[index];
      if (!prepared || (!prepared.parsed && !parsing.includes(prepared))) {
        messages.push(serialize.parse({ name: prepared?.name, text }));
        parsing.push(prepared);
      }
      if (describeOnly) {
        messages.push(DESCRIBE_STATEMENT);
        continue;
      }
      if (prepared && !values?.length) {
        prepared.bind ??= serialize.bind({ statement: prepared.name });
        messages.push(prepared.bind);
      } else messages.push(serialize.bind({ statement: prepared?.name, values: values as unknown[] }));
      if (prepared?.columns) reader?.describe(prepared.columns);
      else if (reader && prepared?.columns === undefined) messages.push(DESCRIBE_PORTAL);
      messages.push(EXECUTE);
      if (onComplete) messages.push(FLUSH);
    }
    messages.push(SYNC);
    return { bytes: Buffer.concat(messages), statements, parsing };
  }

  has(text: string): boolean {
    return this.#byText.get(text)?.parsed === true;
  }

  forget(text: string): void {
    const prepared = this.#byText.get(text);
    if (prepared) this.#toClose.push(prepared.name);
    this.#byText.delete(text);
  }

  forgetAll(): void {
    for (const text of this.#byText.keys()) this.forget(text);
  }

  /** Between calls, makes room by dropping the oldest statements. */
  trim(): void {
    if (this.#byText.size <= MAX_PREPARED) return;
    for (const text of [...this.#byText.keys()].slice(0, MAX_PREPARED / 4)) this.forget(text);
  }

  #obtain(text: string): Prepared {
    let prepared = this.#byText.get(text);
    if (!prepared) {
      prepared = { name: `sluice_${this.#made++}`, parsed: false, columns: undefined, bind: undefined };
      this.#byText.set(text, prepared);
    }
    return prepared;
  }
}
