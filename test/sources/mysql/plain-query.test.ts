import { expect, test } from 'vitest';
import { tablesOfPlainQuery } from '../../../src/sources/mysql/driver/plain-query.js';

test.for([
  ['SELECT a, b FROM t WHERE id IN (?, ?) ORDER BY a, b;', 't'],
  ['select count(*) from shop . `t 1` x left join u on (x.a = u.a)', 'shop.`t 1`', 'u'],
  ['SELECT 1 FROM t JOIN u ON t.order = IF(u.a, 1, 2), v', 't', 'u', 'v'],
  [
    'SELECT (SELECT 1 FROM t), b FROM (SELECT b FROM u WHERE 1) d, v UNION SELECT a, b FROM w',
    't',
    'u',
    'v',
    'w',
  ],
  ["SELECT 'f(' FROM t -- FROM u", 't'],
])('finds the tables of %s', ([text, ...tables]) => {
  expect(tablesOfPlainQuery(text)).toEqual(tables);
});

test.for([
  'SELECT f(a) FROM t',
  'SELECT `count`(a) FROM t',
  'SELECT shop.count(a) FROM t',
  'SELECT shop.in(a) FROM t',
  'SELECT COUNT (a) FROM t',
  'SELECT 1abs(a) FROM t',
  'SELECT LAST_INSERT_ID(a) FROM t',
  'SELECT @n := a FROM t',
  'SELECT SQL_CALC_FOUND_ROWS a FROM t',
  'SELECT a FROM t FOR UPDATE',
  'SELECT a FROM (t, v)',
  'SELECT a FROM t STRAIGHT_JOIN v',
  'SELECT a FROM t WHERE a IN (TABLE v)',
  'SELECT a FROM t /*! , v */',
  'SELECT a FROM t; SELECT 1',
  "SELECT '\\', f() -- ' FROM t",
  'WITH v AS (SELECT 1) SELECT * FROM v',
])('does not vouch for %s', (text) => {
  expect(tablesOfPlainQuery(text)).toBeUndefined();
});
