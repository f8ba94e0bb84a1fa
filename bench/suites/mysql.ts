import { startMariadb, startMysql } from '../../test/support/servers/mysql.js';
import { httpRate, startBoth } from '../harness.js';
import { freeForm, lookup, page, sqlConfig } from '../sql-work.js';

/** Toolbox gives a DECIMAL as text, and a DATETIME with a Z. */
const same = (row) => ({ ...row, price: Number(row.price), created_at: row.created_at.replace('Z', '') });

const ENGINES = [
  { name: 'MySQL', start: startMysql, recursionLimit: 'cte_max_recursion_depth' },
  { name: 'MariaDB', start: startMariadb, recursionLimit: 'max_recursive_iterations' },
];
const ROWS = {
  'key lookup, 32 clients': lookup(32),
  'key lookup, 1 client': lookup(1),
  '1,000 rows, 8 clients': page(8),
  '`execute_sql`, 50 rows, 8 clients': freeForm(8),
};

export default async function (row, wanted) {
  for (const engine of ENGINES)
    if (Object.keys(ROWS).some((label) => wanted(`${engine.name} ${label}`))) await measure(engine, row);
}

async function measure({ name, start, recursionLimit }, row) {
  const mysql = await start();
  await using _stopped = { [Symbol.asyncDispose]: mysql.stop };
  await mysql.query(`
    CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(40), price DECIMAL(10, 2), weight DOUBLE, active BOOL, created_at DATETIME, note TEXT);
    SET ${recursionLimit} = 100000;
    INSERT INTO items WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 100000)
    SELECT n, CONCAT('item ', n), ROUND(n % 9973 / 7, 2), n / 8, n % 2 = 0, '2026-01-01' + INTERVAL n * 61 SECOND,
      IF(n % 5 > 0, CONCAT('A "short" note, with a café in it: ', LEFT(SHA2(n, 256), 32)), NULL)
    FROM numbers`);
  await using servers = await startBoth(sqlConfig(mysql.source, 'mysql', '?'));
  for (const [label, work] of Object.entries(ROWS))
    await row(`${name} ${label}`, () => httpRate(servers, { ...work, same }));
}
