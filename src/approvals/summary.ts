import { Refusal } from '../core/errors.js';
import type { Preview, RowChange, ShownValues, TableChanges } from '../core/preview.js';
import { type ToolResult, textResult } from '../core/result.js';
import { REDACTED, redact } from '../core/secret.js';
import type { Arguments } from '../core/tool.js';
import { warningText } from '../core/warning.js';
import { concealedValues, isConcealed, recordedArguments } from '../pipeline/arguments.js';
import { withoutQuotedValues } from '../pipeline/quoted-values.js';
import type { CallRequest } from '../pipeline/request.js';
import { DRY_RUN, type Parameter } from '../pipeline/served-tool.js';
import { renderPieces } from '../template/render.js';
import { printValue } from '../template/values.js';
import { counted } from '../util/counted.js';
import { stringifyJson } from '../util/json.js';
import { visible } from '../util/visible.js';
import type { Summary } from './model.js';

const MAX_TITLE_VALUE_CHARACTERS = 200;

/** What a person reads about a call, and the part of its preview that may be shown. */
export function summarize(
  request: CallRequest,
  args: Arguments,
  full: Preview | undefined,
): Summary & { readonly preview: Preview | undefined } {
  const { tool } = request;
  const preview = full && showable(full, request, args);
  const isStatement = ({ name }: Parameter): boolean =>
    tool.behaviour.freeForm === true && (name === 'sql' || name === DRY_RUN);
  const allow = `Allow "${tool.name}" to run${tool.source ? ` on "${tool.source.name}"` : ''}?`;
  const ownTitle = renderTitle(request, args, full);
  const fixed = tool.behaviour.fixedArguments ?? {};
  // What the model wrote comes last, so that it cannot pass for our own words.
  const paragraphs = [
    ownTitle && allow,
    ...effectParagraphs(preview),
    Object.keys(fixed).length > 0 && `Fixed by the config: ${redact(stringifyJson(fixed))}`,
    preview?.action,
    preview && tool.parameters.every(isStatement)
      ? undefined
      : `Arguments: ${recordedArguments(request, { withDefaults: true })}`,
  ];
  return {
    title: visible(ownTitle || allow),
    details: visible(paragraphs.filter(Boolean).join('\n\n')),
    preview,
  };
}

/** The answer to `dry_run`. */
export function dryRunResult(request: CallRequest, args: Arguments, full: Preview | undefined): ToolResult {
  if (!full || (full.rowsAffected === undefined && !full.schemaEffects)) {
    throw new Refusal(
      'this statement cannot be tried: only INSERT, UPDATE, DELETE and MERGE that a rollback fully undoes can. Nothing ran.',
    );
  }
  const { action: _, warnings, unknown, ...effects } = showable(full, request, args);
  const structured = { dryRun: true, ...effects, unknown: unknown?.length ? unknown : undefined };
  const untrusted = effects.tables?.some(({ rows }) => rows.length > 0) === true;
  return { ...textResult(stringifyJson(structured), { structured, untrusted }), warnings };
}

/** The statement, its rows and its warnings can all hold the value of a concealed argument. */
function showable(preview: Preview, request: CallRequest, args: Arguments): Preview {
  const conceals = request.tool.parameters.some(isConcealed);
  const concealed = concealedValues(request, args);
  const { rowsDigest: _digest, stepRows: _rows, ...shown } = preview;
  return {
    ...shown,
    action: conceals ? '' : preview.action,
    tables: conceals ? preview.tables?.map((table) => ({ ...table, rows: [] })) : preview.tables,
    warnings: preview.warnings?.map(({ code, message }) => ({
      code,
      message: withoutQuotedValues(redact(message), concealed),
    })),
  };
}

function renderTitle(
  request: CallRequest,
  args: Arguments,
  preview: Preview | undefined,
): string | undefined {
  const { confirmTemplate, parameters } = request.tool;
  if (!confirmTemplate) return undefined;
  const values = parameters.map((each) => [each.name, isConcealed(each) ? REDACTED : args[each.name]]);
  const concealed = concealedValues(request, args);
  const shown = (value: unknown): string => {
    if (value == null) return value === null ? 'NULL' : '(unknown)';
    const text = withoutQuotedValues(printValue(value), concealed);
    return text.length > MAX_TITLE_VALUE_CHARACTERS
      ? `${text.slice(0, MAX_TITLE_VALUE_CHARACTERS).toWellFormed()}…`
      : text;
  };
  const pieces = renderPieces(confirmTemplate, { ...preview?.stepRows, ...Object.fromEntries(values) });
  return oneLine(pieces.map((piece) => (typeof piece === 'string' ? piece : shown(piece.value))).join(''));
}

function effectParagraphs(preview: Preview | undefined): (string | undefined)[] {
  const { rowsAffected, tables = [], unknown = [], schemaEffects, warnings = [] } = preview ?? {};
  const indirect = tables.filter(({ cause }) => cause);
  const moreRows = indirect.reduce((sum, each) => sum + each.inserted + each.updated + each.deleted, 0);
  const causes = [...new Set(indirect.map(({ cause }) => `${cause}s`))].join(' and ');
  const more = moreRows > 0 ? `, and ${moreRows} more through ${causes}` : '';
  const count =
    rowsAffected === undefined
      ? 'It has not been tried.'
      : `A dry run, since rolled back, affected ${counted(rowsAffected, 'row')}${more}.`;
  return [
    schemaEffects ? schemaEffects.map(oneLine).join('\n') : count,
    tables.flatMap(tableLines).join('\n'),
    [...unknown, ...warnings.map(warningText)].map(oneLine).join('\n'),
    preview && undoSentence(preview),
  ];
}

function undoSentence({ undoable, whyNotUndoable }: Preview): string {
  if (undoable) return 'It can be undone.';
  return oneLine(`It cannot be undone${whyNotUndoable ? `: ${whyNotUndoable.replace(/\.$/, '')}` : ''}.`);
}

export function tableLines({ table, inserted, updated, deleted, cause, rows }: TableChanges): string[] {
  const counts = Object.entries({ inserted, updated, deleted })
    .filter(([, count]) => count > 0)
    .map(([verb, count]) => `${counted(count, 'row')} ${verb}`);
  const notShown = inserted + updated + deleted - rows.length;
  return [
    oneLine(`${table}: ${counts.join(', ') || 'no rows change'}${cause ? `, by a ${cause}` : ''}`),
    ...rows.map((row) => `  ${oneLine(rowLine(row))}`),
    ...(rows.length > 0 && notShown > 0 ? [`  and ${notShown} more`] : []),
  ];
}

function rowLine({ action, key, before = {}, after = {} }: RowChange): string {
  const columns = Object.keys({ ...before, ...after });
  const changes =
    action === 'update'
      ? columns.map((column) => `${column} ${literal(before[column])} → ${literal(after[column])}`)
      : pairs({ ...before, ...after }, (column) => !Object.hasOwn(key, column));
  return [[action, ...pairs(key)].join(' '), changes.join(', ')].filter(Boolean).join(': ');
}

function pairs(values: ShownValues, isWanted = (_column: string): boolean => true): string[] {
  return Object.keys(values)
    .filter(isWanted)
    .map((column) => `${column}=${literal(values[column])}`);
}

/** Quoted unless it is a number, so that stored text cannot pass for another column or row. */
function literal(value: string | null | undefined): string {
  if (value == null) return 'NULL';
  return /^-?(0|[1-9]\d*)(\.\d+)?$/.test(value) ? value : JSON.stringify(value);
}

const oneLine = (text: string): string => text.replace(/[\r\n]+/g, ' ').trim();
