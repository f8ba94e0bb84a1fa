import { configOf, parameter } from '../../test/support/sluice.js';
import { httpRate, startBoth } from '../harness.js';
import { startPostgresWithItems } from '../postgres-items.js';

const fixed = (statement, rest = {}) => ({
  kind: 'postgres-sql',
  statement,
  parameters: [parameter('id', 'integer')],
  ...rest,
});
const byId = (tool, clients, expect) => ({ tool, clients, keys: 5000, args: (id) => ({ id }), expect });

export default async function (row) {
  await using postgres = await startPostgresWithItems();
  const columns = Array.from({ length: 500 }, (_, n) => `${n % 2 ? 'name' : 'id'} AS c${n}`);
  const tools = {
    wide: fixed(`SELECT ${columns} FROM items WHERE id >= $1 ORDER BY id LIMIT 20`),
    update: fixed('UPDATE items SET weight = weight WHERE id = $1 RETURNING name'),
    templated: fixed('SELECT name FROM {{.table}} WHERE id = $1', {
      templateParameters: [parameter('table')],
    }),
    execute_sql: { kind: 'postgres-execute-sql' },
    among: fixed('SELECT max(name) AS name FROM items WHERE id = ANY($1)', {
      parameters: [parameter('ids', 'array', { items: parameter('id', 'integer') })],
    }),
  };
  await using servers = await startBoth(configOf(postgres.source, tools));
  const named = (id) => `"name":"item ${id}"`;

  await row('Postgres 20 rows of 500 columns, 8 clients', () =>
    httpRate(
      servers,
      byId('wide', 8, (id) => `"c499":"item ${id + 19}"`),
    ),
  );
  await row('Postgres one-row `UPDATE`, 8 clients', () => httpRate(servers, byId('update', 8, named)));
  await row('Postgres lookup through a template, 32 clients', () =>
    httpRate(servers, { ...byId('templated', 32, named), args: (id) => ({ id, table: 'items' }) }),
  );
  await row('Postgres array of 1,000 arguments, 8 clients', () =>
    httpRate(servers, {
      ...byId('among', 8, named),
      keys: 200,
      args: (id) => ({ ids: Array(1000).fill(id) }),
    }),
  );
  // An alias makes each query one that the guard, the checks and the audit log have not read before.
  for (const count of [1, 500]) {
    const keysFrom = (id) => Array.from({ length: count }, (_, n) => id + n * 7).join(', ');
    await row(`Postgres \`execute_sql\`, each query new, a list of ${count}, 1 client`, () =>
      httpRate(servers, {
        ...byId('execute_sql', 1, named),
        args: (id) => ({
          sql: `SELECT name, id AS id${id} FROM items WHERE id IN (${keysFrom(id)}) ORDER BY id LIMIT 20`,
        }),
      }),
    );
  }
}
