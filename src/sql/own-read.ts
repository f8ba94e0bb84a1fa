import { Cancellation } from '../core/cancellation.js';
import { ServerError } from '../core/errors.js';
import { FIXED_LIMITS } from '../core/limits.js';
import type { Rows } from '../core/result.js';
import { rowValues } from '../rows/row-text.js';

import type { Work } from './database.js';

/** How a driver takes the rows of its own statements within a call. */
export const OWN_ROWS = { limits: FIXED_LIMITS, shape: 'array' } as const;

/** Runs a read of Sluice's own, outside any call. */
export async function ownRead<Row>(run: (work: Work) => Promise<Rows>): Promise<Row[]> {
  const cancellation = new Cancellation();
  const stop = (): void => cancellation.cancel(new ServerError('the database did not answer'));
  const timer = setTimeout(stop, FIXED_LIMITS.queryTimeout);
  const work: Work = { access: 'read', limits: FIXED_LIMITS, shape: 'object', cancellation };
  return rowValues<Row>(await run(work).finally(() => clearTimeout(timer)));
}
