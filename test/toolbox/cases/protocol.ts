import { parameter } from '../../support/sluice.js';
import { call, differs, http, invoke, rpc, STATELESS } from '../requests.js';
import { onShop, sqlite } from './sql.js';

const HANDSHAKES = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'];
const TOOLBOX = { revision: STATELESS, extensions: { 'com.google.cloud/toolbox.v1': {} } };
const UI = {
  revision: STATELESS,
  extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } },
};
const stateless = { revision: STATELESS };

const tools = {
  one: sqlite('SELECT name FROM items WHERE id = ?', [parameter('id', 'integer')]),
  all: sqlite('SELECT id FROM items ORDER BY id', undefined, {
    annotations: { readOnlyHint: true, openWorldHint: false },
  }),
};
const post = (body, headers = {}) => http('POST', '/mcp', { body, headers });
const initialize = (protocolVersion) =>
  rpc(
    'initialize',
    { protocolVersion, capabilities: {}, clientInfo: { name: 'test', version: '1' } },
    { revision: null },
  );
const inEach = (revisions, requests) => revisions.flatMap((revision) => requests({ revision }));
const FOREIGN = { origin: 'http://app.test' };

const prompts = {
  plain: { description: 'No arguments.', messages: [{ content: 'Hello.' }] },
  review: {
    description: 'Review code.',
    arguments: [
      { name: 'code', description: 'The code.' },
      { name: 'tone', description: 'The tone.', default: 'kind' },
    ],
    messages: [{ content: 'Be {{.tone}}: {{.code}}' }, { role: 'assistant', content: 'Gladly.' }],
  },
  count: { description: 'Count.', arguments: [parameter('n', 'integer')], messages: [{ content: '{{.n}}' }] },
};
const DATED = { lastModified: '2024-01-01T00:00:00Z' };
const resources = {
  motto: {
    kind: 'text',
    text: 'Keep going.',
    title: 'Motto',
    description: 'Words.',
    annotations: { audience: ['user'], priority: 0.5 },
  },
  guide: { kind: 'file', path: 'guide.md', annotations: DATED },
  named: { kind: 'text', text: '{}', uri: 'text://config/named', mimeType: 'application/json' },
};

export const protocolCases = {
  'revisions with a handshake': onShop(tools, [
    ...[...HANDSHAKES, '1999-01-01'].map(initialize),
    ...inEach([null, '2025-06-18', '2025-11-25'], (options) => [
      rpc('ping', {}, options),
      rpc('tools/list', {}, options),
      call('one', { id: 1 }, options),
      call('nothing', {}, options),
      rpc('prompts/list', {}, options),
      rpc('resources/list', {}, options),
      rpc('resources/templates/list', {}, options),
    ]),
    call('all', {}, { revision: null, headers: { 'mcp-session-id': 'any' } }),
    call('all', {}, { path: '/mcp/' }),
    rpc('tools/call', { name: 'all' }),
    rpc('tools/list', {}, { revision: '1999-01-01' }),
    differs('HTTP statuses', rpc('no/such'), '-32601'),
    differs('Capabilities', rpc('logging/setLevel', { level: 'info' }), '"result":{}'),
  ]),
  'the stateless revision': onShop(tools, [
    rpc('server/discover', {}, stateless),
    rpc('tools/list', {}, stateless),
    call('one', { id: 1 }, stateless),
    call('one', {}, stateless),
    call('nothing', {}, stateless),
    rpc('ping', {}, stateless),
    rpc('no/such', {}, stateless),
    rpc('tools/list', { _meta: {} }, stateless),
    rpc('tools/list', {}, { ...stateless, headers: { 'mcp-method': 'tools/call' } }),
    call('all', {}, { ...stateless, headers: { 'mcp-name': 'one' } }),
    differs('HTTP statuses', rpc('groups/list', {}, stateless), '-32021'),
  ]),
  'malformed messages': onShop(
    tools,
    [
      post('{'),
      post('[{"jsonrpc":"2.0","id":1,"method":"ping"}]'),
      post('{"jsonrpc":"1.0","id":1,"method":"ping"}'),
      post('{"jsonrpc":"2.0","id":"a","method":"ping"}'),
      differs('HTTP statuses', post('{"jsonrpc":"2.0","id":1}'), '-32600'),
      post('{"jsonrpc":"2.0","method":"notifications/initialized"}'),
      post('{}', { 'content-type': 'text/plain' }),
      post('{"jsonrpc":"2.0","id":1,"method":"ping"}', { 'content-type': 'application/json; charset=utf-8' }),
      rpc('ping', {}, { path: '/mcp?sessionId=unknown', revision: null }),
      differs('HTTP statuses', call('one', { id: 'x'.repeat(3000) }), '-32700'),
    ],
    { args: ['--http-max-request-bytes', '2000'] },
  ),
  routes: onShop(
    tools,
    [
      http('GET', '/healthz'),
      differs('Name', http('GET', '/'), 'Sluice is running'),
      http('GET', '/mcp'),
      http('DELETE', '/mcp'),
      http('GET', '/nothing'),
      http('GET', '/ui'),
      http('GET', '/api/toolset'),
      http('GET', '/.well-known/oauth-protected-resource'),
      http('GET', '/.well-known/openai-apps-challenge'),
      differs('Host and Origin', rpc('ping', {}, { headers: { host: 'app.test' } }), 'Invalid Host'),
      differs('Host and Origin', rpc('ping', {}, { headers: FOREIGN }), 'Origin'),
    ],
    { args: ['--openai-apps-challenge-file', 'challenge'], files: { challenge: 'abc' } },
  ),
  'allowed hosts and origins': onShop(
    tools,
    [
      rpc('ping', {}, { headers: { host: 'app.test:8080' } }),
      rpc('ping', {}, { headers: { host: 'other.test' } }),
      http('GET', '/healthz', { headers: { host: 'other.test' } }),
      rpc('ping', {}, { headers: FOREIGN }),
      differs(
        'HTTP statuses',
        http('OPTIONS', '/mcp', { headers: { ...FOREIGN, 'access-control-request-method': 'POST' } }),
        /^$/,
      ),
    ],
    { args: ['--allowed-hosts', 'app.test,127.0.0.1', '--allowed-origins', FOREIGN.origin] },
  ),
  'toolsets and /api': onShop(
    tools,
    [
      ...['/mcp/both', '/mcp/first', '/mcp/nothing'].map((path) => rpc('tools/list', {}, { path })),
      call('one', { id: 1 }, { path: '/mcp/first' }),
      call('all', {}, { path: '/mcp/first' }),
      ...['toolset', 'toolset/', 'toolset/first', 'toolset/nothing', 'tool/one', 'tool/nothing'].map((path) =>
        http('GET', `/api/${path}`),
      ),
      invoke('one', { id: 1 }),
      invoke('nothing'),
      http('POST', '/api/tool/one/invoke', { body: '{' }),
    ],
    { sections: { toolsets: { both: ['one', 'all'], first: ['one'] } } },
  ),
  'values bound by the URL': onShop(tools, [
    rpc('tools/list', {}, { path: '/mcp?id=2' }),
    call('one', {}, { path: '/mcp?id=2' }),
    call('one', { id: 1 }, { path: '/mcp?id=2' }),
    call('one', {}, { path: '/mcp?id=two' }),
    differs('Unknown URL keys', call('one', { id: 1 }, { path: '/mcp?idd=2' }), 'idd'),
  ]),
  prompts: onShop(
    tools,
    [
      ...inEach(['2025-11-25', STATELESS], (options) => [
        rpc('prompts/list', {}, options),
        rpc('prompts/get', { name: 'plain' }, options),
        rpc('prompts/get', { name: 'review', arguments: { code: 'a < b' } }, options),
        rpc('prompts/get', { name: 'review', arguments: {} }, options),
        rpc('prompts/get', { name: 'nothing' }, options),
      ]),
      differs(
        'Converted arguments',
        rpc('prompts/get', { name: 'count', arguments: { n: '3' } }),
        '"text":"3"',
      ),
    ],
    { sections: { prompts } },
  ),
  'resources and groups': onShop(
    { ...tools, chart: { ...tools.all, ui: { resource: 'page' } } },
    [
      ...inEach(['2025-11-25', STATELESS], (options) => [
        rpc('resources/list', {}, options),
        rpc('resources/templates/list', {}, options),
        ...['text://motto', 'file://guide', 'text://config/named', 'text://nothing'].map((uri) =>
          rpc('resources/read', { uri }, options),
        ),
        ...['tools', 'prompts', 'resources'].map((kind) =>
          rpc(`${kind}/list`, {}, { ...options, path: '/mcp/small' }),
        ),
      ]),
      rpc('resources/read', { uri: 'file://guide' }, { path: '/mcp/small' }),
      rpc('groups/list', {}, TOOLBOX),
      rpc('groups/get', { name: 'small' }, TOOLBOX),
      rpc('groups/get', { name: 'nothing' }, TOOLBOX),
      rpc('tools/list', {}, UI),
      rpc('resources/read', { uri: 'ui://page' }, UI),
    ],
    {
      files: { 'guide.md': '# Guide\n' },
      sections: {
        prompts,
        resources: {
          ...resources,
          page: {
            kind: 'text',
            text: '<p>',
            ui: true,
            prefersBorder: true,
            csp: { connectDomains: ['https://app.test'] },
            permissions: ['camera'],
          },
        },
        resourceTemplates: {
          notes: { kind: 'file', uriTemplate: 'file:///{path}', allowedPaths: ['.'], description: 'Notes.' },
        },
        groups: {
          small: {
            description: 'A few.',
            tools: ['one'],
            prompts: ['plain'],
            resources: ['motto'],
            ttlMs: 1000,
            cacheScope: 'private',
          },
        },
      },
    },
  ),
  'secure parameters': onShop(
    {
      ...tools,
      mine: sqlite('SELECT ? AS v, ? AS w', [parameter('v'), parameter('w', 'string', { secure: true })]),
    },
    [
      ...[{}, stateless, TOOLBOX].map((options) => rpc('tools/list', {}, options)),
      call('mine', { v: 'a' }),
      ...[
        [{ v: 'a' }, { w: 'b' }],
        [{ v: 'a' }, {}],
        [{ v: 'a', w: 'b' }, {}],
        [{}, { v: 'a', w: 'b' }],
      ].map(([args, secureArguments]) =>
        rpc('tools/call', { name: 'mine', arguments: args, secureArguments }, TOOLBOX),
      ),
      differs('HTTP statuses', call('mine', { v: 'a' }, stateless), '-32021'),
      differs('Same rules everywhere', invoke('mine', { v: 'a', w: 'b' }), 'error'),
    ],
  ),
};
