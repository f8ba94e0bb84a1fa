import { describe, expect, test } from 'vitest';
import { DUCKDB_DIALECT } from '../../../src/sources/duckdb/dialect.js';
import { MYSQL_DIALECT } from '../../../src/sources/mysql/dialect.js';
import { POSTGRES_DIALECT } from '../../../src/sources/postgres/dialect.js';
import { SQLITE_DIALECT } from '../../../src/sources/sqlite/dialect.js';
import { analyze, columnUses, originsOf } from '../../../src/sql/analysis/index.js';
import { SchemaView } from '../../../src/sql/schema/view.js';

const table = (name, columns, rest = {}) => ({
  schema: 'shop',
  unqualified: true,
  name,
  kind: 'table',
  columns: columns.split(' ').map((column) => ({ name: column, type: 'text' })),
  ...rest,
});
const view = (name, columns, definition) => table(name, columns, { kind: 'view', definition });
const schema = new SchemaView({
  routines: [],
  tables: [
    table('customers', 'id name email'),
    table('orders', 'id customer_id total'),
    table('Orders', 'id'),
    view('contacts', 'who address', 'SELECT name, email FROM customers WHERE id > 0'),
    view('mailing', 'address', 'CREATE VIEW mailing AS SELECT address FROM contacts'),
    view('endless', 'id', 'SELECT id FROM endless'),
    view('closed', 'id', undefined),
  ],
});

async function read(sql, dialect = POSTGRES_DIALECT) {
  const analysis = await analyze(sql, dialect, schema);
  if (analysis.kind === 'unknown') throw new Error(analysis.reason);
  return analysis;
}
const nameOf = ({ table, column }) => `${table.name}.${column.name}`;
const textOf = ({ text }, span) => span && text.slice(span.start, span.end);
const tablesOf = (references) => references.map(({ name, table }) => (table ?? name).name);

describe('columns', () => {
  test.each([
    ['SELECT c.email FROM shop.customers c', ['customers.email']],
    ['SELECT shop.customers.EMAIL FROM Customers', ['customers.email']],
    ['SELECT id FROM "Orders"', ['Orders.id']],
    ['SELECT id FROM Orders', ['orders.id']],
    ['WITH orders(x) AS (SELECT total FROM orders) SELECT x FROM orders', ['orders.total']],
    ['SELECT b FROM (SELECT * FROM customers) t(a, b)', ['customers.name']],
    ['SELECT email FROM customers UNION SELECT total FROM orders', ['customers.email', 'orders.total']],
    ['SELECT * FROM mailing', ['mailing.address', 'contacts.address', 'customers.email']],
    ['SELECT (SELECT name FROM orders) FROM customers', ['customers.name']],
    ['SELECT x FROM orders o, LATERAL (SELECT o.total AS x) t', ['orders.total']],
    ['WITH RECURSIVE r AS (SELECT id FROM orders UNION SELECT id FROM r) SELECT id FROM r', ['orders.id']],
    ['WITH gone AS (DELETE FROM orders RETURNING total) SELECT * FROM gone', ['orders.total']],
    ['SELECT upper(email) FROM customers', []],
  ])('%s', async (sql, origins) => {
    const { query, unresolved } = await read(sql);
    expect(query.columns[0].expressions.flatMap(originsOf).map(nameOf)).toEqual(origins);
    expect(unresolved).toEqual([]);
  });

  test('a star leaves out what USING merges and EXCLUDE names', async () => {
    const names = async (sql, dialect) => (await read(sql, dialect)).query.columns.map(({ name }) => name);
    expect(await names('SELECT * FROM customers JOIN orders USING (id)')).toEqual([
      'id',
      'name',
      'email',
      'customer_id',
      'total',
    ]);
    expect(await names('SELECT * EXCLUDE (email) FROM customers', DUCKDB_DIALECT)).toEqual(['id', 'name']);
  });

  test.each([
    ['SELECT email FROM customers', 'select listed'],
    ['SELECT DISTINCT email FROM customers', 'select compared'],
    ['SELECT count(email) FROM customers', 'select counted'],
    ['SELECT 1 FROM customers WHERE email IS NOT NULL', 'where null-tested'],
    ["SELECT 1 FROM mailing WHERE address LIKE 'a%'", 'where compared'],
    ['SELECT email AS e FROM customers ORDER BY e', 'order compared'],
    ['SELECT email FROM customers GROUP BY 1', 'group compared'],
    ['SELECT to_json(c) FROM customers c', 'select computed'],
    ['SELECT rank() OVER (ORDER BY email) FROM customers', 'select computed'],
    ['SELECT substring(email FROM 2) FROM customers', 'select computed'],
    ["SELECT 'a' IN (SELECT email FROM customers)", 'select compared'],
    ["SELECT 'a' EXCEPT SELECT email FROM customers", 'select compared'],
    ["SELECT 1 FROM customers, unnest(string_to_array(email, '@'))", 'from computed'],
    ["UPDATE customers SET email = ''", 'write assigned'],
    ['INSERT INTO orders (total) SELECT email FROM customers', 'write computed'],
  ])('use in %s', async (sql, use) => {
    const uses = columnUses(await read(sql)).filter((each) => nameOf(each) === 'customers.email');
    expect(uses.map(({ clause, usage }) => `${clause} ${usage}`).at(-1)).toBe(use);
  });

  test('says what it could not resolve or follow', async () => {
    expect((await read('SELECT nope FROM orders')).unresolved).toEqual(['nope']);
    expect((await read('SELECT 1 FROM other.orders, closed, endless')).unresolved).toEqual([
      'other.orders',
      'closed',
      'endless',
    ]);
  });

  test('tells a correlated subquery from one that can run alone', async () => {
    const { selects } = await read(
      'SELECT (SELECT 1 FROM orders WHERE customer_id = c.id), (SELECT max(id) FROM orders) FROM customers c',
    );
    expect(selects.map(({ correlated }) => correlated)).toEqual([true, false, false]);
  });
});

describe('spans', () => {
  test.each([
    "name = '😀é'",
    '(id + 1) * (id) > -2',
    'NOT (id = 1 OR id = 2)',
    'email IS NOT NULL',
    'id NOT IN (1, 2)',
    'id IN (SELECT id FROM orders ORDER BY id DESC)',
    'NOT EXISTS (SELECT 1 FROM orders WHERE total IS NULL)',
    'id::numeric(4, 1) < CAST(name AS double precision)',
    "DATE '2024-01-01' < now() - INTERVAL '1 day'",
    'extract(year FROM now()) = CASE WHEN id = 1 THEN 1 END',
    "name = ANY (ARRAY['a', 'b'])",
    'name IS DISTINCT FROM $1',
  ])('%s', async (condition) => {
    const analysis = await read(`SELECT '😀' -- WHERE\r\nFROM customers WHERE\n\t${condition} ORDER BY 1;`);
    expect(textOf(analysis, analysis.query.whereSpan)).toBe(condition);
    expect(textOf(analysis, analysis.query.where[0].span)).toBe(condition);
    expect(textOf(analysis, analysis.query.fromSpan)).toBe('customers');
  });

  test('of aggregates, joins and CTEs', async () => {
    const from = '(SELECT * FROM o) x LEFT JOIN customers c ON c.id = x.id AND c.name IS NULL';
    const analysis = await read(
      `WITH o AS (SELECT * FROM orders) SELECT count(*), sum(total) FILTER (WHERE total IS NULL) FROM ${from} GROUP BY name`,
    );
    const { aggregates, fromSpan, ctes, joins } = analysis.query;
    expect(aggregates.map(({ span }) => textOf(analysis, span))).toEqual([
      'count(*)',
      'sum(total) FILTER (WHERE total IS NULL)',
    ]);
    expect(textOf(analysis, fromSpan)).toBe(from);
    expect(textOf(analysis, ctes[0])).toBe('o AS (SELECT * FROM orders)');
    expect(joins.map(({ kind, conditions }) => [kind, conditions.length])).toEqual([['left', 2]]);
  });
});

describe('writes', () => {
  test.each([
    [
      'UPDATE orders o SET total = 1 FROM contacts WHERE who IS NULL RETURNING id',
      POSTGRES_DIALECT,
      'update',
      ['orders'],
      ['orders', 'contacts', 'customers'],
      'who IS NULL',
    ],
    [
      'UPDATE orders o JOIN customers c ON c.id = o.id SET c.name = 1 WHERE (total) LIMIT 1',
      MYSQL_DIALECT,
      'update',
      ['customers'],
      ['orders', 'customers'],
      '(total)',
    ],
    [
      'DELETE o FROM customers c JOIN orders o ON c.id = o.id',
      MYSQL_DIALECT,
      'delete',
      ['orders'],
      ['customers', 'orders'],
      undefined,
    ],
    [
      'WITH c AS (SELECT id FROM customers) DELETE FROM orders USING c WHERE c.id = 1',
      POSTGRES_DIALECT,
      'delete',
      ['orders'],
      ['customers', 'orders'],
      'c.id = 1',
    ],
    [
      'INSERT INTO orders SELECT * FROM customers',
      SQLITE_DIALECT,
      'insert',
      ['orders'],
      ['customers'],
      undefined,
    ],
    [
      "UPDATE contacts SET who = ''",
      POSTGRES_DIALECT,
      'update',
      ['contacts', 'customers'],
      ['contacts', 'customers'],
      undefined,
    ],
  ])('%s', async (sql, dialect, kind, written, tablesRead, condition) => {
    const analysis = await read(sql, dialect);
    expect(analysis.kind).toBe(kind);
    expect(tablesOf(analysis.tablesWritten)).toEqual(written);
    expect(tablesOf(analysis.tablesRead)).toEqual(tablesRead);
    expect(textOf(analysis, analysis.writes[0].rows?.whereSpan)).toBe(condition);
  });

  test.each([
    [
      'INSERT INTO orders VALUES (1) ON CONFLICT (id) DO UPDATE SET total = excluded.total + 1',
      POSTGRES_DIALECT,
      ['conflict update total=excluded.total + 1'],
    ],
    [
      'INSERT INTO orders VALUES (1) ON DUPLICATE KEY UPDATE total = 2',
      MYSQL_DIALECT,
      ['conflict update total=2'],
    ],
    ['REPLACE INTO orders VALUES (1)', MYSQL_DIALECT, ['conflict replace ']],
    ['INSERT OR IGNORE INTO orders VALUES (1)', SQLITE_DIALECT, ['conflict nothing ']],
    [
      'MERGE INTO orders o USING customers c ON c.id = o.id WHEN MATCHED THEN UPDATE SET total = 0 WHEN NOT MATCHED THEN INSERT VALUES (c.id)',
      POSTGRES_DIALECT,
      ['matched update total=0', 'not matched insert id=c.id'],
    ],
  ])('%s', async (sql, dialect, branches) => {
    const analysis = await read(sql, dialect);
    const assigned = ({ target, value }) => `${target.column.name}=${textOf(analysis, value.span)}`;
    expect(
      analysis.writes[0].branches.map(
        ({ when, action, assignments }) => `${when} ${action} ${assignments.map(assigned)}`,
      ),
    ).toEqual(branches);
    expect(analysis.unresolved).toEqual([]);
  });

  test.each([
    [
      'DROP TABLE orders, customers CASCADE',
      { action: 'drop', objectType: 'table', cascade: true },
      ['orders', 'customers'],
    ],
    ['TRUNCATE orders', { action: 'truncate' }, ['orders']],
    ['CREATE INDEX CONCURRENTLY i ON orders (id)', { objectType: 'index', concurrently: true }, ['orders']],
    [
      'ALTER TABLE orders DROP COLUMN total',
      { alterations: [{ action: 'drop column', columns: ['total'] }] },
      ['orders'],
    ],
    ['CREATE TABLE copy AS SELECT * FROM orders', { action: 'create', names: [{ name: 'copy' }] }, ['copy']],
  ])('%s', async (sql, change, written) => {
    const analysis = await read(sql);
    expect(analysis).toMatchObject({ kind: 'ddl', schemaChange: change });
    expect(tablesOf(analysis.tablesWritten)).toEqual(written);
  });

  test('under EXPLAIN', async () => {
    expect(await read('EXPLAIN ANALYZE DELETE FROM orders')).toMatchObject({
      kind: 'delete',
      explain: 'analyze',
    });
  });
});

/** Forty items, in which `$n` is each one's number and `$p` that of the one before. */
const steps = (item) =>
  Array.from({ length: 40 }, (_, at) => item.replaceAll('$n', at + 1).replaceAll('$p', at)).join(', ');

test.each([
  ['nonsense', 'SELEC 1'],
  ['a script', 'SELECT 1; SELECT 2'],
  ['a procedure call', 'CALL tidy()'],
  ['SELECT INTO', 'SELECT * INTO copy FROM orders'],
  ['a long chain', `SELECT 1 WHERE ${Array(2000).fill('1 = 1').join(' OR ')}`],
  ['many unions', Array(2000).fill('SELECT 1, 2').join(' UNION ')],
  [
    'columns that double at each step',
    `WITH c0 AS (SELECT 1), ${steps('c$n AS (SELECT *, * FROM c$p)')} SELECT 1`,
  ],
  ['aliases that double at each step', `SELECT true AND true AS a0, ${steps('a$p AND a$p AS a$n')}`],
  ['deep nesting', `SELECT ${'('.repeat(300)}1${')'.repeat(300)}`],
])('%s is unknown, and the next statement is read', async (_, sql) => {
  expect((await analyze(sql, POSTGRES_DIALECT, schema)).kind).toBe('unknown');
  expect((await read('SELECT 1')).kind).toBe('select');
});
