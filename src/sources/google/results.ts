import type { Call } from '../../core/call.js';
import { stringifyJson } from '../../core/json.js';
import type { Rows } from '../../core/result.js';
import { RowWriter } from '../../core/row-writer.js';
import { rowsOf } from '../stores/rows.js';

/** A result that is one object, and no list. */
export function documentOf(value: unknown, call: Call): Rows {
  const rows = rowsOf([value], call);
  return { ...rows, single: rows.count === 1 };
}

/** Regions that did not answer get a row, so that a partial list is not taken for the whole. */
export function unreachableRows({ unreachable }: { unreachable?: readonly unknown[] | undefined }): object[] {
  return unreachable?.length ? [{ unreachable }] : [];
}

/** A row for each item of each page, reading no page beyond the call's limits. */
export async function pagedRows<Page>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => readonly unknown[] | undefined,
  call: Call,
): Promise<Rows> {
  const writer = new RowWriter(call.limits);
  for await (const page of pages)
    if (!(itemsOf(page) ?? []).every((item) => writer.addJson(stringifyJson(item)))) break;
  return writer.finish();
}
