import type { Call } from '../../core/call.js';
import { ServerError, type SluiceError } from '../../core/errors.js';
import { SqlError, writeRefused } from '../../sql/errors.js';

/** The fields of an ErrorResponse message. */
export interface ServerFault {
  readonly severity: string;
  readonly code: string;
  readonly message: string;
  readonly detail: string | undefined;
  readonly hint: string | undefined;
  readonly position: string | undefined;
  readonly routine: string | undefined;
}

export function parseFault(buffer: Buffer, start: number, end: number): ServerFault {
  const fields = new Map(
    buffer
      .toString('utf8', start, end)
      .split('\0')
      .map((field) => [field.charAt(0), field.slice(1)]),
  );
  return {
    severity: fields.get('V') ?? fields.get('S') ?? 'ERROR',
    code: fields.get('C') ?? 'XX000',
    message: fields.get('M') ?? '',
    detail: fields.get('D'),
    hint: fields.get('H'),
    position: fields.get('P'),
    routine: fields.get('R'),
  };
}

/** The prepared statement is gone or its table has changed. It did not run, and can be prepared again. */
export function isStalePlan({ code, routine }: ServerFault): boolean {
  return code === '26000' || (code === '0A000' && routine === 'RevalidateCachedQuery');
}

export function faultError(
  fault: ServerFault,
  { access, cancellation }: Pick<Call, 'access' | 'cancellation'>,
): Error | SluiceError {
  const { severity, code, message, detail, hint, position } = fault;
  if (code === '57014' && cancellation.reason) return cancellation.reason;
  if (code === '25006' && access === 'read') return writeRefused(message);
  if (severity !== 'ERROR')
    return new ServerError(`the database ended the session: ${message} (SQLSTATE ${code})`);
  const notes = [position && `POSITION: ${position}`, detail && `DETAIL: ${detail}`, hint && `HINT: ${hint}`];
  return new SqlError([`ERROR: ${message} (SQLSTATE ${code})`, ...notes.filter(Boolean)].join('\n'), code);
}
