import type { BatchItem } from '../../../sql/batch.js';
import { INTERRUPTED } from '../errors.js';
import { changesRows } from '../statement-kinds.js';
import { type Batched, hasCertainPlaceholders } from './request.js';

/** A caller's query may have to run again for its TIMESTAMP values, and anything else might commit. */
export function mayBeBatched({ statement }: BatchItem): boolean {
  return (statement.builtIn === true || changesRows(statement.text)) && hasCertainPlaceholders(statement);
}

export function batched({ statement, limits, shape, onAnswer }: BatchItem, onInterrupt: () => void): Batched {
  return {
    ...statement,
    rows: { limits, shape },
    onReply: ({ fault }) => (fault?.number === INTERRUPTED ? onInterrupt() : onAnswer?.()),
  };
}
