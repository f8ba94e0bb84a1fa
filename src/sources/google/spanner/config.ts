import * as v from 'valibot';
import { type ConfigOf, described, text } from '../../../core/fields.js';
import type { ConfigReport } from '../../../core/source.js';
import { path } from '../../../net/rest/paths.js';
import { sqlSourceFields } from '../../../sql/connection/source-fields.js';
import { ownPath } from '../../../util/own-paths.js';
import { clientOAuthField, googleFields } from '../config.js';
import { checkIdentity } from '../credentials.js';
import { checkEmulator, type Emulator, type Endpoint, emulatorAt, isHostAndPort } from '../endpoint.js';

const PROTOS = [
  'google/spanner/v1/spanner.proto',
  'google/spanner/admin/database/v1/spanner_database_admin.proto',
];
const EMULATOR: Emulator = { variable: 'SPANNER_EMULATOR_HOST', port: 9010, protos: PROTOS };

/** Empty is unset, as a variable that has no value leaves it. */
const optionalText = (description: string) => described(v.optional(v.string()), description);

const omniFields = {
  omniEndpoint: described(
    v.optional(
      v.pipe(text(), v.check(isHostAndPort, 'must be a host and a port, such as omni.example.com:15000')),
    ),
    "Spanner Omni's host:port.",
  ),
  omniUsePlainText: described(v.optional(v.boolean()), 'Connect to Spanner Omni without TLS.'),
  omniCaCertificateFile: optionalText(
    "The authority of Spanner Omni's certificate, in PEM. Node's own if unset.",
  ),
  omniClientCertificateFile: optionalText('The certificate to sign in to Spanner Omni with, in PEM.'),
  omniClientKeyFile: optionalText("That certificate's private key, in PEM."),
  omniUsername: optionalText('Refused: sign in with a client certificate.'),
  omniPassword: described(v.optional(v.string()), 'Refused, as omniUsername is.'),
};

export const fields = {
  project: described(
    v.optional(text()),
    'The ID of the Google Cloud project. Required, but for Spanner Omni.',
  ),
  instance: described(v.optional(text()), "The instance's ID. Required, but for Spanner Omni."),
  database: described(text(), "The database's ID."),
  dialect: described(
    v.optional(v.picklist(['googlesql', 'postgresql']), 'googlesql'),
    "The database's dialect.",
  ),
  instanceType: described(
    v.optional(v.picklist(['cloud', 'omni']), 'cloud'),
    'Whether it is in Google Cloud, or is Spanner Omni.',
  ),
  ...omniFields,
  useClientOAuth: clientOAuthField,
  ...googleFields,
  ...sqlSourceFields,
};

export type SpannerConfig = ConfigOf<typeof fields>;
type Field = keyof SpannerConfig;

const TLS_FIELDS = ['omniCaCertificateFile', 'omniClientCertificateFile', 'omniClientKeyFile'] as const;

export function checkConfig(config: SpannerConfig, report: ConfigReport): void {
  const fault = (name: string, why: string): void => report.error(`"${name}" ${why}`, name);
  const refuse = (names: readonly string[], why: string): void => {
    for (const name of names) if (config[name as Field]) fault(name, why);
  };
  if (config.instanceType === 'cloud') {
    for (const name of ['project', 'instance'] as const) if (!config[name]) fault(name, 'is required');
    refuse(Object.keys(omniFields), 'needs instanceType: omni');
    checkIdentity(config, report);
    checkEmulator(EMULATOR, config, report);
    return;
  }
  if (!config.omniEndpoint) fault('omniEndpoint', 'is required with instanceType: omni');
  refuse(['useClientOAuth', ...Object.keys(googleFields)], 'is for Google Cloud, not for Spanner Omni');
  refuse(
    ['omniUsername', 'omniPassword'],
    "cannot be used: Spanner Omni's password sign-in is a protocol of its own, which no library for Node has. Sign in with omniClientCertificateFile and omniClientKeyFile",
  );
  if (config.omniUsePlainText) refuse(TLS_FIELDS, 'cannot be used with omniUsePlainText');
  else if (!config.omniClientKeyFile) refuse(['omniClientCertificateFile'], 'needs omniClientKeyFile');
  else if (!config.omniClientCertificateFile)
    refuse(['omniClientKeyFile'], 'needs omniClientCertificateFile');
  // Before any call, so that no file tool can read it.
  if (config.omniClientKeyFile) ownPath(config.omniClientKeyFile);
}

export function databaseName({ project = 'default', instance = 'default', database }: SpannerConfig): string {
  return path`projects/${project}/instances/${instance}/databases/${database}`;
}

/** Undefined for Google Cloud, which is reached over REST. */
export function endpointOf(config: SpannerConfig): Endpoint | undefined {
  const { omniEndpoint: address, omniUsePlainText } = config;
  if (!address) return emulatorAt(EMULATOR, config);
  const [ca, cert, key] = TLS_FIELDS.map((name) => config[name]);
  return {
    name: 'Spanner Omni',
    address,
    protos: PROTOS,
    tls: omniUsePlainText ? undefined : { ca, cert, key },
    headers: { 'google-cloud-resource-prefix': databaseName(config) },
  };
}
