import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startIssuer } from '../support/issuer.js';
import { findPostgres, startPostgres } from '../support/servers/postgres.js';
import { configOf, startSluice, WARMS_UP } from '../support/sluice.js';

const TOOLS = { search: { kind: 'sql-search-schema' }, read: { kind: 'sql-execute' } };
const DEBUG = { env: WARMS_UP, args: ['--log-level', 'debug'] };

/** A loopback server that counts its connections, and answers none. */
async function silentServer() {
  const sockets = [];
  const server = createServer((socket) => sockets.push(socket.on('error', () => {}))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  return {
    sockets,
    source: { kind: 'postgres', host: '127.0.0.1', port, database: 'd', user: 'u', password: 'unused-word' },
    [Symbol.dispose]() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}

describe.skipIf(!findPostgres())('on Postgres', () => {
  let postgres;
  beforeAll(async () => {
    postgres = await startPostgres({ settings: { log_statement: 'all' } });
    await postgres.query('CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1)');
  });
  afterAll(() => postgres.stop());

  test('a list has the catalogue read, and no rows; a later change is still seen', async () => {
    await using app = await startSluice(configOf(postgres.source, TOOLS), { env: WARMS_UP });
    const before = postgres.log().length;
    await app.tools();
    await expect.poll(() => postgres.log().slice(before)).toMatch(/WITH readable AS/);
    expect(postgres.log().slice(before)).not.toMatch(/orders/);
    await postgres.query('CREATE TABLE refunds (id int)');
    expect(JSON.stringify(await app.result('search', { query: 'refunds' }))).toContain('refunds: id');
  });
});

test('a database that does not answer delays neither the list nor the exit', async () => {
  using server = await silentServer();
  const app = await startSluice(configOf({ ...server.source, connectTimeout: 600 }, TOOLS), DEBUG);
  expect(await app.tools()).toHaveLength(2);
  await expect.poll(() => server.sockets.length).toBeGreaterThan(0);
  await app.stop();
  expect(app.child.exitCode).toBe(0);
  expect(app.output()).not.toMatch(/WARN|ERROR/);
});

test('a missing SQLite file is not created, and only the call reports it', async () => {
  await using app = await startSluice(configOf({ kind: 'sqlite', database: 'absent.db' }, TOOLS), DEBUG);
  await app.tools();
  await expect.poll(app.output).toMatch(/was not warmed up/);
  expect(app.output()).not.toMatch(/WARN|ERROR/);
  expect(existsSync(app.folder.file('absent.db'))).toBe(false);
  await expect(app.call('read', { sql: 'SELECT 1' })).rejects.toThrow(/absent\.db/);
});

test('nothing is sent where the engine bills or the caller decides the role', async () => {
  using untouched = await silentServer();
  using other = await silentServer();
  const issuer = await startIssuer();
  await using _stopping = { [Symbol.asyncDispose]: issuer.stop };
  const { host, port } = untouched.source;
  const sources = {
    billed: { kind: 'trino', host, port, user: 'u', catalog: 'c', schema: 's' },
    byClaim: { ...untouched.source, role: { authService: 'staff', claim: 'role' } },
    filtered: { ...untouched.source, rowFilters: { orders: 'region = :claims.region' } },
    plain: other.source,
  };
  const tools = Object.fromEntries(
    Object.keys(sources).map((source) => [source, { ...TOOLS.search, source }]),
  );
  await using app = await startSluice({ sources, tools, authServices: { staff: issuer.service } }, DEBUG);
  await app.tools();
  await expect.poll(() => other.sockets.length).toBeGreaterThan(0);
  await app.tools();
  expect(untouched.sockets).toHaveLength(0);
});

test('Redis, MongoDB, ClickHouse and Firebird are connected to as well, and none delays the exit', async () => {
  const sourcesAt = {
    'redis-scan-keys': ({ host, port }) => ({ kind: 'redis', address: [`${host}:${port}`] }),
    'mongodb-execute-find': ({ host, port }) => ({
      kind: 'mongodb',
      uri: `mongodb://${host}:${port}/?serverSelectionTimeoutMS=600000&connectTimeoutMS=600000`,
    }),
    'clickhouse-execute-sql': (source) => ({ ...source, kind: 'clickhouse' }),
    'firebird-execute-sql': (source) => ({ ...source, kind: 'firebird' }),
  };
  const config = { sources: {}, tools: {} };
  const servers = [];
  for (const [kind, sourceAt] of Object.entries(sourcesAt)) {
    const server = await silentServer();
    onTestFinished(server[Symbol.dispose]);
    servers.push(server);
    config.sources[kind] = sourceAt(server.source);
    config.tools[kind] = { kind, source: kind, description: 'A tool.' };
  }
  const app = await startSluice(config, DEBUG);
  await app.tools();
  await expect.poll(() => servers.filter(({ sockets }) => sockets.length === 0)).toEqual([]);
  await app.stop();
  expect(app.child.exitCode).toBe(0);
  expect(app.output()).not.toMatch(/WARN|ERROR/);
});
