// npx tsx bench/undo.ts [postgres|mysql|mariadb|sqlite] [rows] [characters of each note]: an update's time with its
// undo kept, and without.
import { startMariadb, startMysql } from '../test/support/servers/mysql.js';
import { startPostgres } from '../test/support/servers/postgres.js';
import { configOf, scratch, startSluice, textOf } from '../test/support/sluice.js';
import { median } from './harness.js';

const [only, rows = '10000', width = '0'] = process.argv.slice(2);
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 9);
const WARM_UP_ROUNDS = Number(process.env.BENCH_WARM_UP ?? 2);
const ROWS_PER_INSERT = Math.floor(500_000 / (500 + Number(width)));

// The test servers skip the sync at commit, which a real one makes, as the journal does.
const DURABLE = ['--innodb-flush-log-at-trx-commit=1'];
const ENGINES = {
  postgres: () => startPostgres({ settings: { fsync: 'on' } }),
  mysql: () => startMysql({ args: DURABLE }),
  mariadb: () => startMariadb({ args: DURABLE }),
  async sqlite() {
    const folder = scratch({ 'items.db': '' });
    return { source: { kind: 'sqlite', database: folder.file('items.db') }, stop: folder.remove };
  },
};

const note = (id) => `A short note, number ${id * 7919}`.padEnd(Number(width), ` and then ${id * 31}`);
const item = (id) =>
  `(${id}, 'item ${id}', ${(id % 9973) / 4}, ${id % 50}, '2026-01-01 08:00:00', '${note(id)}')`;

console.log('| Engine | No undo | Undo kept | Ratio | Undoing it |\n|---|--:|--:|--:|--:|');
for (const [name, start] of Object.entries(ENGINES)) {
  if (only && only !== name) continue;
  const server = await start();
  try {
    const tools = {
      plain: { kind: 'sql-execute', undo: false },
      kept: { kind: 'sql-execute' },
      undo: { kind: 'sql-undo' },
    };
    await using sluice = await startSluice(configOf({ ...server.source, writeMode: 'allowed' }, tools));
    const timed = async (tool, args) => {
      const started = performance.now();
      const result = await sluice.result(tool, args);
      if (result.isError || (tool === 'kept' && !result._meta?.['sluice/undo']))
        throw new Error(textOf(result));
      return performance.now() - started;
    };
    const time = server.source.kind === 'mysql' ? 'datetime' : 'timestamp';
    await timed('plain', {
      sql: `CREATE TABLE items (id integer PRIMARY KEY, name varchar(40), price decimal(10,2), stock integer, created_at ${time}, note text)`,
    });
    for (let first = 0; first < Number(rows); first += ROWS_PER_INSERT) {
      const values = Array.from({ length: Math.min(ROWS_PER_INSERT, Number(rows) - first) }, (_, at) =>
        item(first + at),
      );
      await timed('plain', { sql: `INSERT INTO items VALUES ${values}` });
    }
    const samples = { plain: [], kept: [] };
    for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
      for (const tool of ['plain', 'kept'])
        samples[tool].push(await timed(tool, { sql: 'UPDATE items SET stock = stock + 1 WHERE id >= 0' }));
    }
    const [plain, kept] = [samples.plain, samples.kept].map((times) => median(times.slice(WARM_UP_ROUNDS)));
    const undoing = await timed('undo', {});
    console.log(
      `| ${name} | ${plain.toFixed(0)} ms | ${kept.toFixed(0)} ms | ${(kept / plain).toFixed(1)}x | ${undoing.toFixed(0)} ms |`,
    );
  } finally {
    await server.stop();
  }
}
