import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Secret } from '../../../src/core/secret.js';
import { createSluice } from '../../../src/index.js';
import { serverEndpoint } from '../../../src/sources/postgres/endpoint.js';
import { signIn } from '../../../src/sources/postgres/protocol/sign-in.js';
import { dial } from '../../../src/sql/connection/server-endpoint.js';
import { freePort, UNPRIVILEGED } from '../../support/programs.js';
import { findPostgres, PASSWORD, startPostgres } from '../../support/servers/postgres.js';
import { configOf, parameter, runSluice, startSluice, textOf } from '../../support/sluice.js';

const fixed = (statement, rest = {}) => ({ kind: 'postgres-sql', statement, ...rest });

describe.skipIf(!findPostgres())('Postgres connections', () => {
  let postgres;
  const file = (name) => join(postgres.folder, 'data', name);
  const PASSWORDS = { odd: '!r7@x/#%41: $&', digits: '007123' };
  beforeAll(async () => {
    postgres = await startPostgres({
      settings: { ssl: 'on', ssl_ca_file: 'client.crt' },
      prepare(data) {
        for (const [name, subject] of [
          ['server', 'localhost'],
          ['client', 'certified'],
        ]) {
          const flags = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${subject} -keyout ${name}.key -out ${name}.crt`;
          execFileSync('openssl', flags.split(' '), { cwd: data, stdio: 'ignore', ...UNPRIVILEGED });
        }
        const rules = [
          'local all all scram-sha-256',
          'hostssl all certified all cert',
          'host all directory all password',
          'hostnossl all odd all reject',
          'host all all all scram-sha-256',
        ];
        writeFileSync(join(data, 'pg_hba.conf'), `${rules.join('\n')}\n`);
      },
    });
    const roles = Object.entries(PASSWORDS).map(
      ([name, password]) => `CREATE ROLE ${name} LOGIN PASSWORD '${password}';`,
    );
    await postgres.query(`${roles.join('')} CREATE ROLE certified LOGIN; CREATE ROLE directory LOGIN PASSWORD 'p'; CREATE TABLE t (id int, archived bool DEFAULT false);
      INSERT INTO t SELECT generate_series(1, 100);
      CREATE FUNCTION archive(n int) RETURNS int LANGUAGE sql AS 'UPDATE t SET archived = true WHERE id = n RETURNING id';
      CREATE FUNCTION lock_it() RETURNS void LANGUAGE sql AS 'SELECT pg_advisory_lock(7)'`);
  });
  afterAll(() => postgres.stop());

  test("takes up a login's new defaults once its connection is five minutes old", async () => {
    await postgres.query(
      "CREATE ROLE traveller LOGIN PASSWORD 'p'; ALTER ROLE traveller SET work_mem = '5MB'",
    );
    const source = { ...postgres.source, user: 'traveller', password: 'p', maxConnections: 1 };
    const config = configOf(source, { memory: fixed('SHOW work_mem') });
    await using sluice = await createSluice({ config, auditLog: 'off' });
    const memory = await sluice.loadTool('memory');
    expect(await memory.rows({})).toEqual([{ work_mem: '5MB' }]);
    await postgres.query("ALTER ROLE traveller SET work_mem = '6MB'");
    vi.setSystemTime(Date.now() + 301_000);
    onTestFinished(() => void vi.useRealTimers());
    await memory.rows({});
    expect(await memory.rows({})).toEqual([{ work_mem: '6MB' }]);
  });

  async function encrypted(overrides, env = {}) {
    const config = configOf(
      { ...postgres.source, ...overrides },
      { t: fixed('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()') },
    );
    const text = JSON.stringify(config).replace('"${PW}"', '${PW}');
    const { stdout, stderr } = await runSluice(['--config', 'c.yaml', 'invoke', 't'], {
      files: { 'c.yaml': text },
      env,
    });
    return stdout ? JSON.parse(stdout)[0].ssl : stderr;
  }

  test.for(Object.entries(PASSWORDS))(
    'signs in as %s with an unquoted variable, over TLS by default',
    async ([user, PW]) => {
      expect(await encrypted({ user, password: '${PW}' }, { PW })).toBe(true);
    },
  );

  test('follows sslmode as libpq does', async () => {
    expect(await encrypted({ sslmode: 'disable' })).toBe(false);
    expect(await encrypted({ queryParams: { sslmode: 'require' } })).toBe(true);
    expect(await encrypted({ sslmode: 'allow', user: 'odd', password: PASSWORDS.odd })).toBe(true);
    expect(await encrypted({ sslmode: 'verify-full', host: 'localhost' })).toMatch(/self-signed/);
    expect(
      await encrypted({ sslmode: 'verify-full', host: 'localhost', sslrootcert: file('server.crt') }),
    ).toBe(true);
    expect(await encrypted({ sslmode: 'verify-full', sslrootcert: file('server.crt') })).toMatch(
      /does not match/,
    );
    expect(await encrypted({ sslmode: 'verify-ca', sslrootcert: file('server.crt') })).toBe(true);
    expect(
      await encrypted({
        user: 'certified',
        password: '',
        sslcert: file('client.crt'),
        sslkey: file('client.key'),
      }),
    ).toBe(true);
  });

  test('channel_binding=require refuses a sign-in that is not bound to TLS', async () => {
    const queryParams = { channel_binding: 'require' };
    expect(await encrypted({ queryParams })).toBe(true);
    expect(await encrypted({ queryParams, sslmode: 'disable' })).toMatch(/did not bind the sign-in/);
    const certified = { user: 'certified', sslcert: file('client.crt'), sslkey: file('client.key') };
    expect(await encrypted({ queryParams, ...certified })).toMatch(/did not bind the sign-in/);
  });

  test('sends a password in clear text only to a verified or local server, unless sslmode is set', async () => {
    const connects = async (overrides) => {
      const config = {
        ...postgres.source,
        user: 'directory',
        password: new Secret('p'),
        queryParams: {},
        ...overrides,
      };
      const endpoint = serverEndpoint(config, { name: 'db', userAgent: 'test' });
      const toTestServer = (signal) => dial({ host: '127.0.0.1', port: config.port }, undefined, signal);
      (await signIn({ ...endpoint, dial: toTestServer })).stream.destroy();
    };
    await expect(connects({ host: 'db.invalid' })).rejects.toThrow(/in clear text.*Set sslmode/);
    await connects({ host: 'localhost' });
    await connects({ host: 'db.invalid', sslmode: 'require' });
    await connects({ host: 'db.invalid', sslmode: 'verify-ca', sslrootcert: file('server.crt') });
  });

  // These rest on parts of `pg` that it does not document: its start-up message, and its connection's events.
  test("passes settings in the start-up message, and learns the session's key and facts from pg", async () => {
    const config = { ...postgres.source, password: new Secret(PASSWORD), queryParams: {} };
    const session = await signIn(serverEndpoint(config, { name: 'db', userAgent: 'named-at-start-up' }));
    expect(
      await postgres.query("SELECT pid FROM pg_stat_activity WHERE application_name = 'named-at-start-up'"),
    ).toEqual([{ pid: session.processId }]);
    expect(session).toMatchObject({ pooled: false, isSuperuser: true });
    expect([session.secretKey, session.stream.listenerCount('data')]).toEqual([expect.any(Number), 0]);
    session.stream.destroy();
  });

  test('says when a password is missing', async () => {
    expect(await encrypted({ password: '' })).toContain('asks for a password, and the source has none');
  });

  test('connects by a Unix socket, and takes queryExecMode', async () => {
    expect(await encrypted({ host: postgres.folder, queryExecMode: 'simple_protocol' })).toBe(false);
  });

  test('serves one source while another is down, and reconnects by itself', async () => {
    const config = configOf(postgres.source, {
      live: fixed('SELECT 1 AS n'),
      archive: fixed('SELECT 1', { source: 'down' }),
    });
    config.sources.down = { ...postgres.source, port: await freePort() };
    await using app = await startSluice(config);
    expect(await app.tools()).toHaveLength(2);
    await expect(app.call('archive')).rejects.toMatchObject({
      code: -32603,
      message: expect.stringMatching(/"down".*ECONNREFUSED/),
    });
    expect(await app.call('live')).toEqual([{ n: 1 }]);
    await postgres.halt();
    await expect(app.call('live')).rejects.toThrow('ECONNREFUSED').finally(postgres.resume);
    expect(await app.call('live')).toEqual([{ n: 1 }]);
  });

  test('sends no write on a connection whose server has announced its shutdown', async () => {
    // The relay passes on the announcement, and the end of the connection only when it is next used.
    const relay = createServer((client) => {
      const server = connect(postgres.source.port, '127.0.0.1').on('error', () => {});
      client.on('error', () => {}).on('close', () => server.destroy());
      client.on('data', (chunk) => (server.writable ? server.write(chunk) : client.destroy()));
      server.pipe(client, { end: false });
    }).listen(0, '127.0.0.1');
    await once(relay, 'listening');
    onTestFinished(() => void relay.close());
    const source = { ...postgres.source, port: relay.address().port };
    await using app = await startSluice(
      configOf(source, { write: fixed('UPDATE t SET id = id WHERE id = 1 RETURNING id') }),
    );
    expect(await app.call('write')).toEqual([{ id: 1 }]);
    await postgres.halt();
    await postgres.resume();
    expect(await app.call('write')).toEqual([{ id: 1 }]);
  });

  test('leaves nothing on a connection for the next call', async () => {
    const state = `SELECT current_user AS who, current_setting('work_mem') AS memory, to_regclass('pg_temp.scratch') AS scratch,
      (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory') AS locks, (SELECT count(*) FROM pg_cursors WHERE is_holdable) AS cursors,
      (SELECT count(*) FROM pg_listening_channels()) AS channels, pg_backend_pid() AS pid`;
    const dirty =
      "CREATE TEMP TABLE scratch (); SET work_mem = '77MB'; SELECT lock_it(); LISTEN c; DECLARE k CURSOR WITH HOLD FOR SELECT 1; SET ROLE digits";
    const tools = {
      state: fixed(state),
      dirty: fixed(dirty),
      failing: fixed('SELECT lock_it(), 1 / (random() * 0)::int'),
      read: { kind: 'postgres-execute-sql' },
      write: { kind: 'postgres-execute-sql', writeMode: 'allowed' },
    };
    await using app = await startSluice(configOf({ ...postgres.source, maxConnections: 1 }, tools));
    const clean = await app.call('state');
    for (const [name, sql] of [
      ['dirty'],
      ['failing'],
      ['read', 'SELECT lock_it()'],
      ['write', 'SELECT lock_it()'],
      ['write', "DO 'BEGIN DEALLOCATE ALL; END'"],
    ]) {
      expect((await app.result(name, { sql })).isError ?? false).toBe(name === 'failing');
      expect(await app.call('state')).toEqual(clean);
    }
  });

  test('runs a write to its end when its result is cut', async () => {
    await using app = await startSluice(
      configOf(postgres.source, { all: fixed('SELECT archive(id) FROM t', { maxRows: 10 }) }),
    );
    for (let round = 0; round < 6; round++) {
      await postgres.query('UPDATE t SET archived = false');
      expect(await app.call('all')).toHaveLength(10);
      expect(await postgres.query('SELECT id FROM t WHERE NOT archived')).toEqual([]);
    }
  });

  test('runs a statement that refuses a transaction outside one', async () => {
    await using app = await startSluice(
      configOf(postgres.source, { write: { kind: 'postgres-execute-sql', writeMode: 'allowed' } }),
    );
    expect(await app.call('write', { sql: 'CREATE INDEX CONCURRENTLY by_id ON t (id)' })).toEqual([
      { rowsAffected: 0 },
    ]);
    expect(await postgres.query("SELECT 1 FROM pg_class WHERE relname = 'by_id'")).toHaveLength(1);
  });

  test('follows a table whose columns change, and a view that starts to write', async () => {
    await postgres.query('CREATE VIEW v AS SELECT 1 AS a');
    await using app = await startSluice(
      configOf(postgres.source, {
        view: fixed('SELECT * FROM v WHERE a = $1', { parameters: [parameter('a', 'integer')] }),
      }),
    );
    for (let round = 0; round < 30; round++) expect(await app.call('view', { a: 1 })).toEqual([{ a: 1 }]);
    await postgres.query('ALTER VIEW v RENAME a TO b; CREATE OR REPLACE VIEW v AS SELECT 2 AS b, 1 AS a');
    expect(await app.call('view', { a: 1 })).toEqual([{ b: 2, a: 1 }]);
    await postgres.query(
      'UPDATE t SET archived = false; CREATE OR REPLACE VIEW v AS SELECT archive(3) AS b, 1 AS a',
    );
    expect(await app.call('view', { a: 1 })).toEqual([{ b: 3, a: 1 }]);
    expect(await postgres.query('SELECT id FROM t WHERE archived')).toEqual([{ id: 3 }]);
  });

  test('refuses a huge cell, and shortens a huge error', async () => {
    await using app = await startSluice(configOf(postgres.source, { sql: { kind: 'postgres-execute-sql' } }));
    expect(textOf(await app.result('sql', { sql: "SELECT repeat('x', 100000000)" }))).toMatch(
      /Result cut after 0 rows.*maxResultBytes/,
    );
    expect(textOf(await app.result('sql', { sql: "SELECT repeat('x', 10000000)::int" }))).toMatch(
      /^error.*invalid input.{3000,4100}\(cut\)$/s,
    );
  });

  test('puts a sqlcommenter comment in front, which no value can end', async () => {
    await using app = await startSluice(
      configOf({ ...postgres.source, sqlCommenter: true }, { own: fixed('SELECT current_query() AS q') }),
    );
    const [{ q }] = await app.call(
      'own',
      {},
      { meta: { 'dev.mcp-toolbox/telemetry': { 'client.model': "a b*/'" } } },
    );
    expect(q).toMatch(
      /^\/\*client.model='a\+b%2A%2F%27',db.system.name='postgres',server='sluice%2F[\d.]+',tool.name='own'\*\/ SELECT/,
    );
  });
});
