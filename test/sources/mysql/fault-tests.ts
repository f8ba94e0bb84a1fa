import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startDelayingProxy } from '../../support/delaying-proxy.js';
import { configOf, parameter, startSluice, textOf, warningsOf } from '../../support/sluice.js';

const LEDGER = `CREATE DATABASE ledger; USE ledger; SET time_zone = '+00:00';
  CREATE TABLE bills (id INT PRIMARY KEY, active TINYINT, paid DATE, code VARCHAR(9), weight FLOAT, at TIMESTAMP NULL);
  INSERT INTO bills VALUES (1, 0, '2022-01-01', 'a', 1234567, '2031-06-09 12:00:00'), (2, 1, '2023-01-01', '7', 0.5, NULL);
  CREATE TABLE digits (d INT) SELECT 0 AS d ${'UNION ALL SELECT 0 '.repeat(29)};
  CREATE TABLE seen (n INT PRIMARY KEY);
  CREATE PROCEDURE two_shapes() BEGIN SELECT id FROM bills ORDER BY id; SELECT weight, code FROM bills WHERE id = 1; END;
  CREATE PROCEDURE stamped() SELECT id, at FROM bills WHERE id = 1;
  CREATE PROCEDURE travels() BEGIN SET time_zone = '+09:00'; SELECT at FROM bills WHERE id = 1; END;
  CREATE PROCEDURE forget(flag VARCHAR(9)) BEGIN INSERT INTO seen VALUES (99); SELECT id FROM bills WHERE active = flag; END`;

/** What goes wrong in real use: a caller's small mistakes, and changes under a running server. */
export function faultTests(name, available, running) {
  describe.skipIf(!available)(`${name} in real use`, () => {
    const fixed = (statement, ...names) => ({
      kind: 'mysql-sql',
      statement,
      parameters: names.map((each) => parameter(each)),
    });
    const steps = (...texts) => ({
      kind: 'mysql-sql',
      statements: texts.map((statement) => ({ statement })),
      parameters: [parameter('v')],
    });
    const tools = {
      read: { kind: 'mysql-execute-sql' },
      write: { kind: 'mysql-execute-sql', writeMode: 'allowed' },
      table: { kind: 'mysql-execute-sql', writeMode: 'allowed', resultFormat: 'table' },
      by_flag: fixed('SELECT id FROM bills WHERE active = ?', 'v'),
      by_date: { ...fixed('SELECT id FROM bills WHERE paid > ?', 'v'), annotations: { readOnlyHint: true } },
      by_template: {
        kind: 'mysql-sql',
        statement: "SELECT id FROM bills WHERE active = '{{.v}}'",
        templateParameters: [parameter('v')],
      },
      by_code: fixed('SELECT id FROM bills WHERE code = 7 AND active = ?', 'v'),
      optional: fixed("SELECT id FROM bills WHERE active = ? OR ? = ''", 'v', 'w'),
      drop_by_flag: fixed('DELETE FROM bills WHERE active = ?', 'v'),
      note: fixed('INSERT IGNORE INTO seen VALUES (?)', 'v'),
      forget: fixed('CALL forget(?)', 'v'),
      in_steps: steps('INSERT INTO seen VALUES (98)', 'SELECT id FROM bills WHERE active = :v'),
      note_once: steps('INSERT IGNORE INTO seen VALUES (:v)', 'SELECT ROW_COUNT() AS n'),
      store: fixed('REPLACE INTO shifting VALUES (1, ?, ?, ?)', 'a', 'b', 'c'),
      stamp: { ...fixed('INSERT INTO moments VALUES (?)'), parameters: [parameter('at', 'datetime')] },
      by_n: fixed('SELECT code FROM parts WHERE n = ?', 'v'),
      by_n_listed: fixed('SELECT code FROM parts WHERE `n` IN (?)', 'v'),
      by_n_filled: {
        ...fixed("SELECT code FROM parts WHERE parts.n <=> '{{.v}}'"),
        templateParameters: [parameter('v')],
      },
      by_bin: fixed('SELECT n FROM parts p JOIN bins AS b ON b.code + 0 = p.n WHERE ? = b.code', 'v'),
      by_part: fixed('SELECT n FROM parts p JOIN bins AS b ON b.code = p.n WHERE p.code = ?', 'v'),
      copy_by_n: steps('INSERT INTO seen VALUES (93)', 'SELECT code FROM parts WHERE n = :v'),
      logs: fixed('SELECT logged() AS one'),
      load: fixed('SELECT a, b, c FROM shifting'),
    };
    let server;
    let app;
    const query = (sql) => server.query(sql, { database: 'ledger' });
    const sourceWith = (fields) => ({ ...server.source, database: 'ledger', maxConnections: 1, ...fields });
    const warnings = async (tool, args) => warningsOf(await app.result(tool, args));
    const engineWarning = (text) => ({ code: 'engine-warning', message: expect.stringMatching(text) });

    beforeAll(async () => {
      server = running();
      await server.query(LEDGER);
      app = await startSluice(configOf(sourceWith({ checks: false }), tools));
    });
    afterAll(() => app?.stop());

    test.for([
      ["SELECT id FROM bills WHERE active = 'yes'", /^Warning 1292: .*'yes'/],
      ["SELECT GROUP_CONCAT(REPEAT('x', 1000)) AS all_of_them FROM digits a, digits b, digits c", /1260/],
      ['SELECT 1 / 0', /1365/],
    ])("tells the model the server's warning on %s", async ([sql, text]) => {
      for (const tool of ['read', 'write'])
        expect(await warnings(tool, { sql })).toContainEqual(engineWarning(text));
      expect(await warnings('write', { sql: `${sql}; SELECT 1` })).toContainEqual(engineWarning(text));
      expect(await warnings('read', { sql: 'SELECT 1' })).toEqual([]);
    });

    test('gives the warning of a query whose result was cut, and no note of EXPLAIN', async () => {
      const sql =
        "SELECT id FROM bills, digits a, digits b, digits c, digits e, digits f WHERE active = 'yes'";
      const result = await app.result('read', { sql });
      expect(result._meta['sluice/truncated'].limit).toBe('maxRows');
      expect(warningsOf(result)).toEqual([engineWarning(/1292/)]);
      expect(textOf(result)).toContain("'yes'");
      expect(await warnings('read', { sql: 'EXPLAIN SELECT * FROM bills' })).toEqual([]);
    });

    test.for([
      ['by_flag', 'yes'],
      ['by_flag', '😀'],
      ['by_flag', 'no '.repeat(99)],
      ['by_date', '07/01/2022'],
      ['by_template', 'yes'],
      ['drop_by_flag', 'yes'],
      ['note', '97 apples'],
      ['forget', 'yes'],
      ['in_steps', 'yes'],
    ])('fails %s on the misread argument %j, and commits nothing', async ([tool, v]) => {
      await expect(app.call(tool, { v })).rejects.toThrow(/1292|1265|1525|active holds numbers/);
      expect(await query('SELECT COUNT(*) AS n FROM bills')).toEqual([{ n: 2 }]);
      expect(await query('SELECT n FROM seen WHERE n > 90')).toEqual([]);
    });

    test('lets a fixed tool through where no argument was misread', async () => {
      expect(await app.call('by_code', { v: '1' })).toEqual([{ id: 2 }]);
      expect(await app.call('optional', { v: '', w: '' })).toHaveLength(2);
      expect(await app.call('note', { v: '1' })).toEqual([{ rowsAffected: 1 }]);
      expect(await warnings('note', { v: '1' })).toEqual([engineWarning(/1062/)]);
      expect(await app.call('note_once', { v: '2' })).toEqual([{ n: 1 }]);
      expect(await app.call('note_once', { v: '2' })).toEqual([{ n: 0 }]);
    });

    test('makes the write of a function in a fixed query, even one that swallows its errors', async () => {
      await query(`CREATE FUNCTION logged() RETURNS INT DETERMINISTIC
        BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; INSERT INTO seen VALUES (6); RETURN 1; END`);
      expect(await app.call('logs')).toEqual([{ one: 1 }]);
      expect(await query('SELECT n FROM seen WHERE n = 6')).toEqual([{ n: 6 }]);
    });

    test('commits a write of the model that gave a warning', async () => {
      expect(await warnings('write', { sql: 'INSERT IGNORE INTO seen VALUES (5), (5)' })).toHaveLength(1);
      expect(await query('SELECT n FROM seen WHERE n = 5')).toEqual([{ n: 5 }]);
    });

    test("gives every result set of a CALL, with a FLOAT's every digit", async () => {
      const result = await app.result('table', { sql: 'CALL two_shapes()' });
      expect(result._meta['sluice/resultSets']).toEqual([
        { columns: ['id'], rowCount: 2 },
        { columns: ['weight', 'code'], rowCount: 1 },
      ]);
      expect(textOf(result)).toContain('1234567');
      const cut = await app.result(
        'table',
        { sql: 'CALL two_shapes()' },
        { meta: { 'sluice/limits': { maxRows: 2 } } },
      );
      expect(cut._meta['sluice/truncated']).toEqual({ limit: 'maxRows', value: 2 });
    });

    test("gives a procedure's TIMESTAMP as an instant, or says which column is not one", async () => {
      expect(await app.call('write', { sql: 'CALL stamped()' })).toEqual([
        { id: 1, at: '2031-06-09T12:00:00Z' },
      ]);
      expect(await warnings('write', { sql: 'CALL travels()' })).toEqual([
        { code: 'inexact-value', message: expect.stringMatching(/"at".*UNIX_TIMESTAMP/) },
      ]);
    });

    test.runIf(name === 'MariaDB')('keeps the bytes of text that is not UTF-8', async () => {
      const sql = "SELECT 'é' AS fine, CONVERT(x'eda080' USING utf8mb4) AS broken";
      expect(await app.call('read', { sql })).toEqual([{ fine: 'é', broken: { base64: '7aCA' } }]);
      expect(await warnings('read', { sql })).toEqual([
        { code: 'invalid-utf8', message: expect.stringContaining('broken') },
      ]);
    });

    test('stores and reads the values sent from the first call after an ALTER', async () => {
      await query('CREATE TABLE shifting (id INT PRIMARY KEY, a INT, b DATE, c FLOAT)');
      for (let call = 0; call < 6; call++) {
        await app.call('store', { a: '501', b: '2024-03-05', c: '1.5' });
        await app.call('load');
      }
      await query('ALTER TABLE shifting MODIFY a TEXT, MODIFY b DATETIME, MODIFY c DECIMAL(12, 2)');
      await app.call('store', { a: '00501', b: '2024-03-05 17:45:10', c: '1234567.89' });
      expect(await app.texts('load')).toEqual(['{"a":"00501","b":"2024-03-05T17:45:10","c":1234567.89}']);
    });

    test("follows the server's settings from the first call after they change", async () => {
      const sql = 'SELECT at, HOUR(at) AS hour, 1 / 3 AS third FROM bills WHERE id = 1';
      const at = '2031-06-09T12:00:00Z';
      expect(await app.call('read', { sql })).toEqual([{ at, hour: 8, third: 0.3333 }]);
      try {
        await query("SET GLOBAL time_zone = '+09:00', GLOBAL div_precision_increment = 2");
        expect(await app.call('read', { sql })).toEqual([{ at, hour: 21, third: 0.33 }]);
        await query("SET GLOBAL time_zone = '+01:00'");
        await app.call('write', { sql: 'INSERT INTO seen SELECT HOUR(at) FROM bills WHERE id = 1' });
        expect(await query('SELECT n FROM seen WHERE n > 10')).toEqual([{ n: 13 }]);
        await query("SET GLOBAL sql_mode = 'NO_BACKSLASH_ESCAPES'");
        await expect(app.call('read', { sql: "SELECT 'a\\\\'" })).rejects.toThrow('NO_BACKSLASH_ESCAPES');
      } finally {
        await query(
          "SET GLOBAL time_zone = 'SYSTEM', GLOBAL div_precision_increment = 4, GLOBAL sql_mode = DEFAULT",
        );
      }
    });

    test('follows a grant on the database from the first call after it changes', async () => {
      await query("CREATE USER teller IDENTIFIED BY 'p'; GRANT SELECT ON ledger.* TO teller");
      await using teller = await startSluice(
        configOf(sourceWith({ user: 'teller', password: 'p', checks: false }), tools),
      );
      const sql = 'SELECT id FROM bills WHERE id = 1';
      expect(await teller.call('read', { sql })).toEqual([{ id: 1 }]);
      await query('GRANT INSERT ON ledger.* TO teller; REVOKE SELECT ON ledger.* FROM teller');
      await expect(teller.call('read', { sql })).rejects.toThrow('SELECT command denied');
      expect(await teller.call('note', { v: '-1' })).toEqual([{ rowsAffected: 1 }]);
      await query('REVOKE INSERT ON ledger.* FROM teller');
      await expect(teller.call('note', { v: '-2' })).rejects.toThrow('Access denied');
      expect(await query('SELECT n FROM seen WHERE n < 0')).toEqual([{ n: -1 }]);
      await query('DELETE FROM seen WHERE n < 0; DROP USER teller');
    });

    test('finds a table that was made after the schema was read', async () => {
      const schemaTools = { search: { kind: 'sql-search-schema' }, describe: { kind: 'sql-describe-table' } };
      await using other = await startSluice(configOf(sourceWith({}), schemaTools));
      await other.result('search');
      await query('CREATE TABLE refunds (amount INT)');
      expect(textOf(await other.result('describe', { table: 'refunds' }))).toContain('amount int');
      await query('CREATE TABLE vouchers (worth INT)');
      expect(textOf(await other.result('search', { query: 'vouchers' }))).toContain('worth');
    });

    test('says that a timeout may be due to a link that went silent while idle', async () => {
      await using proxy = await startDelayingProxy(server.login.port);
      await using far = await startSluice(configOf(sourceWith({ port: proxy.port, checks: false }), tools));
      await far.call('read', { sql: 'SELECT 1' });
      proxy.goSilent(/'unheard'/);
      const meta = { 'sluice/limits': { queryTimeoutMs: 500 } };
      await expect(far.call('read', { sql: "SELECT 'unheard'" }, { meta })).rejects.toThrow(
        'a lost connection',
      );
    });

    test('carries nothing from one call of a frequent tool to the next when its table becomes a view', async () => {
      await query(`DROP TABLE IF EXISTS shifting; CREATE TABLE shifting (a INT, b INT, c INT) SELECT 1 AS a;
        CREATE FUNCTION counted() RETURNS INT NO SQL BEGIN SET @calls = COALESCE(@calls, 0) + 1; RETURN @calls; END`);
      for (let call = 0; call < 12; call++) await app.call('load');
      await query('DROP TABLE shifting; CREATE VIEW shifting AS SELECT counted() AS a, 0 AS b, 0 AS c');
      for (let call = 0; call < 3; call++) expect(await app.call('load')).toEqual([{ a: 1, b: 0, c: 0 }]);
    });

    test('does not leave the next call a role that a procedure took', async () => {
      await query(`CREATE ROLE auditors; GRANT auditors TO admin;
        CREATE PROCEDURE become() SQL SECURITY INVOKER BEGIN PREPARE s FROM 'SET ROLE auditors'; EXECUTE s; END`);
      const sql = 'SELECT CURRENT_ROLE() AS role';
      const before = await app.call('read', { sql });
      await app.call('write', { sql: 'CALL become()' });
      expect(await app.call('read', { sql })).toEqual(before);

      const write = { kind: 'tidb-execute-sql', writeMode: 'allowed' };
      await using other = await startSluice(configOf(sourceWith({ kind: 'tidb' }), { write }));
      await other.call('write', { sql: 'CALL become()' });
      expect(await other.call('write', { sql })).toEqual(before);
    });

    test.runIf(name === 'MariaDB')('nor one that a function took, behind a proxy', async () => {
      await query(`CREATE FUNCTION promoted() RETURNS INT NO SQL SQL SECURITY INVOKER
        BEGIN SET ROLE auditors; RETURN 1; END`);
      const proxy = createServer((client) => {
        const upstream = connect(server.login.port, '127.0.0.1');
        // A proxy greets its client with a connection id of its own, which follows the version.
        upstream.once('data', (greeting) => greeting.writeUInt32LE(999_999, greeting.indexOf(0, 5) + 1));
        pipeline(client, upstream, client, () => {});
      }).listen(0, '127.0.0.1');
      onTestFinished(() => void proxy.close());
      await once(proxy, 'listening');
      await using far = await startSluice(configOf(sourceWith({ port: proxy.address().port }), tools));
      const sql = 'SELECT CURRENT_ROLE() AS role, CONNECTION_ID() AS id';
      const before = await far.call('read', { sql });
      expect(await far.call('read', { sql })).toEqual(before);
      for (const tool of ['read', 'write']) {
        expect(await far.call(tool, { sql: 'SELECT promoted() AS one' })).toEqual([{ one: 1 }]);
        expect(await far.call('read', { sql })).toMatchObject([{ role: null }]);
      }
    });

    test('refuses a datetime in the hour that clocks repeat, and stores those around it', async () => {
      await query('CREATE TABLE moments (at TIMESTAMP(1) NULL)');
      for (const at of ['2026-11-01T05:00:00Z', '2026-11-01T01:30:00-05:00', '2026-11-01T06:59:59.5Z'])
        await expect(app.call('stamp', { at })).rejects.toThrow('clocks go back');
      for (const at of ['1965-06-01T12:00:00Z', '4000-06-01T12:00:00Z'])
        await expect(app.call('stamp', { at })).rejects.toThrow('outside the years');
      const around = ['2026-11-01T04:59:59.5Z', '2026-11-01T07:00:00.5Z'];
      for (const at of around) await app.call('stamp', { at });
      expect(await app.call('read', { sql: 'SELECT at FROM moments' })).toEqual(around.map((at) => ({ at })));
    });

    test('fails a word that is looked up in a numeric index, and passes one in a text index', async () => {
      await query(`CREATE TABLE parts (n INT, code VARCHAR(9), KEY (n), KEY (code)); CREATE TABLE bins (code INT, KEY (code));
        INSERT INTO parts VALUES (0, 'a'), (1, 'b'), (2, 'c'), (3, 'd'); INSERT INTO bins VALUES (0), (1), (2), (3)`);
      for (const tool of ['by_n', 'by_n_listed', 'by_n_filled', 'by_bin', 'copy_by_n'])
        for (const v of ['none', '1,5'])
          await expect(app.call(tool, { v })).rejects.toThrow(/another value|1292/);
      expect(await app.call('by_n', { v: '1' })).toEqual([{ code: 'b' }]);
      expect(await app.call('by_part', { v: 'b' })).toEqual([{ n: 1 }]);
      await query('ALTER TABLE parts MODIFY n VARCHAR(9)');
      expect(await app.call('by_n', { v: 'none' })).toEqual([]);
    });

    test('runs a write once after a procedure has prepared statements of its own', async () => {
      await query("CREATE PROCEDURE prepares() BEGIN PREPARE s FROM 'DO 1'; EXECUTE s; END");
      await app.call('write', { sql: 'CALL prepares()' });
      expect(await app.call('write', { sql: 'INSERT INTO seen VALUES (7)' })).toEqual([{ rowsAffected: 1 }]);
    });

    test('commits nothing of a lone write that is stopped', async () => {
      await query(
        'CREATE FUNCTION sees() RETURNS INT DETERMINISTIC BEGIN INSERT INTO seen VALUES (94); RETURN 1; END',
      );
      const meta = { 'sluice/limits': { queryTimeoutMs: 200 } };
      await query('CREATE FUNCTION dozes() RETURNS INT DETERMINISTIC RETURN 0 * SLEEP(60)');
      for (const sql of [
        'SELECT sees(), SLEEP(60)',
        'SELECT sees(), dozes()',
        'INSERT INTO seen VALUES (94 + 0 * SLEEP(60))',
        'INSERT INTO seen VALUES (94 + dozes())',
      ]) {
        await expect(app.call('write', { sql }, { meta }), sql).rejects.toThrow('queryTimeout');
        expect(await query('SELECT n FROM seen WHERE n = 94')).toEqual([]);
      }
    });

    test('judges a write in the same way where its steps go one by one', async () => {
      const { by_flag, drop_by_flag, note } = tools;
      const own = Object.entries({ by_flag, drop_by_flag, note }).map(([key, tool]) => [
        key,
        { ...tool, kind: 'oceanbase-sql' },
      ]);
      await using other = await startSluice(
        configOf(sourceWith({ kind: 'oceanbase' }), Object.fromEntries(own)),
      );
      await expect(other.call('drop_by_flag', { v: 'yes' })).rejects.toThrow(/1292|active holds numbers/);
      expect(await other.call('by_flag', { v: '0' })).toEqual([{ id: 1 }]);
      expect(await other.call('note', { v: '8' })).toEqual([{ rowsAffected: 1 }]);
      expect(await query('SELECT n FROM seen WHERE n = 8')).toEqual([{ n: 8 }]);
    });

    test('recovers when a link goes silent during the rollback after a timeout', async () => {
      await using proxy = await startDelayingProxy(server.login.port);
      await using far = await startSluice(configOf(sourceWith({ port: proxy.port }), tools));
      await far.call('read', { sql: 'SELECT 1' });
      proxy.goSilent(/ROLLBACK/);
      const sql = 'INSERT INTO seen VALUES (95); SELECT SLEEP(60)';
      const within = (queryTimeoutMs) => ({ meta: { 'sluice/limits': { queryTimeoutMs } } });
      await expect(far.call('write', { sql }, within(200))).rejects.toThrow(/time/i);
      expect(await far.call('read', { sql: 'SELECT n FROM seen WHERE n = 95' }, within(8000))).toEqual([]);
    });
  });
}
