import { once } from 'node:events';
import { createServer } from 'node:http';
import { configOf, parameter } from '../../test/support/sluice.js';
import { httpRate, startBoth } from '../harness.js';

const item = (id) => ({ id, name: `item ${id}`, price: id / 8, tags: ['a', 'b'] });
const PAGE = JSON.stringify(Array.from({ length: 1000 }, (_, index) => item(index + 1)));

export default async function (row) {
  const api = createServer(({ url }, response) => {
    const [, kind, id] = url.split('/');
    response.setHeader('content-type', 'application/json');
    response.end(kind === 'page' ? PAGE : JSON.stringify(item(Number(id))));
  });
  await once(api.listen(0, '127.0.0.1'), 'listening');
  const source = {
    kind: 'http',
    baseUrl: `http://127.0.0.1:${api.address().port}`,
    allowPrivateNetworks: true,
  };
  const get = (path) => ({ kind: 'http', method: 'GET', path, pathParams: [parameter('id', 'integer')] });
  await using servers = await startBoth(
    configOf(source, { item: get('/item/{{.id}}'), page: get('/page/{{.id}}') }),
  );
  const work = (tool, clients) => ({
    tool,
    clients,
    keys: 1000,
    args: (id) => ({ id }),
    expect: (id) => `"item ${id}"`,
  });
  await row('`http` tool, one object, 32 clients', () => httpRate(servers, work('item', 32)));
  await row('`http` tool, one object, 1 client', () => httpRate(servers, work('item', 1)));
  await row('`http` tool, 1,000 elements, 8 clients', () => httpRate(servers, work('page', 8)));
  api.close();
}
