import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { selfSigned } from '../../support/certificate.js';
import { inTurn, toolsOfTypes, useGoogle } from '../../support/google/google.js';
import { grpcError, startSpannerServer } from '../../support/google/grpc-server.js';
import { freePort } from '../../support/programs.js';
import { runSluice, scratch, textOf } from '../../support/sluice.js';

const DATABASE = 'projects/default/instances/default/databases/shop';
const columns = (types) => ({
  rowType: { fields: Object.entries(types).map(([name, code]) => ({ name, type: { code } })) },
});
const texts = (...values) => values.map((stringValue) => ({ stringValue }));
const ONE = [{ metadata: columns({ n: 'INT64' }), values: texts('1') }];
const token = (seqNum) => ({ precommitToken: { precommitToken: btoa(`token ${seqNum}`), seqNum } });
const changed = (seqNum) => [{ stats: { rowCountExact: 2 }, ...token(seqNum) }];
const NEVER = { [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) };
function* failing(error, start = []) {
  yield* start;
  throw error;
}

const requests = [];
const sent = (name) => requests.filter((request) => request.name === name);
const sessions = new Set();
let sessionCount = 0;
let replies;

/** As Spanner Omni does, it takes only multiplexed sessions. */
function reply(request) {
  const { name, body } = request;
  requests.push(request);
  if (name === 'CreateSession') {
    if (!body.session.multiplexed) throw grpcError('INVALID_ARGUMENT', 'Please use multiplexed sessions.');
    const session = `${body.database}/sessions/s${++sessionCount}`;
    sessions.add(session);
    return [{ name: session }];
  }
  if (body.session && !sessions.has(body.session)) throw grpcError('NOT_FOUND', 'Session not found');
  return typeof replies[name] === 'function' ? replies[name](request) : replies[name];
}

const google = useGoogle();
const [serverIdentity, clientIdentity, stranger] = ['IP:127.0.0.1', 'DNS:agent', 'DNS:other'].map(selfSigned);
const files = {
  'server.crt': serverIdentity.cert,
  'client.crt': clientIdentity.cert,
  'client.key': clientIdentity.key,
  'stranger.crt': stranger.cert,
  'stranger.key': stranger.key,
  'der.crt': Buffer.from([48, 130]),
};
const omni = (address, rest) => ({
  kind: 'spanner',
  database: 'shop',
  instanceType: 'omni',
  omniEndpoint: address,
  ...rest,
});
const PLAIN = { omniUsePlainText: true };
const trusting = (name) => ({ omniCaCertificateFile: `${name}.crt` });
const signedInAs = (name) => ({
  ...trusting('server'),
  omniClientCertificateFile: `${name}.crt`,
  omniClientKeyFile: `${name}.key`,
});

let servers;
let restartingPort;
let app;
const read = (tool = 'plain', request = {}) => app.call(tool, { sql: 'SELECT 1' }, request);
const write = (tool = 'plain') => app.call(tool, { sql: 'DELETE a WHERE true; DELETE b WHERE true' });

beforeAll(async () => {
  servers = await Promise.all(
    [undefined, serverIdentity, { ...serverIdentity, clientCa: clientIdentity.cert }, stranger].map((tls) =>
      startSpannerServer(reply, { tls }),
    ),
  );
  const [plain, tls, mutual, misnamed] = servers.map(({ address }) => address);
  restartingPort = await freePort();
  const sources = {
    plain: omni(plain, PLAIN),
    restarting: omni(`127.0.0.1:${restartingPort}`, PLAIN),
    tls: omni(tls, trusting('server')),
    mutual: omni(mutual, signedInAs('client')),
    wrongCa: omni(tls, trusting('stranger')),
    systemCa: omni(tls),
    wrongName: omni(misnamed, trusting('stranger')),
    noCertificate: omni(mutual, trusting('server')),
    wrongCertificate: omni(mutual, signedInAs('stranger')),
    notPem: omni(tls, trusting('der')),
    noFile: omni(tls, trusting('missing')),
    noTls: omni(plain, trusting('server')),
    wantsTls: omni(tls, PLAIN),
    restPort: omni(new URL(google.url).host, PLAIN),
  };
  const tools = {
    ...Object.fromEntries(
      Object.keys(sources).map((source) => [
        source,
        { kind: 'spanner-execute-sql', source, writeMode: 'allowed' },
      ]),
    ),
    ...toolsOfTypes('plain', ['spanner-search-catalog']),
    large: { kind: 'spanner-execute-sql', source: 'plain', maxRows: 50_000, maxResultBytes: '16MiB' },
  };
  app = await google.serve({ sources, tools }, { files });
});
beforeEach(() => {
  requests.length = 0;
  replies = {
    ExecuteStreamingSql: ONE,
    ExecuteSql: [{}],
    BeginTransaction: () => [{ id: btoa(`transaction ${sent('BeginTransaction').length}`) }],
    Commit: [{ commitTimestamp: { seconds: 1 } }],
    Rollback: [{}],
  };
});
afterAll(() => {
  for (const server of servers) server.stop();
});

test('reads exact values in a read-only transaction, with no Google credentials', async () => {
  const metadata = columns({ id: 'INT64', zero: 'FLOAT64', nan: 'FLOAT64', no: 'BOOL', none: 'STRING' });
  replies.ExecuteStreamingSql = [
    { metadata, values: texts('92233720'), chunkedValue: true },
    {
      values: [
        ...texts('36854775807'),
        { numberValue: -0 },
        { numberValue: Number.NaN },
        { boolValue: false },
        { nullValue: 0 },
      ],
    },
  ];
  expect(await app.texts('plain', { sql: 'SELECT 1' })).toEqual([
    '{"id":9223372036854775807,"zero":-0,"nan":"NaN","no":false,"none":null}',
  ]);
  const [creation, { body, headers }] = requests;
  expect(creation.body.database).toBe(DATABASE);
  expect(body.transaction).toEqual({ singleUse: { readOnly: { strong: true } } });
  expect(headers).toEqual({
    'user-agent': expect.stringContaining('sluice'),
    'google-cloud-resource-prefix': DATABASE,
    'x-goog-request-params': `session=${encodeURIComponent(body.session)}`,
  });
});

test('connects over TLS, and with a client certificate', async () => {
  for (const source of ['tls', 'mutual']) expect(await read(source)).toEqual([{ n: 1 }]);
  expect(app.output()).not.toMatch(/Deprecation/);
});

test('sends nothing where either side is not trusted, and says why', async () => {
  const causes = {
    wrongCa: /self-signed certificate/,
    systemCa: /self-signed certificate/,
    wrongName: /does not match certificate's altnames/,
    noCertificate: /certificate/,
    wrongCertificate: /certificate/,
    notPem: /der.crt is not in PEM/,
    noFile: /unable to read a file for TLS: ENOENT.*missing.crt/,
    noTls: /wrong version number.*set omniUsePlainText/,
    wantsTls: /does not answer in plain-text gRPC/,
    restPort: /may be its port for REST/,
  };
  const failures = Object.entries(causes).map(([source, cause]) =>
    expect(read(source)).rejects.toThrow(cause),
  );
  await Promise.all(failures);
  expect(requests).toEqual([]);
  app.folder.write('missing.crt', serverIdentity.cert);
  expect(await read('noFile')).toEqual([{ n: 1 }]);
});

test('finds a server that starts late or restarts, and replaces its session', async () => {
  const start = () => startSpannerServer(reply, { port: restartingPort });
  await expect(read('restarting')).rejects.toThrow(/127.0.0.1:\d+ failed: .*ECONNREFUSED/);
  for (const use of [read, write, read]) {
    using _server = await start();
    sessions.clear();
    expect(await use('restarting')).toContainEqual({ n: 1 });
  }
  expect([sent('CreateSession').length, sent('Commit').length]).toEqual([3, 1]);
  await expect(app.call('restarting', { sql: 'DROP TABLE t' })).rejects.toThrow(/failed: .*ECONNREFUSED/);
});

test('never repeats a commit whose answer is lost', async () => {
  using server = await startSpannerServer(reply, { port: restartingPort });
  replies.Commit = () => {
    server.stop();
    return NEVER;
  };
  await expect(write('restarting')).rejects.toThrow('may or may not');
  expect(sent('Commit')).toHaveLength(1);
});

test('commits with the latest token, and again with one that the commit gives', async () => {
  replies.ExecuteStreamingSql = inTurn([...changed(2), token(1)], changed(0));
  replies.Commit = inTurn([token(3)], [{}]);
  expect(await write()).toEqual([{ rowsAffected: 4 }]);
  expect(sent('Commit').map(({ body }) => body)).toMatchObject([token(2), token(3)]);
  replies.Commit = [token(4)];
  await expect(write()).rejects.toThrow('Nothing was written');
  expect(sent('Rollback')).toHaveLength(1);
});

test('gives transactions that overlap a session each, and uses those again', async () => {
  replies.ExecuteStreamingSql = async function* () {
    await vi.waitUntil(() => sent('BeginTransaction').length % 3 === 0);
    yield* changed(1);
  };
  for (let round = 0; round < 2; round++) await Promise.all([write(), write(), write()]);
  const used = sent('Commit').map(({ body }) => body.session);
  expect([new Set(used.slice(0, 3)).size, new Set(used).size]).toEqual([3, 3]);
});

test('runs an aborted transaction again, whatever details its error has', async () => {
  const aborted = grpcError('ABORTED', 'Aborted', { 'example.Unknown': Buffer.from([8, 1]) });
  replies.ExecuteStreamingSql = inTurn(failing(aborted), changed(1));
  expect(await write()).toEqual([{ rowsAffected: 4 }]);
  expect(sent('BeginTransaction').map(({ body }) => body.options.readWrite)).toEqual([
    {},
    { multiplexedSessionPreviousTransactionId: btoa('transaction 1') },
  ]);
});

test('gives errors to the model, keeps to an advised pause, and starts a broken stream anew', async () => {
  const aMinute = Buffer.from([10, 2, 8, 60]);
  replies.ExecuteStreamingSql = inTurn(
    failing(grpcError('OUT_OF_RANGE', 'division by zero: ½'), ONE),
    failing(grpcError('RESOURCE_EXHAUSTED', 'Busy', { 'google.rpc.RetryInfo': aMinute })),
    failing(grpcError('UNAUTHENTICATED', 'Who are you?')),
    failing(grpcError('UNAVAILABLE', 'Restarting'), ONE),
    ONE,
  );
  expect(textOf(await app.result('plain', { sql: 'SELECT 1' }))).toContain('division by zero: ½');
  await expect(read()).rejects.toThrow('Spanner Omni answered 429: Busy');
  await expect(read()).rejects.toThrow('Spanner Omni answered 401: Who are you?');
  expect(await read()).toEqual([{ n: 1 }]);
});

test('cancels a query whose time is up', async () => {
  replies.ExecuteStreamingSql = NEVER;
  await expect(read('plain', { meta: { 'sluice/limits': { queryTimeoutMs: 300 } } })).rejects.toThrow(
    '300ms',
  );
  await expect.poll(() => sent('ExecuteStreamingSql')).toMatchObject([{ ended: true }]);
});

test('streams a large result, and cancels an endless one at the limit', async () => {
  const long = 'é'.repeat(2_500_000);
  replies.ExecuteStreamingSql = function* () {
    yield { metadata: columns({ s: 'STRING' }), values: texts(long) };
    for (let start = 1; ; start += 1000)
      yield { values: texts(...Array.from({ length: 1000 }, (_, index) => String(start + index))) };
  };
  const rows = await read('large');
  expect([rows.length, rows[0].s === long, rows.at(-1)]).toEqual([50_000, true, { s: '49999' }]);
  await expect.poll(() => sent('ExecuteStreamingSql')).toMatchObject([{ ended: true }]);
});

test('waits for a schema change, and cancels it on a timeout', async () => {
  const name = `${DATABASE}/operations/op`;
  replies.UpdateDatabaseDdl = [{ name, metadata: { type_url: 'type.googleapis.com/example.Unknown' } }];
  replies.GetOperation = inTurn([{ name, done: true }], NEVER);
  replies.CancelOperation = [{}];
  const change = (meta) => app.call('plain', { sql: 'DROP TABLE t' }, { meta });
  expect(await change()).toEqual([{ rowsAffected: 0 }]);
  expect(requests.map(({ body }) => body)).toEqual([
    { database: DATABASE, statements: ['DROP TABLE t'] },
    { name },
  ]);
  await expect(change({ 'sluice/limits': { queryTimeoutMs: 300 } })).rejects.toThrow('may or may not');
  await expect.poll(() => sent('CancelOperation')).toMatchObject([{ body: { name } }]);
});

test('has no catalog to search', async () => {
  await expect(app.call('spanner-search-catalog', { prompt: 'orders' })).rejects.toThrow(
    'this source is Spanner Omni',
  );
});

const check = (sources, args = [], env = {}) =>
  runSluice(['check', ...args, '--config', 'c.yaml'], {
    files: { ...files, 'c.yaml': { sources } },
    env: { ...google.env, ...env },
  });

test("is checked by a query, and takes empty fields and Toolbox's spellings", async () => {
  const unset = { omniUsername: '', omniPassword: '', omniCaCertificateFile: '' };
  const db = omni(servers[0].address, { ...PLAIN, ...unset, instanceType: 'OMNI', project: 'acme' });
  expect(await check({ db }, ['--connect'])).toMatchObject({ status: 0 });
  expect(sent('ExecuteSql')[0].body.session).toMatch(/^projects\/acme\/instances\/default\//);
});

test('names the packages that it needs, in a command that a shell takes', async () => {
  const hook = `export const resolve = (name, context, next) => next(name === 'google-proto-files' ? 'not-installed' : name, context);`;
  using folder = scratch({
    'hook.mjs': hook,
    'hide.mjs': `(await import('node:module')).register('./hook.mjs', import.meta.url);`,
  });
  const NODE_OPTIONS = `${google.env.NODE_OPTIONS} --import=${pathToFileURL(folder.file('hide.mjs'))}`;
  const { stderr } = await check({ db: omni(servers[0].address, PLAIN) }, ['--connect'], { NODE_OPTIONS });
  expect(stderr).toMatch(
    /"npm install @grpc\/grpc-js@[\d.]+ google-proto-files@[\d.]+ proto3-json-serializer@[\d.]+"/,
  );
});

test('names each fault of a config', async () => {
  const at = (rest) => omni('127.0.0.1:1', rest);
  const faults = [
    [at({ omniUsername: 'ann', omniPassword: 'not-shown' }), /omniPassword.* Sign in with omniClientCert/],
    [omni(undefined), /omniEndpoint.* is required with instanceType: omni/],
    [omni('https://127.0.0.1:1'), /omniEndpoint.* must be a host and a port/],
    [omni('127.0.0.1:99999'), /omniEndpoint.* must be a host and a port/],
    [at({ instanceType: 'cloud', instance: 'i' }), /project.* is required/],
    [at({ instanceType: undefined, project: 'p', instance: 'i' }), /omniEndpoint.* needs instanceType: omni/],
    [at({ ...PLAIN, ...trusting('server') }), /omniCaCertificateFile.* cannot be used with omniUsePlainText/],
    [at({ omniClientKeyFile: 'client.key' }), /omniClientKeyFile.* needs omniClientCertificateFile/],
    [at({ omniClientCertificateFile: 'client.crt' }), /omniClientCertificateFile.* needs omniClientKeyFile/],
    [at({ useClientOAuth: true }), /useClientOAuth.* is for Google Cloud/],
  ];
  const { status, stderr } = await check(
    Object.fromEntries(faults.map(([source], index) => [`db${index}`, source])),
  );
  expect(status).not.toBe(0);
  for (const [index, [, fault]] of faults.entries())
    expect(stderr).toMatch(new RegExp(`db${index}\\b.*${fault.source}`));
  expect(stderr).not.toContain('not-shown');
});

test('goes to the emulator that the environment names, unless the source has an endpoint', async () => {
  const cloud = { kind: 'spanner', project: 'acme', instance: 'main', database: 'shop' };
  const sources = {
    emulated: { ...cloud, credentialsFile: google.keyFile },
    own: { ...cloud, ...google.fields },
  };
  replies.ListSessions = [{}];
  google.answer({ ListSessions: {} });
  expect(await check(sources, ['--connect'], { SPANNER_EMULATOR_HOST: servers[0].address })).toMatchObject({
    status: 0,
  });
  expect([requests.length, google.names()]).toEqual([1, ['ListSessions']]);
  expect(requests[0].headers).not.toHaveProperty('authorization');
  const { stdout, stderr } = await check(sources, ['--connect'], { SPANNER_EMULATOR_HOST: '9010' });
  expect(stdout + stderr).toContain('SPANNER_EMULATOR_HOST must be a host and a port');
});
