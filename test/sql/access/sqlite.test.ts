import { expect, test } from 'vitest';
import { startSqlite } from '../../support/servers/sqlite.js';
import { configOf, startSluice } from '../../support/sluice.js';

test('a cascade to filtered rows is refused, in whatever case the key names its parent', async () => {
  using database = startSqlite(`
    CREATE TABLE Towns (id integer PRIMARY KEY);
    CREATE TABLE orders (id integer PRIMARY KEY, town integer REFERENCES tOWNS ON DELETE CASCADE, region text);
    CREATE TABLE notes (id integer PRIMARY KEY, gone integer REFERENCES missing ON DELETE CASCADE)`);
  const source = { ...database.source, rowFilters: { orders: "region = 'west'" } };
  await using app = await startSluice(
    configOf(source, { sql: { kind: 'sql-execute', writeMode: 'allowed' } }),
  );
  await expect(app.call('sql', { sql: 'DELETE FROM towns WHERE id = 1' })).rejects.toThrow(
    /would carry the change to orders/,
  );
});
