import type { Work } from '../../../sql/database.js';
import type { SqlStatement } from '../../../sql/statement.js';
import type { Stop } from '../protocol/channel.js';
import type { Command } from '../protocol/commands.js';
import { changesRows, isQuery, mysqlTokens } from '../statement-kinds.js';
import type { Zone } from './time-zone.js';

/**
 * What follows the statements in the same write. With any but `nothing` and `batch`, that is first their warnings and
 * the check of the zone. `commit` is sent on a direct session alone, and depends on there being no warning.
 * A `batch` is never sent again, and has no results if one of its statements could not be prepared as expected.
 */
export type Ending = 'nothing' | 'batch' | 'warnings' | 'commit' | 'reset';

/** A statement, with what it has of its own in a batch. */
export interface Batched extends SqlStatement, Pick<Command, 'onReply'> {
  readonly rows?: Pick<Work, 'limits' | 'shape'>;
}

export interface Request {
  readonly before: readonly Command[];
  /** Set once the call's opening has succeeded, so that `before` does not hold it. */
  readonly isOpen?: boolean | undefined;
  readonly statements: readonly Batched[];
  readonly ending: Ending;
  readonly work: Work;
  readonly zone: Zone;
  /** Has the server hold the rows until they are fetched. */
  readonly cursor?: boolean;
  /** Stops a statement whose result is full. Without it, the rest is read and dropped. */
  readonly stop?: Stop | undefined;
}

export function mayGoAtOnce(statement: SqlStatement, { before, isOpen, work, cursor }: Request): boolean {
  const { text } = statement;
  if (cursor) return false;
  // If the opening fails, the session is still read-only, and that holds back only these.
  if (
    work.access === 'write' &&
    before.length > 0 &&
    !isOpen &&
    !isQuery(text) &&
    !changesRows(text) &&
    text !== 'COMMIT'
  )
    return false;
  return hasCertainPlaceholders(statement);
}

/** The server would misread values that it has no placeholders for, so their count must be beyond doubt. */
export function hasCertainPlaceholders({ text, values }: SqlStatement): boolean {
  if (values.length === 0) return true;
  const placeholders = mysqlTokens(text).filter(({ kind }) => kind === 'placeholder').length;
  return placeholders === values.length && text.split('?').length === placeholders + 1;
}
