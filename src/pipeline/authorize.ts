import type { Caller, Claims } from '../core/call.js';
import { AccessDenied } from '../core/errors.js';
import type { ServedTool } from './served-tool.js';

export function scopesOf({ scope }: Claims): string[] {
  return typeof scope === 'string' ? scope.split(' ') : Array.isArray(scope) ? scope.map(String) : [];
}

export function authorize({ authRequired, scopesRequired }: ServedTool, { claims }: Caller): void {
  if (authRequired.length === 0 && scopesRequired.length === 0) return;
  // Scopes count only from a service that the tool accepts, and all from one token.
  const accepted = [...claims].filter(
    ([service]) => authRequired.length === 0 || authRequired.includes(service),
  );
  if (accepted.length === 0) {
    throw new AccessDenied('unauthorized Tool call: Please make sure you specify correct auth headers', 401);
  }
  if (accepted.some(([, token]) => scopesRequired.every((scope) => scopesOf(token).includes(scope)))) return;
  throw new AccessDenied(
    `insufficient scopes: this tool needs ${scopesRequired.join(' ')}`,
    403,
    scopesRequired,
  );
}
