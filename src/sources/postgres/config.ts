import * as v from 'valibot';
import { type ConfigOf, count, described, port, secret, stringMap, text } from '../../core/fields.js';
import { DEFAULT_POOL_SIZE } from '../../core/pool.js';
import { sshField } from '../../core/tunnel.js';
import { sqlSourceFields } from '../../sql/source-fields.js';

export const SSL_MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;
const EXEC_MODES = ['cache_statement', 'cache_describe', 'describe_exec', 'exec', 'simple_protocol'] as const;

/** How Sluice uses a Postgres-compatible database, however it is reached. */
export const sessionFields = {
  maxConnections: described(
    v.optional(count(1, 1000)),
    `The size of the pool; ${DEFAULT_POOL_SIZE} if unset.`,
  ),
  queryExecMode: described(
    v.optional(v.picklist(EXEC_MODES)),
    'Any mode but cache_statement turns named prepared statements off. Behind a pooler they are off anyway.',
  ),
  ...sqlSourceFields,
};

/** How a server is reached over TCP or a Unix socket. */
export const serverFields = {
  host: described(text(), 'A host name, an address, or the folder of a Unix socket.'),
  port: v.optional(port(), 5432),
  database: text(),
  user: text(),
  password: v.optional(secret(), ''),
  queryParams: described(
    v.optional(stringMap(), {}),
    'Connection parameters as in a libpq URL, and server settings.',
  ),
  connectTimeout: described(v.optional(count(1, 3600)), 'Seconds to wait for a connection; 10 if unset.'),
  ssh: sshField,
  sslmode: described(v.optional(v.picklist(SSL_MODES)), 'As in libpq; prefer if unset.'),
  sslrootcert: described(v.optional(text()), 'A file of trusted certificates, or "system".'),
  sslcert: described(v.optional(text()), 'The file of a client certificate.'),
  sslkey: described(v.optional(text()), "The file of the client certificate's key."),
};

export type SessionConfig = ConfigOf<typeof sessionFields>;
export type ServerConfig = ConfigOf<typeof serverFields>;
