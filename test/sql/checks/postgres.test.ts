import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startIssuer } from '../../support/issuer.js';
import { findPostgres, startPostgres } from '../../support/servers/postgres.js';
import { configOf, rowTexts, runSluice, startSluice, warningsOf } from '../../support/sluice.js';
import { checksSuite, SHOP, warmUp } from './suite.js';

const available = Boolean(findPostgres());
let server;
beforeAll(async () => {
  if (!available) return;
  server = await startPostgres({ settings: { log_statement: 'all' } });
  await server.query(SHOP());
});
afterAll(() => server?.stop());

describe.skipIf(!available)('the limits of query checks', () => {
  let issuer;
  let app;
  const warnings = async (tool, sql, request = {}) => {
    const result = await app.result(tool, { sql }, request);
    rowTexts(result);
    return warningsOf(result)
      .map(({ message }) => message)
      .join('\n');
  };
  const from = async (org) => ({ headers: { staff_token: await issuer.sign({ sub: org, org }) } });
  const probeCount = () => server.log().split('CASE WHEN EXISTS').length;

  beforeAll(async () => {
    issuer = await startIssuer();
    await server.query(`
      CREATE ROLE tenant;
      CREATE TABLE notes (org text, topic text, tags text[]);
      INSERT INTO notes VALUES ('a', 'Merger', '{urgent}'), ('b', 'Layoffs', '{}');
      GRANT SELECT ON notes TO tenant;
      ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
      CREATE POLICY own ON notes USING (org = current_setting('app.org'));
      CREATE TABLE events AS SELECT n AS id, CASE WHEN n = 150000 THEN 'clicks' ELSE 'click' END AS kind FROM generate_series(1, 150000) n;
      ANALYZE events`);
    const sources = {
      db: server.source,
      off: { ...server.source, checks: false },
      unprofiled: { ...server.source, profile: false },
      masked: { ...server.source, mask: ['customers.city'], hide: ['products'] },
      tenants: {
        ...server.source,
        role: 'tenant',
        settings: { 'app.org': { authService: 'staff', claim: 'org' } },
      },
    };
    const tools = Object.keys(sources).map((source) => [source, { kind: 'postgres-execute-sql', source }]);
    app = await startSluice(
      configOf(server.source, Object.fromEntries(tools), {
        sources,
        authServices: { staff: issuer.service },
      }),
    );
    await warmUp(app, 'db');
  });
  afterAll(() => Promise.all([app?.stop(), issuer?.stop()]));

  test('a sound query is not probed', async () => {
    const before = probeCount();
    await app.call('db', {
      sql: "SELECT sum(total) FROM orders o JOIN customers c ON c.id = customer_id WHERE country = 'USA'",
    });
    await app.call('db', { sql: "SELECT name FROM customers WHERE country <> 'Spain' ORDER BY id LIMIT 1" });
    expect(probeCount()).toBe(before);
  });

  test('a value that comes through CTEs by billions of paths is judged', async () => {
    const steps = Array.from(
      { length: 40 },
      (_, at) => `c${at + 1} AS MATERIALIZED (SELECT n + n - n AS n FROM c${at})`,
    );
    const sql = `WITH c0 AS (SELECT id AS n FROM orders), ${steps} SELECT sum(n) / 3 FROM c40`;
    await expect.poll(() => warnings('db', sql)).toMatch(/divides two integers/);
  });

  test('checks: false turns them off', async () => {
    for (let round = 0; round < 3; round++)
      expect(await warnings('off', 'SELECT 1 FROM customers, orders')).toBe('');
  });

  test('profile: false reads no rows, and still warns from keys', async () => {
    const before = probeCount();
    const sql =
      "SELECT sum(total) FROM orders o JOIN items ON order_id = o.id JOIN customers c ON c.id = customer_id WHERE country <> 'US'";
    await expect.poll(() => warnings('unprofiled', sql)).toMatch(/^sum\(total\) takes each[^\n]*$/);
    expect(probeCount()).toBe(before);
  });

  test('masked values and hidden tables are never named', async () => {
    await expect
      .poll(() => warnings('masked', "SELECT 1 FROM customers WHERE country = 'US'"))
      .toContain("'USA'");
    const sql = "SELECT 1 FROM customers WHERE country IN ('boston', 'kettle')";
    await expect.poll(() => warnings('db', sql)).toMatch(/city = 'Boston'.*title = 'Kettle'/s);
    await expect.poll(() => warnings('masked', sql)).toContain('matches nothing');
    expect(await warnings('masked', sql)).not.toMatch(/Boston|city|Kettle|products/);
  });

  test('each caller is shown only the rows that its policy allows', async () => {
    const sql = "SELECT 1 FROM notes WHERE topic = 'Mergers'";
    const [a, b] = [await from('a'), await from('b')];
    await expect.poll(() => warnings('tenants', sql, a)).toContain("try 'Merger'");
    await expect.poll(() => warnings('tenants', sql, b)).toContain("'Layoffs'");
    expect(await warnings('tenants', sql, b)).not.toContain("'Merger'");
    await server.query("UPDATE notes SET org = 'c' WHERE org = 'a'");
    expect(await warnings('tenants', sql, a)).not.toContain("'Merger'");
  });

  test.each(["'urgnt' = ANY (tags)", "tags @> ARRAY['urgnt']"])('looks inside arrays: %s', (condition) =>
    expect.poll(() => warnings('db', `SELECT 1 FROM notes WHERE ${condition}`)).toContain("'urgent'"),
  );

  test('a sample is not taken as proof that a value is absent', async () => {
    await expect
      .poll(() => warnings('db', "SELECT count(*) FROM events WHERE kind = 'Click'"))
      .toMatch(/not seen in a sample.*'click'/);
    expect(await warnings('db', "SELECT count(*) FROM events WHERE kind = 'clicks'")).toBe('');
    expect(await warnings('db', "SELECT count(*) FROM events WHERE kind <> 'clicks'")).toBe('');
  });

  test('SQL that cannot be analysed runs as it is', async () => {
    expect(await app.call('db', { sql: 'SELECT count(*)::int AS n FROM (TABLE products) p' })).toEqual([
      { n: 3 },
    ]);
  });

  test('check --connect warns of a fixed tool', async () => {
    const statement =
      'SELECT sum(total) FROM orders o JOIN items i ON i.order_id = o.id WHERE o.customer_id = $1';
    const parameters = [{ name: 'customer', type: 'integer', description: 'The customer.' }];
    const files = {
      'tools.yaml': configOf(server.source, { spent: { kind: 'postgres-sql', statement, parameters } }),
    };
    const { status, stdout, stderr } = await runSluice(['check', '--config', 'tools.yaml', '--connect'], {
      files,
    });
    expect(stdout + stderr).toMatch(/spent.*sum\(total\) takes each orders row/s);
    expect(status).toBe(0);
  });
});

checksSuite({
  name: 'Postgres',
  available,
  start: () => ({ source: server.source, stop() {} }),
  dropsFractions: true,
});
