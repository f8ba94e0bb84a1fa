import { getSystemErrorMap } from 'node:util';
import type { Call } from '../core/call.js';
import { AgentError } from '../core/errors.js';
import type { Roots } from './roots.js';

/** The system's refusal as an error that the model can act on. Any other error is given back. */
export function explained(error: unknown, roots: Roots): unknown {
  const { errno, syscall, path, code } = (error ?? {}) as NodeJS.ErrnoException;
  const reason = syscall && errno !== undefined && getSystemErrorMap().get(errno)?.[1];
  if (!reason) return error;
  return new AgentError(`${path ? roots.shown(path) : syscall}: ${reason} (${code}).`, { cause: error });
}

/** Why one item of a batch failed. What must end the whole call is thrown again. */
export function failureText(error: unknown, roots: Roots, call: Call): string {
  call.cancellation.throwIfCancelled();
  const known = explained(error, roots);
  if (known instanceof AgentError && known.code !== 'write-refused') return known.message;
  throw error;
}
