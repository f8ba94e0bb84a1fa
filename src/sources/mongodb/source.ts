import { described, secret } from '../../core/fields.js';
import { Secret } from '../../core/secret.js';
import { capability, defineSource } from '../../core/source.js';
import { sshField } from '../../core/tunnel.js';
import { restrictionFields } from '../../sql/access/fields.js';
import type { MongoStore } from './store.js';

export const MONGODB = capability<MongoStore>('mongodb');

/** A MongoDB URI may list several hosts, which `URL` refuses. */
const URI = /^mongodb(?:\+srv)?:\/\/(?:[^:@/]*(?::([^/]*))?@)?[^/?]+(?:\/([^?]*))?/;

/** The database that a URI names, unless it is only there for signing in. */
export function databaseIn(uri: Secret): string | undefined {
  const name = URI.exec(uri.reveal())?.[2];
  return name && name !== 'admin'
    ? (new URLSearchParams(`=${name.replaceAll('+', '%2B')}`).get('') ?? name)
    : undefined;
}

export const mongodb = defineSource({
  type: 'mongodb',
  summary: 'A MongoDB server, replica set or sharded cluster.',
  testedOn: 'MongoDB 8, as a replica set of one member.',
  readOnlyBy:
    'Only find and aggregate are sent, and a pipeline with $out or $merge is refused; the server has no read-only mode.',
  provides: [MONGODB],
  config: {
    uri: described(secret(), 'A mongodb:// or mongodb+srv:// connection string.'),
    ssh: sshField,
    mask: restrictionFields.mask,
    hide: restrictionFields.hide,
  },
  connectsEarly: () => true,
  features: { enforces: ['mask', 'hide'] },
  check({ uri }, report) {
    const [whole, password] = URI.exec(uri.reveal()) ?? [];
    if (!whole) report.error('"uri" must start with mongodb:// or mongodb+srv:// and a host', 'uri');
    // An error may quote the password without the rest.
    if (password) new Secret(password);
  },
  dsn: {
    schemes: ['mongodb', 'mongodb+srv'],
    toConfig: (uri) => ({ uri }),
    tools: {
      search_schema: { type: 'mongodb-search-schema' },
      describe_collection: { type: 'mongodb-describe-collection' },
      find: { type: 'mongodb-execute-find' },
      aggregate: { type: 'mongodb-execute-aggregate' },
    },
  },
  open: async ({ uri, mask, hide }, context) =>
    (await import('./store.js')).MongoStore.open(uri.reveal(), { mask, hide }, context),
});
