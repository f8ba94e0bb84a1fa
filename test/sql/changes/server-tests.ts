import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { startIssuer } from '../../support/issuer.js';
import { configOf, runSluice, startSluice } from '../../support/sluice.js';
import { callsOf, counts, SHOP_ROWS, SHOP_TABLES, whyNotUndoable } from './shop.js';

const TOOLS = { sql: { kind: 'sql-execute' }, undo: { kind: 'sql-undo' } };
const serve = (source, rest = {}) =>
  startSluice(configOf({ ...source, writeMode: 'allowed', checks: false }, TOOLS, rest));

export function postgresTests(world) {
  test('a login that cannot read a child table still writes, and the cascade is counted', async () => {
    const { query, source } = world.engine;
    await query(`${SHOP_ROWS}; CREATE USER clerk PASSWORD 'clerk-password'; GRANT ALL ON customers, orders TO clerk;
      CREATE TABLE inbox (id serial PRIMARY KEY, body text); GRANT INSERT ON inbox TO clerk; GRANT USAGE ON inbox_id_seq TO clerk`);
    await using sluice = await serve({ ...source, user: 'clerk', password: 'clerk-password' });
    const { write, preview, change, undo } = callsOf(sluice);
    const sql = 'DELETE FROM customers WHERE id = 1';
    expect(counts(await preview(sql)).at(-1)).toEqual(['items', 0, 0, 3, undefined]);
    expect(whyNotUndoable(await write(sql))).toContain('cannot read and lock the rows of items');
    expect(whyNotUndoable(await write("INSERT INTO inbox (body) VALUES ('hi')"))).toContain(
      'did not let Sluice read',
    );
    expect(await query('SELECT id FROM inbox')).toEqual([{ id: 1 }]);
    const id = await change('INSERT INTO orders VALUES (20, 2, 0)');
    await query("INSERT INTO items VALUES (20, 1, 'z')");
    expect(await undo(id)).toContain('would also change other rows');
  });

  test('an undo runs under the role and claims of the write', async () => {
    const { query, source } = world.engine;
    await query(`CREATE ROLE tenant; CREATE TABLE notes (id int PRIMARY KEY, owner text, body text);
      ALTER TABLE notes ENABLE ROW LEVEL SECURITY; GRANT ALL ON notes TO tenant;
      CREATE POLICY own ON notes USING (owner = current_setting('app.user'));
      CREATE POLICY gift ON notes FOR INSERT WITH CHECK (true);
      INSERT INTO notes VALUES (1, 'ann', 'a'), (2, 'bo', 'b')`);
    const issuer = await startIssuer();
    const settings = { 'app.user': { authService: 'staff', claim: 'sub' } };
    await using sluice = await serve(
      { ...source, role: 'tenant', settings },
      { authServices: { staff: issuer.service } },
    );
    const as = async (sub) => callsOf(sluice, { headers: { staff_token: await issuer.sign({ sub }) } });
    const [ann, bo] = [await as('ann'), await as('bo')];
    const id = await ann.change("UPDATE notes SET body = 'x'");
    expect(await bo.undo(id)).toContain('there is no saved change');
    expect(whyNotUndoable(await ann.write("INSERT INTO notes VALUES (3, 'bo', 'c')"))).toContain(
      'may not read',
    );
    const env = { XDG_STATE_HOME: sluice.folder.path };
    expect(
      await runSluice(['undo', id, '--yes', '--config', sluice.folder.file('tools.yaml')], { env }),
    ).toMatchObject({ status: 0 });
    expect(await query('SELECT body FROM notes ORDER BY id')).toEqual([
      { body: 'a' },
      { body: 'b' },
      { body: 'c' },
    ]);
    // A delete that reads no column needs no right to read, and following its rows must not narrow it.
    await query('CREATE POLICY purge ON notes FOR DELETE USING (true)');
    expect(whyNotUndoable(await ann.write('DELETE FROM notes'))).toContain('counted other changes');
    expect(await query('SELECT id FROM notes')).toEqual([]);
    await issuer.stop();
  });

  test('partitions are followed, a function that writes is not, and no sequence is drawn twice', async () => {
    const { query } = world.engine;
    const { write, change, undo } = callsOf(world.sluice);
    await query(`CREATE TABLE parts (id int PRIMARY KEY, n int) PARTITION BY RANGE (id);
      CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10); CREATE TABLE high PARTITION OF parts DEFAULT;
      INSERT INTO parts VALUES (1, 1), (2, 2); CREATE SEQUENCE tickets; CREATE TABLE calls (id serial PRIMARY KEY);
      CREATE FUNCTION called() RETURNS int LANGUAGE sql AS 'INSERT INTO calls DEFAULT VALUES RETURNING id'`);
    for (const sql of [
      'UPDATE parts SET id = 11 WHERE id = 1',
      'DELETE FROM low',
      "DELETE FROM parts WHERE id = 1 AND nextval('tickets') > 0",
    ]) {
      expect(await undo(await change(sql))).toContain('"undone"');
      expect(await query('SELECT id FROM parts ORDER BY n')).toEqual([{ id: 1 }, { id: 2 }]);
    }
    expect(await query('SELECT last_value::int FROM tickets')).toEqual([{ last_value: 1 }]);
    expect(whyNotUndoable(await write('UPDATE parts SET n = 5 + called() WHERE id = 1'))).toContain(
      'counted other changes',
    );
    expect(whyNotUndoable(await write('UPDATE parts SET n = 0; SELECT called()'))).toContain('a function');
    const moving = 'WITH gone AS (DELETE FROM low RETURNING n) INSERT INTO high SELECT 20 + max(n) FROM gone';
    expect(whyNotUndoable(await write(moving))).toContain('it writes in a WITH query');
    expect(await query('SELECT id FROM calls')).toHaveLength(2);
  });

  test('a hidden table is restored and never named', async () => {
    const { query, source } = world.engine;
    await query(SHOP_ROWS);
    await using sluice = await serve({ ...source, hide: ['items'], mask: ['customers.email'] });
    const { preview, change, undo } = callsOf(sluice);
    const before = await world.engine.dump(SHOP_TABLES);
    const sql = 'DELETE FROM customers WHERE id = 1';
    const shown = await preview(sql);
    expect(shown.unknown).toEqual(['It also changes a hidden table.']);
    expect(JSON.stringify(shown) + (await undo(await change(sql)))).not.toMatch(/items|example/);
    await undo(await change("UPDATE customers SET name = 'X' RETURNING id"));
    expect(await world.engine.dump(SHOP_TABLES)).toEqual(before);
  });

  test('a server that rejects savepoints still takes the write', async () => {
    const { query, source } = world.engine;
    const proxy = createServer((client) => {
      const server = connect(source.port, source.host).on('error', () => {});
      server.pipe(client).on('error', () => {});
      client.on('data', (bytes) =>
        server.write(bytes.toString('latin1').replaceAll('SAVEPOINT', 'NOT_KNOWN'), 'latin1'),
      );
      client.on('close', () => server.destroy());
    });
    await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
    await query(SHOP_ROWS);
    await using sluice = await serve({ ...source, port: proxy.address().port });
    expect(whyNotUndoable(await callsOf(sluice).write('UPDATE orders SET total = total + 1'))).toContain(
      'did not let Sluice follow',
    );
    expect(await query('SELECT sum(total)::int FROM orders')).toEqual([{ sum: 24 }]);
    proxy.close();
  });

  test('more than 100,000 rows cannot be undone', async () => {
    await world.engine.query('CREATE UNLOGGED TABLE many (id int PRIMARY KEY)');
    const result = await callsOf(world.sluice).write('INSERT INTO many SELECT generate_series(1, 100001)');
    expect(whyNotUndoable(result)).toContain('more than 100,000 rows');
  });
}

export function mysqlTests(world) {
  test('a login that cannot see a child table still writes, and is promised only what is certain', async () => {
    const { query, source } = world.engine;
    await query(
      `${SHOP_ROWS}; CREATE USER clerk IDENTIFIED BY 'clerk-password'; GRANT ALL ON shop.customers TO clerk`,
    );
    await using sluice = await serve({ ...source, user: 'clerk', password: 'clerk-password' });
    const { write, preview, change, undo } = callsOf(sluice);
    const before = await world.engine.dump(SHOP_TABLES);
    await undo(await change("UPDATE customers SET name = 'X'"));
    expect(await world.engine.dump(SHOP_TABLES)).toEqual(before);
    const sql = 'DELETE FROM customers WHERE id = 1';
    expect((await preview(sql)).unknown).toEqual([
      expect.stringContaining('Foreign keys may change more rows'),
    ]);
    expect(whyNotUndoable(await write(sql))).toContain('cannot see every foreign key');
  });

  test('a cascade into a database that the login cannot see is not promised', async () => {
    const { query, source } = world.engine;
    await query(`CREATE TABLE \`café-1\` (id int PRIMARY KEY); INSERT INTO \`café-1\` VALUES (1), (2); CREATE DATABASE unseen;
      CREATE TABLE unseen.guarding (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES shop.\`café-1\` (id));
      CREATE USER waiter IDENTIFIED BY 'waiter-password'; GRANT ALL ON shop.* TO waiter;
      GRANT ${world.name === 'MariaDB' ? 'PROCESS' : 'USAGE'} ON *.* TO waiter`);
    await using sluice = await serve({ ...source, user: 'waiter', password: 'waiter-password' });
    const { write, preview, change, undo } = callsOf(sluice);
    const sql = 'DELETE FROM `café-1` WHERE id = 1';
    expect(await undo(await change(sql))).toContain('"undone"');
    const insert = await change('INSERT INTO `café-1` VALUES (3)');
    await query(`CREATE TABLE unseen.following (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES shop.\`café-1\` (id) ON DELETE CASCADE);
      INSERT INTO unseen.following VALUES (1), (3)`);
    const reason = 'in a database that the login cannot see';
    expect(await undo(insert)).toContain(reason);
    expect((await preview(sql)).unknown).toEqual([expect.stringContaining(reason)]);
    expect(whyNotUndoable(await write(sql))).toContain(reason);
    expect(await query('SELECT id FROM unseen.following')).toEqual([{ id: 3 }]);
  });

  test('a trigger that the login cannot see is noticed, and so is JSON that its text would not restore', async () => {
    const { query, source } = world.engine;
    await query(`CREATE TABLE stamped (id int PRIMARY KEY, n int, edits int, doc json); INSERT INTO stamped VALUES (1, 0, 0, JSON_OBJECT('price', 1.10));
      CREATE TRIGGER stamp BEFORE UPDATE ON stamped FOR EACH ROW SET NEW.edits = OLD.edits + 1;
      CREATE USER editor IDENTIFIED BY 'editor-password'; GRANT SELECT, INSERT, UPDATE, DELETE ON shop.* TO editor`);
    await using sluice = await serve({ ...source, user: 'editor', password: 'editor-password' });
    const { write, change, undo } = callsOf(sluice);
    expect(whyNotUndoable(await write('UPDATE stamped SET n = 1'))).toMatch(/trigger|counted other changes/);
    if (world.name === 'MySQL')
      expect(whyNotUndoable(await write('DELETE FROM stamped'))).toContain('cannot be written back exactly');
    else expect(await undo(await change('DELETE FROM stamped'))).toContain('"undone"');
  });

  // MariaDB shows a table's triggers to any login that may write to it.
  test.runIf(world.name === 'MySQL')(
    'a preview shows the columns that an unseen trigger changes',
    async () => {
      const { query, source } = world.engine;
      await query(`CREATE TABLE tallied (id int PRIMARY KEY, n int, edits int); INSERT INTO tallied VALUES (1, 0, 0);
      CREATE TRIGGER tally BEFORE UPDATE ON tallied FOR EACH ROW SET NEW.edits = OLD.edits + 1;
      CREATE USER teller IDENTIFIED BY 'teller-password'; GRANT SELECT ON shop.* TO teller; GRANT UPDATE (n) ON tallied TO teller`);
      await using sluice = await serve({ ...source, user: 'teller', password: 'teller-password' });
      const { tables, undoable } = await callsOf(sluice).preview('UPDATE tallied SET n = 1');
      expect([tables[0].rows[0].after, undoable]).toEqual([{ n: '1', edits: '1' }, false]);
    },
  );

  test('behind a proxy, which takes no batches, a write is still undone', async () => {
    const { query, source, dump } = world.engine;
    const proxy = createServer((client) => {
      const server = connect(source.port, source.host);
      // A proxy greets its client with a connection id of its own, which follows the version.
      server.once('data', (greeting) => greeting.writeUInt32LE(999_999, greeting.indexOf(0, 5) + 1));
      pipeline(client, server, client, () => {});
    });
    await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
    await query(SHOP_ROWS);
    await using sluice = await serve({ ...source, port: proxy.address().port });
    const { change, undo } = callsOf(sluice);
    const before = await dump(SHOP_TABLES);
    await undo(
      await change("DELETE FROM customers WHERE id = 1; INSERT INTO customers VALUES (4, 'Di', NULL)"),
    );
    expect(await dump(SHOP_TABLES)).toEqual(before);
    proxy.close();
  });

  test('a value that is too large for a packet is not promised, unless it stays as it is', async () => {
    const { query, source } = world.engine;
    await query(`CREATE TABLE files (id int PRIMARY KEY, n int, bytes longblob, words longtext, doc json);
      INSERT INTO files (id, n, bytes) VALUES (1, 0, REPEAT('a', 600000)), (2, 0, REPEAT('a', 600000));
      INSERT INTO files (id, words) VALUES (3, REPEAT('a,', 300000)), (4, REPEAT('a,', 200000));
      INSERT INTO files (id, doc) VALUES (5, JSON_ARRAY(REPEAT('a', 1100000)));
      SET GLOBAL max_allowed_packet = 1048576`);
    onTestFinished(() => query('SET GLOBAL max_allowed_packet = DEFAULT'));
    await using sluice = await serve(source);
    const { write, change, undo } = callsOf(sluice);
    for (const sql of ['UPDATE files SET n = 1 WHERE id = 1', 'DELETE FROM files WHERE id = 4'])
      expect(await undo(await change(sql)), sql).toContain('"undone"');
    for (const sql of [
      "UPDATE files SET n = 2, bytes = REPEAT('b', 600000) WHERE id = 1",
      ...[2, 3, 5].map((id) => `DELETE FROM files WHERE id = ${id}`),
    ])
      expect(whyNotUndoable(await write(sql)), sql).toMatch(
        /too large|cannot be written back|did not let Sluice read/,
      );
  });

  test('a cascade by a fraction is restored, and one by an invalid date is not promised', async () => {
    const { query } = world.engine;
    const { write, change, undo } = callsOf(world.sluice);
    await query(`SET sql_mode = 'ALLOW_INVALID_DATES';
      CREATE TABLE rates (id int PRIMARY KEY, rate decimal(2,2) UNIQUE, day date UNIQUE);
      CREATE TABLE charges (id int PRIMARY KEY, rate decimal(2,2), day date,
        FOREIGN KEY (rate) REFERENCES rates (rate) ON DELETE CASCADE, FOREIGN KEY (day) REFERENCES rates (day) ON DELETE CASCADE);
      INSERT INTO rates VALUES (1, -0.25, '2024-02-29'), (2, NULL, '2024-02-30');
      INSERT INTO charges VALUES (1, -0.25, NULL), (2, NULL, '2024-02-29'), (3, NULL, '2024-02-30')`);
    await undo(await change('DELETE FROM rates WHERE id = 1'));
    expect(await query('SELECT id FROM charges')).toHaveLength(3);
    expect(whyNotUndoable(await write('DELETE FROM rates WHERE id = 2'))).toContain('holds an invalid date');
  });

  test('values that strict mode would refuse are restored, and a table without transactions is not promised', async () => {
    const { query } = world.engine;
    const { write, change, undo } = callsOf(world.sluice);
    await query(`SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
      CREATE TABLE legacy (id int AUTO_INCREMENT PRIMARY KEY, day date, at timestamp NULL, size enum('s'));
      INSERT INTO legacy VALUES (0, '0000-00-00', '0000-00-00 00:00:00', 'none');
      CREATE TABLE flat (id int PRIMARY KEY) ENGINE MyISAM`);
    const legacy = () => query("SELECT CONCAT_WS(' ', id, day, at, size + 0) AS line FROM legacy");
    const before = await legacy();
    expect(await undo(await change('DELETE FROM legacy ORDER BY id LIMIT 1'))).toContain('"undone"');
    expect(await legacy()).toEqual(before);
    expect(whyNotUndoable(await write('INSERT INTO flat VALUES (1)'))).toContain('flat has no transactions');
  });
}

export function sqliteTests(world) {
  test("a table's own conflict rule is followed by the capture, and never used by the undo", async () => {
    const { query } = world.engine;
    const { write, change, undo } = callsOf(world.sluice);
    await query(`CREATE TABLE tags (id integer PRIMARY KEY, name text COLLATE NOCASE UNIQUE ON CONFLICT REPLACE);
      INSERT INTO tags VALUES (1, 'a'); CREATE TABLE loose (id text PRIMARY KEY); INSERT INTO loose VALUES (NULL)`);
    await undo(await change("INSERT INTO tags VALUES (2, 'A')"));
    expect(await query('SELECT * FROM tags')).toEqual([{ id: 1, name: 'a' }]);
    const id = await change('DELETE FROM tags');
    await query("INSERT INTO tags VALUES (3, 'a')");
    expect(await undo(id)).toContain('refused to restore');
    expect(await query('SELECT * FROM tags')).toEqual([{ id: 3, name: 'a' }]);
    expect(whyNotUndoable(await write('DELETE FROM loose'))).toContain('NULL in its key');
    await query("UPDATE tags SET name = CAST(X'FF' AS TEXT)");
    expect(whyNotUndoable(await write('DELETE FROM tags'))).toContain('not valid UTF-8');
  });
}
