import { setTimeout } from 'node:timers/promises';
import { createConnection } from 'mysql2/promise';
import pg from 'pg';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { startDelayingProxy } from '../../support/delaying-proxy.js';
import { configOf, parameter, startSluice, textOf } from '../../support/sluice.js';
import { callsOf, counts, SHOP_ROWS, SHOP_TABLES, undoIdOf, whyNotUndoable } from './shop.js';

/** A session's reset, or a read of Sluice's own behind an earlier call, can add to a count and never take from it. */
const MAX_CALLS = 6;

const UUIDS = ["'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "'b0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"];
const MYSQL_KEYS = [
  ['bigint unsigned', '18446744073709551614', '18446744073709551615'],
  ['varchar(9) CHARACTER SET latin1', "'é€'", "'z'"],
  ['char(9) COLLATE utf8mb4_bin', "'a\\\\b'", "'z'"],
  ['binary(2)', "X'00FF'", "X'FFFF'"],
  ['datetime(6)', "'2024-03-31 02:30:00.000001'", "'2025-01-01'"],
];
/** A type, with two of its values. */
const KEYS = {
  Postgres: [
    ['uuid', ...UUIDS],
    ['numeric(30,2)', '12345678901234567890.10', '1'],
    ['timestamptz', "'2024-10-27 02:30:00.123456+02'", "'infinity'"],
    ['mood', "'sad'", "'happy'"],
  ],
  MySQL: MYSQL_KEYS,
  MariaDB: [...MYSQL_KEYS, ['uuid', ...UUIDS]],
};

/** A write's reads go in one batch with it, planned from definitions that may since have changed. */
export function roundTripTests(world) {
  if (world.name === 'SQLite') return;
  const isPostgres = world.name === 'Postgres';
  const [first, second] = isPostgres ? ['$1', '$2'] : ['?', '?'];

  describe('round trips', () => {
    let [proxy, sluice, query, write, preview, change, undo] = [];
    beforeAll(async () => {
      const { source, login, family, identity } = world.engine;
      ({ query } = world.engine);
      await query(`CREATE TABLE counted (id ${identity} PRIMARY KEY, n int);
        CREATE TABLE keyed (code varchar(9), day date, bytes ${isPostgres ? 'bytea' : 'varbinary(9)'}, n int, PRIMARY KEY (code, day, bytes));
        INSERT INTO keyed VALUES ('é"日🎉', '2024-02-29', 'a', 0), ('', '2024-03-01', '', 0)`);
      proxy = await startDelayingProxy(login.port, { delay: 2 });
      const fixed = (statement) => ({
        kind: `${family}-sql`,
        undo: true,
        parameters: [parameter('n', 'integer'), parameter('id', 'integer')],
        statement,
      });
      sluice = await startSluice(
        configOf(
          { ...source, port: proxy.port, writeMode: 'allowed', checks: false, profile: false },
          {
            sql: { kind: 'sql-execute' },
            brief: { kind: 'sql-execute', queryTimeout: '300ms' },
            undo: { kind: 'sql-undo' },
            // MySQL prepares it a second time, for a number where it expected text.
            rename: fixed(`UPDATE customers SET name = ${first} WHERE id = ${second}`),
            add: fixed(`INSERT INTO orders (total, id) VALUES (${first}, ${second})`),
            remove: fixed(`DELETE FROM orders WHERE total > ${first} AND id = ${second}`),
            ...(isPostgres && {
              renameAll: {
                ...fixed("UPDATE customers SET name = 'All' WHERE id = ANY($1)"),
                parameters: [parameter('ids', 'array', { items: parameter('id', 'integer') })],
              },
            }),
          },
        ),
      );
      ({ write, preview, change, undo } = callsOf(sluice));
    });
    afterAll(async () => {
      await sluice?.stop();
      await proxy?.stop();
    });
    beforeEach(() => query(SHOP_ROWS));

    const lockWaits = isPostgres
      ? 'SELECT pid FROM pg_locks WHERE NOT granted'
      : "SELECT trx_mysql_thread_id AS pid FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT'";
    // InnoDB refreshes that table only once it has gone unread for 100 ms.
    const untilOneWaits = () =>
      expect.poll(() => setTimeout(150).then(() => query(lockWaits))).toHaveLength(1);

    /** `prepare` runs before each call, and gives its tool and arguments. */
    async function expectRoundTrips(expected, prepare) {
      let [count, result, call] = [Number.POSITIVE_INFINITY];
      for (let n = 0; n < MAX_CALLS && count > expected; n++) {
        await query(SHOP_ROWS);
        call = await prepare();
        await proxy.settled();
        count = await proxy.countRoundTrips(async () => {
          result = await sluice.result(...call);
        });
        expect(result.isError, textOf(result)).toBeFalsy();
      }
      expect(count, JSON.stringify(call)).toBeLessThanOrEqual(expected);
      return result;
    }

    test('a warm write that keeps an undo takes two', async () => {
      const conflict = isPostgres ? 'CONFLICT (id) DO UPDATE SET' : 'DUPLICATE KEY UPDATE';
      const calls = [
        ...[
          'UPDATE orders SET total = 0 WHERE total = 5',
          "UPDATE customers SET name = 'Ann', email = NULL WHERE lower(name) = 'ann'",
          'UPDATE keyed SET n = n + 1',
          'DELETE FROM customers WHERE id = 1',
          "INSERT INTO customers VALUES (7, 'Di', NULL)",
          'INSERT INTO counted (n) VALUES (1), (2)',
          `INSERT INTO customers VALUES (1, 'Di', NULL), (8, 'Ed', NULL) ON ${conflict} name = 'Known'`,
        ].map((sql) => ['sql', { sql }]),
        ['rename', { n: 1, id: 2 }],
        ['add', { n: 1, id: 20 }],
        ['remove', { n: 1, id: 10 }],
        ...(isPostgres ? [['renameAll', { ids: [1, 2] }]] : []),
      ];
      for (const call of calls) expect(undoIdOf(await expectRoundTrips(2, () => call))).toBeDefined();
    });

    test('so does one by a key of any usual type, and it locks no other row', async () => {
      const keys = KEYS[world.name];
      const tables = keys.map((_, at) => `key_${at}`);
      await query(
        keys
          .map(
            ([type, one, other], at) =>
              `CREATE TABLE key_${at} (id ${type} PRIMARY KEY, n int); INSERT INTO key_${at} VALUES (${one}, 0), (${other}, 0)`,
          )
          .join(';'),
      );
      await using other = await otherSession(world.engine);
      for (const [at, [type, one, locked]] of keys.entries()) {
        await other.query(`UPDATE ${tables[at]} SET n = 1 WHERE id = ${locked}`);
        const sql = `UPDATE ${tables[at]} SET n = n + 1 WHERE id = ${one}`;
        expect(undoIdOf(await expectRoundTrips(2, () => ['sql', { sql }])), type).toBeDefined();
      }
    });

    test('a preview takes three, and an undo five', async () => {
      const sql = 'DELETE FROM customers WHERE id = 1';
      await expectRoundTrips(3, () => ['sql', { sql, dry_run: true }]);
      const before = await world.engine.dump(SHOP_TABLES);
      await expectRoundTrips(5, async () => ['undo', { id: await change(sql) }]);
      expect(await world.engine.dump(SHOP_TABLES)).toEqual(before);
    });

    test('a table that has changed since the last write is written once, and undone whole', async () => {
      await query(`CREATE TABLE moving (id int PRIMARY KEY, code varchar(3) NOT NULL, n int); INSERT INTO moving VALUES (1, 'a', 0), (2, 'b', 0);
        CREATE TABLE follower (id int PRIMARY KEY, moving_id int); INSERT INTO follower VALUES (5, 1)`);
      const rows = async () => [
        await query('SELECT * FROM moving ORDER BY id'),
        await query('SELECT * FROM follower'),
      ];
      const [dropKey, widen] = isPostgres
        ? ['DROP CONSTRAINT moving_pkey', 'ALTER code TYPE varchar(9)']
        : ['DROP PRIMARY KEY', 'MODIFY code varchar(9) NOT NULL'];
      for (const meanwhile of [
        'SELECT 1',
        'ALTER TABLE moving ADD COLUMN note int; UPDATE moving SET note = 7',
        'ALTER TABLE moving DROP COLUMN note',
        `ALTER TABLE moving ${dropKey}, ADD PRIMARY KEY (code), ADD UNIQUE (id)`,
        'ALTER TABLE follower ADD FOREIGN KEY (moving_id) REFERENCES moving (id) ON DELETE CASCADE',
        `ALTER TABLE moving ${widen}; UPDATE moving SET code = concat(code, ' longer')`,
      ]) {
        await query(meanwhile);
        const before = await rows();
        const deletion = await change('DELETE FROM moving WHERE id = 1');
        const update = await change('UPDATE moving SET n = n + 1');
        expect(await query('SELECT n FROM moving'), meanwhile).toEqual([{ n: 1 }]);
        for (const id of [update, deletion]) expect(await undo(id), meanwhile).toContain('"undone"');
        expect(await rows(), meanwhile).toEqual(before);
      }
      await query('DROP TABLE follower');
      expect(counts(await preview('DELETE FROM moving'))).toEqual([['moving', 0, 0, 2, undefined]]);
      await query('DROP TABLE moving');
      expect(textOf(await write('DELETE FROM moving'))).toMatch(/does(n't| not) exist/);
    });

    test('a trigger or a function that has come since the last write acts once', async () => {
      await query(`CREATE TABLE gains (id int PRIMARY KEY, n int); INSERT INTO gains VALUES (1, 0);
        CREATE TABLE acts (n int) ${isPostgres ? '' : 'ENGINE MyISAM'}; CREATE TABLE asked (n int)`);
      if (isPostgres) await query("CREATE FUNCTION one() RETURNS int STABLE LANGUAGE sql AS 'SELECT 1'");
      const calling = 'UPDATE gains SET n = n + 1 WHERE id = (SELECT one())';
      await write(calling);
      await query(
        isPostgres
          ? "CREATE OR REPLACE FUNCTION one() RETURNS int LANGUAGE sql AS 'INSERT INTO asked VALUES (1) RETURNING n'"
          : 'CREATE FUNCTION one() RETURNS int DETERMINISTIC BEGIN INSERT INTO asked VALUES (1); RETURN 1; END',
      );
      await write(calling);
      const { length } = await query('SELECT * FROM asked');
      await world.sluice.result('unkept', { sql: calling });
      expect(await query('SELECT * FROM asked')).toHaveLength(2 * length);

      await change('UPDATE gains SET n = 10');
      await query(
        isPostgres
          ? `CREATE FUNCTION act() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO acts VALUES (1); RETURN NULL; END';
            CREATE TRIGGER act AFTER UPDATE ON gains FOR EACH STATEMENT EXECUTE FUNCTION act()`
          : 'CREATE TRIGGER act AFTER UPDATE ON gains FOR EACH ROW INSERT INTO acts VALUES (1)',
      );
      expect(whyNotUndoable(await write('UPDATE gains SET n = n + 1'))).toContain('gains has a trigger');
      expect(await query('SELECT n FROM gains UNION ALL SELECT n FROM acts')).toEqual([{ n: 11 }, { n: 1 }]);
    });

    test('a write that is made again does not see what its first try left in the session', async () => {
      const { identity } = world.engine;
      await query(`CREATE TABLE heads (id ${identity} PRIMARY KEY, n int); CREATE TABLE tails (id ${identity} PRIMARY KEY, head int);
        INSERT INTO tails (head) VALUES (NULL), (NULL), (NULL), (NULL)`);
      const sql = `INSERT INTO heads (n) VALUES (1);
        INSERT INTO tails (head) ${isPostgres ? 'SELECT lastval()' : 'VALUES (LAST_INSERT_ID())'}`;
      await change(sql);
      await query('ALTER TABLE tails ADD COLUMN note int');
      expect(counts(await preview(sql))).toHaveLength(2);
      await query('ALTER TABLE tails ADD COLUMN more int');
      await change(sql);
      expect(await query('SELECT head AS id FROM tails WHERE head IS NOT NULL ORDER BY 1')).toEqual(
        await query('SELECT id FROM heads ORDER BY 1'),
      );
    });

    test.runIf(isPostgres)('a new function in the query of an insert acts once', async () => {
      await query('CREATE TABLE taken (n int); CREATE TABLE copies (id int PRIMARY KEY)');
      const sql = 'INSERT INTO copies SELECT take(id) FROM customers WHERE id = 1';
      expect(textOf(await write(sql))).toContain('does not exist');
      await query(
        "CREATE FUNCTION take(int) RETURNS int LANGUAGE sql AS 'INSERT INTO taken VALUES ($1) RETURNING n'",
      );
      await write(sql);
      expect(await query('SELECT n FROM taken')).toEqual([{ n: 1 }]);
    });

    test('a write that waits for a lock is stopped at its deadline, and never made', async () => {
      const sql = 'DELETE FROM customers WHERE id = 1';
      await preview(sql);
      const before = await world.engine.dump(SHOP_TABLES);
      await using other = await otherSession(world.engine);
      await other.query('UPDATE customers SET name = name WHERE id = 1');
      const stopped = textOf(await sluice.result('brief', { sql }));
      expect(stopped).toContain('stopped at the queryTimeout');
      expect(stopped).not.toMatch(/may remain|unknown/);
      await other.query('ROLLBACK');
      expect(await world.engine.dump(SHOP_TABLES)).toEqual(before);
    });

    test('a child that is added while a delete waits for its parent is restored with it', async () => {
      // The query gives MySQL's transaction a snapshot that lacks the child.
      const sql = 'SELECT count(*) FROM items; DELETE FROM customers WHERE id = 2';
      await using other = await otherSession(world.engine);
      await other.query("INSERT INTO orders VALUES (13, 2, 0); INSERT INTO items VALUES (13, 1, 'e')");
      const writing = change(sql);
      await untilOneWaits();
      await other.query('COMMIT');
      expect(await undo(await writing)).toContain('"undone"');
      expect(await query('SELECT sku FROM items WHERE order_id > 11 ORDER BY sku')).toEqual([
        { sku: 'd' },
        { sku: 'e' },
      ]);
    });

    test('a write whose read is cancelled by an administrator is not made', async () => {
      await query(`CREATE TABLE twigs (id int PRIMARY KEY, up int, FOREIGN KEY (up) REFERENCES twigs (id) ON DELETE CASCADE);
        INSERT INTO twigs VALUES (1, NULL)`);
      // The first goes in one batch, and the second in steps.
      for (const table of ['customers', 'twigs']) {
        await using other = await otherSession(world.engine);
        await other.query(`SELECT id FROM ${table} WHERE id = 1 FOR UPDATE`);
        const writing = write(`DELETE FROM ${table} WHERE id = 1`);
        await untilOneWaits();
        const [{ pid }] = await query(lockWaits);
        await query(isPostgres ? `SELECT pg_cancel_backend(${pid})` : `KILL QUERY ${pid}`);
        await other.query('COMMIT');
        expect(textOf(await writing), table).toMatch(/57014|1317/);
        expect(await query(`SELECT id FROM ${table} WHERE id = 1`)).toHaveLength(1);
      }
    });

    // There a deadlock ends the transaction, and the rest of the batch runs in a new one.
    test.skipIf(isPostgres)(
      'a write whose reads lose a deadlock is made once, with the statements before it',
      async () => {
        const sql =
          'UPDATE orders SET total = total + 1 WHERE id = 12; UPDATE orders SET total = total + 1 WHERE id = 10';
        await preview(sql);
        await using other = await otherSession(world.engine);
        // InnoDB rolls back the transaction that has changed less.
        await other.query("UPDATE items SET sku = 'x'; UPDATE orders SET total = total + 100 WHERE id = 10");
        const writing = write(sql);
        await untilOneWaits();
        const closing = other.query('UPDATE orders SET total = total + 100 WHERE id = 12; COMMIT');
        const [result] = await Promise.all([writing, closing]);
        const totals = async () =>
          (await query('SELECT total % 100 AS n FROM orders ORDER BY id')).map(({ n }) => Number(n));
        expect(await totals()).toEqual([6, 7, 10]);
        expect(await undo(undoIdOf(result))).toContain('"undone"');
        expect(await totals()).toEqual([5, 7, 9]);
      },
    );

    test.skipIf(isPostgres)('a table that has lost its transactions is written once', async () => {
      await query('CREATE TABLE loses (id int PRIMARY KEY, n int); INSERT INTO loses VALUES (1, 0)');
      await change('UPDATE loses SET n = n + 1');
      await query('ALTER TABLE loses ENGINE MyISAM, ADD COLUMN note int');
      expect(whyNotUndoable(await write('UPDATE loses SET n = n + 1'))).toContain(
        'loses has no transactions',
      );
      expect(await query('SELECT n FROM loses')).toEqual([{ n: 2 }]);
    });
  });
}

/** Another client, in a transaction. */
async function otherSession({ family, login }) {
  const client =
    family === 'postgres'
      ? new pg.Client(login)
      : await createConnection({ ...login, multipleStatements: true });
  if (family === 'postgres') await client.connect();
  await client.query('BEGIN');
  return { query: (sql) => client.query(sql), [Symbol.asyncDispose]: () => client.end() };
}
