import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import ssh2 from 'ssh2';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findMysql, startMysql } from '../../support/servers/mysql.js';
import { configOf, parameter, runSluice, startSluice } from '../../support/sluice.js';
import { engineTests, mysqlSuite, SERVER_ZONE } from './engine-tests.js';
import { faultTests } from './fault-tests.js';
import { interruptionTests } from './interruption-tests.js';
import { roundTripTests } from './round-trip-tests.js';
import { sharedReadTests } from './shared-read-tests.js';
import { signInTests } from './sign-in-tests.js';
import { tuningTests } from './tuning-tests.js';

const available = Boolean(findMysql());
let server;
beforeAll(async () => {
  if (available) server = await startMysql({ zone: SERVER_ZONE });
});
afterAll(() => server?.stop());

mysqlSuite('MySQL', available, () => server);
engineTests('MySQL', available, () => server);
faultTests('MySQL', available, () => server);
interruptionTests('MySQL', available, () => server);
roundTripTests('MySQL', available, () => server);
sharedReadTests('MySQL', available, () => server);
tuningTests('MySQL', available, () => server);
signInTests('MySQL', available, () => server);
mysqlSuite('singlestore, with MySQL standing in', available, () => server, 'singlestore');

describe.skipIf(!available)('MySQL connections', () => {
  /** The answer to a query, or the error, from a source with each set of fields. */
  async function answers(sql, variants) {
    const entries = Object.entries(variants);
    await using app = await startSluice({
      sources: Object.fromEntries(entries.map(([name, fields]) => [name, { ...server.source, ...fields }])),
      tools: Object.fromEntries(entries.map(([name]) => [name, { kind: 'sql-execute', source: name }])),
    });
    const answer = (name) =>
      app.call(name, { sql }).then(
        ([row]) => Object.values(row).at(-1),
        (error) => error.message,
      );
    return Object.fromEntries(await Promise.all(entries.map(async ([name]) => [name, await answer(name)])));
  }

  test('TLS follows sslmode and the tls parameter, and a login that insists is reached', async () => {
    await server.query("CREATE USER strict IDENTIFIED BY 'pw' REQUIRE SSL; GRANT SELECT ON shop.* TO strict");
    const sslrootcert = join(server.folder, 'data/ca.pem');
    const encrypted = expect.stringMatching(/^TLSv/);
    expect(
      await answers("SHOW STATUS LIKE 'Ssl_version'", {
        local: {},
        socket: { host: server.socket },
        insists: { user: 'strict', password: 'pw' },
        required: { sslmode: 'require' },
        skip: { queryParams: { tls: 'skip-verify', parseTime: 'true' } },
        untrusted: { queryParams: { tls: 'true' } },
        trusted: { sslrootcert },
        misnamed: { sslrootcert, sslmode: 'verify-full' },
        tidb: { kind: 'tidb', ssl: true },
      }),
    ).toEqual({
      local: '',
      socket: '',
      insists: encrypted,
      required: encrypted,
      skip: encrypted,
      untrusted: expect.stringContaining('self-signed'),
      trusted: encrypted,
      misnamed: expect.stringContaining('IP: 127.0.0.1 is not in the cert'),
      tidb: expect.stringContaining('self-signed'),
    });
  });

  test("a DSN's ssl=true verifies the server, and another driver's parameter is named", async () => {
    const { user, password, port } = server.login;
    const failure = async (query) => {
      const dsn = `mysql://${user}:${password}@127.0.0.1:${port}/shop?${query}`;
      return (await runSluice(['check', '--connect', '--dsn', dsn])).stderr;
    };
    expect(await failure('ssl=true')).toContain('self-signed');
    expect(await failure('useCursorFetch=true')).toContain('useCursorFetch are set as session variables');
  });

  /** An SSH server that takes every tunnel to the test's MySQL, whichever host is asked for. */
  async function startGateway() {
    const hostKeys = ssh2.utils.generateKeyPairSync('ecdsa', { bits: 256 });
    const asked = [];
    const gateway = new ssh2.Server({ hostKeys: [hostKeys.private] }, (client) => {
      client.on('error', () => {}).on('authentication', (attempt) => attempt.accept());
      client.on('tcpip', (accept, _reject, { destIP }) => {
        asked.push(destIP);
        const channel = accept();
        pipeline(channel, connect(server.login.port, '127.0.0.1'), channel, () => {});
      });
    }).listen(0, '127.0.0.1');
    await once(gateway, 'listening');
    const ssh = {
      host: '127.0.0.1',
      port: gateway.address().port,
      user: 'me',
      privateKey: hostKeys.private,
      hostKey: hostKeys.public,
    };
    return { ssh, asked, [Symbol.dispose]: () => gateway.close() };
  }

  test('an SSH tunnel carries the connection, with TLS inside it', async () => {
    using gateway = await startGateway();
    const { ssh, asked } = gateway;
    const found = await answers("SHOW STATUS LIKE 'Ssl_version'", { tunnelled: { ssh, sslmode: 'require' } });
    expect([found.tunnelled, asked]).toEqual([expect.stringMatching(/^TLSv/), ['127.0.0.1']]);
  });

  test('a server on another machine gets the password itself only if it is verified, or sslmode permits it', async () => {
    using gateway = await startGateway();
    // The server has no proof of these passwords cached, and so asks for them.
    const logins = {
      unverified: {},
      permitted: { sslmode: 'require' },
      verified: { sslrootcert: join(server.folder, 'data/ca.pem') },
    };
    const variants = {};
    for (const [user, fields] of Object.entries(logins)) {
      await server.query(`CREATE USER ${user} IDENTIFIED BY 'pw'; GRANT SELECT ON shop.* TO ${user}`);
      variants[user] = { host: 'db.example', ssh: gateway.ssh, user, password: 'pw', ...fields };
    }
    variants.cached = { host: 'db.example', ssh: gateway.ssh };
    expect(await answers('SELECT 1', variants)).toEqual({
      unverified: expect.stringMatching(/asks for the password.*sslmode/),
      permitted: 1,
      verified: 1,
      cached: 1,
    });
  });

  test("MindsDB's want of transactions makes statements a config error", async () => {
    const steps = { kind: 'mindsdb-sql', statements: [{ statement: 'SELECT 1' }, { statement: 'SELECT 2' }] };
    const files = { 'c.yaml': configOf({ ...server.source, kind: 'mindsdb' }, { steps }) };
    const { status, stdout, stderr } = await runSluice(['check', '--config', 'c.yaml'], { files });
    expect([status, stdout + stderr]).toEqual([1, expect.stringContaining('no transactions')]);
  });

  test('without a read-only mode, what a query writes is rolled back', async () => {
    await server.query(`CREATE TABLE marks (n INT);
      CREATE FUNCTION mark() RETURNS INT DETERMINISTIC BEGIN INSERT INTO marks VALUES (1); RETURN 1; END`);
    const kinds = {
      tidb: { kind: 'tidb' },
      singlestore: { kind: 'singlestore' },
      oceanbase: { kind: 'oceanbase' },
    };
    expect(await answers('SELECT mark()', kinds)).toEqual({
      tidb: 1,
      singlestore: 1,
      oceanbase: expect.stringContaining('writeMode'),
    });
    expect(await server.query('SELECT * FROM marks')).toEqual([]);
  });

  test.for([
    ['oceanbase', "SELECT * FROM FILES (LOCATION = 'a', FORMAT (TYPE = 'CSV'))"],
    ['oceanbase', "SELECT * FROM bins, 'a' (FORMAT (TYPE = 'CSV'))"],
    ['oceanbase', "SELECT * FROM SOURCE (TYPE = 'ODPS')"],
    ['singlestore', "SELECT 1 INTO FS 'a'"],
    ['singlestore', "SELECT 1 INTO LINK shop.store 'a'"],
    ['singlestore', "CREATE OR REPLACE EXTERNAL FUNCTION f() RETURNS INT AS REMOTE SERVICE 'a'"],
    ['mindsdb', "SELECT TO_MARKDOWN('a')"],
    ['mindsdb', "CREATE DATABASE d WITH ENGINE = 'sqlite'"],
  ])("refuses %s's own way to files: %s", async ([kind, sql]) => {
    expect((await answers(sql, { db: { kind } })).db).toContain('allowHostAccess');
  });

  test('refuses what MindsDB would read as other tokens, and binds as text the numbers that it would misread', async () => {
    const echo = {
      kind: 'mindsdb-sql',
      statement: 'SELECT ? AS a, ? AS b, ? AS c',
      parameters: [parameter('a', 'integer'), parameter('b', 'integer'), parameter('c', 'float')],
    };
    await using app = await startSluice(
      configOf({ ...server.source, kind: 'mindsdb' }, { echo, read: { kind: 'mindsdb-execute-sql' } }),
    );
    for (const sql of ["SELECT to_mark/**/down('a')", "SELECT 1--'\n'", "SELECT 'a\\\\'", `SELECT "'", '#'`])
      await expect(app.call('read', { sql })).rejects.toThrow('MindsDB');
    expect(await app.call('read', { sql: "SELECT 'it''s #1' AS a" })).toEqual([{ a: "it's #1" }]);
    expect(await app.call('echo', { a: 5, b: -5, c: 0.5 })).toEqual([{ a: 5, b: '-5', c: '0.5' }]);
  });

  test("TiDB's historical query runs outside a transaction", async () => {
    const begun = async (sql) => {
      const count = async () => (await server.query("SHOW GLOBAL STATUS LIKE 'Com_begin'"))[0].Value;
      const before = await count();
      await answers(sql, { tidb: { kind: 'tidb', checks: false } });
      return (await count()) !== before;
    };
    expect(await begun('SELECT 1 FROM DUAL AS OF TIMESTAMP NOW()')).toBe(false);
    expect(await begun("SELECT 'AS OF TIMESTAMP'")).toBe(true);
  });

  test("MindsDB's native queries count as writes, and functions do not", async () => {
    await using app = await startSluice(
      configOf({ ...server.source, kind: 'mindsdb' }, { read: { kind: 'mindsdb-execute-sql' } }),
    );
    for (const from of [
      'pg (DROP TABLE t)',
      '1pg (DROP TABLE t)',
      'shop.limit, $pg (DROP TABLE t)',
      'bins, mongo (db.t.drop())',
      '(SELECT * FROM bins JOIN `pg` (VACUUM)) x',
    ])
      await expect(app.call('read', { sql: `SELECT * FROM ${from}` })).rejects.toThrow('native query');
    const sql =
      "SELECT 1 AS a, EXTRACT(YEAR FROM DATE('2031-01-01')) AS b FROM (SELECT MAX(id), MIN(id) FROM bins) x";
    expect(await app.call('read', { sql })).toEqual([{ a: 1, b: 2031 }]);
  });

  test.for([
    [
      'oceanbase',
      'list_tables',
      { table_names: 'tally, nothing' },
      { object_name: 'tally', column_name: 'n' },
    ],
    ['singlestore', 'list_tables', { table_names: 'tally' }, { object_name: 'tally', data_type: 'int' }],
    [
      'mindsdb',
      'parameterized_sql',
      { table_name: 'shop.bins', condition_column: 'label', value: 'k2', limit: 5 },
      { id: 2 },
    ],
  ])('the %s prebuilt works, with MySQL standing in', async ([name, tool, args, row]) => {
    const fields = Object.entries({ ...server.login, pass: server.login.password });
    const env = Object.fromEntries(fields.map(([key, value]) => [`${name}_${key}`.toUpperCase(), value]));
    await using app = await startSluice(undefined, { args: ['--prebuilt', name], env });
    expect(await app.call(tool, args)).toMatchObject([row]);
  });

  test('mask is a config error on a product that only speaks the protocol', async () => {
    const files = { 'c.yaml': { sources: { db: { ...server.source, kind: 'tidb', mask: ['bins.label'] } } } };
    const { status, stdout, stderr } = await runSluice(['check', '--config', 'c.yaml'], { files });
    expect([status, stdout + stderr]).toEqual([1, expect.stringContaining('mask')]);
  });
});
