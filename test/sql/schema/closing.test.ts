import { setTimeout as sleep } from 'node:timers/promises';
import { createSluice } from 'sluice-mcp';
import { expect, test } from 'vitest';
import { startSqlite } from '../../support/servers/sqlite.js';
import { configOf } from '../../support/sluice.js';

test('sampling that is still queued when Sluice closes starts no process', async () => {
  const tables = Array.from({ length: 300 }, (_, n) => `CREATE TABLE t${n} (name text)`);
  using database = startSqlite(`BEGIN; ${tables.join(';')}; COMMIT`);
  const config = configOf(database.source, { search: { kind: 'sql-search-schema' } });
  const processes = () => process.getActiveResourcesInfo().filter((kind) => kind === 'ProcessWrap');
  const before = processes();
  const sluice = await createSluice({ config, auditLog: 'off' });
  await (await sluice.loadTool('search'))({ query: 'Zanzibar' });
  await sluice.close();
  await sleep(200);
  expect(processes()).toEqual(before);
});
