import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { startDelayingProxy } from '../../support/delaying-proxy.js';
import { findPostgres, startPostgres } from '../../support/servers/postgres.js';
import { configOf, parameter, runSluice, startSluice, textOf, warningsOf } from '../../support/sluice.js';

const fixed = (statement, ...parameters) => ({ kind: 'postgres-sql', statement, parameters });
const write = { kind: 'postgres-execute-sql', writeMode: 'allowed' };

/** A loopback proxy whose target can move, and that ends a link once a reply matching `cutAfter` has passed. */
async function startSwitch(port) {
  const control = { target: port, cutAfter: undefined, refuses: false };
  const listener = createServer((client) => {
    if (control.refuses) return client.destroy();
    const server = connect(control.target, '127.0.0.1');
    client
      .on('error', () => {})
      .on('close', () => server.destroy())
      .pipe(server);
    server.on('error', () => {}).on('close', () => client.end());
    server.on('data', (chunk) => {
      client.write(chunk);
      if (control.cutAfter?.test(chunk.toString('latin1'))) server.destroy();
    });
  }).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  return Object.assign(control, { port: listener.address().port, [Symbol.dispose]: () => listener.close() });
}

describe.skipIf(!findPostgres())('Postgres, when things change under it', () => {
  let postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres.stop());

  const serve = (tools, source = {}) =>
    startSluice(configOf({ ...postgres.source, maxConnections: 1, ...source }, tools));
  /** Calls a read until its statement stays prepared, which shows that it is taken for a plain one. */
  const warm = (app, name, args, pattern) =>
    vi.waitFor(
      async () => {
        await app.call(name, args);
        const kept = await app.call('write', { sql: 'SELECT statement FROM pg_prepared_statements' });
        expect(kept.map(({ statement }) => statement)).toContainEqual(expect.stringMatching(pattern));
        for (let call = 0; call < 3; call++) await app.call(name, args);
      },
      { timeout: 5000, interval: 5 },
    );

  test('stores and finds the values that were sent, from the first call after columns are widened', async () => {
    await postgres.query('CREATE TABLE widened (a int, b date, c real, d int[])');
    const abc = ['a', 'b', 'c'].map((name) => parameter(name));
    const d = parameter('d', 'array', { items: parameter('item') });
    await using app = await serve({
      add: fixed('INSERT INTO widened VALUES ($1, $2, $3, $4)', ...abc, d),
      find: fixed('SELECT count(*) AS n FROM widened WHERE a = $1 AND b = $2 AND c = $3', ...abc),
      write,
    });
    const values = { a: '00501', b: '2024-03-05 17:45:10', c: '1234567.89' };
    await warm(app, 'find', values, /^SELECT count/);
    await app.call('add', { ...values, d: [] });
    await postgres.query(`TRUNCATE widened;
      ALTER TABLE widened ALTER a TYPE text, ALTER b TYPE timestamp, ALTER c TYPE numeric, ALTER d TYPE jsonb USING NULL`);
    await app.call('add', { ...values, d: [] });
    expect(await postgres.query('SELECT a, b::text, c::text, d::text FROM widened')).toEqual([
      { ...values, d: '[]' },
    ]);
    expect(await app.call('find', values)).toEqual([{ n: 1 }]);
  });

  test.for([
    'SELECT v FROM shadowed',
    'SELECT v FROM (SELECT 1) one, /* the */ "shadowed"',
    'SELECT v FROM (SELECT 1) one CROSS JOIN ONLY shadowed',
    'SELECT v FROM (shadowed JOIN (SELECT 1) one ON true)',
    'SELECT (TABLE shadowed) AS v',
  ])('reads the table that a name means now: %s', async (statement) => {
    await postgres.query("CREATE SCHEMA admin; CREATE TABLE public.shadowed AS SELECT 'old' AS v");
    await using _dropping = {
      [Symbol.asyncDispose]: () => postgres.query('DROP SCHEMA admin CASCADE; DROP TABLE shadowed'),
    };
    await using app = await serve({ read: fixed(statement), write });
    await warm(app, 'read', {}, /^SELECT .*shadowed/);
    await postgres.query("CREATE TABLE admin.shadowed AS SELECT 'new' AS v");
    expect(await app.call('read')).toEqual([{ v: 'new' }]);
  });

  test('reads a literal such as "now" anew in each call', async () => {
    await using app = await serve({ fresh: fixed("SELECT 'now'::timestamptz = now() AS fresh") });
    for (let call = 0; call < 30; call++) expect(await app.call('fresh')).toEqual([{ fresh: true }]);
  });

  test('stops taking a read for plain as soon as its view has effects', async () => {
    await postgres.query("CREATE VIEW quiet AS SELECT '' AS v");
    await using app = await serve({ read: fixed('SELECT v FROM quiet'), write });
    await warm(app, 'read', {}, /^SELECT v FROM quiet/);
    const listener = new pg.Client(postgres.login);
    await listener.connect();
    await using _end = { [Symbol.asyncDispose]: () => listener.end() };
    const heard = [];
    await listener.on('notification', ({ payload }) => heard.push(payload)).query('LISTEN news');
    await postgres.query(
      "CREATE OR REPLACE VIEW quiet AS SELECT concat(pg_notify('news', 'read'), pg_advisory_lock(1)) AS v",
    );
    await app.call('read');
    expect((await listener.query("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'")).rows).toEqual([]);
    await vi.waitFor(() => expect(heard).toEqual(['read']));
  });

  test('runs a read once, though its view has just gained an effect that no rollback undoes', async () => {
    await postgres.query('CREATE VIEW calm AS SELECT 1 AS v');
    await using app = await serve({ read: fixed('SELECT v FROM calm'), write });
    await warm(app, 'read', {}, /^SELECT v FROM calm/);
    await postgres.query(`
      CREATE FUNCTION noisy() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE LOG 'ran %', 'noisily'; RETURN 2; END $$;
      CREATE OR REPLACE VIEW calm AS SELECT noisy() AS v`);
    expect(await app.call('read')).toEqual([{ v: 2 }]);
    await postgres.query("DO $$ BEGIN RAISE LOG 'the %', 'end'; END $$");
    await vi.waitFor(() => expect(postgres.log()).toContain('the end'));
    expect(postgres.log().match(/ran noisily/g)).toHaveLength(1);
  });

  test('gives the same values after settings are reloaded', async () => {
    const sql = "SELECT date '2024-03-04' AS d, 0.1::float8 + 0.2 AS f, '\\x00ff'::bytea AS b, 'a\\' AS s";
    await using app = await serve({ fixed: fixed(sql), read: { kind: 'postgres-execute-sql' }, write });
    const answers = () =>
      Promise.all([
        app.call('fixed'),
        app.call('read', { sql }),
        app.call('write', { sql: `SET work_mem = 64; ${sql}` }),
      ]);
    const expected = Array(3).fill([{ d: '2024-03-04', f: 0.1 + 0.2, b: 'AP8=', s: 'a\\' }]);
    expect(await answers()).toEqual(expected);
    const settings = [
      "datestyle = 'SQL, DMY'",
      'extra_float_digits = 0',
      'bytea_output = escape',
      'standard_conforming_strings = off',
    ];
    for (const setting of settings) await postgres.query(`ALTER SYSTEM SET ${setting}`);
    await postgres.query('SELECT pg_reload_conf()');
    try {
      await vi.waitFor(async () =>
        expect(await app.call('read', { sql: "SELECT date '04/03/2024' = '2024-03-04' AS same" })).toEqual([
          { same: true },
        ]),
      );
      expect(await answers()).toEqual(expected);
    } finally {
      await postgres.query('ALTER SYSTEM RESET ALL');
      await postgres.query('SELECT pg_reload_conf()');
    }
  });

  test('passes notices on as warnings, without their text where values are concealed', async () => {
    await postgres.query(`CREATE TABLE noisy (secret text);
      CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE WARNING 'saw %', NEW.secret; RETURN NEW; END$$;
      CREATE CONSTRAINT TRIGGER tell AFTER INSERT ON noisy INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION tell()`);
    const add = fixed("INSERT INTO noisy VALUES ('pin')");
    await using app = await serve({ add, write });
    expect(warningsOf(await app.result('write', { sql: 'DROP TABLE IF EXISTS absent; SELECT 1' }))).toEqual([
      { code: 'engine-warning', message: 'NOTICE: table "absent" does not exist, skipping' },
    ]);
    expect(warningsOf(await app.result('add'))).toEqual([
      { code: 'engine-warning', message: 'WARNING: saw pin' },
    ]);
    await using masked = await serve({ add }, { mask: ['noisy.secret'] });
    const result = await masked.result('add');
    expect(warningsOf(result)[0].message).toContain('SQLSTATE 01000');
    expect(JSON.stringify(result)).not.toContain('pin');
  });

  test('reports a committed write as a success though the link drops before its types are known', async () => {
    await postgres.query("CREATE TYPE mood AS ENUM ('glad'); CREATE TABLE moods (m mood)");
    using proxy = await startSwitch(postgres.login.port);
    await using app = await serve(
      { add: fixed("INSERT INTO moods VALUES ('glad') RETURNING *"), write },
      { port: proxy.port },
    );
    await app.call('write', { sql: 'SELECT 1' });
    Object.assign(proxy, { cutAfter: /COMMIT/, refuses: true });
    const result = await app.result('add');
    expect([textOf(result), warningsOf(result)[0].code]).toEqual(['{"m":"glad"}', 'inexact-value']);
    expect(await postgres.query('SELECT m FROM moods')).toEqual([{ m: 'glad' }]);
  });

  test('says that work may remain when a procedure commits and then fails', async () => {
    await postgres.query(`CREATE TABLE halves (n int); CREATE PROCEDURE half() LANGUAGE plpgsql AS
      $$BEGIN INSERT INTO halves VALUES (1); COMMIT; RAISE 'second half'; END$$`);
    await using app = await serve({ half: fixed('CALL half()') });
    await expect(app.call('half')).rejects.toThrow(/second half.*changes may remain/s);
    expect(await postgres.query('SELECT n FROM halves')).toEqual([{ n: 1 }]);
  });

  test('gives the rows of a SQL_ASCII database that holds a Latin-1 byte', async () => {
    await postgres.query("CREATE DATABASE legacy ENCODING 'SQL_ASCII' TEMPLATE template0");
    await postgres.query("CREATE TABLE t AS VALUES (E'caf\\351'), ('thé')", { database: 'legacy' });
    await using app = await serve({ all: fixed('SELECT column1 AS v FROM t') }, { database: 'legacy' });
    expect(await app.call('all')).toEqual([{ v: { base64: 'Y2Fm6Q==' } }, { v: 'thé' }]);
  });

  test('replaces its connections when the address moves from a server that cannot write', async () => {
    const standby = await startPostgres({
      prepare: (data) => writeFileSync(join(data, 'standby.signal'), ''),
    });
    await using _stop = { [Symbol.asyncDispose]: standby.stop };
    using proxy = await startSwitch(standby.login.port);
    await using app = await serve({ write }, { port: proxy.port, maxConnections: 4 });
    const create = () => app.call('write', { sql: 'CREATE TABLE promoted ()' });
    await expect(create()).rejects.toThrow('25006');
    await Promise.all(Array.from({ length: 4 }, () => app.call('write', { sql: 'SELECT pg_sleep(0.1)' })));
    proxy.target = postgres.login.port;
    expect(await create()).toEqual([{ rowsAffected: 0 }]);
  });

  test('shares the connections of a login that may have only four', async () => {
    await postgres.query("CREATE ROLE limited LOGIN PASSWORD 'p' CONNECTION LIMIT 4");
    await using app = await serve(
      { nap: fixed('SELECT 1 AS n FROM pg_sleep(0.02)') },
      { user: 'limited', password: 'p', maxConnections: 10 },
    );
    expect(await Promise.all(Array.from({ length: 30 }, () => app.call('nap')))).toEqual(
      Array(30).fill([{ n: 1 }]),
    );
  });

  test('reports a wait for a connection as busy', async () => {
    await using app = await serve({
      slow: fixed('SELECT pg_sleep(20)'),
      quick: { ...fixed('SELECT 1'), queryTimeout: '200ms' },
    });
    const stop = new AbortController();
    const slow = app.call('slow', {}, { signal: stop.signal }).catch(() => {});
    await vi.waitFor(async () =>
      expect(
        await postgres.query("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"),
      ).toHaveLength(1),
    );
    await expect(app.call('quick')).rejects.toThrow('the source is busy');
    stop.abort();
    await slow;
  });

  test('recovers when its only link goes silent during a rollback', async () => {
    await using proxy = await startDelayingProxy(postgres.login.port);
    await using app = await serve({ write }, { port: proxy.port });
    await app.call('write', { sql: 'SELECT 1' });
    proxy.goSilent(/ROLLBACK/);
    await expect(app.call('write', { sql: 'SELECT 1; SELECT 1 / 0' })).rejects.toThrow('division by zero');
    expect(await app.call('write', { sql: 'SELECT 2 AS n' })).toEqual([{ n: 2 }]);
  });

  test('fails only the tool whose template is faulty', async () => {
    const tools = {
      good: fixed('SELECT 1 AS n'),
      bad: { ...fixed('SELECT {{id}}'), templateParameters: [parameter('id', 'integer')] },
    };
    await using app = await serve(tools);
    expect(await app.call('good')).toEqual([{ n: 1 }]);
    await expect(app.call('bad', { id: 1 })).rejects.toThrow('invalid template');
    const files = { 'c.yaml': configOf(postgres.source, tools) };
    expect((await runSluice(['check', '--config', 'c.yaml'], { files })).status).toBe(1);
  });
});
