import { beforeEach, describe, expect, test } from 'vitest';
import { rowTexts, runSluice, startSluice, textOf } from '../../support/sluice.js';
import { callsOf, counts, SHOP_ROWS, SHOP_TABLES, undoIdOf, whyNotUndoable } from './shop.js';

const TRIGGERS = {
  postgres: `CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (NEW.id); RETURN NEW; END';
    CREATE TRIGGER note AFTER UPDATE ON watched FOR EACH ROW EXECUTE FUNCTION note()`,
  mysql: 'CREATE TRIGGER note AFTER UPDATE ON watched FOR EACH ROW INSERT INTO log VALUES (NEW.id)',
  sqlite: 'CREATE TRIGGER note AFTER UPDATE ON watched BEGIN INSERT INTO log VALUES (NEW.id); END',
};

/** What holds on every engine. */
export function shopTests(world) {
  const dump = () => world.engine.dump(SHOP_TABLES);
  let [write, preview, undo, change] = [];

  describe('shop', () => {
    beforeEach(async () => {
      ({ write, preview, undo, change } = callsOf(world.sluice));
      await world.engine.query(SHOP_ROWS);
    });

    test('a dry run gives the rows of each table, cascades included, and only the columns that change', async () => {
      const before = await dump();
      const deletion = await preview('DELETE FROM customers WHERE id = 1');
      expect(deletion).toMatchObject({ dryRun: true, rowsAffected: 1, undoable: true });
      expect(counts(deletion)).toEqual([
        ['customers', 0, 0, 1, undefined],
        ['orders', 0, 0, 2, 'foreign key'],
        ['items', 0, 0, 3, 'foreign key'],
      ]);
      expect(deletion.tables[0].rows).toEqual([
        { action: 'delete', key: { id: '1' }, before: { name: 'Ann', email: 'ann@example.com' } },
      ]);
      expect(
        (await preview("UPDATE customers SET name = 'Bo', email = NULL WHERE id = 2")).tables[0].rows,
      ).toEqual([
        { action: 'update', key: { id: '2' }, before: { email: 'bo@example.com' }, after: { email: null } },
      ]);
      expect(await dump()).toEqual(before);
    });

    test('a write is rolled back if its rows, or those of its cascades, are not the approved ones', async () => {
      let meanwhile = 'SELECT 1';
      const client = await world.sluice.connect({
        async elicit({ message }) {
          expect(message).toMatch(/orders: 1 row deleted[\s\S]*It can be undone/);
          await world.engine.query(meanwhile);
          return { action: 'accept', content: { approve: true } };
        },
      });
      const run = () =>
        client.callTool({ name: 'confirmed', arguments: { sql: 'DELETE FROM orders WHERE total = 9' } });
      for (meanwhile of [
        'UPDATE orders SET total = 16 - total WHERE id > 10',
        "INSERT INTO items VALUES (11, 2, 'e')",
      ]) {
        expect(textOf(await run())).toContain('no longer those that were approved');
        expect(await world.engine.query('SELECT id FROM orders')).toHaveLength(3);
      }
      meanwhile = 'UPDATE orders SET total = 1 WHERE id = 10';
      expect(undoIdOf(await run())).toMatch(/^[0-9a-f]{16}$/);
    });

    test('an insert is rolled back if it would copy other rows than the approved ones', async () => {
      const client = await world.sluice.connect({
        async elicit() {
          await world.engine.query('UPDATE orders SET total = 16 - total WHERE id > 10');
          return { action: 'accept', content: { approve: true } };
        },
      });
      const sql = "INSERT INTO items SELECT id, 9, 'gift' FROM orders WHERE total = 9";
      expect(textOf(await client.callTool({ name: 'confirmed', arguments: { sql } }))).toContain(
        'no longer those',
      );
    });

    test('concurrent writes to other rows all succeed, and are each undone', async () => {
      const before = await dump();
      const conflict =
        world.engine.family === 'mysql' ? 'DUPLICATE KEY UPDATE' : 'CONFLICT (id) DO UPDATE SET';
      const ids = await Promise.all(
        [
          'DELETE FROM orders WHERE id = 10',
          'DELETE FROM orders WHERE id = 12',
          "UPDATE items SET sku = 'x' WHERE order_id = 11 AND line = 1",
          ...[3, 4, 5].map(
            (id) => `INSERT INTO customers VALUES (${id}, 'New', NULL) ON ${conflict} name = 'Known'`,
          ),
        ].map(change),
      );
      for (const id of ids) await undo(id);
      expect(await dump()).toEqual(before);
    });

    test.each([
      [
        'a changed row',
        "UPDATE customers SET name = 'X' WHERE id < 3",
        "UPDATE customers SET email = 'new' WHERE id = 2",
        'customers {"id":"2"} has changed: the change left {"email":"bo@example.com"}, and it is now {"email":"new"}',
      ],
      [
        'a deleted row',
        "UPDATE customers SET name = 'X'",
        'DELETE FROM customers WHERE id = 3',
        'customers {"id":"3"} has been deleted',
      ],
      [
        'a key in use',
        'DELETE FROM customers WHERE id = 1',
        'INSERT INTO orders VALUES (11, 2, 0)',
        'orders {"id":"11"} has been added',
      ],
      [
        'a later child',
        "INSERT INTO customers VALUES (4, 'Di', NULL)",
        'INSERT INTO orders VALUES (13, 4, 0)',
        'orders {"id":"13"} refers to one of its rows',
      ],
      [
        'a parent that is gone',
        'DELETE FROM orders WHERE id = 12',
        'DELETE FROM customers WHERE id = 2',
        /refused to restore|foreign key/i,
      ],
    ])('an undo refuses %s, and changes nothing', async (_name, sql, later, conflict) => {
      const id = await change(sql);
      await world.engine.query(later);
      const before = await dump();
      expect(await undo(id)).toMatch(conflict);
      expect(await dump()).toEqual(before);
    });

    test('the undo tool takes the latest change, once', async () => {
      const before = await dump();
      const first = await change('UPDATE orders SET total = 0');
      await change('DELETE FROM customers');
      await undo(undefined);
      expect(await undo(undefined)).toContain(first);
      expect(await dump()).toEqual(before);
      expect(await undo(first)).toContain('has been undone already');
    });

    test('the audit log names the tables of a cascade, and of its undo, as it names others', async () => {
      const schema = { postgres: 'public.', mysql: 'shop.', sqlite: '' }[world.engine.family];
      const source = { ...world.config.sources.db, checks: true };
      await using sluice = await startSluice({ ...world.config, sources: { db: source } });
      const calls = callsOf(sluice);
      await calls.undo(await calls.change('DELETE FROM customers WHERE id = 1'));
      const written = async () =>
        (await runSluice(['audit', 'show', '--json', sluice.auditDirectory])).stdout
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line).tablesWritten);
      const tables = ['customers', 'items', 'orders'].map((name) => schema + name);
      await expect.poll(written, { timeout: 10_000 }).toEqual([tables, tables]);
    });

    test('a fixed tool keeps an undo only if it asks for one', async () => {
      const before = await dump();
      const result = await world.sluice.result('move', { id: 10, to: 3 });
      await undo(undoIdOf(result));
      expect(await dump()).toEqual(before);
      expect(whyNotUndoable(await world.sluice.result('rename', { name: 'X' }))).toBeUndefined();
      expect(
        whyNotUndoable(await world.sluice.result('unkept', { sql: 'DELETE FROM items' })),
      ).toBeUndefined();
    });

    test('a write gives the same answer with an undo as without', async () => {
      const statements = [
        "UPDATE customers SET name = 'Ann' WHERE id < 3 -- one has that name",
        'DELETE FROM orders WHERE id = 0',
        "INSERT INTO customers VALUES (1, 'Again', NULL)",
        'UPDATE customers SET name = "misspelt" WHERE nothing = 1',
        'UPDATE customers SET name = "misspelt"',
        'SELECT count(*) AS n FROM items; DELETE FROM items WHERE line = 1; SELECT count(*) AS n FROM items',
        ...(world.name === 'MySQL'
          ? []
          : ['DELETE FROM orders WHERE id < 12 RETURNING id AS c0, total * 2 AS twice']),
        ...(world.engine.family === 'mysql'
          ? ['DELETE FROM items WHERE line = 1; SELECT ROW_COUNT() AS n']
          : []),
      ];
      const answer = (result) => (result.isError ? textOf(result) : rowTexts(result));
      for (const sql of statements) {
        const kept = answer(await write(sql));
        const rows = await dump();
        await world.engine.query(SHOP_ROWS);
        expect(kept, sql).toEqual(answer(await world.sluice.result('unkept', { sql })));
        expect(rows, sql).toEqual(await dump());
        await world.engine.query(SHOP_ROWS);
      }
    });

    test('a condition that differs each time is still undone', async () => {
      const before = await dump();
      const random = { postgres: 'random() < 0.5', mysql: 'rand() < 0.5', sqlite: 'random() < 0' }[
        world.engine.family
      ];
      await undo(await change(`DELETE FROM orders WHERE id = 10 OR ${random}`));
      expect(await dump()).toEqual(before);
    });

    test('rows that refer to each other, and unique values that pass along, are restored', async () => {
      await world.engine.query(`CREATE TABLE ring (id int PRIMARY KEY, next int, place int UNIQUE,
          FOREIGN KEY (next) REFERENCES ring (id) ON DELETE CASCADE);
        INSERT INTO ring VALUES (1, NULL, 9), (2, 1, 2), (3, 2, 3), (4, 3, 4); UPDATE ring SET next = 4 WHERE id = 1`);
      const ring = () => world.engine.query('SELECT * FROM ring ORDER BY id');
      const before = await ring();
      for (const sql of ['UPDATE ring SET place = place - 1', 'DELETE FROM ring WHERE id = 2']) {
        expect(await undo(await change(sql))).toContain('"undone"');
        expect(await ring()).toEqual(before);
      }
    });

    test('a table with no key, a trigger and DDL cannot be undone, and say why', async () => {
      const { family, query } = world.engine;
      await query(`CREATE TABLE log (id int); CREATE TABLE watched (id int PRIMARY KEY, n int);
        INSERT INTO watched VALUES (1, 0), (2, 0); INSERT INTO log VALUES (7), (7); ${TRIGGERS[family]}`);
      expect(await preview('DELETE FROM log')).toMatchObject({
        rowsAffected: 2,
        undoable: false,
        whyNotUndoable: 'log has no key',
      });
      expect(whyNotUndoable(await write('UPDATE log SET id = 8'))).toBe(
        'This change cannot be undone: log has no key.',
      );
      const sql = 'UPDATE watched SET n = 1';
      if (family === 'postgres')
        expect(counts(await preview(sql))).toEqual([
          ['watched', 0, 2, 0, undefined],
          ['log', 2, 0, 0, 'trigger'],
        ]);
      if (family === 'sqlite')
        expect((await preview(sql)).unknown).toEqual([expect.stringContaining('2 more changes')]);
      expect(whyNotUndoable(await write(sql))).toContain('watched has a trigger');
      expect(await query('SELECT * FROM log')).toHaveLength(4);
      // The trigger is for updates alone.
      expect(await undo(await change('DELETE FROM watched'))).toContain('"undone"');
      const other = family === 'sqlite' ? 'DELETE FROM watched; DROP TABLE log' : 'TRUNCATE log';
      expect(whyNotUndoable(await write(other))).toContain('only INSERT, UPDATE, DELETE and MERGE');
    });

    test('masks hold in a preview, and the undo restores the real values', async () => {
      const restrictions = {
        mask: { 'customers.email': 'email' },
        maxConnections: 1,
      };
      await using sluice = await startSluice({
        ...world.config,
        sources: { db: { ...world.config.sources.db, ...restrictions } },
      });
      const restricted = callsOf(sluice);
      const before = await dump();
      const { tables } = await restricted.preview('DELETE FROM customers WHERE id = 1');
      expect(tables[0].rows).toEqual([
        { action: 'delete', key: { id: '1' }, before: { name: 'Ann', email: 'a***@example.com' } },
      ]);
      const returning = world.engine.family === 'mysql' ? '' : ' RETURNING id';
      for (const sql of [
        'DELETE FROM customers',
        `UPDATE customers SET name = 'X' WHERE id > 1${returning}`,
        'INSERT INTO orders SELECT id + 20, id, 0 FROM customers',
        'UPDATE orders SET total = 0 WHERE customer_id IN (SELECT id FROM customers)',
      ]) {
        expect(await restricted.undo(await restricted.change(sql)), sql).toContain('"undone"');
        expect(await dump(), sql).toEqual(before);
      }
    });

    test('an undo refuses a table whose columns have changed', async () => {
      await world.engine.query('CREATE TABLE grows (id int PRIMARY KEY)');
      const id = await change('INSERT INTO grows VALUES (1)');
      await world.engine.query('ALTER TABLE grows ADD COLUMN note int');
      expect(await undo(id)).toContain('the columns or the key of grows have changed');
    });
  });
}
