import type { Call } from '../../core/call.js';
import type { Rows } from '../../core/result.js';
import { withWarnings } from '../../core/warning.js';
import type { SqlDatabase } from '../database.js';
import type { Dialect } from '../dialect.js';
import type { SqlStatement } from '../statement.js';
import { codeTokens, keyword, tokenize } from '../text/tokens.js';

const CHANGES_ROWS = /^(?:INSERT|REPLACE|UPDATE|DELETE|MERGE)$/;

/** What a statement does, as far as its keywords tell. */
export function kindOf({ text }: SqlStatement, dialect: Dialect): 'query' | 'change' | 'truncate' | 'other' {
  const first = keyword(tokenize(text, dialect).find(({ kind, text }) => kind !== 'comment' && text !== '('));
  if (first === 'TRUNCATE') return 'truncate';
  if (CHANGES_ROWS.test(first)) return 'change';
  if (first !== 'WITH') return /^(?:SELECT|VALUES|TABLE)$/.test(first) ? 'query' : 'other';
  const words = codeTokens(text, dialect).map(keyword);
  const changes = (word: string, at: number): boolean =>
    CHANGES_ROWS.test(word) && words[at + 1] !== '(' && !/^(?:FOR|KEY)$/.test(words[at - 1] ?? '');
  return words.some(changes) ? 'change' : 'query';
}

export const NOT_ONLY_ROWS =
  'only INSERT, UPDATE, DELETE and MERGE can be, in a call with nothing else but queries';

/** Its warning goes first, since only so many are given. */
export function withCannotUndo(rows: Rows, reason: string): Rows {
  const warning = { code: 'cannot-undo', message: `This change cannot be undone: ${reason}.` };
  return withWarnings({ ...rows, warnings: [warning] }, rows.warnings);
}

/** Whether the rows that these statements change must be followed. */
export function isRecorded(database: SqlDatabase, statements: readonly SqlStatement[], call: Call): boolean {
  return (
    call.access === 'write' &&
    (call.undo !== undefined || call.approvedDigest !== undefined) &&
    statements.some((statement) => kindOf(statement, database.dialect) === 'change') &&
    database.changeTracking?.() !== undefined
  );
}

/** For a lone statement that was not recorded. */
export function withUndoWarning(
  rows: Rows,
  database: SqlDatabase,
  statement: SqlStatement,
  call: Call,
): Rows {
  const erasesRows =
    call.undo &&
    call.access === 'write' &&
    database.changeTracking &&
    kindOf(statement, database.dialect) === 'truncate';
  return erasesRows ? withCannotUndo(rows, NOT_ONLY_ROWS) : rows;
}
