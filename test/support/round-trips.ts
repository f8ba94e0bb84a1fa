import { once } from 'node:events';
import { chownSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { createServer } from 'node:tls';
import { selfSigned } from './certificate.js';
import { startDelayingProxy } from './delaying-proxy.js';
import { UNPRIVILEGED } from './programs.js';
import { hasClickhouse, startClickhouse } from './servers/clickhouse.js';
import { findFirebird, startFirebird } from './servers/firebird.js';
import { mongodProgram, startMongodb } from './servers/mongodb.js';
import { findMariadb, findMysql, startMariadb, startMysql } from './servers/mysql.js';
import { findPostgres, startPostgres } from './servers/postgres.js';
import { redisProgram, startRedis } from './servers/redis.js';
import { findTrino, startTrino, PASSWORD as TRINO_PASSWORD } from './servers/trino.js';
import { configOf, parameter, scratch } from './sluice.js';

// What the test of round trips and their benchmark share: each engine, its tools, and a way to it through the proxy.

/** `args` gives the arguments of its nth call. Toolbox lacks one that is `own`. */
const tool = (config, args, { own = false, writes = false } = {}) => ({ config, args, own, writes });
const own = (kind, args) => tool({ kind }, args, { own: true });
const byId = (n) => ({ id: n });
const id = [parameter('id', 'integer')];

/** Fixed tools, those of `--dsn`, and a free-form write. No two free-form queries have one shape, so each is checked. */
const sqlTools = (prefix, mark, update = `UPDATE trips SET seats = seats + 1 WHERE id = ${mark}`) => ({
  lookup: tool(
    { kind: `${prefix}-sql`, statement: `SELECT * FROM trips WHERE id = ${mark}`, parameters: id },
    byId,
  ),
  execute_sql: tool({ kind: `${prefix}-execute-sql` }, (n) => ({
    sql: `SELECT city AS city_${n} FROM trips WHERE id = 1`,
  })),
  search_schema: own('sql-search-schema', () => ({ query: 'trips to Oslo' })),
  describe_table: own('sql-describe-table', () => ({ table: 'trips' })),
  explain_query: own('sql-explain-query', (n) => ({ sql: `SELECT city FROM trips WHERE id = ${n}` })),
  update: tool({ kind: `${prefix}-sql`, statement: update, parameters: id }, byId, { writes: true }),
});

const serverTools = (prefix, mark, advises = true) => ({
  ...sqlTools(prefix, mark),
  list_tables: tool({ kind: `${prefix}-list-tables` }, () => ({})),
  // Each call meets a table whose values have not been sampled.
  new_table: tool({ kind: `${prefix}-execute-sql` }, (n) => ({
    sql: `SELECT id FROM stops_${n} WHERE city = 'Lima'`,
  })),
  analyze_health: own(`${prefix}-analyze-health`, () => ({})),
  ...(advises && {
    suggest_indexes: own(`${prefix}-suggest-indexes`, (n) => ({
      queries: [`SELECT id FROM trips WHERE seats = ${n}`],
    })),
  }),
  // It keeps an undo.
  write: tool(
    { kind: 'sql-execute', writeMode: 'allowed' },
    () => ({ sql: 'UPDATE trips SET seats = seats + 1 WHERE id = 2' }),
    { own: true, writes: true },
  ),
});

const ROWS = ["(1, 'Oslo', 0)", "(2, 'Lima', 0)", "(3, 'Pune', 0)", "(4, 'Nara', 0)"];
const TABLE = 'CREATE TABLE trips (id int PRIMARY KEY, city varchar(20), seats int)';
const INSERT = `INSERT INTO trips VALUES ${ROWS}`;
/** Three of them hold Oslo, so a search for it shows four tables. */
const STOPS = [1, 2, 3, 4, 5, 6].map(
  (n) => `CREATE TABLE stops_${n} AS SELECT * FROM trips WHERE id > ${n > 3 ? 1 : 0}`,
);
const SCRIPT = [TABLE, INSERT, ...STOPS].join(';');

/** Writes `key` and `cert`, for 127.0.0.1. */
export function writeCertificate(folder) {
  for (const [name, content] of Object.entries(selfSigned('IP:127.0.0.1'))) {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    if (UNPRIVILEGED.uid) chownSync(join(folder, name), UNPRIVILEGED.uid, UNPRIVILEGED.gid);
  }
  return { key: join(folder, 'key'), cert: join(folder, 'cert') };
}

async function startMariadbWithTls() {
  using folder = scratch();
  const { key, cert } = writeCertificate(folder.path);
  if (UNPRIVILEGED.uid) chownSync(folder.path, UNPRIVILEGED.uid, UNPRIVILEGED.gid);
  return await startMariadb({ args: [`--ssl-cert=${cert}`, `--ssl-key=${key}`] });
}

const hasHypopg = () => existsSync(join(dirname(findPostgres() ?? ''), '../lib/hypopg.so'));

const inTrips = { database: 'shop', collection: 'trips' };
const filterById = { filterPayload: '{"_id": {{json .id}}}', filterParams: id };
const commands = (...list) => ({ kind: 'redis', commands: list, parameters: [parameter('key')] });

/**
 * `tls` says who speaks it: the `server`, or a `relay` before one whose protocol only runs inside it.
 * `start` is given the files of a certificate, and `source` the proxy's port.
 */
export const ENGINES = [
  {
    name: 'Postgres',
    find: findPostgres,
    start: () =>
      startPostgres({
        prepare: writeCertificate,
        settings: { ssl: 'on', ssl_cert_file: 'cert', ssl_key_file: 'key', autovacuum: 'off' },
      }),
    load: (server) => server.query(`${SCRIPT}${hasHypopg() ? '; CREATE EXTENSION hypopg' : ''}`),
    tls: 'server',
    source: ({ source }, port, tls) => ({
      ...source,
      port,
      queryParams: { sslmode: tls ? 'require' : 'disable' },
    }),
    tools: {
      ...serverTools('postgres', '$1', hasHypopg()),
      array: tool(
        {
          kind: 'postgres-sql',
          statement: 'SELECT * FROM trips WHERE id = ANY($1)',
          parameters: [parameter('id', 'array', { items: id[0] })],
        },
        () => ({ id: [1, 2] }),
      ),
    },
  },
  ...[
    { name: 'MariaDB', find: findMariadb, start: startMariadbWithTls },
    { name: 'MySQL', find: findMysql, start: () => startMysql() },
  ].map((engine) => ({
    ...engine,
    load: (server) => server.query(SCRIPT),
    tls: 'server',
    source: ({ source }, port, tls) => ({
      ...source,
      port,
      queryParams: { tls: tls ? 'skip-verify' : 'false' },
    }),
    tools: serverTools('mysql', '?'),
  })),
  {
    name: 'ClickHouse',
    find: hasClickhouse,
    start: startClickhouse,
    async load(server) {
      await server.query(
        'CREATE TABLE trips (id Int32, city String, seats Int32) ENGINE = MergeTree ORDER BY id',
      );
      await server.query(INSERT);
    },
    tls: 'relay',
    source: ({ source }, port, tls) => ({ ...source, port, protocol: tls ? 'https' : 'http' }),
    tools: {
      ...sqlTools('clickhouse', '?', "INSERT INTO trips VALUES (?, 'Graz', 0)"),
      list_tables: tool({ kind: 'clickhouse-list-tables' }, () => ({ database: 'shop' })),
    },
  },
  {
    name: 'Firebird',
    find: findFirebird,
    start: startFirebird,
    load: (server) => server.query(TABLE, ...ROWS.map((row) => `INSERT INTO trips VALUES ${row}`)),
    source: ({ source }, port) => ({ ...source, port }),
    tools: sqlTools('firebird', '?'),
  },
  {
    name: 'Redis',
    find: redisProgram,
    start: () => startRedis(redisProgram()),
    load: ({ client }) => client.hset('trip:1', { city: 'Oslo', seats: 0 }),
    port: ({ port }) => port,
    tls: 'relay',
    source: (_server, port, enabled) => ({ kind: 'redis', address: [`127.0.0.1:${port}`], tls: { enabled } }),
    tools: {
      lookup: tool(commands(['HGETALL', '$key']), () => ({ key: 'trip:1' })),
      scan_keys: own('redis-scan-keys', () => ({ pattern: 'trip:*' })),
      read_key: own('redis-read-key', () => ({ key: 'trip:1' })),
      update: tool(commands(['HINCRBY', '$key', 'seats', '1']), () => ({ key: 'trip:1' }), { writes: true }),
    },
  },
  {
    name: 'MongoDB',
    find: mongodProgram,
    start: () => startMongodb(),
    load: ({ client }) =>
      client
        .db('shop')
        .collection('trips')
        .insertMany([1, 2, 3, 4].map((_id) => ({ _id, city: 'Oslo', seats: 0 }))),
    port: (server) => Number(new URL(server.uri()).port),
    tls: 'relay',
    // A streaming monitor always has a request unanswered.
    source: (_server, port, tls) => ({
      kind: 'mongodb',
      uri: `mongodb://127.0.0.1:${port}/shop?directConnection=true&serverMonitoringMode=poll&tls=${tls}`,
    }),
    tools: {
      lookup: tool({ kind: 'mongodb-find-one', ...inTrips, ...filterById }, byId),
      search_schema: own('mongodb-search-schema', () => ({ query: 'trips' })),
      describe_collection: own('mongodb-describe-collection', () => ({ collection: 'trips' })),
      find: own('mongodb-execute-find', (n) => ({ collection: 'trips', filter: `{"_id": ${n}}` })),
      aggregate: own('mongodb-execute-aggregate', () => ({
        collection: 'trips',
        pipeline: '[{"$count": "n"}]',
      })),
      update: tool(
        {
          kind: 'mongodb-update-one',
          ...inTrips,
          ...filterById,
          updatePayload: '{"$inc": {"seats": 1}}',
          updateParams: [],
          canonical: false,
        },
        byId,
        { writes: true },
      ),
    },
  },
  {
    name: 'Trino',
    find: findTrino,
    start: (certificate) => startTrino({ pg: { 'connector.name': 'memory' } }, certificate),
    async load(server) {
      await server.query('CREATE SCHEMA public');
      await server.query(TABLE.replace(' PRIMARY KEY', ''));
      await server.query(INSERT);
    },
    port: ({ source, securePort }, tls) => (tls ? securePort : source.port),
    tls: 'server',
    source: ({ source }, port, tls) => ({
      ...source,
      port,
      ...(tls && { sslEnabled: true, password: TRINO_PASSWORD }),
    }),
    tools: sqlTools('trino', '?', "INSERT INTO trips VALUES (?, 'Graz', 0)"),
  },
];

async function startTlsRelay(port, { key, cert }) {
  const relay = createServer(
    { key: readFileSync(key), cert: readFileSync(cert), noDelay: true },
    (client) => {
      const server = connect({ port, host: '127.0.0.1', noDelay: true }).on('error', () => client.destroy());
      client.on('error', () => {}).on('close', () => server.destroy());
      client.pipe(server).pipe(client);
    },
  ).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  return relay;
}

/** Gives a delaying proxy to the engine, and a config of these tools whose source connects through it. */
export async function throughProxy(engine, server, tools, { delay, tls = false, certificate = undefined }) {
  const port = engine.port?.(server, tls) ?? server.login.port;
  const relay = tls && engine.tls === 'relay' ? await startTlsRelay(port, certificate) : undefined;
  const proxy = await startDelayingProxy(relay?.address().port ?? port, { delay });
  const configs = Object.fromEntries(tools.map((name) => [name, engine.tools[name].config]));
  return {
    proxy,
    config: configOf(engine.source(server, proxy.port, tls), configs),
    async [Symbol.asyncDispose]() {
      await proxy.stop();
      relay?.close();
    },
  };
}
