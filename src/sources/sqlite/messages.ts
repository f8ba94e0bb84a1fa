import type { RowLimits } from '../../core/limits.js';
import type { RowShape, Rows } from '../../core/result.js';
import type { SqlStatement } from '../../sql/database.js';

// What the server and its child processes say to each other. A request is one line of JSON. A reply is
// a header in JSON, HEADER_END, the rows as finished text, and REPLY_END: neither byte can occur in JSON.

export const HEADER_END = '\x01';
export const REPLY_END = '\x00';

/** The first line that a child reads. */
export interface ChildSettings {
  readonly path: string;
  readonly access: 'read' | 'write';
  readonly foreignKeys: boolean;
}

/** An integer travels as its digits. */
export type BoundValue = string | number | null | { readonly integer: string };

export interface StatementRequest
  extends Pick<SqlStatement, 'text' | 'author' | 'reusable' | 'jsonColumns'>,
    RowLimits {
  readonly values: readonly BoundValue[];
  readonly shape: RowShape;
  /** Opens a transaction first, in which to wait this many milliseconds for locks. */
  readonly begin?: { readonly lockTimeout: number } | undefined;
}

/** `end` finishes the call, and its transaction if it has one. */
export type Request = StatementRequest | { readonly end: 'commit' | 'rollback' };

export interface Failure {
  readonly kind: 'sql' | 'write' | 'refused' | 'unavailable';
  readonly message: string;
  readonly code?: number | undefined;
}

export type ReplyHeader = Partial<Omit<Rows, 'data' | 'kind'>> & {
  readonly failure?: Failure;
  /** The child must not serve another call. */
  readonly holdsState?: boolean;
};
