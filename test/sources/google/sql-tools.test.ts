import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { bearer, broken, inTurn, toolsOfTypes, useGoogle } from '../../support/google/google.js';
import { parameter, runSluice, scratch } from '../../support/sluice.js';
import { startUpstream } from '../http/upstream.js';

// The tools of any SQL source must keep to the settings of BigQuery and Spanner.

const table = (datasetId) => ({ projectId: 'acme', datasetId, tableId: 't' });
const google = useGoogle({
  InsertJob({ body: { configuration } }) {
    const { query, createSession } = configuration.query;
    const [statementType] = query.split(' ');
    const named = table(/(\w+)\.t/.exec(query)?.[1] ?? '_temp');
    return {
      configuration: { query: { destinationTable: named } },
      statistics: {
        query: { statementType, referencedTables: [named], totalBytesProcessed: '12' },
        sessionInfo: createSession && { sessionId: 'session' },
      },
    };
  },
  GetQueryResults: {
    jobComplete: true,
    schema: { fields: [{ name: 'n', type: 'INTEGER' }] },
    rows: [{ f: [{ v: '1' }] }],
  },
  CreateSession: ({ path, token }) => ({ name: `${path.slice(4)}/${token.slice(-3)}` }),
  ExecuteStreamingSql: [
    { metadata: { rowType: { fields: [{ name: 'n', type: { code: 'INT64' } }] } }, values: ['1'] },
  ],
});
const jobs = () => google.sent('InsertJob').map(({ body }) => body.configuration);
const started = () => jobs().filter(({ dryRun }) => !dryRun);
const WAYS = ['sql-execute', 'sql-explain-query', 'workspace-export-query'];
const folder = scratch();
let app;

function ask(source, way, sql, token = 'token-of-ann') {
  const more = way.includes('export') && { path: 'out.csv', overwrite: true };
  return app.texts(`${source}-${way}`, { sql, ...more }, token ? bearer(token) : {});
}

beforeAll(async () => {
  const common = { project: 'acme', useClientOAuth: true, ...google.fields };
  const bigquery = { kind: 'bigquery', ...common, allowedDatasets: ['shop'], maximumBytesBilled: 5000 };
  const spanner = { kind: 'spanner', ...common, instance: 'main', database: 'shop' };
  const sources = {
    blocked: bigquery,
    protected: { ...bigquery, writeMode: 'protected' },
    allowed: { ...bigquery, writeMode: 'allowed' },
    spanner,
    spannerAllowed: { ...spanner, writeMode: 'allowed' },
  };
  const tools = Object.keys(sources).flatMap((source) =>
    WAYS.map((kind) => [
      `${source}-${kind}`,
      kind.includes('export') ? { kind, source: 'files', database: source } : { kind, source },
    ]),
  );
  app = await google.serve({
    sources: {
      ...sources,
      files: { kind: 'workspace', roots: [folder.path], allowAnonymous: true, writeMode: 'allowed' },
    },
    tools: Object.fromEntries(tools),
  });
});
afterAll(folder.remove);

describe.for(WAYS)('%s', (way) => {
  const explains = way === 'sql-explain-query';

  test.for(['blocked', 'protected', 'allowed'])(
    'keeps to the datasets and bytes of BigQuery, %s',
    async (source) => {
      await expect(ask(source, way, 'SELECT n FROM hr.t')).rejects.toThrow('acme.hr is not allowed');
      expect(started()).toEqual([]);
      await ask(source, way, 'SELECT n FROM shop.t');
      expect(started().map(({ query }) => query.maximumBytesBilled)).toEqual(explains ? [] : ['5000']);
    },
  );

  test.for(['blocked', 'protected', 'allowed', 'spanner', 'spannerAllowed'])(
    'writes only where it may, %s',
    async (source) => {
      google.answer({ BeginTransaction: { id: 'dHg=' }, Commit: {} });
      const outcome = await ask(source, way, 'DELETE shop.t WHERE true').then(
        () => 'done',
        ({ message }) => message,
      );
      const writes = way === 'sql-execute' && /allowed/i.test(source);
      const estimates = explains && !source.startsWith('spanner');
      expect(outcome).toMatch(writes || estimates ? /^done$/ : /the statement writes|"protected"/);
      expect(started().length + google.sent('ExecuteStreamingSql').length).toBe(writes ? 1 : 0);
      expect(google.sent('Commit')).toHaveLength(writes && source === 'spannerAllowed' ? 1 : 0);
    },
  );

  test.for(['protected', 'spanner'])("sends only the caller's token to %s", async (source) => {
    await expect(ask(source, way, 'SELECT n FROM shop.t', '')).rejects.toThrow('Google access token');
    expect(google.requests).toEqual([]);
    for (const token of ['token-of-bob', 'token-of-eve']) {
      await ask(source, way, 'SELECT n FROM shop.t', token);
      const requests = google.requests.splice(0);
      expect(new Set(requests.map((request) => request.token))).toEqual(new Set([token]));
      if (source === 'spanner') expect(requests.at(-1).path).toContain(`/sessions/${token.slice(-3)}:`);
    }
  });
});

test.for(['blocked', 'spanner'])('an export from %s holds the rows', async (source) => {
  folder.write('out.csv', '');
  await ask(source, 'workspace-export-query', 'SELECT n FROM shop.t');
  expect(readFileSync(folder.file('out.csv'), 'utf8').trim().split(/\s+/)).toEqual(['n', '1']);
});

test('an export that starts anew keeps no row of its first start', async () => {
  const metadata = { rowType: { fields: [{ name: 'n', type: { code: 'INT64' } }] } };
  const long = [{ metadata, values: Array(20_000).fill('1') }, {}];
  google.answer({ ExecuteStreamingSql: inTurn(broken(long), [{ metadata, values: ['2'] }]) });
  await ask('spanner', 'workspace-export-query', 'SELECT n FROM t');
  expect(readFileSync(folder.file('out.csv'), 'utf8').trim().split(/\s+/)).toEqual(['n', '2']);
});

test('binds an embedding as each engine keeps one', async () => {
  const provider = await startUpstream(() => ({ data: [{ embedding: [1, 0.5] }] }));
  onTestFinished(() => provider.stop());
  const place = { project: 'acme', ...google.fields };
  const fixed = {
    description: 'Fixed.',
    statement: 'SELECT @v',
    parameters: [parameter('v', 'string', { embeddedBy: 'model' })],
  };
  const own = await google.serve({
    embeddingModels: { model: { kind: 'openai', model: 'small', baseUrl: provider.url } },
    sources: {
      bigquery: { kind: 'bigquery', ...place },
      spanner: { kind: 'spanner', instance: 'main', database: 'shop', ...place },
    },
    tools: {
      ...toolsOfTypes('bigquery', ['bigquery-sql'], fixed),
      ...toolsOfTypes('spanner', ['spanner-sql'], fixed),
    },
  });
  await own.call('bigquery-sql', { v: 'cat' });
  await own.call('spanner-sql', { v: 'cat' });
  expect(started()[0].query.queryParameters).toMatchObject([
    {
      parameterType: { arrayType: { type: 'FLOAT64' } },
      parameterValue: { arrayValues: [{ value: '1' }, { value: '0.5' }] },
    },
  ]);
  expect(google.requests.at(-1).body).toMatchObject({
    params: { v: [1, 0.5] },
    paramTypes: { v: { arrayElementType: { code: 'FLOAT32' } } },
  });
});

test('BigQuery explains by its estimate, and offers no dry run', async () => {
  const sql = 'SELECT n FROM shop.t';
  expect(await ask('blocked', 'sql-explain-query', sql)).toEqual([
    'It would process about 12 bytes.',
    'Reads shop.t',
  ]);
  await expect(app.call('blocked-sql-explain-query', { sql, analyze: true })).rejects.toThrow('would bill');
  const { inputSchema } = (await app.tools()).find(({ name }) => name === 'allowed-sql-execute');
  expect(Object.keys(inputSchema.properties)).toEqual(['sql']);
});

test.for([
  { kind: 'bigquery', project: 'acme' },
  { kind: 'spanner', project: 'acme', instance: 'main', database: 'shop' },
  { kind: 'cloud-sql-admin' },
  { kind: 'cloud-monitoring' },
])('$kind cannot act both as the caller and as a service account', async (source) => {
  const db = {
    ...source,
    ...google.fields,
    useClientOAuth: true,
    impersonateServiceAccount: 'robot@acme.test',
  };
  const { status, stdout, stderr } = await runSluice(['check', '--config', 'c.yaml'], {
    files: { 'c.yaml': { sources: { db } } },
    env: google.env,
  });
  expect([status, stdout + stderr]).toEqual([
    1,
    expect.stringContaining('cannot be used with useClientOAuth'),
  ]);
});

test("a check has no caller's token with which to try a statement", async () => {
  const config = {
    sources: { db: { kind: 'bigquery', project: 'acme', ...google.fields, useClientOAuth: true } },
    tools: toolsOfTypes('db', ['bigquery-sql'], { description: 'Fixed.', statement: 'SELECT 1' }),
  };
  const { status } = await runSluice(['check', '--connect', '--config', 'c.yaml'], {
    files: { 'c.yaml': config },
    env: google.env,
  });
  expect([status, google.requests]).toEqual([0, []]);
});
