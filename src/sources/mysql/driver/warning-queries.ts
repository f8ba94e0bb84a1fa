import { OWN_ROWS } from '../../../sql/own-read.js';
import { operatorStatement } from '../../../sql/statement.js';
import type { Batched, Ending } from './request.js';
import { conditionsOf, failIfIncomplete, type Result } from './result.js';

const SHOW_WARNINGS: Batched = {
  ...operatorStatement('SHOW WARNINGS'),
  rows: OWN_ROWS,
};

/**
 * The next statement would replace a statement's warnings, so they are asked for right after it where they matter:
 * after a caller's write in a batch, and on MariaDB after a read of the catalogue.
 */
export function withWarningQueries(
  statements: readonly Batched[],
  ending: Ending,
  isMariadb: boolean,
): Batched[] {
  const isBatch = ending === 'batch';
  return statements.flatMap((statement, at) => {
    const isFollowed = isBatch || at < statements.length - 1;
    const matter =
      (isBatch && !statement.builtIn) ||
      (isFollowed && isMariadb && /information_schema/i.test(statement.text));
    return matter ? [statement, SHOW_WARNINGS] : statement;
  });
}

/** From the results of what `withWarningQueries` gave, one for each of the statements that it was given. */
export function withoutWarningQueries(sent: readonly Batched[], results: readonly Result[]): Result[] {
  return results.flatMap((result, at) => {
    if (sent[at] === SHOW_WARNINGS) return [];
    if (sent[at + 1] !== SHOW_WARNINGS) return result;
    const { reply, reader } = results[at + 1] as Result;
    // Without its warnings, a statement cannot be judged.
    if (!reply.succeeded) return result.reply.warnings > 0 ? { ...result, reply } : result;
    return failIfIncomplete({ ...result, conditions: conditionsOf(result.reply, reader) });
  });
}
