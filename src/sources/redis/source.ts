import * as v from 'valibot';
import { type ConfigOf, count, described, secret } from '../../core/fields.js';
import { type ConfigReport, capability, defineSource, type SourceContext } from '../../core/source.js';
import { sshField } from '../../core/tunnel.js';
import { OFF } from '../../net/connection-strings/options.js';
import { parseDsn } from '../../net/dsn.js';
import { type Address, parseAddress } from '../../stores/address.js';
import { nonEmptyList } from '../../stores/fields.js';
import type { RedisClient } from './client.js';

export const REDIS = capability<RedisClient>('redis');

const USUAL_PORT = 6379;

/** What every server that speaks the Redis protocol takes. */
export const loginFields = {
  username: described(v.optional(v.string()), 'The ACL user; default if unset.'),
  password: described(v.optional(secret()), "The user's password."),
  tls: described(
    v.optional(
      v.strictObject({
        enabled: v.optional(v.boolean(), false),
        insecureSkipVerify: v.optional(v.boolean(), false),
      }),
    ),
    "Connect with TLS, checking the server's certificate unless insecureSkipVerify is set.",
  ),
  ssh: sshField,
};

const fields = {
  address: described(
    nonEmptyList(
      v.pipe(
        v.string(),
        v.check((text) => parseAddress(text, USUAL_PORT) !== undefined, 'must be host:port'),
      ),
    ),
    'The server as host:port, or some nodes of a cluster.',
  ),
  ...loginFields,
  database: described(v.optional(count(0)), 'The number of the database; 0 if unset.'),
  useGCPIAM: described(v.optional(v.boolean(), false), 'Sign in to Memorystore with Google credentials.'),
};

export async function openClient(
  addresses: readonly Address[],
  config: ConfigOf<typeof loginFields> & { database?: number | undefined; useGCPIAM?: boolean },
  { tunnel }: SourceContext,
  clustered = false,
): Promise<RedisClient> {
  const { username, password, database, tls } = config;
  const login = config.useGCPIAM
    ? (await import('../google/redis-iam.js')).redisIamLogin
    : async () => ({ username, password: password?.reveal() });
  return new (await import('./client.js')).RedisClient(
    addresses,
    { login, database, tls, tunnel },
    clustered,
  );
}

const addressesOf = (texts: readonly string[]): Address[] =>
  texts.map((text) => parseAddress(text, USUAL_PORT) as Address);

const connectsEarly = ({ useGCPIAM }: ConfigOf<typeof fields>): boolean => !useGCPIAM;

function dsnFor(plain: string, secure: string) {
  return {
    schemes: [plain, secure],
    toConfig(dsn: string) {
      const { scheme, user, password, host = 'localhost', port = USUAL_PORT, path, query } = parseDsn(dsn);
      const address = [`${host.includes(':') ? `[${host}]` : host}:${port}`];
      const { db, username = user, password: given = password, ssl, tls = ssl, ...others } = query;
      const unknown = Object.keys(others).find((name) =>
        /^(ssl|tls|skip_verify|addr|sentinel|master)/i.test(name),
      );
      if (unknown)
        throw new Error(`the connection string's "${unknown}" cannot be honoured: set it in a config`);
      const enabled = scheme === secure || (tls !== undefined && !OFF.test(tls));
      return { address, username, password: given, database: path ?? db, tls: { enabled } };
    },
    tools: { scan_keys: { type: 'redis-scan-keys' }, read_key: { type: 'redis-read-key' } },
  };
}

/** The token opens the whole Google Cloud project, so sending it unencrypted must be a choice. */
function checkTokenTransport({ useGCPIAM, tls }: ConfigOf<typeof fields>, report: ConfigReport): void {
  if (useGCPIAM && !tls)
    report.error(
      'sends a Google access token: set tls.enabled to true, or to false to send it unencrypted',
      'useGCPIAM',
    );
}

const readOnlyBy =
  "Only commands that the server's COMMAND flags as readonly are sent, and a few that touch no key.";

export const redis = defineSource({
  type: 'redis',
  summary: 'A Redis server or cluster, version 6 or later.',
  testedOn: 'Redis 7.0, alone and as a cluster of three.',
  readOnlyBy,
  provides: [REDIS],
  config: {
    ...fields,
    clusterEnabled: described(
      v.optional(v.boolean(), false),
      'Try every address to reach a cluster, not only the first.',
    ),
  },
  check: checkTokenTransport,
  connectsEarly,
  dsn: dsnFor('redis', 'rediss'),
  open: (config, context) => openClient(addressesOf(config.address), config, context, config.clusterEnabled),
});

export const valkey = defineSource({
  type: 'valkey',
  summary: 'A Valkey server or cluster.',
  testedOn: 'Valkey 9, alone and as a cluster of three.',
  readOnlyBy,
  provides: [REDIS],
  config: {
    ...fields,
    disableCache: described(v.optional(v.boolean(), false), 'Has no effect: no reply is ever cached.'),
  },
  check: checkTokenTransport,
  connectsEarly,
  dsn: dsnFor('valkey', 'valkeys'),
  open: (config, context) => openClient(addressesOf(config.address), config, context, true),
});
