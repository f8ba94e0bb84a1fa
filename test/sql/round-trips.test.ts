import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ENGINES, throughProxy } from '../support/round-trips.js';
import { configOf, parameter, rowTexts, startSluice } from '../support/sluice.js';

/** The warm calls that may take more than one round trip. `write` keeps an undo. */
const MORE_THAN_ONE = {
  // The report's transaction is ended apart. Each step of a search for indexes depends on the last one's costs.
  Postgres: { analyze_health: 2, suggest_indexes: 8, write: 2 },
  // Advice samples the columns that it has chosen.
  MariaDB: { suggest_indexes: 2, write: 2 },
  MySQL: { suggest_indexes: 2, write: 2 },
  ClickHouse: {},
  // A request for rows names their types, so a new query is prepared first.
  Firebird: { execute_sql: 2, update: 3 },
  // Which command reads a key depends on its type.
  Redis: { read_key: 2 },
  MongoDB: {},
};
/** Sluice's own reads behind an earlier call can add to a count, and never take from it. */
const MAX_CALLS = 6;

for (const engine of ENGINES.filter(({ name }) => name in MORE_THAN_ONE)) {
  describe.skipIf(!engine.find())(engine.name, () => {
    let server;
    beforeAll(async () => {
      server = await engine.start();
      await engine.load(server);
    });
    afterAll(() => server.stop());

    const links = engine.tls === 'server' ? [false, true] : [false];
    test.for(links)('round trips of a warm call, with checks on (TLS: %s)', async (tls) => {
      const tools = Object.keys(engine.tools);
      await using way = await throughProxy(engine, server, tools, { delay: 5, tls });
      await using app = await startSluice(way.config);
      const tooMany: Record<string, number> = {};
      for (const tool of tools) {
        const expected = MORE_THAN_ONE[engine.name][tool] ?? 1;
        let count = Number.POSITIVE_INFINITY;
        for (let n = 1; n <= MAX_CALLS && count > expected; n++) {
          await way.proxy.settled();
          count = await way.proxy.countRoundTrips(async () =>
            rowTexts(await app.result(tool, engine.tools[tool].args(n))),
          );
        }
        if (count > expected) tooMany[tool] = count;
      }
      expect(tooMany).toEqual({});
    });

    if (engine.name !== 'Postgres') return;
    test('an array in ANY takes one round trip the first time too, and when it is empty', async () => {
      await using way = await throughProxy(engine, server, ['lookup', 'array'], { delay: 5 });
      await using app = await startSluice(way.config);
      await app.call('lookup', { id: 1 });
      for (const id of [[1, 2], []]) {
        const call = async () => expect(await app.call('array', { id })).toHaveLength(id.length);
        expect(await way.proxy.countRoundTrips(call)).toBe(1);
      }
    });

    test('an array goes as JSON once its column has become JSON', async () => {
      await server.query('CREATE TABLE lists (n serial, items int[])');
      const add = {
        kind: 'postgres-sql',
        statement: 'INSERT INTO lists (items) VALUES ($1) RETURNING n, items::text',
        parameters: [parameter('items', 'array', { items: parameter('item', 'integer') })],
      };
      for (const items of [[3], []]) {
        await server.query(
          'TRUNCATE lists RESTART IDENTITY; ALTER TABLE lists ALTER items TYPE int[] USING NULL',
        );
        await using app = await startSluice(configOf({ ...server.source, maxConnections: 1 }, { add }));
        for (const n of [1, 2])
          expect(await app.call('add', { items: [1, 2] })).toEqual([{ n, items: '{1,2}' }]);
        await server.query('ALTER TABLE lists ALTER items TYPE jsonb USING to_jsonb(items)');
        expect(await app.call('add', { items })).toEqual([{ n: 3, items: JSON.stringify(items) }]);
      }
    });
  });
}
