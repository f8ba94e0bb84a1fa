import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import Firebird from 'node-firebird';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { answersThroughSsh, findSshd } from '../../support/servers/driver-server.js';
import { findFirebird, startFirebird } from '../../support/servers/firebird.js';
import { configOf, parameter, runSluice, startSluice, textOf, warningsOf } from '../../support/sluice.js';

describe.skipIf(!findFirebird())('Firebird', () => {
  let server;
  let app;
  const fixed = (statement, ...parameters) => ({ kind: 'firebird-sql', statement, parameters });
  const value = async (expression) =>
    (await app.texts('read', { sql: `SELECT ${expression} AS v FROM rdb$database` }))[0].slice(5, -1);
  const count = async () => (await server.query('SELECT COUNT(*) AS n FROM bins'))[0].N;
  beforeAll(async () => {
    server = await startFirebird();
    await server.query(
      'CREATE TABLE aisles (id INTEGER PRIMARY KEY)',
      `CREATE TABLE bins (id INTEGER PRIMARY KEY, aisle INTEGER REFERENCES aisles, kg NUMERIC(18, 4) DEFAULT 1.5,
        due TIMESTAMP, note BLOB SUB_TYPE TEXT, done BOOLEAN)`,
      "COMMENT ON TABLE bins IS 'Where parcels wait'",
      'CREATE SEQUENCE ids',
      'CREATE PROCEDURE clear_out RETURNS (n INTEGER) AS BEGIN DELETE FROM bins; n = 1; SUSPEND; END',
      'CREATE VIEW clear_view AS SELECT n FROM clear_out',
      "INSERT INTO bins (id, due) VALUES (1, '2031-03-01')",
    );
    const free = { kind: 'firebird-execute-sql' };
    const tools = {
      read: free,
      write: { ...free, writeMode: 'allowed' },
      clear: fixed('SELECT n FROM clear_view'),
      passing: fixed('SELECT note FROM passing'),
      due: fixed('SELECT id FROM bins WHERE id = ? AND due <= ?', parameter('id'), parameter('due')),
      others: fixed(
        'SELECT id FROM bins WHERE id NOT IN (:ids)',
        parameter('ids', 'array', { items: parameter('id', 'integer') }),
      ),
      add: fixed(
        'INSERT INTO bins (id, kg, note, done) VALUES (2, ?, ?, ?) RETURNING kg, note, done',
        parameter('kg', 'float'),
        parameter('note'),
        parameter('done', 'boolean'),
      ),
      block: fixed(
        `EXECUTE BLOCK (a INTEGER = ?) RETURNS (b INTEGER) AS DECLARE c INTEGER = 2;
          BEGIN SELECT :a * :c FROM rdb$database INTO :b; SUSPEND; END`,
        parameter('first', 'integer'),
      ),
    };
    app = await startSluice(configOf(server.source, tools), { env: { TZ: 'America/Denver' } });
  });
  afterAll(async () => {
    await app?.stop();
    await server?.stop();
  });

  test.for([
    ['CAST(-92233720368547.7580 AS NUMERIC(18, 4))', '-92233720368547.7580'],
    ['CAST(-0.05 AS NUMERIC(4, 2))', '-0.05'],
    ['CAST(0.1 AS FLOAT)', '0.1'],
    ["DATE '0001-01-01'", '"0001-01-01"'],
    ["TIME '13:05:00.0001'", '"13:05:00.0001"'],
    ["TIMESTAMP '2024-03-10 02:30:00.1234'", '"2024-03-10T02:30:00.1234"'],
    ["CAST('😀' AS CHAR(2))", '"😀 "'],
    ["CAST('é' AS CHAR(1) CHARACTER SET ISO8859_1)", '"é"'],
    ["CAST('ab' AS CHAR(3) CHARACTER SET NONE)", '"ab "'],
    ["x'00FF'", '"AP8="'],
    ["CAST(x'00FF' AS BLOB)", '"AP8="'],
    ["CAST('' AS BLOB SUB_TYPE TEXT)", '""'],
    ["q'{it's; DELETE}'", '"it\'s; DELETE"'],
    ['GEN_ID(ids, 0)', '0'],
    ['NULL', 'null'],
  ])('returns %s exactly', async ([expression, json]) => {
    expect(await value(expression)).toBe(json);
  });

  test('binds decimals, booleans and long text exactly, and cuts a result at a blob that is too long', async () => {
    const note = 'é😀'.repeat(100_000);
    expect(await app.texts('add', { kg: '90071992547409.9301', note, done: true })).toEqual([
      `{"KG":90071992547409.9301,"NOTE":"${note}","DONE":true}`,
    ]);
    const cut = await app.result('read', { sql: 'SELECT note FROM bins WHERE id = 2' });
    await server.query('DELETE FROM bins WHERE id = 2');
    expect(cut._meta['sluice/truncated'].limit).toBe('maxResultBytes');
  });

  test('reads rows that span packets, with nulls among more than 32 columns', async () => {
    const numbers = Array.from({ length: 40 }, (_, n) => n);
    const cells = numbers.map((n) => `IIF(MOD(n + ${n}, 3) = 0, NULL, LPAD('é', n, 'x')) AS c${n}`);
    const sql = `WITH RECURSIVE s (n) AS (SELECT 1 FROM rdb$database UNION ALL SELECT n + 1 FROM s WHERE n < 60)
      SELECT ${cells.map((cell) => cell.replace(/LPAD\(.*?\)/, 'CAST($& AS VARCHAR(60))'))} FROM s`;
    const row = (n) => numbers.map((at) => [`C${at}`, (n + at) % 3 ? 'é'.padStart(n, 'x') : null]);
    expect(await app.call('read', { sql })).toEqual(
      Array.from({ length: 60 }, (_, n) => Object.fromEntries(row(n + 1))),
    );
  });

  test('reports an error that comes after the first rows, and an array column', async () => {
    const sql = 'SELECT 1 / (rdb$relation_id - 20) FROM rdb$relations';
    await expect(app.call('read', { sql })).rejects.toThrow('divide by zero');
    await server.query('CREATE TABLE racks (sizes INTEGER[3])');
    await expect(app.call('read', { sql: 'SELECT * FROM racks' })).rejects.toThrow('SIZES is an array');
    expect(await value('1')).toBe('1');
  });

  test('fails only the call whose answer makes the driver throw', async () => {
    const sql = `SELECT ${Array.from({ length: 1500 }, (_, n) => `1 AS a_name_that_is_rather_long_${n}`)} FROM bins`;
    await expect(app.call('read', { sql })).rejects.toThrow('too many columns');
    expect(await value('1')).toBe('1');
  });

  test('sees a table as it is now, straight after an ALTER', async () => {
    await server.query('CREATE TABLE widened (code INTEGER)', 'INSERT INTO widened VALUES (501)');
    await using own = await startSluice(configOf(server.source, { all: fixed('SELECT * FROM widened') }));
    const other = await Firebird.attachAsync({ ...server.login, isPool: true });
    onTestFinished(() => other.detachAsync());
    expect(await own.call('all')).toEqual([{ CODE: 501 }]);
    await other.queryAsync('ALTER TABLE widened ALTER code TYPE VARCHAR(20), ADD town INTEGER');
    await other.queryAsync("UPDATE widened SET code = '00501'");
    expect(await own.call('all')).toEqual([{ CODE: '00501', TOWN: null }]);
  });

  test('a query that comes again follows each change to its columns and parameters', async () => {
    const find = {
      ...fixed('SELECT * FROM moving WHERE k = ?', parameter('k')),
      annotations: { readOnlyHint: true },
    };
    await using own = await startSluice(configOf({ ...server.source, maxConnections: 1 }, { find }));
    const twice = async (k) => [await own.texts('find', { k }), await own.texts('find', { k })].flat();
    for (const [columns, k, row] of [
      ['1 AS k, 7 AS v', '1', '{"K":1,"V":7}'],
      ['1 AS k, 7 AS w', '1', '{"K":1,"W":7}'],
      ['1 AS k, 7.25 AS w', '1', '{"K":1,"W":7.25}'],
      ["1 AS k, CAST('note' AS BLOB SUB_TYPE TEXT) AS w", '1', '{"K":1,"W":"note"}'],
      ["1 AS k, 'a' AS w", '1', '{"K":1,"W":"a"}'],
      ["1 AS k, 'longer' AS w", '1', '{"K":1,"W":"longer"}'],
      ["1 AS k, 'longer' AS w, TRUE AS x", '1', '{"K":1,"W":"longer","X":true}'],
      ["TIMESTAMP '2031-06-09 08:15:00' AS k", '2031-06-09T08:15:00', '{"K":"2031-06-09T08:15:00"}'],
      ["CAST('2031-06-09T08' AS VARCHAR(20)) AS k", '2031-06-09T08', '{"K":"2031-06-09T08"}'],
      ["CAST('b' AS BLOB SUB_TYPE TEXT) AS k", 'b', '{"K":"b"}'],
      ['1 AS k', '1', '{"K":1}'],
    ]) {
      await server.query(`RECREATE VIEW moving AS SELECT ${columns} FROM rdb$database`);
      expect(await twice(k)).toEqual([row, row]);
    }
    await server.query('DROP VIEW moving');
    await expect(own.call('find', { k: '1' })).rejects.toThrow(/Table unknown.*MOVING/s);
    await server.query('CREATE VIEW moving AS SELECT 1 AS k FROM rdb$database');
    expect(await twice('1')).toEqual(['{"K":1}', '{"K":1}']);
  });

  test("passes on the engine's warning, and gives no count for a block", async () => {
    const result = await app.result('write', { sql: 'REVOKE DELETE ON bins FROM nobody' });
    expect(warningsOf(result)).toEqual([
      { code: 'engine-warning', message: expect.stringContaining('not granted') },
    ]);
    const sql = 'EXECUTE BLOCK AS BEGIN INSERT INTO aisles VALUES (77); END';
    expect(await app.call('write', { sql })).toEqual([]);
  });

  test('marks text that is not UTF-8', async () => {
    await server.query(
      'CREATE TABLE legacy (name BLOB SUB_TYPE TEXT CHARACTER SET NONE, town VARCHAR(9) CHARACTER SET NONE)',
    );
    await server.query("INSERT INTO legacy VALUES (x'E9', x'E9')");
    const marked = { base64: '6Q==' };
    expect(await app.call('read', { sql: 'SELECT * FROM legacy' })).toEqual([{ NAME: marked, TOWN: marked }]);
  });

  test('takes strings for typed columns', async () => {
    for (const due of ['2031-03-02', '2031-03-01T00:00:00'])
      expect(await app.call('due', { id: '1', due })).toEqual([{ ID: 1 }]);
  });

  test('an empty list excludes nothing', async () => {
    expect(await app.call('others', { ids: [] })).toEqual([{ ID: 1 }]);
    expect(await app.call('others', { ids: [1, 2] })).toEqual([]);
  });

  test('runs a block whole, with variables of its own', async () => {
    expect(await app.call('block', { first: 21 })).toEqual([{ B: 42 }]);
  });

  test.for([
    'SELECT * FROM clear_out',
    'EXECUTE PROCEDURE clear_out',
    'EXECUTE BLOCK AS BEGIN IN AUTONOMOUS TRANSACTION DO DELETE FROM bins; END',
    'SELECT NEXT VALUE FOR ids FROM rdb$database',
    'SELECT GEN_ID(ids, 0 + 1) FROM rdb$database',
    "SELECT RDB$SET_CONTEXT('USER_SESSION', 'a', 1) FROM rdb$database",
    'SELECT * FROM sec$users',
  ])('refuses %s by default', async (sql) => {
    await expect(app.call('read', { sql })).rejects.toThrow('writeMode');
    expect([await count(), await value('GEN_ID(ids, 0)')]).toEqual([1, '0']);
  });

  test('refuses the host even where writes are on', async () => {
    await expect(
      app.call('write', { sql: "CREATE TABLE t EXTERNAL FILE 'notes' (line CHAR(9))" }),
    ).rejects.toThrow('allowHostAccess');
  });

  test("still lets an operator's query write through a view, however often it is called", async () => {
    for (let round = 0; round < 3; round++) {
      expect([await app.call('clear'), await count()]).toEqual([[{ N: 1 }], 0]);
      await server.query('INSERT INTO bins (id) VALUES (1)');
    }
  });

  test('keeps nobody from dropping a table that a tool has read', async () => {
    await server.query('CREATE TABLE passing (note BLOB SUB_TYPE TEXT)', "INSERT INTO passing VALUES ('x')");
    for (let round = 0; round < 5; round++) expect(await app.call('passing')).toEqual([{ NOTE: 'x' }]);
    await server.query('DROP TABLE passing');
    await expect(app.call('passing')).rejects.toThrow('Table unknown');
  });

  test('tries a change and leaves no trace', async () => {
    expect(await app.call('write', { sql: 'DELETE FROM bins', dry_run: true })).toMatchObject([
      { dryRun: true, rowsAffected: 1 },
    ]);
    expect(await count()).toBe(1);
  });

  test('shows the next call nothing that one call set', async () => {
    await app.call('write', { sql: "SELECT RDB$SET_CONTEXT('USER_SESSION', 'a', 1) FROM rdb$database" });
    expect(await value("RDB$GET_CONTEXT('USER_SESSION', 'a')")).toBe('null');
  });

  test('serves a DSN, with its schema and plans', async () => {
    const { user, password, port, database } = server.login;
    await using served = await startSluice(undefined, {
      args: ['--dsn', `firebird://${user}:${password}@127.0.0.1:${port}/${database}`],
    });
    expect(textOf(await served.result('search_schema', { query: 'parcels' }))).toContain('BINS');
    const described = textOf(await served.result('describe_table', { table: 'bins' }));
    for (const fact of ['Where parcels wait', 'numeric(18,4)', '1.5', 'AISLES'])
      expect(described).toContain(fact);
    expect(
      textOf(await served.result('explain_query', { sql: 'SELECT * FROM bins WHERE id = 1' })),
    ).toContain('INDEX');
    await expect(served.call('execute_sql', { sql: 'SELECT notes FROM bins' })).rejects.toThrow(/NOTE\b/);
  });

  test('has the engine check each statement, and takes no mask', async () => {
    const check = async (source, tools) => {
      const { stdout, stderr } = await runSluice(['check', '--connect', '--config', 'c.yaml'], {
        files: { 'c.yaml': configOf(source, tools) },
      });
      return stdout + stderr;
    };
    expect(await check(server.source, { bad: fixed('SELECT nope FROM bins') })).toContain('NOPE');
    expect(await check({ ...server.source, mask: ['bins.note'] }, {})).toContain('mask');
  });

  test.skipIf(!findSshd())('connects through an SSH tunnel, and again after it breaks', async () => {
    const sql = 'SELECT 1 AS n FROM rdb$database';
    expect(await answersThroughSsh(server.source, sql)).toEqual([[{ N: 1 }], [{ N: 1 }]]);
  });

  test('reports a server that is down, and connects again once it is back', async () => {
    await server.halt();
    await expect(value('1')).rejects.toThrow('cannot connect');
    await server.resume();
    expect(await value('1')).toBe('1');
  });

  test('answers a write that reaches the server together with the release of an earlier statement', async () => {
    let delay = 0;
    const relay = createServer((client) => {
      const upstream = connect(server.source.port, '127.0.0.1').on('error', () => {});
      upstream.pipe(client.on('error', () => {}).on('close', () => upstream.destroy()));
      client.on('data', (bytes) => {
        if (!upstream.writableCorked) {
          upstream.cork();
          setTimeout(() => upstream.uncork(), delay);
        }
        upstream.write(bytes);
      });
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void relay.close());
    const source = { ...server.source, port: relay.address().port, maxConnections: 1, queryTimeout: '10s' };
    const tools = {
      kept: fixed('SELECT COUNT(*) AS n FROM aisles'),
      write: fixed('DELETE FROM aisles WHERE id = -1'),
    };
    await using own = await startSluice(configOf(source, tools));
    await own.call('kept');
    delay = 100;
    expect(await own.call('write')).toEqual([{ rowsAffected: 0 }]);
  });
});
