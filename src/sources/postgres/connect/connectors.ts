import type { Logger } from '../../../core/log.js';
import type { Engine } from '../../../sql/engine.js';
import type { AccessConfig } from '../config.js';
import { type ConnectionOptions, PostgresConnection } from '../connection.js';
import type { HostList, PostgresEndpoint } from '../endpoint.js';
import { HostChooser } from './hosts.js';

type Connectors = Pick<Engine<PostgresConnection>, 'connect' | 'connectToRead' | 'connectTimeout'>;

/** Nothing tells a session that its address now leads to another server, or that a better server is back. */
export const PROVISIONAL_MILLISECONDS = 30_000;

/** How the executor's pools get their connections. With a `log`, a login that is a superuser is warned of. */
export function connectors(
  endpoint: PostgresEndpoint,
  { readUser, readPassword }: Pick<AccessConfig, 'readUser' | 'readPassword'>,
  options: ConnectionOptions,
  log: Logger | undefined,
): Connectors {
  const { hosts = { endpoints: [endpoint], wanted: 'any' }, readHosts } = endpoint;
  const asReader = (server: PostgresEndpoint): PostgresEndpoint =>
    readUser
      ? {
          ...server,
          user: readUser,
          password: () => readPassword?.reveal() || (server.passwordOf?.(readUser) ?? ''),
        }
      : server;
  const { endpoints, fallbacks = [], ...rules } = readHosts ?? hosts;
  const forReads = { ...rules, endpoints: endpoints.map(asReader), fallbacks: fallbacks.map(asReader) };
  return {
    connect: connector(hosts, options, log),
    connectToRead: readUser || readHosts ? connector(forReads, options, log) : undefined,
    // A backstop only: each sign-in keeps to the endpoint's time, and says more.
    connectTimeout: (endpoints.length + fallbacks.length + 1) * endpoint.connectTimeout,
  };
}

function connector(
  list: HostList,
  options: ConnectionOptions,
  log: Logger | undefined,
): () => Promise<PostgresConnection> {
  const chooser = new HostChooser(list);
  let warnedOfSuperuser = false;
  let usesFallback = false;
  return async () => {
    const { session, endpoint, isFirstChoice, skipped } = await chooser.connect();
    const source = `source "${endpoint.sourceName}"`;
    if (session.isSuperuser && !warnedOfSuperuser)
      log?.warn(`${source} signs in as a superuser. "sluice doctor" prints the SQL for a narrower login.`);
    warnedOfSuperuser ||= session.isSuperuser;
    const isFallback = list.fallbacks?.includes(endpoint) === true;
    if (isFallback && !usesFallback)
      log?.warn(
        `${source} cannot reach its readHost, and reads from ${endpoint.host}:${endpoint.port} meanwhile. ${skipped.join('; ')}`.trimEnd(),
      );
    usesFallback = isFallback;
    const isProvisional = session.isStandby || !isFirstChoice;
    const expiresAt = isProvisional ? Date.now() + PROVISIONAL_MILLISECONDS : undefined;
    return new PostgresConnection(session, endpoint, { ...options, expiresAt });
  };
}
