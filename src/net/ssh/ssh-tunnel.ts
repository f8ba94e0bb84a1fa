import { once } from 'node:events';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import type { Client, ServerHostKeyAlgorithm } from 'ssh2';
import { messageOf, ServerError } from '../../core/errors.js';
import type { SourceContext } from '../../core/source.js';
import type { SshConfig, Tunnel } from '../../core/tunnel.js';
import { loadDriver } from '../../util/package.js';
import { loginsAt } from './keys.js';
import { fingerprintOf, trustedKeys } from './known-hosts.js';
import { type Hop, routeOf } from './route.js';

const TIMEOUT_MS = 10_000;
/** SSH_OPEN_ADMINISTRATIVELY_PROHIBITED, of RFC 4254. */
const PROHIBITED = 1;
/** By the kind of host key. */
const ALGORITHMS: Readonly<Record<string, ServerHostKeyAlgorithm[]>> = {
  'ssh-ed25519': ['ssh-ed25519'],
  'ecdsa-sha2-nistp256': ['ecdsa-sha2-nistp256'],
  'ssh-rsa': ['rsa-sha2-512', 'rsa-sha2-256'],
  'ecdsa-sha2-nistp384': ['ecdsa-sha2-nistp384'],
  'ecdsa-sha2-nistp521': ['ecdsa-sha2-nistp521'],
};

export class SshTunnel implements Tunnel {
  #client: Promise<Client> | undefined;
  #closed = false;
  readonly #forwarders = new Map<string, Promise<Server>>();

  constructor(
    private readonly config: SshConfig,
    private readonly context: Pick<SourceContext, 'log' | 'directory'>,
  ) {}

  async dial(host: string, port: number): Promise<Duplex> {
    return channelTo(await this.#connected(), host, port);
  }

  async localPort(host: string, port: number): Promise<number> {
    // A fault of the tunnel itself is reported here, where a driver would see only a closed socket.
    await this.#connected();
    const key = `${host}:${port}`;
    const forwarder = this.#forwarders.get(key) ?? this.#forward(host, port);
    this.#forwarders.set(key, forwarder);
    return ((await forwarder).address() as AddressInfo).port;
  }

  close(): void {
    this.#closed = true;
    for (const forwarder of this.#forwarders.values()) void forwarder.then((server) => server.close());
    this.#client?.then((client) => client.end()).catch(() => {});
  }

  async #forward(host: string, port: number): Promise<Server> {
    const server = createServer({ noDelay: true }, (socket) => {
      socket.on('error', () => {});
      this.dial(host, port).then(
        (channel) => pipeline(socket, channel, socket, () => {}),
        (error: unknown) => {
          this.context.log.warn('the SSH tunnel failed', error);
          socket.destroy();
        },
      );
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server;
  }

  #connected(): Promise<Client> {
    if (this.#closed) return Promise.reject(new ServerError('the SSH tunnel was closed'));
    const forget = (): void => {
      this.#client = undefined;
    };
    this.#client ??= this.#connect().then(
      (client) => client.once('close', forget),
      (error: unknown) => {
        forget();
        if (error instanceof ServerError) throw error;
        throw new ServerError(
          `unable to open the SSH tunnel through ${this.config.host}: ${messageOf(error)}`,
        );
      },
    );
    return this.#client;
  }

  async #connect(): Promise<Client> {
    const route = await routeOf(this.config, this.context.directory);
    let client: Client | undefined;
    for (const hop of route) {
      const jumpHost = client;
      try {
        client = await this.#connectTo(hop, jumpHost);
      } catch (error) {
        jumpHost?.end();
        throw hop === route.at(-1) ? error : new Error(`at its jump host ${hop.host}: ${messageOf(error)}`);
      }
      client.setNoDelay(true).once('close', () => jumpHost?.end());
    }
    return client as Client;
  }

  async #connectTo(hop: Hop, jumpHost: Client | undefined): Promise<Client> {
    const trusted = await trustedKeys(hop);
    // A server has several keys, and must be asked for the kind that we know it by. A fingerprint does not tell.
    const kinds = Object.keys(ALGORITHMS).filter((known) =>
      trusted.some(({ kind = known }) => kind === known),
    );
    const offered: string[] = [];
    const isTrusted = (key: Buffer): boolean => {
      const fingerprint = fingerprintOf(key);
      const known = trusted.some((candidate) => candidate.fingerprint === fingerprint);
      if (!known) offered.push(fingerprint);
      return known;
    };
    for (const kind of kinds.length > 0 ? kinds : [undefined]) {
      try {
        return await this.#signIn(
          hop,
          jumpHost,
          kind === undefined ? undefined : ALGORITHMS[kind],
          isTrusted,
        );
      } catch (error) {
        if (!/host denied|no matching host key/i.test(messageOf(error))) throw error;
      }
    }
    if (offered.length === 0) throw new Error('it has no host key of a kind that is on record for it');
    throw new Error(
      trusted.length > 0
        ? `its host key ${offered[0]} is not the one on record in ${hop.hostKey ? 'ssh.hostKey' : hop.knownHostsFiles.join(' or ')}. Another machine may be posing as it`
        : `its host key ${offered[0]} is not trusted; if it is right, add it to known_hosts or set ssh.hostKey`,
    );
  }

  async #signIn(
    hop: Hop,
    jumpHost: Client | undefined,
    serverHostKey: ServerHostKeyAlgorithm[] | undefined,
    hostVerifier: (key: Buffer) => boolean,
  ): Promise<Client> {
    const { default: ssh2 } = await loadDriver('ssh2', () => import('ssh2'));
    const { host, port, user } = hop;
    const { methods: authHandler, refusal } = loginsAt(hop, this.config, ssh2.utils.parseKey);
    const sock = jumpHost && (await channelTo(jumpHost, host, port));
    const client = new ssh2.Client().on('error', (error) =>
      this.context.log.debug('the SSH connection failed', error),
    );
    try {
      await new Promise<void>((resolve, reject) => {
        client.once('ready', resolve).once('error', reject);
        client.once('close', () => reject(new Error('the server closed the connection')));
        client.connect({
          ...{
            host,
            port,
            username: user,
            hostVerifier,
            readyTimeout: TIMEOUT_MS,
            keepaliveInterval: TIMEOUT_MS,
          },
          authHandler,
          ...(sock && { sock }),
          ...(serverHostKey && { algorithms: { serverHostKey } }),
        });
      });
      return client;
    } catch (error) {
      client.end();
      throw /authentication methods failed/.test(messageOf(error)) ? new Error(refusal) : error;
    }
  }
}

function channelTo(client: Client, host: string, port: number): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    client.forwardOut('127.0.0.1', 0, host, port, (error, channel) => {
      if (!error) return resolve(channel);
      const why =
        (error as { reason?: unknown }).reason === PROHIBITED
          ? 'it does not allow that. See its AllowTcpForwarding and PermitOpen, and the options of the key in authorized_keys'
          : error.message;
      reject(new ServerError(`the SSH server cannot reach ${host}:${port}: ${why}`));
    });
  });
}
