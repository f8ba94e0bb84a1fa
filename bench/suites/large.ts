import { configOf, parameter } from '../../test/support/sluice.js';
import { httpRate, latency, startBoth } from '../harness.js';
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
    cell: fixed('SELECT repeat(\'A "quoted" line of text.\' || chr(10), 400000 + $1) AS text'),
    update: fixed('UPDATE items SET weight = weight WHERE id = $1 RETURNING name'),
    templated: fixed('SELECT name FROM {{.table}} WHERE id = $1', {
      templateParameters: [parameter('table')],
    }),
    among: fixed('SELECT max(name) AS name FROM items WHERE id = ANY($1)', {
      parameters: [parameter('ids', 'array', { items: parameter('id', 'integer') })],
    }),
    ...Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`tool_${n}`, fixed(`SELECT $1 + ${n}`)])),
  };
  await using servers = await startBoth(
    configOf(postgres.source, tools),
    [],
    ['--max-result-bytes', '32MiB'],
  );
  const named = (id) => `"name":"item ${id}"`;
  const fetched =
    (body) =>
    async ({ url }) =>
      (
        await fetch(`${url}/mcp`, {
          method: 'POST',
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify({ jsonrpc: '2.0', id: 1, ...body }),
        })
      ).arrayBuffer();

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
  await row('Postgres cell of 10 MB, with the size limit raised', () =>
    latency(servers, fetched({ method: 'tools/call', params: { name: 'cell', arguments: { id: 0 } } }), 9),
  );
  await row('`tools/list` of 5,000 tools', () => latency(servers, fetched({ method: 'tools/list' }), 9));
}
