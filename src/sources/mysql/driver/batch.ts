import { FIXED_LIMITS } from '../../../core/limits.js';
import { rowValues } from '../../../rows/row-text.js';
import type { BatchItem } from '../../../sql/batch.js';
import { operatorStatement } from '../../../sql/statement.js';
import { changesRows } from '../statement-kinds.js';
import { type Batched, hasCertainPlaceholders } from './request.js';
import type { Result } from './result.js';
import type { Condition } from './warnings.js';

const INTERRUPTED = 1317;
const SHOW_WARNINGS: Batched = {
  ...operatorStatement('SHOW WARNINGS'),
  rows: { limits: FIXED_LIMITS, shape: 'array' },
};

/** A caller's query may have to run again for its TIMESTAMP values, and anything else might commit. */
export function mayBeBatched({ statement }: BatchItem): boolean {
  return (statement.builtIn === true || changesRows(statement.text)) && hasCertainPlaceholders(statement);
}

/** The next statement would replace a write's warnings, so they are asked for right after it. */
export function withWarningQueries(items: readonly BatchItem[], onInterrupt: () => void): Batched[] {
  return items.flatMap(({ statement, limits, shape, onAnswer }) => {
    const batched: Batched = {
      ...statement,
      rows: { limits, shape },
      onReply: ({ fault }) => (fault?.number === INTERRUPTED ? onInterrupt() : onAnswer?.()),
    };
    return statement.builtIn ? [batched] : [batched, SHOW_WARNINGS];
  });
}

/** One result for each item, from those of `withWarningQueries`. */
export function resultsOf(items: readonly BatchItem[], results: readonly Result[]): (Result | undefined)[] {
  let next = 0;
  return items.map(({ statement }) => {
    const result = results[next++];
    const warnings = statement.builtIn ? undefined : results[next++];
    if (!warnings || !result?.reply.warnings) return result;
    if (!warnings.reply.succeeded) return undefined;
    return { ...result, conditions: rowValues<Condition>(warnings.reader.finish(0)) };
  });
}
