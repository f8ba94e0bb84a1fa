import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { configOf, parameter, scratch, startSluice } from '../support/sluice.js';

const CONFIG = configOf(
  { kind: 'sqlite', database: ':memory:' },
  { half: { kind: 'sqlite-sql', statement: 'SELECT ? / 2 AS n', parameters: [parameter('n', 'float')] } },
  { toolsets: { one: ['half'] } },
);
const PING = { jsonrpc: '2.0', id: 1, method: 'ping' };
let app;
beforeAll(async () => {
  app = await startSluice(CONFIG);
});
afterAll(() => app.stop());

/** `fetch` will not send a Host of our choice. */
async function status(url, headers, options = {}) {
  const [response] = await once(
    (url.startsWith('https') ? https : http).get(url, { headers, agent: false, ...options }),
    'response',
  );
  return response.resume().statusCode;
}

test('listens on loopback, and refuses a foreign Host or Origin by default', async () => {
  expect(app.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  for (const host of ['localhost:1', '[::1]:5000', '127.0.0.1'])
    expect(await status(app.url, { host })).toBe(200);
  for (const host of ['evil.example', 'localhost.evil.example', '127.0.0.1.evil.example'])
    expect(await status(app.url, { host })).toBe(403);
  expect(await status(`${app.url}/healthz`, { host: 'evil.example' })).toBe(200);
  for (const origin of ['https://evil.example', 'null', 'http://localhost:1'])
    expect((await app.post(PING, { headers: { origin } })).status).toBe(403);
  const own = await app.post(PING, { headers: { origin: app.url } });
  expect([own.status, own.headers.get('access-control-allow-origin')]).toEqual([200, null]);
});

test('admits the hosts and origins that are named, with CORS', async () => {
  const args = [
    '--allowed-hosts',
    '127.0.0.1,db.example',
    '--allowed-origins',
    'https://*.app.example',
    '--toolbox-url',
    'https://public.example',
  ];
  await using open = await startSluice(CONFIG, { args });
  expect(
    await Promise.all(
      ['db.example:8', 'public.example', 'localhost'].map((host) => status(open.url, { host })),
    ),
  ).toEqual([200, 200, 403]);
  const headers = { origin: 'https://eu.app.example', 'access-control-request-headers': 'mcp-method' };
  const preflight = await fetch(`${open.url}/mcp`, { method: 'OPTIONS', headers });
  expect(Object.fromEntries(preflight.headers)).toMatchObject({
    'access-control-allow-origin': headers.origin,
    'access-control-allow-headers': 'mcp-method',
  });
  expect(await status(open.url, { origin: 'https://evilapp.example' })).toBe(403);
});

test("answers Toolbox's other routes, and refuses what is not JSON or too large", async () => {
  const paths = ['/', '/mcp', '/api/toolset', '/ui', '/.well-known/oauth-protected-resource'];
  expect(await Promise.all(paths.map((path) => status(app.url + path)))).toEqual([200, 405, 410, 404, 404]);
  expect((await fetch(`${app.url}/mcp`, { method: 'DELETE' })).status).toBe(200);
  expect((await app.post(PING, { headers: { 'content-type': 'text/plain' } })).status).toBe(415);
  await using small = await startSluice(CONFIG, { args: ['--http-max-request-bytes', '100'] });
  expect((await small.post({ ...PING, padding: 'x'.repeat(100) })).status).toBe(413);
});

test('serves /api', async () => {
  await using api = await startSluice(CONFIG, { args: ['--enable-api'] });
  const { tools } = await (await fetch(`${api.url}/api/toolset/one`)).json();
  expect(tools.half.parameters).toEqual([
    { name: 'n', type: 'float', required: true, description: 'The n.', authServices: [] },
  ]);
  expect((await (await fetch(`${api.url}/api/toolset/one?n=1`)).json()).tools.half.parameters).toEqual([]);
  const invoke = async (body, name = 'half') => {
    const response = await api.post(body, { path: `/api/tool/${name}/invoke` });
    return [response.status, await response.json()];
  };
  expect(await invoke({ n: 5 })).toEqual([200, { result: '[{"n":2.5}]' }]);
  expect(await invoke({})).toEqual([200, { result: '{"error":"parameter \\"n\\" is required"}' }]);
  expect(await invoke('{')).toMatchObject([400, { status: 'Bad Request' }]);
  expect(await invoke({}, 'absent')).toMatchObject([404, { status: 'Not Found' }]);
});

test('serves HTTPS, and logs as JSON', async () => {
  using folder = scratch();
  const flags =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert';
  execFileSync('openssl', flags.split(' '), { cwd: folder.path, stdio: 'ignore' });
  await using secure = await startSluice(CONFIG, {
    args: ['--tls-cert', folder.file('cert'), '--tls-key', folder.file('key'), '--logging-format', 'JSON'],
  });
  expect(await status(secure.url, {}, { ca: readFileSync(folder.file('cert')) })).toBe(200);
  expect(JSON.parse(secure.output().split('\n')[0])).toMatchObject({
    severity: 'INFO',
    message: 'Initialized 1 sources: db',
  });
});
