import * as v from 'valibot';
import { type ConfigOf, described, httpUrl, secret, text } from '../core/fields.js';

const commonFields = {
  type: v.string(),
  mcpEnabled: described(v.optional(v.boolean()), 'Require a bearer token from this service on all of /mcp.'),
  scopesRequired: described(v.optional(v.array(text()), []), 'Scopes that every bearer token must hold.'),
};

export const AUTH_FIELDS = {
  generic: {
    ...commonFields,
    audience: text(),
    authorizationServer: described(httpUrl(), "The issuer's URL, under which its metadata is found."),
    introspectionEndpoint: v.optional(httpUrl()),
    introspectionMethod: v.optional(v.picklist(['POST', 'GET'])),
    introspectionParamName: v.optional(text()),
    introspectionClientId: described(v.optional(text()), 'For an endpoint that wants its caller to sign in.'),
    introspectionClientSecret: v.optional(secret()),
  },
  google: { ...commonFields, clientId: v.optional(text()), audience: v.optional(text()) },
};

export type GenericConfig = ConfigOf<typeof AUTH_FIELDS.generic>;
export type GoogleConfig = ConfigOf<typeof AUTH_FIELDS.google>;

/** Whom to trust, and for what. */
export interface Trust extends Omit<GenericConfig, 'audience'> {
  readonly audiences: readonly string[];
  /** Accepted besides the issuer that the server's metadata names. */
  readonly otherIssuers?: readonly string[];
}

export function googleTrust({ clientId, audience, ...common }: GoogleConfig): Trust {
  return {
    ...common,
    audiences: [clientId, audience].filter((value) => value !== undefined),
    authorizationServer: 'https://accounts.google.com',
    otherIssuers: ['accounts.google.com'],
    introspectionEndpoint: 'https://oauth2.googleapis.com/tokeninfo',
    introspectionParamName: 'access_token',
  };
}
