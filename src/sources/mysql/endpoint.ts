import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { isAbsolute } from 'node:path';
import type { Duplex } from 'node:stream';
import type { SslOptions } from 'mysql2';
import type { SourceContext } from '../../core/source.js';
import { parseDuration } from '../../core/units.js';
import { DRIVER_TLS_MODES, type ServerConfig, type SslMode } from './config.js';

/** Everything needed to open a session. A managed service supplies its own `dial`. */
export interface MysqlEndpoint {
  readonly sourceName: string;
  /** The name to check the server's certificate against. */
  readonly host: string;
  readonly database: string | undefined;
  readonly user: string;
  password(): string | Promise<string>;
  dial(signal: AbortSignal): Promise<Duplex>;
  /** What to try, in order; false is no TLS. */
  tls(): readonly (SslOptions | false)[];
  /** Whether the server may ask for the password itself, as IAM and LDAP logins do. */
  readonly cleartextPassword: boolean;
  readonly connectTimeout: number;
  readonly programName: string;
  /** Session variables, each with its value as SQL. */
  readonly settings: Readonly<Record<string, string>>;
}

/** Parameters that Go's driver keeps for itself; it sets the rest as session variables. */
const DRIVER_PARAMETER =
  /^(allow[A-Z]\w+|charset|checkConnLiveness|clientFoundRows|collation|columnsWithAlias|compress|connectionAttributes|interpolateParams|loc|maxAllowedPacket|multiStatements|parseTime|readTimeout|rejectReadOnly|serverPubKey|timeTruncate|timeout|tls|writeTimeout)$/;

export function serverEndpoint(config: ServerConfig, context: SourceContext): MysqlEndpoint {
  const { host, port, queryParams } = config;
  const { collation, timeout = '10s' } = queryParams;
  const settings = Object.entries(queryParams).filter(([name]) => !DRIVER_PARAMETER.test(name));
  // Rows are copied as UTF-8, so no other character set can be had.
  if (collation?.startsWith('utf8mb4_')) settings.push(['collation_connection', collation]);
  return {
    sourceName: context.name,
    host,
    database: config.database || undefined,
    user: config.user,
    password: () => config.password.reveal(),
    async dial(signal) {
      if (context.tunnel) return context.tunnel.dial(host, port);
      const socket = isAbsolute(host)
        ? connect({ path: host })
        : connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 });
      await once(socket, 'connect', { signal }).catch((error: unknown) => {
        socket.destroy();
        throw error;
      });
      return socket;
    },
    tls: () => tlsAttempts(config),
    cleartextPassword: queryParams.allowCleartextPasswords === 'true',
    connectTimeout: config.connectTimeout ? config.connectTimeout * 1000 : parseDuration(timeout) || 10_000,
    programName: context.userAgent,
    settings: Object.fromEntries(settings),
  };
}

function sslModeOf({ sslmode, queryParams, sslrootcert, host }: ServerConfig): SslMode {
  const chosen = sslmode ?? DRIVER_TLS_MODES.get(queryParams.tls ?? '');
  if (chosen) return chosen;
  if (sslrootcert) return sslrootcert === 'system' ? 'verify-full' : 'verify-ca';
  // Nothing lies between two processes of one machine, so TLS is used only if the server insists.
  return isAbsolute(host) || /^(localhost|127(\.\d+){3}|::1)$/.test(host) ? 'allow' : 'prefer';
}

/** Files are read for each connection, so that renewed certificates need no restart. */
function tlsAttempts(config: ServerConfig): (SslOptions | false)[] {
  const mode = sslModeOf(config);
  if (mode === 'disable') return [false];
  const { sslrootcert, sslcert, sslkey } = config;
  const tls: SslOptions = {
    ...(sslrootcert && sslrootcert !== 'system' && { ca: readFileSync(sslrootcert) }),
    ...(sslcert && { cert: readFileSync(sslcert) }),
    ...(sslkey && { key: readFileSync(sslkey) }),
    rejectUnauthorized: mode.startsWith('verify') || (mode === 'require' && sslrootcert !== undefined),
    verifyIdentity: mode === 'verify-full',
  };
  return mode === 'allow' ? [false, tls] : mode === 'prefer' ? [tls, false] : [tls];
}
