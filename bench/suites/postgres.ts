import { readFileSync } from 'node:fs';
import { httpRate, latency, startBoth, startBothOnStdio, stdioRate } from '../harness.js';
import { startPostgresWithItems } from '../postgres-items.js';
import { freeForm, lookup, page, sqlConfig } from '../sql-work.js';

const peakMegabytes = ({ child }) =>
  /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1] / 1024;

export default async function (row) {
  await using postgres = await startPostgresWithItems();
  const config = sqlConfig(postgres.source, 'postgres', '$1');
  {
    await using servers = await startBoth(config, ['--enable-api']);
    await row('Postgres key lookup, 32 clients', () => httpRate(servers, lookup(32)));
    await row('Postgres key lookup, 1 client', () => httpRate(servers, lookup(1)));
    await row('Postgres 1,000 rows, 8 clients', () => httpRate(servers, page(8)));
    await row('Postgres `execute_sql`, 50 rows, 8 clients', () => httpRate(servers, freeForm(8)));
    await row('Postgres key lookup over `/api`, 32 clients', () =>
      httpRate(servers, { ...lookup(32), api: true }),
    );
    await row('Postgres parallel aggregate over ten million rows', async () => {
      await postgres.query(
        'CREATE UNLOGGED TABLE readings AS SELECT n % 100 AS sensor, n AS value FROM generate_series(1, 10000000) n',
      );
      await postgres.query('VACUUM ANALYZE readings');
      return latency(
        servers,
        (server) => server.call('execute_sql', { sql: 'SELECT sensor, max(value) FROM readings GROUP BY 1' }),
        9,
      );
    });
  }
  {
    await using servers = await startBothOnStdio(config);
    await row('Postgres key lookup over stdio, 32 in flight', () => stdioRate(servers, lookup(32)));
    await row('Postgres key lookup over stdio, 1 in flight', () => stdioRate(servers, lookup(1)));
    await row('Postgres 1,000 rows over stdio, 1 in flight', () => stdioRate(servers, page(1)));
  }
  await using servers = await startBoth(config);
  await row('Postgres `SELECT *` from a million rows (Sluice stops at its limit)', async () => {
    await postgres.query(
      'CREATE UNLOGGED TABLE million AS SELECT items.* FROM items, generate_series(1, 10)',
    );
    for (const server of [servers.sluice, servers.toolbox])
      await server.call('execute_sql', { sql: 'SELECT 1' });
    return latency(servers, (server) => server.call('execute_sql', { sql: 'SELECT * FROM million' }), 1);
  });
  await row('Peak memory for that million', () => ({
    unit: 'MB',
    sluice: peakMegabytes(servers.sluice),
    toolbox: peakMegabytes(servers.toolbox),
  }));
}
