import type { Call } from '../../../core/call.js';
import { rowValues } from '../../../rows/row-text.js';
import { othersRowsRefusal } from '../../../sql/access/refusals.js';
import { operatorStatement } from '../../../sql/statement.js';
import { lookUp, type ReadAsCaller } from './catalogue.js';
import { namesIn, type Outline } from './outline.js';
import { countsRows, ROW_COUNT_COLUMN } from './reach.js';
import { findingsOf } from './rules.js';

const ANY_ROW_SECURITY = operatorStatement(
  'SELECT 1 FROM pg_catalog.pg_class WHERE relrowsecurity AND pg_catalog.row_security_active(oid) LIMIT 1',
);

/** Whether it asks for a plan or a statistic, which are made from every row and from every session. */
export function asksForStatistics(outline: Outline): boolean {
  return explains(outline) || statisticIn(outline) !== undefined;
}

/** Throws if a statistic could tell of rows that this caller cannot read. */
export async function refuseStatisticsOfOthers(
  outline: Outline,
  callersDiffer: boolean,
  call: Call,
  read: ReadAsCaller,
): Promise<void> {
  const statistic = statisticIn(outline);
  if (statistic && (callersDiffer || rowValues(await read(ANY_ROW_SECURITY, call)).length > 0))
    throw othersRowsRefusal(statistic);
}

/** The same for a plan. */
export async function refusePlanOfOthers(
  outline: Outline,
  callersDiffer: boolean,
  call: Call,
  read: ReadAsCaller,
): Promise<void> {
  if (!explains(outline)) return;
  const { relations, functions } = await lookUp(outline, call, read);
  // A view or a function can choose rows by the caller's role or settings, with no policy.
  const chooser =
    relations.find(({ rowSecurity, direct }) => rowSecurity || (callersDiffer && !direct)) ??
    functions.find(({ builtIn, fromExtension }) => callersDiffer && !builtIn && !fromExtension);
  if (chooser) throw othersRowsRefusal(`the plan of a statement that reaches ${chooser.name}`);
}

function explains({ statements }: Outline): boolean {
  return statements.some(({ kind }) => kind === 'ExplainStmt');
}

function statisticIn(outline: Outline): string | undefined {
  const { relations, functions, attributes } = outline;
  return (
    findingsOf(outline).find(({ reach }) => reach === 'values')?.name ??
    [...relations.map(({ name }) => name), ...functions, ...attributes].find(countsRows) ??
    (seesRowCounts(outline) ? 'pg_class, with its columns reltuples and relpages,' : undefined)
  );
}

function seesRowCounts({ relations, columns, joins, rowNames }: Outline): boolean {
  const mentions = relations.filter(({ name }) => name === 'pg_class');
  if (mentions.length === 0) return false;
  const rows = new Set(mentions.map(({ alias, name }) => alias?.aliasname ?? name));
  const isCount = (name: string): boolean => ROW_COUNT_COLUMN.test(name);
  return (
    mentions.some(({ alias }) => alias?.colnames) ||
    joins.some(
      ({ isNatural, alias, usingClause }) => isNatural || alias || namesIn(usingClause).some(isCount),
    ) ||
    columns.some(({ fields }) => {
      const [last = '', qualifier] = namesIn(fields).reverse();
      if (qualifier === undefined) return last === '*' || isCount(last) || rowNames.has(last);
      // `c.to_json` is a call with the whole row.
      return rows.has(qualifier)
        ? isCount(last) || !/^(rel\w+|oid|tableoid|xmin)$/.test(last)
        : rows.has(last);
    })
  );
}
