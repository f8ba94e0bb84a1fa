import type { Call } from '../../core/call.js';
import { SqlError, writeRefused } from '../../sql/errors.js';

/** The fields of an error packet. */
export interface Fault {
  readonly number: number;
  readonly state: string;
  readonly message: string;
}

const READ_ONLY_TRANSACTION = 1792;
const SERVER_IS_READ_ONLY = new Set([1290, 1836]);
/** The server is shutting down, or has closed the session. */
const SESSION_ENDED = new Set([1053, 1927, 4031]);
/** The statement cannot be prepared, or the server holds too many that are. */
const NOT_PREPARABLE = new Set([1295, 1461]);
export const INTERRUPTED = 1317;
/** A deadlock, a full lock table, a row that changed since the snapshot, and with `innodb_rollback_on_timeout` a lock wait. */
const TRANSACTION_ENDED = new Set([1213, 1206, 1020, 1205]);

export function parseFault(packet: Buffer, start: number, end: number): Fault {
  const [, state = 'HY000', message = ''] =
    /^(?:#(\w{5}))?(.*)$/s.exec(packet.toString('utf8', start + 3, end)) ?? [];
  return { number: packet.readUInt16LE(start + 1), state, message };
}

export function endsSession({ number }: Fault): boolean {
  return SESSION_ENDED.has(number);
}

/** Whether the server may have rolled back the whole transaction by itself. */
export function mayEndTransaction(fault: Fault | undefined): boolean {
  return fault !== undefined && TRANSACTION_ENDED.has(fault.number);
}

export function isNotPreparable({ number }: Fault): boolean {
  return NOT_PREPARABLE.has(number);
}

/** Behind one address, a new connection may reach a server that takes writes. */
export function isFromReplica({ number }: Fault): boolean {
  return SERVER_IS_READ_ONLY.has(number);
}

export function faultError({ number, state, message }: Fault, access: Call['access']): Error {
  if (number === READ_ONLY_TRANSACTION && access === 'read') return writeRefused(message);
  return new SqlError(`Error ${number} (${state}): ${message}`, String(number));
}
