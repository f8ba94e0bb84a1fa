import { FIXED_LIMITS, type RowLimits } from '../../core/limits.js';
import type { RowShape, Rows } from '../../core/result.js';
import type { GuardConfig } from '../../sql/access/fields.js';
import type { SqlStatement } from '../../sql/statement.js';

// What the server and its child processes say to each other. A request is one line of JSON. A reply is
// a header in JSON, HEADER_END, the rows as finished text, and REPLY_END: neither byte can occur in JSON.

export const HEADER_END = '\x01';
export const REPLY_END = '\x00';
/** The line after which a child that has paused takes requests again. */
export const RESUME = 'resume';
/** A request that takes this long holds up those behind it, which are then better off on another child. */
export const SLOW_MILLISECONDS = 25;

const MEGABYTE = 1024 * 1024;

/** The memory at which a child ends itself. It grows where the operator has allowed larger results. */
export function maxMegabytes(maxResultBytes: number): number {
  return 300 + Math.ceil((8 * Math.max(0, maxResultBytes - FIXED_LIMITS.maxResultBytes)) / MEGABYTE);
}

/** The first line that a child reads. */
export interface ChildSettings {
  readonly path: string;
  readonly access: 'read' | 'write';
  /** Unset, they are enforced on the model's writes alone. */
  readonly foreignKeys: boolean | undefined;
  readonly guard: Pick<GuardConfig, 'allowDdl' | 'allowHostAccess'>;
  /** Fails whatever could take long, for a process that cannot be killed. */
  readonly onlyLookups?: boolean;
}

/** An integer travels as its digits. */
export type BoundValue = string | number | null | { readonly integer: string };

export interface StatementRequest
  extends Pick<SqlStatement, 'text' | 'author' | 'reusable' | 'jsonColumns'>,
    RowLimits {
  readonly values: readonly BoundValue[];
  readonly shape: RowShape;
  /** When the file was last written to. It is added as the request is sent. */
  readonly changedAt?: number | undefined;
  /** Asks for the rows in pieces, each a reply with `isPiece`, ahead of the final reply. */
  readonly drains?: true | undefined;
  /** What to run instead if the plan uses one of these indexes. */
  readonly fallback?: { readonly indexes: readonly string[]; readonly text: string } | undefined;
  /** A query of the schema alone, whose rows come back as `schemaRows`. */
  readonly schemaQuery?: string | undefined;
  /** Opens a transaction first, in which to wait this many milliseconds for locks. */
  readonly begin?: { readonly lockTimeout: number; readonly hasModelDdl: boolean } | undefined;
  /** After the statement, checks the foreign keys as a commit would. */
  readonly checksForeignKeys?: boolean | undefined;
}

/** `end` finishes the call, and its transaction if it has one. */
export type Request = StatementRequest | { readonly end: 'commit' | 'rollback' };

export interface Failure {
  readonly kind: 'sql' | 'write' | 'refused' | 'unavailable';
  readonly message: string;
  /** SQLite's number for an error, or Sluice's name for a refusal. */
  readonly code?: number | string | undefined;
}

type ReplyHeader = Partial<Omit<Rows, 'pieces' | 'kind'>> & {
  readonly failure?: Failure;
  readonly schemaRows?: Reply | undefined;
  readonly isPiece?: true;
  /** The request was slow, so the child skips all others until RESUME. */
  readonly pauses?: true;
  /** The child holds state or too much memory, and takes no more requests. */
  readonly retires?: true;
};

export interface Reply extends ReplyHeader {
  readonly pieces?: Rows['pieces'];
}
