import * as v from 'valibot';
import { type ConfigOf, described, secret, text } from '../../core/fields.js';

export const NOT_YET_RUN = 'not yet run against Google Cloud.';
export const ON_STAND_IN = `A stand-in that is checked against Google's API definitions; ${NOT_YET_RUN}`;
export const ON_EMULATOR = `Google's emulator, and a stand-in for what that lacks; ${NOT_YET_RUN}`;

export const endpointField = described(
  v.optional(v.pipe(text(), v.regex(/^(https?:\/\/)?[^\s/?#]+(\/[^\s?#]*)?$/, 'must be a host or a URL'))),
  "The root URL of the source's API. With {service} in it, the root of every API that the source calls.",
);

/** A list, or one text with commas, as an environment variable gives it. */
export const commaList = (): v.GenericSchema<string | string[], string[]> =>
  v.pipe(
    v.union([v.string(), v.array(text())]),
    v.transform((value) =>
      (typeof value === 'string' ? value.split(',') : value).map((item) => item.trim()).filter(Boolean),
    ),
  );

/** Who Sluice is to Google, and where Google is. */
export const googleFields = {
  credentials: described(
    v.optional(secret()),
    'The JSON of a key or of an external account. Application Default Credentials if unset.',
  ),
  impersonateServiceAccount: described(v.optional(text()), 'The email of a service account to act as.'),
  quotaProject: described(v.optional(text()), 'The project whose quota the requests use.'),
  apiEndpoint: endpointField,
};

export const clientOAuthField = described(
  v.optional(v.boolean()),
  "Use each caller's own access token, from the Authorization header.",
);

export const projectField = described(text(), 'The ID of the Google Cloud project.');

export type GoogleConfig = Partial<ConfigOf<typeof googleFields>> & {
  /** True for the Authorization header, or the name of another. */
  readonly useClientOAuth?: boolean | string | undefined;
  readonly scopes?: readonly string[] | undefined;
};
