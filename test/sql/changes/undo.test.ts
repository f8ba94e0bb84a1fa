import { afterAll, beforeAll, describe } from 'vitest';
import { configOf, parameter, startSluice } from '../../support/sluice.js';
import { crashTests } from './crash-tests.js';
import { mariadbEngine, mysqlEngine, postgresEngine, sqliteEngine } from './engines.js';
import { formTests } from './form-tests.js';
import { propertyTests } from './property-tests.js';
import { roundTripTests } from './round-trip-tests.js';
import { mysqlTests, postgresTests, sqliteTests } from './server-tests.js';
import { SHOP } from './shop.js';
import { shopTests } from './shop-tests.js';

function configFor({ family, source }) {
  const kind = `${family}-sql`;
  return configOf(
    { ...source, writeMode: 'allowed', checks: false },
    {
      sql: { kind: 'sql-execute' },
      confirmed: { kind: 'sql-execute', writeMode: 'confirm' },
      unkept: { kind: 'sql-execute', undo: false },
      undo: { kind: 'sql-undo' },
      rename: {
        kind,
        parameters: [parameter('name')],
        statement: `UPDATE customers SET name = ${family === 'postgres' ? '$1' : '?'}`,
      },
      move: {
        kind,
        undo: true,
        parameters: [parameter('id', 'integer'), parameter('to', 'integer')],
        statements: [
          { name: 'found', statement: 'SELECT total FROM orders WHERE id = :id' },
          { statement: 'UPDATE orders SET customer_id = :to WHERE id = :id AND total = :found.total' },
          { statement: "INSERT INTO items VALUES (:id, :to, 'fee')" },
        ],
      },
    },
  );
}

describe.each([
  ['Postgres', postgresEngine, postgresTests],
  ['MySQL', mysqlEngine, mysqlTests],
  ['MariaDB', mariadbEngine, mysqlTests],
  ['SQLite', sqliteEngine, sqliteTests],
])('%s', (name, start, ownTests) => {
  const world = { name };

  beforeAll(async () => {
    world.engine = await start();
    await world.engine.query(SHOP);
    world.config = configFor(world.engine);
    world.sluice = await startSluice(world.config);
  }, 120_000);

  afterAll(async () => {
    await world.sluice?.stop();
    await world.engine?.stop();
  });

  propertyTests(world);
  formTests(world);
  shopTests(world);
  crashTests(world);
  roundTripTests(world);
  ownTests(world);
});
