import { configOf, parameter } from '../test/support/sluice.js';

// The same work for every SQL engine, on a table `items` of 100,000 rows whose names are 'item ' || id.

export const COLUMNS = 'id, name, price, weight, active, created_at, note';

export function sqlConfig(source, prefix, mark) {
  const id = [parameter('id', 'integer')];
  return configOf(source, {
    lookup: {
      kind: `${prefix}-sql`,
      statement: `SELECT ${COLUMNS} FROM items WHERE id = ${mark}`,
      parameters: id,
    },
    page: {
      kind: `${prefix}-sql`,
      statement: `SELECT ${COLUMNS} FROM items WHERE id >= ${mark} ORDER BY id LIMIT 1000`,
      parameters: id,
    },
    execute_sql: { kind: `${prefix}-execute-sql` },
  });
}

const named = (id) => `"name":"item ${id}"`;

export const lookup = (clients) => ({
  tool: 'lookup',
  clients,
  keys: 50_000,
  args: (id) => ({ id }),
  expect: named,
});

export const page = (clients) => ({
  tool: 'page',
  clients,
  keys: 5000,
  args: (id) => ({ id }),
  expect: (id) => named(id + 999),
});

export const freeForm = (clients) => ({
  tool: 'execute_sql',
  clients,
  keys: 50_000,
  args: (id) => ({ sql: `SELECT ${COLUMNS} FROM items WHERE id >= ${id} ORDER BY id LIMIT 50` }),
  expect: (id) => named(id + 49),
});

/** A query, for any engine, whose `id` runs from 0 up to a power of ten. */
export function numbersBelow(count) {
  const digits = `(${Array.from({ length: 10 }, (_, digit) => `SELECT ${digit} AS n`).join(' UNION ALL ')})`;
  const places = Array.from({ length: Math.round(Math.log10(count)) }, (_, place) => place);
  return `SELECT ${places.map((place) => `d${place}.n * ${10 ** place}`).join(' + ')} AS id
    FROM ${places.map((place) => `${digits} d${place}`).join(' CROSS JOIN ')} ORDER BY 1`;
}
