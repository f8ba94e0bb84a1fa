import { AgentError } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import { withWarnings } from '../../../core/warning.js';
import { rowValues } from '../../../rows/row-text.js';
import { mayEndTransaction } from '../errors.js';
import type { Command } from '../protocol/commands.js';
import type { Reply } from '../protocol/reply.js';
import type { RowReader } from '../protocol/row-reader.js';
import { type Condition, engineWarnings, interruptionIn } from './warnings.js';

export interface Result {
  readonly reply: Reply;
  readonly reader: RowReader;
  /** Undefined for a statement that went as text. */
  readonly statementId: number | undefined;
  /** Its warnings; undefined if it gave none, or they have not been asked for. */
  readonly conditions?: readonly Condition[] | undefined;
  /** Whether its TIMESTAMP values were converted from a zone that the session may have left. */
  readonly zoneChanged?: boolean;
  readonly committed?: boolean;
}

export function withChecks(
  result: Result,
  warnings: Command | undefined,
  zoneCheck: Reply | undefined,
  committed = false,
): Result {
  const { reply, reader, statementId } = result;
  const mayHaveMoved = zoneCheck !== undefined && (!zoneCheck.succeeded || zoneCheck.warnings > 0);
  return failIfIncomplete({
    reply,
    reader,
    statementId,
    committed,
    conditions: conditionsOf(reply, warnings?.reader) ?? result.conditions,
    zoneChanged: !committed && mayHaveMoved && reader.reliesOnZone,
  });
}

/** An error has no count of warnings. Those of one that ends the transaction tell what was not rolled back. */
export function hasConditions({ warnings, fault }: Reply): boolean {
  return warnings > 0 || mayEndTransaction(fault);
}

/** `shown` has read SHOW WARNINGS. MariaDB keeps an earlier statement's warnings until one reads a table. */
export function conditionsOf(reply: Reply, shown: RowReader | undefined): Condition[] | undefined {
  return shown && hasConditions(reply) ? rowValues<Condition>(shown.finish(0)) : undefined;
}

/** MariaDB leaves out of its catalogue a table that it was stopped from opening, with only a warning. */
export function failIfIncomplete(result: Result): Result {
  const { reply, conditions } = result;
  if (conditions && reply.succeeded && reply.hasResult && !reply.stopped)
    reply.fault = interruptionIn(conditions);
  return result;
}

export function rowsOf(result: Result): Rows {
  if (result.zoneChanged)
    throw new AgentError(
      "the call failed: a function or a trigger changed the session's time_zone, so its TIMESTAMP values cannot be read. Select UNIX_TIMESTAMP() of them instead.",
    );
  const { affected, unchanged } = result.reply;
  const rows = result.reader.finish(affected);
  return withConditions(unchanged === undefined ? rows : { ...rows, rowsUnchanged: unchanged }, result);
}

export function withConditions(rows: Rows, { conditions }: Result): Rows {
  return withWarnings(rows, conditions && engineWarnings(conditions));
}
