import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { isAbsolute, join } from 'node:path';
import type { Duplex } from 'node:stream';
import type { ConnectionOptions } from 'node:tls';
import { ServerError } from '../../core/errors.js';
import { Secret } from '../../core/secret.js';
import type { SourceContext } from '../../core/source.js';
import { type ServerConfig, SSL_MODES } from './config.js';

/** Everything needed to open a session. A managed service or a tunnel supplies its own `dial`. */
export interface PostgresEndpoint {
  readonly sourceName: string;
  /** The name to check the server's certificate against. */
  readonly host: string;
  readonly database: string;
  readonly user: string;
  password(): string | Promise<string>;
  dial(signal: AbortSignal): Promise<Duplex>;
  /** What to try, in order; false is no TLS. */
  tls(): readonly (ConnectionOptions | false)[];
  readonly connectTimeout: number;
  /** Settings for the start-up message. */
  readonly settings: Readonly<Record<string, string>>;
}

/** Parameters that libpq or pgx keep for themselves; the rest are server settings. */
const CLIENT_PARAMETER =
  /^(ssl\w*|pool_\w+|\w+_cache_capacity|default_query_exec_mode|connect_timeout|channel_binding|gssencmode|target_session_attrs|keepalives\w*|pgbouncer|host|port)$/;

export function serverEndpoint(config: ServerConfig, context: SourceContext): PostgresEndpoint {
  const { host, port, queryParams } = config;
  const path = isAbsolute(host) ? join(host, `.s.PGSQL.${port}`) : undefined;
  const settings = Object.entries(queryParams).filter(([name]) => !CLIENT_PARAMETER.test(name));
  return {
    sourceName: context.name,
    host,
    database: config.database,
    user: config.user,
    password: () => config.password.reveal(),
    async dial(signal) {
      if (context.tunnel) return context.tunnel.dial(host, port);
      const socket = path
        ? connect({ path })
        : connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 });
      await once(socket, 'connect', { signal }).catch((error: unknown) => {
        socket.destroy();
        throw error;
      });
      return socket;
    },
    tls: () => (path ? [false] : tlsAttempts(config)),
    connectTimeout: (config.connectTimeout ?? (Number(queryParams.connect_timeout) || 10)) * 1000,
    settings: { application_name: context.userAgent, ...Object.fromEntries(settings) },
  };
}

/** Files are read for each connection, so that renewed certificates need no restart. */
function tlsAttempts(config: ServerConfig): (ConnectionOptions | false)[] {
  const setting = (name: 'sslmode' | 'sslrootcert' | 'sslcert' | 'sslkey'): string | undefined =>
    config[name] ?? config.queryParams[name] ?? process.env[`PG${name.toUpperCase()}`];
  const read = (file: string | undefined): Buffer | undefined => (file ? readFileSync(file) : undefined);
  const roots = setting('sslrootcert');
  const mode = setting('sslmode') ?? (roots === 'system' ? 'verify-full' : 'prefer');
  if (!SSL_MODES.some((known) => known === mode))
    throw new ServerError(`sslmode must be one of ${SSL_MODES.join(', ')}`);
  if (mode === 'disable') return [false];

  const { sslpassword } = config.queryParams;
  const tls: ConnectionOptions = {
    ca: roots === 'system' ? undefined : read(roots),
    cert: read(setting('sslcert')),
    key: read(setting('sslkey')),
    passphrase: sslpassword && new Secret(sslpassword).reveal(),
    // As in libpq, `require` checks the chain once it is given roots.
    rejectUnauthorized: mode.startsWith('verify') || (mode === 'require' && roots !== undefined),
    ...(mode === 'verify-full' ? {} : { checkServerIdentity: () => undefined }),
  };
  return mode === 'allow' ? [false, tls] : mode === 'prefer' ? [tls, false] : [tls];
}
