import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type Duplex, pipeline } from 'node:stream';
import type { Client } from 'ssh2';
import { messageOf, ServerError } from './errors.js';
import type { Logger } from './log.js';
import { loadDriver } from './package.js';
import type { SshConfig, Tunnel } from './tunnel.js';

const TIMEOUT_MS = 10_000;

export class SshTunnel implements Tunnel {
  #client: Promise<Client> | undefined;
  readonly #forwarders = new Map<string, Promise<Server>>();

  constructor(
    private readonly config: SshConfig,
    private readonly log: Logger,
  ) {}

  async dial(host: string, port: number): Promise<Duplex> {
    const client = await this.#connected();
    return new Promise((resolve, reject) => {
      client.forwardOut('127.0.0.1', 0, host, port, (error, channel) => {
        if (error) reject(new ServerError(`the SSH server cannot reach ${host}:${port}: ${error.message}`));
        else resolve(channel);
      });
    });
  }

  async localPort(host: string, port: number): Promise<number> {
    // A fault of the tunnel itself is reported here, where a driver would see only a closed socket.
    await this.#connected();
    const key = `${host}:${port}`;
    if (!this.#forwarders.has(key)) this.#forwarders.set(key, this.#forward(host, port));
    return ((await this.#forwarders.get(key))?.address() as AddressInfo).port;
  }

  close(): void {
    for (const forwarder of this.#forwarders.values()) void forwarder.then((server) => server.close());
    this.#client?.then((client) => client.end()).catch(() => {});
  }

  async #forward(host: string, port: number): Promise<Server> {
    const server = createServer({ noDelay: true }, (socket) => {
      socket.on('error', () => {});
      this.dial(host, port).then(
        (channel) => pipeline(socket, channel, socket, () => {}),
        (error: unknown) => {
          this.log.warn('the SSH tunnel failed', error);
          socket.destroy();
        },
      );
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server;
  }

  #connected(): Promise<Client> {
    this.#client ??= this.#connect().catch((error: unknown) => {
      this.#client = undefined;
      throw error;
    });
    return this.#client;
  }

  async #connect(): Promise<Client> {
    const { default: ssh2 } = await loadDriver('ssh2', () => import('ssh2'));
    const { host, port, user, privateKey, passphrase, agent = process.env.SSH_AUTH_SOCK } = this.config;
    const trusted = await trustedKeys(this.config);
    let untrusted: string | undefined;
    const client = new ssh2.Client().on('error', (error) =>
      this.log.debug('the SSH connection failed', error),
    );
    // The server must be asked for a kind of key that we know it by.
    const kinds = trusted.flatMap(({ kind }) =>
      kind === 'ssh-rsa' ? ['rsa-sha2-512', 'rsa-sha2-256'] : (kind ?? []),
    );
    const supported = [...new Set(kinds)].filter((kind) =>
      /^(ssh-ed25519|ecdsa-sha2-nistp\d+|rsa-sha2-\d+)$/.test(kind),
    );
    try {
      client.connect({
        ...{ host, port, username: user, readyTimeout: TIMEOUT_MS, keepaliveInterval: TIMEOUT_MS },
        ...(privateKey ? { privateKey: privateKey.reveal(), passphrase: passphrase?.reveal() } : { agent }),
        ...(supported.length > 0 ? { algorithms: { serverHostKey: supported as never } } : {}),
        hostVerifier(key: Buffer) {
          if (!trusted.some((known) => known.fingerprint === fingerprintOf(key)))
            untrusted = fingerprintOf(key);
          return untrusted === undefined;
        },
      });
      await once(client, 'ready');
    } catch (error) {
      client.end();
      const cause = untrusted
        ? `its host key ${untrusted} is not trusted; if it is right, add it to known_hosts or set ssh.hostKey`
        : messageOf(error);
      throw new ServerError(`unable to open the SSH tunnel through ${host}: ${cause}`);
    }
    client.setNoDelay(true).once('close', () => {
      this.#client = undefined;
    });
    return client;
  }
}

function fingerprintOf(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}

async function trustedKeys({
  host,
  port,
  hostKey,
  knownHosts,
}: SshConfig): Promise<{ kind?: string; fingerprint: string }[]> {
  const entry = ([kind, key = '']: string[]) => ({
    kind,
    fingerprint: fingerprintOf(Buffer.from(key, 'base64')),
  });
  if (hostKey)
    return [hostKey.startsWith('SHA256:') ? { fingerprint: hostKey } : entry(hostKey.split(/\s+/))];
  const text = await readFile(knownHosts ?? join(homedir(), '.ssh', 'known_hosts'), 'utf8').catch(() => '');
  const lines = text.split('\n').map((line) => line.trim().split(/\s+/));
  const name = (port === 22 ? host : `[${host}]:${port}`).toLowerCase();
  const names = (pattern: string): boolean => {
    const [, version, salt = '', digest] = pattern.split('|');
    return version === '1'
      ? createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64') === digest
      : pattern === name;
  };
  const revoked = lines
    .filter(([marker]) => marker === '@revoked')
    .map((line) => entry(line.slice(2)).fingerprint);
  return lines
    .filter(([hosts = '']) => hosts.split(',').some(names))
    .map((line) => entry(line.slice(1)))
    .filter(({ fingerprint }) => !revoked.includes(fingerprint));
}
