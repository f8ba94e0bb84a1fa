import { describe, expect, test } from 'vitest';
import { startDelayingProxy } from '../../support/delaying-proxy.js';
import { configOf, parameter, startSluice } from '../../support/sluice.js';

const id = [parameter('id', 'integer')];
const TOOLS = {
  lookup: { kind: 'mysql-sql', statement: 'SELECT n, at FROM trips WHERE id = ?', parameters: id },
  held: {
    kind: 'mysql-sql',
    statement: 'SELECT n FROM trips WHERE id = ?',
    parameters: id,
    annotations: { readOnlyHint: true },
  },
  update: { kind: 'mysql-sql', statement: 'UPDATE trips SET n = n + 1 WHERE id = ?', parameters: id },
  // MySQL prepares these again for an integer, which uses up a statement's id.
  echo: { kind: 'mysql-sql', statement: 'SELECT ? AS id', parameters: id },
  touch: { kind: 'mysql-sql', statement: 'UPDATE trips SET n = n WHERE CONCAT(id) = ?', parameters: id },
  read: { kind: 'mysql-execute-sql' },
  list_tables: { kind: 'mysql-list-tables' },
};

export function roundTripTests(name, available, running) {
  describe.skipIf(!available)(`${name}'s round trips`, () => {
    const isMariadb = name === 'MariaDB';
    // Only the test's MySQL has a certificate.
    test.for(isMariadb ? ['disable'] : ['disable', 'require'])('with sslmode %s', async (sslmode) => {
      const server = running();
      await server.query(`CREATE DATABASE IF NOT EXISTS trips; USE trips; DROP TABLE IF EXISTS trips;
        CREATE TABLE trips (id INT PRIMARY KEY, n FLOAT, at TIMESTAMP NULL); INSERT INTO trips VALUES (1, 0, '2031-06-09')`);
      await using proxy = await startDelayingProxy(server.login.port);
      const source = {
        ...server.source,
        port: proxy.port,
        database: 'trips',
        sslmode,
        maxConnections: 1,
        checks: false,
      };
      await using app = await startSluice(configOf(source, TOOLS));
      for (const tool of ['echo', 'echo', 'echo']) await app.call(tool, { id: 1 });

      for (const [tool, args, expected] of [
        ['echo', { id: 1 }, 1],
        ['touch', { id: 1 }, 1],
        ['held', { id: 1 }, 1],
        ['update', { id: 1 }, 1],
        ['read', { sql: 'SELECT n, at FROM trips' }, 1],
        ['lookup', { id: 1 }, 1],
        ['update', { id: 1 }, 1],
        ['read', { sql: "SELECT 1 FROM trips WHERE n = 'a warning'" }, 1],
        ['list_tables', { table_names: 'trips' }, 1],
      ]) {
        await proxy.settled();
        const call = () => app.call(tool, args, { meta: { 'sluice/limits': { queryTimeoutMs: 5000 } } });
        expect(await proxy.countRoundTrips(call, { atMost: expected }), tool).toBe(expected);
      }
      expect(await server.query('SELECT n FROM trips.trips')).toEqual([{ n: 2 }]);
    });
  });
}
