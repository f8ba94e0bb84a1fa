import type { MaskKind } from '../../../core/restrictions.js';
import { memoized } from '../../../util/memoized.js';
import { type Analysis, type Expression, originsOf, passedOn } from '../../analysis/index.js';
import type { Table } from '../../schema/model.js';
import type { MaskOf } from './masked-uses.js';

// A pattern such as `*.tax_id` names a view's column as well as the table's beneath it. The view then reads a value
// that is masked already. A second mask would hash the hash, and each level of views would multiply the SQL.

/** What to do with a view's own mask on a column: apply this one, or none where the same one is applied beneath. */
export type ViewMask = MaskKind | 'inherited';

/** For the masked columns of a view that pass on masked values. `maskOf` gives the masks that the config names. */
export function viewMasks(
  view: Table,
  { query, unresolved }: Analysis,
  maskOf: MaskOf,
): Map<string, ViewMask> {
  const isCertain = unresolved.length === 0 && query?.columns?.length === view.columns.length;
  const masks = new Map<string, ViewMask>();
  for (const [at, column] of view.columns.entries()) {
    const kind = maskOf({ table: view, column });
    if (!kind || kind === 'full') continue;
    const expressions = query?.columns?.[at]?.expressions ?? [];
    const beneath = expressions.flatMap(originsOf).flatMap((origin) => maskOf(origin) ?? []);
    if (beneath.length === 0) continue;
    const isSame = beneath.every((each) => each === kind);
    if (isSame && isCertain && areAllMasked(expressions, maskOf)) masks.set(column.name, 'inherited');
    // Of the partial masks, only this one leaves its own output as it is.
    else if (!isSame || kind !== 'email') masks.set(column.name, 'full');
  }
  return masks;
}

/** Whether each is a masked column, passed on unchanged, in every branch of any set operation on the way. */
function areAllMasked(expressions: readonly Expression[], maskOf: MaskOf): boolean {
  const isMasked = memoized((expression: Expression): boolean => {
    const column = passedOn(expression);
    if (!column) return false;
    if (column.stored && maskOf(column.stored)) return true;
    return column.expressions.length > 0 && column.expressions.every(isMasked);
  });
  return expressions.every(isMasked);
}
