import * as v from 'valibot';
import { type ConfigOf, count, described, port, secret, text } from '../../core/fields.js';
import { DEFAULT_POOL_SIZE } from '../../core/pool.js';
import { sshField } from '../../core/tunnel.js';
import { guardFields } from '../../sql/access-fields.js';
import { sqlSourceFields } from '../../sql/source-fields.js';

export const fields = {
  host: described(text(), 'A host name or an address.'),
  port: described(
    v.optional(port()),
    'That of the HTTP interface; 8443 for https and 8123 for http if unset.',
  ),
  database: described(
    v.optional(text(), 'default'),
    'The database in which unqualified names are looked up.',
  ),
  user: described(v.optional(text(), 'default'), 'The login.'),
  password: described(v.optional(secret(), ''), "The login's password."),
  protocol: described(v.optional(v.picklist(['http', 'https']), 'https'), 'Whether to use TLS.'),
  secure: described(v.optional(v.boolean()), 'Use https, whatever protocol says.'),
  sslrootcert: described(v.optional(text()), "A file of certificates to trust in place of the system's."),
  sslcert: described(v.optional(text()), 'The file of a client certificate.'),
  sslkey: described(v.optional(text()), "The file of the client certificate's key."),
  ssh: sshField,
  maxConnections: described(
    v.optional(count(1, 1000)),
    `The most queries that run at once; ${DEFAULT_POOL_SIZE} if unset.`,
  ),
  allowHostAccess: guardFields.allowHostAccess,
  ...sqlSourceFields,
};

export type ClickhouseConfig = ConfigOf<typeof fields>;
