import type { Caller } from '../core/call.js';
import { type AuthServices, NO_CLAIMS, subjectOf } from './services.js';

/** What a transport knows of a caller before any token is checked. */
export type Contact = Pick<Caller, 'transport' | 'headers' | 'bound'> & {
  readonly address?: string | undefined;
};

export function anonymous({ transport, headers, bound, address = 'local' }: Contact): Caller {
  return { transport, headers, bound, id: address, claims: NO_CLAIMS };
}

export function identify(auth: AuthServices, contact: Contact): Caller | Promise<Caller> {
  const caller = anonymous(contact);
  if (auth.services.length === 0) return caller;
  return auth
    .verify(contact.headers)
    .then((claims) => ({ ...caller, claims, id: subjectOf(claims) ?? caller.id }));
}
