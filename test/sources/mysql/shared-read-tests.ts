import { beforeAll, describe, expect, test } from 'vitest';
import { configOf, parameter, startSluice } from '../../support/sluice.js';

const IDS = Array.from({ length: 24 }, (_, at) => at + 1);
const fixed = (statement, type = 'integer') => ({
  kind: 'mysql-sql',
  statement,
  parameters: [parameter('id', type)],
});

/** Calls of one fixed query that arrive together. */
export function sharedReadTests(name, available, running) {
  describe.skipIf(!available)(`${name}'s shared round trips`, () => {
    const query = (sql) => running().query(sql, { database: 'crowd' });
    const start = (tool) => startSluice(configOf({ ...running().source, database: 'crowd' }, { tool }));
    const probes = async () =>
      Number((await query("SHOW GLOBAL STATUS LIKE 'Com_show_create_table'"))[0].Value);

    /** Sends bursts, and checks each answer, until a group has been sent. */
    async function untilShared(call) {
      const before = await probes();
      const burst = () => Promise.all(IDS.map(call));
      do await burst();
      while ((await probes()) === before);
      await burst();
    }

    beforeAll(() =>
      running().query(`CREATE DATABASE crowd; USE crowd; SET time_zone = '+00:00';
        CREATE TABLE seats (id INT PRIMARY KEY, n INT, at TIMESTAMP NULL);
        INSERT INTO seats VALUES ${IDS.map((id) => `(${id}, ${id % 3}, '2031-06-09 12:00:00')`)};
        CREATE TABLE visits SELECT id, 1 AS nth FROM seats;
        CREATE FUNCTION visit() RETURNS INT DETERMINISTIC RETURN @visits := COALESCE(@visits, 0) + 1`),
    );

    test('each gets its own rows, within its own limits', async () => {
      await using app = await start(fixed('SELECT id, at FROM seats WHERE id >= ? ORDER BY id LIMIT 2'));
      await untilShared(async (id) => {
        const maxRows = 1 + (id % 2);
        const rows = await app.call('tool', { id }, { meta: { 'sluice/limits': { maxRows } } });
        const ids = IDS.slice(id - 1, id - 1 + maxRows);
        expect(rows).toEqual(ids.map((each) => ({ id: each, at: '2031-06-09T12:00:00Z' })));
      });
    });

    test('an argument that is misread fails its own call alone', async () => {
      await using app = await start(fixed('SELECT COUNT(*) AS n FROM seats WHERE n + 0 = ?', 'string'));
      await untilShared(async (id) => {
        if (id % 2) await expect(app.call('tool', { id: 'yes' })).rejects.toThrow(/1292/);
        else expect(await app.call('tool', { id: '1' })).toEqual([{ n: 8 }]);
      });
    });

    test('nothing passes between them once their table has become a view that sets a variable', async () => {
      await using app = await start(fixed('SELECT id, nth FROM visits WHERE id = ?'));
      const call = async (id) => expect(await app.call('tool', { id })).toEqual([{ id, nth: 1 }]);
      await untilShared(call);
      await query('DROP TABLE visits; CREATE VIEW visits AS SELECT id, visit() AS nth FROM seats');
      await untilShared(call);
    });
  });
}
