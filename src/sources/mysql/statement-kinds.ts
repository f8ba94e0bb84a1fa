import type { SqlStatement } from '../../sql/statement.js';
import { codeTokens, keyword, type Token } from '../../sql/text/tokens.js';
import { MYSQL_DIALECT } from './dialect.js';

/** Never returned to, so the time is linear. */
const LEADING = /[\s(]+|\/\*[\s\S]*?\*\/|(?:#|--)[^\n]*/y;
const WORD = /\w*/y;

export function firstWord(text: string): string {
  WORD.lastIndex = 0;
  for (LEADING.lastIndex = 0; LEADING.test(text); ) WORD.lastIndex = LEADING.lastIndex;
  return (WORD.exec(text)?.[0] ?? '').toUpperCase();
}

export const mysqlTokens = (text: string): Token[] => codeTokens(text, MYSQL_DIALECT);

export function isQuery(text: string): boolean {
  return /^(SELECT|WITH|TABLE|VALUES)$/.test(firstWord(text));
}

export function changesRows(text: string): boolean {
  return /^(INSERT|REPLACE|UPDATE|DELETE)$/.test(firstWord(text));
}

/** Whether it may run other statements, which we cannot see. MariaDB takes compound statements outside routines too. */
export function callsProcedure(text: string): boolean {
  return /^(CALL|EXECUTE|BEGIN|DECLARE|IF|CASE|LOOP|WHILE|REPEAT|FOR)$/.test(firstWord(text));
}

/** Whether it runs in a transaction of ours when it comes alone. A procedure does if it has arguments to be misread. */
export function isRevocable({ text, values, author }: SqlStatement): boolean {
  if (firstWord(text) === 'CALL') return values.length > 0 || author === 'template';
  return isQuery(text) || changesRows(text) || firstWord(text) === 'DO';
}

/** A KILL makes these functions return early, and on MySQL their statement may then succeed. */
export function maySurviveKill(text: string): boolean {
  return /\b(SLEEP|BENCHMARK|\w+_POS_WAIT|WAIT_FOR_\w+)\b/i.test(text);
}

/** Whether a failure may come after some of its steps were committed. MariaDB drops what it can of a list. */
export function hasSteps(text: string): boolean {
  return (
    callsProcedure(text) || firstWord(text) === 'LOAD' || (firstWord(text) === 'DROP' && text.includes(','))
  );
}

/** A reset keeps the current database and role, which these can change. So can a CALL, unless the next call checks both. */
export function outlivesReset(text: string, nextCallChecks: boolean): boolean {
  if (firstWord(text) === 'CALL') return !nextCallChecks;
  return /^(USE|SET|DROP|)$/.test(firstWord(text)) || callsProcedure(text);
}

/** Whether the server would commit the open transaction in order to run this. */
export function commitsImplicitly(text: string): boolean {
  if (isQuery(text) || changesRows(text)) return false;
  const opening = mysqlTokens(text).slice(0, 2).map(keyword).join(' ');
  if (opening.startsWith('SET') && /autocommit/i.test(text)) return true;
  return (
    /^SET (PASSWORD|STATEMENT|DEFAULT)$/.test(opening) ||
    !/^((CALL|DO|SET|USE|SHOW|EXPLAIN|DESC|DESCRIBE|SAVEPOINT|RELEASE|ROLLBACK)\b|(CREATE|DROP) TEMPORARY)/.test(
      opening,
    )
  );
}
