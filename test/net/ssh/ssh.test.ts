import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createLogger } from '../../../src/core/log.js';
import { Secret } from '../../../src/core/secret.js';
import { SshTunnel } from '../../../src/net/ssh/ssh-tunnel.js';
import { findProgram, freePort, startServer } from '../../support/programs.js';
import { findPostgres, startPostgres } from '../../support/servers/postgres.js';
import { configOf, runSluice, scratch, startSluice } from '../../support/sluice.js';
import { PASSPHRASE, startSshd } from './ssh-server.js';

const sshd = findProgram('sshd', { debian: 'openssh-server' });

describe.skipIf(!sshd || !findPostgres())('SSH tunnels', () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  let server: Awaited<ReturnType<typeof startSshd>>;
  beforeAll(async () => {
    [postgres, server] = await Promise.all([startPostgres(), startSshd(sshd)]);
  });
  afterAll(() => Promise.all([postgres?.stop(), server?.stop()]));

  const key = (name) => ({ privateKeyFile: server.folder.file(name) });
  const pinned = () => ({ hostKey: server.fingerprint('host') });
  const hostName = () => `[127.0.0.1]:${server.address.port}`;
  const config = (ssh, source = {}) =>
    configOf(
      { ...postgres.source, connectTimeout: 50, ...source, ssh: { ...server.address, ...ssh } },
      { sql: { kind: 'sql-execute' } },
    );

  /** What a query through the tunnel prints. */
  async function query(ssh, source = {}) {
    const { stdout, stderr } = await runSluice(
      ['invoke', 'sql', '{"sql":"SELECT 7 AS seven"}', '--config', 't.yaml'],
      {
        files: { 't.yaml': config(ssh, source) },
        env: { SSH_AUTH_SOCK: '', HOME: server.folder.path },
      },
    );
    return stdout + stderr;
  }
  const ANSWER = '"seven": 7';

  test.concurrent('signs in with a key, with or without a passphrase', async () => {
    expect(await query({ ...key('plain'), ...pinned() })).toContain(ANSWER);
    expect(
      await query({ ...key('locked'), passphrase: PASSPHRASE, hostKey: server.publicKey('host') }),
    ).toContain(ANSWER);
  });

  /** A home whose SSH config reaches the server as `inner`, by way of itself as `outer`. */
  function homeWithConfig(more = '') {
    const home = scratch();
    const { port, user } = server.address;
    const known = home.write('known', `the-server ${server.publicKey('host')}\n`);
    const common = `Host *\n HostName 127.0.0.1\n Port ${port}\n User ${user}\n HostKeyAlias the-server\n UserKnownHostsFile ${known}\n`;
    const keys = ['locked', 'stranger', 'plain'].map((name) => ` IdentityFile ${server.folder.file(name)}\n`);
    home.write('.ssh/config', `${more}\nHost inner\n ProxyJump outer\n${common}${keys.join('')}`);
    return home;
  }

  async function queryFrom(home, ssh) {
    const { user, password, port } = postgres.login;
    const source =
      typeof ssh === 'string'
        ? ['--dsn', `postgres://${user}:${password}@127.0.0.1:${port}/postgres?ssh=${ssh}&connect_timeout=50`]
        : [
            '--config',
            home.write(
              't.yaml',
              configOf(
                { ...postgres.source, connectTimeout: 50, ssh },
                { execute_sql: { kind: 'sql-execute' } },
              ),
            ),
          ];
    const { stdout, stderr } = await runSluice(
      ['invoke', 'execute_sql', '{"sql":"SELECT 7 AS seven"}', ...source],
      {
        env: { SSH_AUTH_SOCK: '', HOME: home.path },
      },
    );
    return stdout + stderr;
  }

  test.concurrent("takes a host, its keys and its jump host from the user's SSH config", async () => {
    using home = homeWithConfig();
    expect(await queryFrom(home, 'inner')).toContain(ANSWER);
    expect(await queryFrom(home, { host: 'inner', jump: 'first,second' })).toContain(ANSWER);
  });

  test.concurrent("checks a jump host's key, and never goes around one", async () => {
    using home = homeWithConfig(
      'Host outer\n HostKeyAlias unknown\nHost proxied\n ProxyCommand false\nHost loop\n ProxyJump back\nHost back\n ProxyJump loop',
    );
    expect(await queryFrom(home, 'inner')).toMatch(
      /at its jump host 127.0.0.1: its host key .* is not trusted/,
    );
    expect(await queryFrom(home, 'proxied')).toContain('Use ProxyJump');
    expect(await queryFrom(home, 'loop')).toContain('in a circle');
  });

  test.concurrent('a hostKey that is no key is a config error, not an impostor', async () => {
    for (const hostKey of [`256 ${server.fingerprint('host')} (ED25519)`, 'SHA256:cut', 'MD5:16:27:ac'])
      expect(await query({ ...key('plain'), hostKey })).toContain('must start with a fingerprint');
  });

  test.concurrent('signs in with an agent', async () => {
    const socket = server.folder.file('agent');
    const agent = await startServer('ssh-agent', ['-D', '-a', socket], { ready: () => statSync(socket) });
    try {
      execFileSync('ssh-add', ['-q', server.folder.file('stranger'), server.folder.file('plain')], {
        env: { ...process.env, SSH_AUTH_SOCK: socket },
      });
      expect(await query({ agent: socket, ...pinned() })).toContain(ANSWER);
    } finally {
      await agent.stop();
    }
  });

  test.concurrent('knows a server by any one of its keys, also in a hashed or patterned known_hosts', async () => {
    expect(await query({ ...key('plain'), hostKey: server.fingerprint('host_ecdsa') })).toContain(ANSWER);
    const hashed = server.folder.write('hashed', `${hostName()} ${server.publicKey('host_ecdsa')}\n`);
    execFileSync('ssh-keygen', ['-H', '-f', hashed], { stdio: 'ignore' });
    expect(await query({ ...key('plain'), knownHosts: hashed })).toContain(ANSWER);
    server.folder.write('patterned', `other,[127.0.0.?]:* ${server.publicKey('host')}\r\n`);
    expect(await query({ ...key('plain'), knownHosts: '~/patterned' })).toContain(ANSWER);
  });

  test.concurrent('refuses a host key that is unknown, changed or revoked', async () => {
    expect(await query(key('plain'))).toContain(`its host key ${server.fingerprint('host')} is not trusted`);
    const changed = server.folder.write('changed', `${hostName()} ${server.publicKey('stranger')}\n`);
    expect(await query({ ...key('plain'), knownHosts: changed })).toContain(
      `is not the one on record in ${changed}`,
    );
    expect(await query({ ...key('plain'), hostKey: server.fingerprint('stranger') })).toContain(
      'is not the one on record',
    );
    const line = `${hostName()} ${server.publicKey('host')}\n`;
    const revoked = server.folder.write('revoked', `${line}@revoked ${line}`);
    expect(await query({ ...key('plain'), knownHosts: revoked })).toContain('is not trusted');
  });

  test.concurrent('names the cause of each other failure', async () => {
    expect(await query({ ...key('stranger'), ...pinned() })).toContain(
      `it did not admit the user "${server.address.user}" with ssh.privateKey`,
    );
    expect(await query(pinned())).toContain('there is no key to sign in with');
    const port = await freePort();
    expect(await query({ ...key('plain'), ...pinned() }, { port })).toContain(
      `the SSH server cannot reach 127.0.0.1:${port}`,
    );
    expect(await query({ ...key('plain'), ...pinned() }, { host: '127.0.0.2' })).toContain('PermitOpen');
  });

  test.concurrent('says why a key cannot be used', async () => {
    const { privateKey: pkcs8 } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const faults = [
      [key('locked'), 'is locked; set ssh.passphrase'],
      [{ ...key('locked'), passphrase: 'wrong' }, 'ssh.passphrase does not open it'],
      [key('plain.pub'), 'is a public key'],
      [{ privateKey: server.folder.file('plain') }, 'a path belongs in ssh.privateKeyFile'],
      [{ privateKey: pkcs8.export({ type: 'pkcs8', format: 'pem' }) }, 'is in PKCS #8 format'],
    ];
    for (const [ssh, fault] of faults) expect(await query({ ...ssh, ...pinned() })).toContain(fault);
  });

  test.concurrent("tries OpenSSH's default keys where there is no config, and names those it could not use", async () => {
    using home = scratch();
    const install = (name, as) => home.write(`.ssh/${as}`, readFileSync(server.folder.file(name), 'utf8'));
    const ssh = { ...server.address, ...pinned() };
    install('locked', 'id_ecdsa');
    install('stranger', 'id_ed25519');
    expect(await queryFrom(home, ssh)).toMatch(/did not admit .* with \S+id_ed25519\. \S+id_ecdsa is locked/);
    install('plain', 'id_ed25519');
    expect(await queryFrom(home, ssh)).toContain(ANSWER);
  });

  test.concurrent("a path starts at the config's folder, or at ~", async () => {
    using home = homeWithConfig();
    home.write('key', readFileSync(server.folder.file('plain'), 'utf8'));
    const ssh = { host: 'outer', privateKeyFile: '~/key', knownHosts: 'known', configFile: '.ssh/config' };
    expect(await queryFrom(home, ssh)).toContain(ANSWER);
  });

  test('carries parallel calls and cancellation, and comes back after the connection is lost', async () => {
    const sockets = [];
    const relay = createServer((socket) => {
      sockets.push(socket);
      pipeline(socket, connect(server.address.port, '127.0.0.1'), socket, () => {});
    }).listen(0, '127.0.0.1');
    await once(relay, 'listening');
    await using sluice = await startSluice(
      config({ ...key('plain'), ...pinned(), port: relay.address().port }),
    );
    const sql = "SELECT repeat('x', 200) AS text FROM generate_series(1, 1000)";
    const answers = await Promise.all(Array.from({ length: 12 }, () => sluice.call('sql', { sql })));
    expect(answers.map((rows) => rows.length)).toEqual(Array(12).fill(1000));
    expect(sockets).toHaveLength(1);

    const meta = { 'sluice/limits': { queryTimeoutMs: 500 } };
    await expect(sluice.call('sql', { sql: 'SELECT pg_sleep(100)' }, { meta })).rejects.toThrow(
      'queryTimeout',
    );
    await expect
      .poll(() => postgres.query("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
      .toEqual([]);

    sockets[0].destroy();
    await expect.poll(() => sluice.call('sql', { sql: 'SELECT 1 AS one' })).toEqual([{ one: 1 }]);
    relay.close();
  });

  test('gives a local port to a driver that takes no socket', async () => {
    const target = createHttpServer((_request, response) => response.end('through')).listen(0, '127.0.0.1');
    await once(target, 'listening');
    const privateKey = new Secret(readFileSync(server.folder.file('plain'), 'utf8'));
    const log = createLogger({ level: 'error', format: 'standard', stdout: false });
    const tunnel = new SshTunnel({ ...server.address, ...pinned(), privateKey }, { log, directory: '.' });
    const port = await tunnel.localPort('127.0.0.1', target.address().port);
    expect(await (await fetch(`http://127.0.0.1:${port}`)).text()).toBe('through');
    tunnel.close();
    target.close();
    await expect(tunnel.dial('127.0.0.1', port)).rejects.toThrow('was closed');
  });
});
