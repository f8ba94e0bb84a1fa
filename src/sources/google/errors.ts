import { AgentError } from '../../core/errors.js';
import { replyMessage, serverFailure } from '../../net/rest/errors.js';

/** The `error` of a reply. */
export interface Fault {
  readonly code: number;
  readonly message?: string;
  /** The name of its gRPC code, such as ABORTED. */
  readonly status?: string;
  readonly details?: readonly { readonly retryDelay?: string }[];
  readonly errors?: readonly { readonly reason?: string }[];
}

/** Google turned a request down for what it asked. */
export class GoogleError extends AgentError {
  constructor(
    message: string,
    readonly status: number,
    readonly reason?: string,
    cause?: Fault,
  ) {
    super(message, { code: 'google-error', cause });
  }
}

export function faultOf(status: number, body: string): Fault {
  try {
    // A streaming method wraps its error in an array, and the Prometheus API gives a bare text.
    const { error } = [JSON.parse(body)].flat().at(-1);
    return { ...(typeof error === 'object' ? error : { message: error.toString() }), code: status };
  } catch {
    return { code: status, message: body };
  }
}

const faultBehind = (error: unknown): Fault | undefined => (error as Error).cause as Fault | undefined;

export const isNotFound = (error: unknown): error is GoogleError =>
  error instanceof GoogleError && error.status === 404;
export const isAborted = (error: unknown): boolean =>
  error instanceof GoogleError && faultBehind(error)?.status === 'ABORTED';
export const isInternal = (error: unknown): boolean => faultBehind(error)?.status === 'INTERNAL';

/** In milliseconds, from an error's RetryInfo. Zero without one. */
export function advisedPause(error: unknown): number {
  const delay = faultBehind(error)?.details?.find(({ retryDelay }) => retryDelay)?.retryDelay;
  return Number.parseFloat(delay ?? '0') * 1000;
}

/** `server` is what the message calls whoever answered. */
export function errorFor(server: string, fault: Fault, writes: boolean, usesCallerToken: boolean): Error {
  const { code, message: words = fault.status ?? '' } = fault;
  const message = replyMessage(server, code, words);
  const reason = fault.errors?.[0]?.reason;
  // BigQuery and Compute Engine throttle with 403.
  const status = code < 499 && /^(userR|r)ateLimitExceeded$/.test(reason ?? '') ? 429 : code;
  return (
    serverFailure(status, message, { writes, usesCallerToken, cause: fault }) ??
    new GoogleError(message, code, reason, fault)
  );
}
