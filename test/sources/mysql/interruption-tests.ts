import { createConnection } from 'mysql2/promise';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { configOf, parameter, startSluice, textOf } from '../../support/sluice.js';

const ROWS = Array.from({ length: 200 }, (_, id) => `(${id}, 0)`);
const SCHEMA = `CREATE DATABASE depot; USE depot;
  CREATE TABLE stock (id INT PRIMARY KEY, n INT); INSERT INTO stock VALUES (1, 0), (2, 0);
  CREATE TABLE counted (id INT PRIMARY KEY, n INT); INSERT INTO counted SELECT * FROM stock;
  CREATE TABLE ballast (id INT PRIMARY KEY, n INT); INSERT INTO ballast VALUES ${ROWS};
  CREATE TABLE notes (body LONGTEXT);
  CREATE TABLE moves (n INT) ENGINE = MyISAM;
  CREATE TRIGGER note_move AFTER UPDATE ON stock FOR EACH ROW INSERT INTO moves VALUES (NEW.n)`;

/** What a caller is told when the server, or another session, gets in the way of a statement. */
export function interruptionTests(name, available, running) {
  describe.skipIf(!available)(`${name} when a statement is interrupted`, () => {
    const query = (sql) => running().query(sql, { database: 'depot' });
    const start = (tools, fields = {}) =>
      startSluice(configOf({ ...running().source, database: 'depot', ...fields }, tools));
    const isRunning = async (text) =>
      (await query('SHOW FULL PROCESSLIST')).some(({ Info }) => Info?.startsWith(text));

    async function otherSession() {
      const session = await createConnection({
        ...running().login,
        database: 'depot',
        multipleStatements: true,
      });
      onTestFinished(() => session.destroy());
      return session;
    }

    beforeAll(() => running().query(SCHEMA));

    test('a deadlock says that changes may remain, if a table without transactions has kept some', async () => {
      const update = (table) => `UPDATE ${table} SET n = n + 1`;
      const steps = (...texts) => ({
        kind: 'mysql-sql',
        statements: texts.map((statement) => ({ statement })),
      });
      await using app = await start({
        alone: { kind: 'mysql-sql', statement: update('stock') },
        in_steps: steps('INSERT INTO moves VALUES (7)', update('counted')),
        clean: { kind: 'mysql-sql', statement: update('counted') },
      });
      const other = await otherSession();
      for (const [tool, table, kept] of [
        ['alone', 'stock', 1],
        ['in_steps', 'counted', 1],
        ['clean', 'counted', 0],
      ]) {
        // The server rolls back the transaction that has changed less.
        await other.query(`DELETE FROM moves; BEGIN; ${update('ballast')}; INSERT INTO moves VALUES (-1);
          SELECT 1 FROM ${table} WHERE id = 2 FOR UPDATE`);
        const calling = app.result(tool, {});
        const firstRow = `SELECT 1 FROM ${table} WHERE id = 1 FOR UPDATE`;
        await expect.poll(() => isRunning(update(table))).toBe(true);
        await expect.poll(() => query(`${firstRow} SKIP LOCKED`)).toEqual([]);
        await other.query(`${firstRow}; COMMIT`);

        const text = textOf(await calling);
        expect(text, tool).toContain('Deadlock');
        expect(await query('SELECT n FROM moves WHERE n > 0'), tool).toHaveLength(kept);
        expect(text.includes('Some of its changes may remain'), tool).toBe(kept > 0);
      }
    });

    test.runIf(name === 'MariaDB')('a catalogue that leaves out a locked table is an error', async () => {
      const columns = "SELECT column_name FROM information_schema.columns WHERE table_schema = 'depot'";
      await using app = await start(
        {
          alone: { kind: 'mysql-sql', statement: columns },
          in_steps: { kind: 'mysql-sql', statements: [{ statement: 'DO 0' }, { statement: columns }] },
          search: { kind: 'sql-search-schema' },
        },
        { queryParams: { lock_wait_timeout: '0' } },
      );
      await query('CREATE TABLE bins (id INT); CREATE TABLE yard (n INT)');

      // It locks the first table, and waits for the second.
      const [reader, renamer] = [await otherSession(), await otherSession()];
      await reader.query('BEGIN; SELECT * FROM yard');
      const renaming = renamer.query('RENAME TABLE bins TO bins_old, yard TO yard_old');
      await expect.poll(async () => textOf(await app.result('alone', {}))).toContain('Error 1205');
      expect(textOf(await app.result('in_steps', {}))).toContain('Error 1205');
      expect(textOf(await app.result('search', { query: 'bins' }))).toContain('Error 1205');

      await reader.query('COMMIT');
      await renaming;
      expect(textOf(await app.result('search', { query: 'bins' }))).toContain('bins_old');
    });

    test('a value over max_allowed_packet is refused by that name, and passes once that is raised', async () => {
      const [{ usual }] = await query('SELECT @@max_allowed_packet AS usual');
      const allow = async (bytes) => void (await query(`SET GLOBAL max_allowed_packet = ${bytes}`));
      onTestFinished(() => allow(usual));
      await allow(65536);
      const note = {
        kind: 'mysql-sql',
        statement: 'INSERT INTO notes VALUES (?)',
        parameters: [parameter('body')],
      };
      await using app = await start({ note }, { maxConnections: 1 });
      const body = 'é'.repeat(40_000);
      await expect(app.call('note', { body })).rejects.toThrow(/not sent.*max_allowed_packet is 65536/);
      await allow(usual);
      await app.call('note', { body });
      expect(await query('SELECT LENGTH(body) AS bytes FROM notes')).toEqual([{ bytes: 80_000 }]);
    });

    test('a table or column that was just renamed is not offered as its own nearest name', async () => {
      await query('CREATE TABLE crates (id INT, colour INT)');
      await using app = await start({ read: { kind: 'sql-execute' } });
      const answer = async (sql) => textOf(await app.result('read', { sql }));
      expect(await answer('SELECT * FROM crate')).toContain('Nearest tables: crates');
      await query('ALTER TABLE crates RENAME COLUMN colour TO color');
      expect(await answer('SELECT colour FROM crates')).toContain('Nearest columns: crates.color');
      await query('RENAME TABLE crates TO crate');
      expect(await answer('SELECT * FROM crates')).toMatch(/Nearest tables: crate\b/);
    });
  });
}
