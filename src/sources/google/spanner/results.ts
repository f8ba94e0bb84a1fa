import type { Call } from '../../../core/call.js';
import { ServerError } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import { RowWriter } from '../../../rows/row-writer.js';
import type { EachMessage } from '../api.js';
import type { PlanStats } from './plan.js';
import { type Encoder, encoderFor, joinChunks, type StructType } from './values.js';

/** A commit must send back the transaction's latest. */
export interface PrecommitToken {
  readonly seqNum?: number;
}

export interface PartialResult {
  readonly metadata?: { readonly rowType?: StructType };
  readonly values?: unknown[];
  readonly chunkedValue?: boolean;
  readonly precommitToken?: PrecommitToken;
  readonly stats?: PlanStats & { readonly rowCountExact?: string };
}

export interface Result {
  readonly rows: Rows;
  readonly stats: PartialResult['stats'];
  readonly precommitToken: PrecommitToken | undefined;
}

export function laterToken(one?: PrecommitToken, other?: PrecommitToken): PrecommitToken | undefined {
  return other && (other.seqNum ?? 0) >= (one?.seqNum ?? 0) ? other : one;
}

/** Unless `toEnd`, a full result drops the connection, which stops the query. The statistics come last. */
export async function readResult(
  each: EachMessage<PartialResult>,
  call: Call,
  toEnd: boolean,
): Promise<Result> {
  const writer = new RowWriter(call.limits, call.shape);
  let fields: NonNullable<StructType['fields']> = [];
  let encoders: Encoder[] = [];
  let cells: string[] = [];
  let unfinished: unknown;
  let stats: Result['stats'];
  let precommitToken: Result['precommitToken'];
  await each(({ metadata, values = [], chunkedValue, ...rest }) => {
    if (metadata?.rowType?.fields?.length) {
      fields = metadata.rowType.fields;
      encoders = fields.map(({ type }) => encoderFor(type));
      writer.setColumns(fields.map(({ name }) => name ?? ''));
    }
    stats = rest.stats ?? stats;
    precommitToken = laterToken(precommitToken, rest.precommitToken);
    if (values.length === 0 || writer.truncated) return true;
    if (unfinished !== undefined) values[0] = joinChunks(unfinished, values[0], fields[cells.length]?.type);
    unfinished = chunkedValue ? values.pop() : undefined;
    for (const value of values) {
      cells.push((encoders[cells.length] as Encoder)(value));
      if (cells.length < fields.length) continue;
      if (!writer.addCells(cells)) return toEnd;
      cells = [];
    }
    return true;
  });
  if (!writer.truncated && (cells.length > 0 || unfinished !== undefined))
    throw new ServerError("Spanner's answer ended inside a row", { code: 'bad-answer' });
  const changed = stats?.rowCountExact;
  return { rows: writer.finish(changed === undefined ? undefined : Number(changed)), stats, precommitToken };
}
