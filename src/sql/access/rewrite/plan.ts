import { Refusal } from '../../../core/errors.js';
import type { Analysis } from '../../analysis/index.js';
import { canName } from '../../guard/template-tokens.js';
import { folded } from '../../guard/terms.js';
import type { SqlStatement } from '../../statement.js';
import { overlaps } from '../../statement.js';
import { isRestricted } from '../catalogue/exposure.js';
import type { SqlText } from '../catalogue/mentions.js';
import type { StoredRelation } from '../catalogue/model.js';
import {
  concealedRefusal,
  confinedRefusal,
  maskedUse,
  maskedUseInView,
  othersRowsRefusal,
  unmatchedFault,
} from '../refusals.js';
import { planChange, refuseCascades } from './changes.js';
import { type Edit, joined, type Piece, withEdits } from './edits.js';
import { misusedColumn, resultMasks } from './masked-uses.js';
import type { Plan } from './model.js';
import { completedGroups, copyableConditions } from './planner-aids.js';
import type { StatementReading } from './reading.js';
import { kindOf } from './statement-kind.js';
import { Substitutes, withQueryNames } from './substitutes.js';

/** What else an operator's statement may be, if it reaches nothing restricted. */
const OPERATORS_OWN =
  /^(CALL|SET|RESET|CREATE|ALTER|DROP|TRUNCATE|COMMENT|GRANT|REVOKE|ANALYZE|VACUUM|REFRESH|NOTIFY|LOCK|SAVEPOINT|RELEASE|ROLLBACK|BEGIN|COMMIT)$/;

/** Decides by tokens and the catalogue what a statement may read. Throws a `Refusal` where no substitute would do. */
export async function planFor(statement: SqlStatement, reading: StatementReading): Promise<Plan> {
  const { sql, exposure } = reading;
  const { kind, start } = kindOf(sql);
  const revealing = exposure.revealingName(sql);
  const isModels =
    statement.author === 'model' ||
    choosesData(statement, reading, kind === 'other' || revealing !== undefined);
  if (!isModels && statement.exempt === 'all') return {};
  sql.requirePlainNames();
  if (isModels) exposure.rules.checkSyntax?.(sql, new Set());
  refuseIfUnmatched(reading);
  if (revealing) throw concealedRefusal(`${revealing} could show masked, hidden or filtered data`);
  for (const routine of reading.routines) refuseIf(exposure.objectionTo(routine));
  if (kind === 'other') return planOther(reading, isModels);
  await refuseObjectionable(reading, kind, start);
  if (start > 0 && reading.filtered[0])
    throw othersRowsRefusal(`the plan of a statement that reaches ${reading.filtered[0].name}`);
  if (start > 0 && exposure.rules.plansShowValues && reading.maskedNames.size > 0)
    throw concealedRefusal(
      'on this engine, the plan of a statement on a masked table could quote its values',
    );
  if (kind === 'change' && isModels) refuseCascades(reading);
  if (
    !reading.reached.some((each) => isRestricted(exposure.restrictionOf(each)) || exposure.objectionTo(each))
  )
    return {};
  if (kind === 'change') return planChange(reading, start, isModels, statement.exempt !== undefined);

  const analysis = await reading.analysis(start);
  const misused =
    misuseIn(analysis, reading) ?? (reading.maskedNames.size > 0 ? lockRefusal(sql) : undefined);
  if (statement.exempt === 'masks' && !isModels) return planQuery(reading, start, analysis, false);
  if (misused === undefined) return planQuery(reading, start, analysis, true);
  const columns = analysis?.query?.columns;
  if (isModels || start > 0 || !columns) throw misused;
  // The operator's own conditions see real values.
  return { ...planQuery(reading, start, analysis, false), resultMasks: resultMasks(columns, reading) };
}

/** A misspelt name, or a table that was renamed, must not leave its data open. */
function refuseIfUnmatched({ exposure, reached }: StatementReading): void {
  const entry =
    exposure.unmatchedTables[0] ?? reached.map((each) => exposure.unmatchedMaskOf(each)).find(Boolean);
  if (entry)
    throw new Refusal(
      `the statement was refused until the operator corrects this: ${unmatchedFault(entry)}.`,
      { code: 'unmatched-name' },
    );
}

function refuseIf(objection: string | undefined): void {
  if (objection) throw concealedRefusal(objection);
}

/** Whether a template's values could choose more than columns that are shown anyway. The model then counts as its author. */
function choosesData(
  { author, valueSpans = [] }: SqlStatement,
  reading: StatementReading,
  runsStrings: boolean,
): boolean {
  if (author !== 'template') return false;
  const { sql, exposure, reached, maskedNames } = reading;
  const tables = reached.filter((each) => !exposure.exposes(each));
  const plain = new Set(tables.flatMap(({ columns }) => columns.map(({ name }) => folded(name))));
  return sql.tokens.some((token, at) => {
    if (!overlaps(token, valueSpans)) return false;
    // A number can be the position of a column to sort by.
    if (token.kind === 'number')
      return (
        maskedNames.size > 0 && /^(BY|,)$/.test(sql.word(at - 1)) && sql.words.lastIndexOf('BY', at) >= 0
      );
    const name = folded(sql.names[at] ?? '');
    const namesData = maskedNames.has(name) || reading.mentions.some((mention) => mention.at === at);
    return namesData || (canName(token) ? !plain.has(name) : runsStrings && token.kind === 'string');
  });
}

/** A name that is only a column's or an alias may stay, since an empty substitute takes it over. */
async function refuseObjectionable(reading: StatementReading, kind: string, start: number): Promise<void> {
  for (const relation of new Set(reading.mentions.map((mention) => mention.relation))) {
    const objection = reading.exposure.objectionTo(relation);
    if (!objection) continue;
    const analysis = kind === 'query' ? await reading.analysis(start) : undefined;
    const isRead =
      analysis?.tablesRead.some(({ name }) => folded(name.name) === folded(relation.name)) ?? true;
    const isTableFunction = reading.mentions.some(
      (each) =>
        each.relation === relation &&
        (reading.sql.word(each.at + 1) === '(' || reading.sql.word(each.from - 1) === 'IN'),
    );
    if (isRead || isTableFunction) refuseIf(objection);
  }
}

function planOther({ sql, exposure, mentions }: StatementReading, isModels: boolean): Plan {
  const { rules, concealment } = exposure;
  const spelled = sql.tokens
    .map(({ kind, text }) => (kind === 'word' || kind === 'symbol' ? text.toUpperCase() : 'X'))
    .join(' ');
  const describes =
    rules.describing.test(spelled) || (!concealment.filtersRows && rules.describingWithCounts?.test(spelled));
  if (!describes && (isModels || !OPERATORS_OWN.test(sql.word(0))))
    throw confinedRefusal(
      `${sql.words.slice(0, sql.word(0) === 'SHOW' ? 2 : 1).join(' ') || 'the statement'}`,
      'mask, hide or rowFilters',
    );
  for (const { relation } of mentions) {
    refuseIf(exposure.objectionTo(relation));
    if (!describes && (isRestricted(exposure.restrictionOf(relation)) || exposure.exposes(relation)))
      throw concealedRefusal(
        `${relation.name} is masked or filtered, so only a query or a data change may name it`,
      );
  }
  return { listsTables: /^(SHOW|PRAGMA)\b.*\bTABLE(S|_LIST)\b/.test(spelled) };
}

/** The refusal for an answer that would, or for all that is known could, come from a mask. */
function misuseIn(analysis: Analysis | undefined, reading: StatementReading): Error | undefined {
  const { sql, exposure, reached, maskedNames } = reading;
  const misused = analysis && misusedColumn(analysis, reading.maskOf);
  if (misused) {
    const column = `${misused.table.name}.${misused.column.name}`;
    return misused.view
      ? maskedUseInView(column, misused.view.name)
      : maskedUse(column, reading.maskOf(misused));
  }
  if (reading.picksUnnamedColumns)
    return concealedRefusal(
      'a column is masked, and could be picked by a pattern or a position. Name the columns',
    );
  const followed = new Set([...(analysis?.views.keys() ?? [])].map((table) => reading.storedOf(table)));
  const unread: SqlText[] = [
    ...(analysis ? [] : [sql]),
    ...reached
      .filter((each) => exposure.exposes(each) && !followed.has(each))
      .map((each) => exposure.definitionOf(each)),
  ];
  const name = [
    ...unread.flatMap(({ names }) => names),
    ...(analysis?.unresolved ?? [])
      .filter((each) => each.includes('.'))
      .map((each) => each.replace(/^.*\./, '')),
  ].find((each) => each !== undefined && maskedNames.has(folded(each)));
  return name === undefined
    ? undefined
    : concealedRefusal(
        `${name} is masked, and Sluice cannot tell whether this statement does more than list it. Write it more plainly`,
      );
}

/** An engine would lock no row through a substitute, and not say so. */
function lockRefusal(sql: SqlText): Error | undefined {
  const locks = sql.words.some((word, at) =>
    /^(FOR (UPDATE|SHARE|NO|KEY)|LOCK IN)$/.test(`${word} ${sql.word(at + 1)}`),
  );
  return locks
    ? concealedRefusal('the rows of a masked or filtered table cannot be locked by a query')
    : undefined;
}

function planQuery(
  reading: StatementReading,
  start: number,
  analysis: Analysis | undefined,
  masks: boolean,
): Plan {
  const { sql, exposure, mentions, reached, viewMasksOf } = reading;
  const conditions =
    analysis && reading.filtered.length > 0 ? copyableConditions(analysis, reading) : new Map();
  const rewrite = (ignoresIndexes: boolean): Piece[] | undefined => {
    const substitutes = new Substitutes(exposure, { masks, viewMasksOf, ignoresIndexes, conditions });
    const edits = substitutes.editsFor(sql, mentions);
    if (substitutes.queries.length === 0) return undefined;
    refuseWhatGetsAround(reading, substitutes, start);
    const isSubstituted = (table: Parameters<typeof reading.storedOf>[0]): boolean =>
      substitutes.names.has(reading.storedOf(table) as StoredRelation);
    const groups = analysis ? completedGroups(analysis, isSubstituted, reading) : [];
    const all = [
      ...withClause(sql, start, joined(substitutes.queries, ', '), exposure.rules.wrapsSetOperations),
      ...groups,
      ...edits,
    ];
    return withEdits(
      sql,
      all.sort((a, b) => a.from - b.from),
    );
  };
  const indexes = masks ? reached.flatMap((each) => exposure.rankingIndexes(each)) : [];
  return {
    pieces: rewrite(false),
    ranking: indexes.length > 0 ? { indexes, pieces: rewrite(true) } : undefined,
    filtered: reading.filtered,
  };
}

function refuseWhatGetsAround(
  { sql, exposure, mentions }: StatementReading,
  substitutes: Substitutes,
  start: number,
): void {
  const ours = new Set(
    [...substitutes.names].flatMap(([relation, name]) => [relation.name, name]).map(folded),
  );
  const taken = [...withQueryNames(sql)].find((name) => ours.has(name) || substitutes.namesInViews.has(name));
  if (taken) throw concealedRefusal(`give the WITH query a name other than ${taken.toLowerCase()}`);
  const locks = lockRefusal(sql);
  if (locks) throw locks;
  const pieces = substitutes.queries.flat();
  if (start > 0 && pieces.some((piece) => typeof piece === 'function'))
    throw concealedRefusal('the plan of a query on a hashed column would show the key');
  for (const { relation, from } of mentions)
    if (
      sql.words.slice(Math.max(0, from - 2), from).includes('ONLY') &&
      relation.children.length > 0 &&
      substitutes.names.has(relation)
    )
      throw concealedRefusal(`ONLY cannot be used on ${relation.name}, which is masked or filtered`);
  const inOurs = exposure.read(pieces.filter((piece) => typeof piece === 'string').join(' ')).names;
  exposure.rules.checkSyntax?.(sql, new Set(inOurs.filter((name) => name !== undefined)));
}

/** Puts our queries first in the statement's WITH clause, or in one of their own. */
function withClause(
  sql: SqlText,
  start: number,
  queries: readonly Piece[],
  wrapsSetOperations = false,
): Edit[] {
  const insert = (at: number, ...pieces: Piece[]): Edit => ({ from: at, to: at, pieces });
  const isPlain =
    /^(SELECT|WITH)$/.test(sql.word(start)) &&
    !sql.words.some((word) => /^(UNION|EXCEPT|INTERSECT)$/.test(word));
  if (wrapsSetOperations && !isPlain)
    return [insert(start, 'WITH ', ...queries, ' SELECT * FROM ('), insert(sql.tokens.length, ')')];
  if (sql.word(start) !== 'WITH') return [insert(start, 'WITH ', ...queries)];
  return [insert(start + (sql.word(start + 1) === 'RECURSIVE' ? 2 : 1), ...queries, ',')];
}
