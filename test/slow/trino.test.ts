import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { answerOf, answersThroughSsh, findSshd } from '../support/servers/driver-server.js';
import { findMysql, startMysql } from '../support/servers/mysql.js';
import { findPostgres, startPostgres } from '../support/servers/postgres.js';
import { selfSigned } from '../support/servers/redis.js';
import { catalogFor, findTrino, PASSWORD, startTrino } from '../support/servers/trino.js';
import { configOf, parameter, runSluice, scratch, startSluice, textOf } from '../support/sluice.js';
import { sqlSuite } from '../support/sql-suite.js';

// Each query takes a good part of a second, and one test sends 200.
vi.setConfig({ testTimeout: 300_000 });

const available = Boolean(findPostgres() && findMysql() && findTrino());
let postgres;
let mysql;
let trino;
let certificate;
const folder = scratch();

beforeAll(async () => {
  if (!available) return;
  [postgres, mysql] = await Promise.all([startPostgres(), startMysql()]);
  certificate = selfSigned(folder);
  trino = await startTrino(
    {
      pg: catalogFor('postgresql', postgres.login),
      my: catalogFor('mysql', mysql.login),
    },
    certificate,
  );
});
afterAll(() => Promise.all([trino?.stop(), postgres?.stop(), mysql?.stop(), folder.remove()]));

const TEN_THOUSAND = 'UNNEST(sequence(0, 9999))';

sqlSuite({
  name: 'Trino',
  available,
  prefix: 'trino',
  // The table is in Postgres, which the suite's own statements go to.
  start: async () => ({ source: trino.source, query: postgres.query, stop: async () => {} }),
  mark: () => '?',
  among: (column, mark) => `${column} IN (${mark})`,
  series: (count) =>
    count <= 10_000
      ? `SELECT n FROM UNNEST(sequence(1, ${count})) t (n)`
      : `SELECT a * 10000 + b AS n FROM ${TEN_THOUSAND} x (a), ${TEN_THOUSAND} y (b)`,
  slow: `SELECT sum(a * b + c) AS slow FROM ${TEN_THOUSAND} x (a), ${TEN_THOUSAND} y (b), ${TEN_THOUSAND} z (c)`,
  countSlow: async () =>
    (
      await trino.query(
        "SELECT 1 FROM system.runtime.queries WHERE state NOT IN ('FINISHED', 'FAILED') AND query LIKE 'SELECT sum%'",
      )
    ).length,
  transactions: false,
});

describe.skipIf(!available)('Trino', () => {
  let app;
  const free = { kind: 'trino-execute-sql' };
  beforeAll(async () => {
    await postgres.query(
      "CREATE TABLE buyers (id int, name text); INSERT INTO buyers VALUES (1, 'Ann'), (2, 'Bo')",
    );
    await mysql.query('CREATE TABLE orders (buyer int, total decimal(30, 2))');
    await mysql.query('INSERT INTO orders VALUES (1, 9007199254740993.25), (1, 1), (2, 5)');
    const tools = {
      read: free,
      write: { ...free, writeMode: 'allowed' },
      use: { kind: 'trino-sql', statement: 'USE my.shop' },
      sums: {
        kind: 'trino-sql',
        statement: "SELECT 5-? AS n, ? AS exact, '?' AS mark LIMIT ?",
        parameters: [parameter('n', 'integer'), parameter('exact', 'float'), parameter('most', 'integer')],
      },
    };
    app = await startSluice(configOf(trino.source, tools), { env: { TZ: 'America/Denver' } });
  });
  afterAll(() => app?.stop());

  test('joins Postgres with MySQL, on a worker', async () => {
    const sql =
      'SELECT name, sum(total) AS spent FROM buyers JOIN my.shop.orders ON buyer = id GROUP BY 1 ORDER BY 1';
    expect(await app.texts('read', { sql })).toEqual([
      '{"name":"Ann","spent":9007199254740994.25}',
      '{"name":"Bo","spent":5.00}',
    ]);
    expect(await trino.query('SELECT node_id FROM system.runtime.nodes')).toHaveLength(2);
  });

  test.for([
    ["DECIMAL '0.00000000012345678901234567890123'", '0.00000000012345678901234567890123'],
    ['nan()', '"NaN"'],
    ["X'00FF'", '"AP8="'],
    ["TIMESTAMP '2024-03-10 02:30:00.123456789012'", '"2024-03-10T02:30:00.123456789012"'],
    ["TIMESTAMP '2024-03-10 02:30:00.000'", '"2024-03-10T02:30:00"'],
    ["TIMESTAMP '2024-07-01 12:00:00.123456 Europe/Paris'", '"2024-07-01T10:00:00.123456Z"'],
    ["TIMESTAMP '2024-07-01 00:00:00.250 UTC'", '"2024-07-01T00:00:00.25Z"'],
    ["TIMESTAMP '2024-07-01 00:00:00 +05:30'", '"2024-06-30T18:30:00Z"'],
    ["TIMESTAMP '2024-10-27 02:30:00 Europe/Paris'", '"2024-10-27 02:30:00 Europe/Paris"'],
    ['JSON \'{"n": 9007199254740993}\'', '{"n":9007199254740993}'],
    ["MAP(ARRAY['k'], ARRAY[ARRAY[1.50, NULL]])", '{"k":[1.50,null]}'],
    ["CAST(ROW(1.5, 'x') AS ROW(a DECIMAL(2, 1), b VARCHAR))", '{"a":1.5,"b":"x"}'],
  ])('returns %s exactly', async ([expression, json]) => {
    expect(await app.texts('read', { sql: `SELECT ${expression} AS v` })).toEqual([`{"v":${json}}`]);
  });

  test('writes arguments as literals that change nothing around them', async () => {
    expect(await app.texts('sums', { n: -3, exact: '0.12345678901234567890123', most: 1 })).toEqual([
      '{"n":8,"exact":0.12345678901234567890123,"mark":"?"}',
    ]);
  });

  test.for([
    "SHOW TABLES LIKE 'buy%'",
    'DESCRIBE buyers',
    'EXPLAIN ANALYZE SELECT * FROM buyers',
    '(VALUES 1)',
    'TABLE buyers',
  ])('runs %s', async (sql) => {
    expect(await app.call('read', { sql })).not.toEqual([]);
  });

  test.for([
    ['EXPLAIN DELETE FROM buyers', 'read-only transaction'],
    ['EXPLAIN ANALYZE DELETE FROM buyers', 'writeMode'],
    ["CALL system.runtime.kill_query(query_id => 'x', message => 'x')", 'writeMode'],
    ["EXECUTE IMMEDIATE 'DELETE FROM buyers'", 'is refused'],
    [
      'SELECT * FROM TABLE(pg.system."query"(query => \'DELETE FROM buyers RETURNING id\'))',
      'allowHostAccess',
    ],
  ])('refuses %s', async ([sql, why]) => {
    await expect(app.call('read', { sql })).rejects.toThrow(why);
    expect(await postgres.query('SELECT id FROM buyers')).toHaveLength(2);
  });

  test('signs in over TLS, through an SSH tunnel too', async () => {
    const secure = { ...trino.source, port: trino.securePort, sslEnabled: true, password: PASSWORD };
    const trusting = { ...secure, sslCertPath: certificate.cert };
    const [sql, rows] = ['SELECT current_user AS who', [{ who: 'sluice' }]];
    expect(await answerOf(trusting, sql)).toEqual(rows);
    expect(await answerOf({ ...secure, disableSslVerification: true }, sql)).toEqual(rows);
    await expect(answerOf(secure, sql)).rejects.toThrow('self-signed');
    await expect(answerOf({ ...trusting, password: 'not-it' }, sql)).rejects.toThrow('HTTP 401');
    if (findSshd()) expect(await answersThroughSsh(trusting, sql)).toEqual([rows, rows]);
  });

  test('tries no change, and runs no half of a script', async () => {
    expect(JSON.stringify(await app.tools())).not.toContain('dry_run');
    await expect(app.call('write', { sql: 'DELETE FROM buyers', dry_run: true })).rejects.toThrow(
      'has no dry_run',
    );
    await expect(app.call('write', { sql: 'DELETE FROM buyers; DELETE FROM buyers' })).rejects.toThrow(
      'one statement',
    );
    expect(await postgres.query('SELECT id FROM buyers')).toHaveLength(2);
  });

  test('shows the next call nothing that one call set', async () => {
    await expect(app.call('write', { sql: 'USE my.shop' })).rejects.toThrow('would have no effect');
    await app.call('use');
    expect(await app.call('read', { sql: 'SELECT current_catalog AS c' })).toEqual([{ c: 'pg' }]);
  });

  test('serves a DSN, with the schemas of several catalogs and plans', async () => {
    const dsn = `trino://sluice@127.0.0.1:${trino.source.port}/pg/public?searchCatalogs=my`;
    await using served = await startSluice(undefined, { args: ['--dsn', dsn] });
    expect(textOf(await served.result('search_schema', { query: 'orders' }))).toContain('my.shop.orders');
    expect(textOf(await served.result('describe_table', { table: 'my.shop.orders' }))).toContain(
      'decimal(30,2)',
    );
    expect(textOf(await served.result('explain_query', { sql: 'SELECT * FROM buyers' }))).toContain(
      'TableScan',
    );
    await expect(served.call('execute_sql', { sql: 'SELECT * FROM buyer' })).rejects.toThrow('buyers');
  });

  test('has the engine check each statement, and runs none', async () => {
    const tools = {
      bad: { kind: 'trino-sql', statement: 'SELECT nope FROM buyers' },
      good: {
        kind: 'trino-sql',
        statement: 'DELETE FROM buyers WHERE id = ?',
        parameters: [parameter('id', 'integer')],
      },
      page: {
        kind: 'trino-sql',
        statement: 'SELECT id FROM buyers LIMIT ?',
        parameters: [parameter('most', 'integer')],
      },
    };
    const { stdout, stderr } = await runSluice(['check', '--connect', '--config', 'c.yaml'], {
      files: { 'c.yaml': configOf(trino.source, tools) },
    });
    expect((stdout + stderr).match(/\b[A-Z]+_[A-Z_]+: .*/g)).toEqual([expect.stringContaining('nope')]);
    expect(await postgres.query('SELECT id FROM buyers')).toHaveLength(2);
  });
});
