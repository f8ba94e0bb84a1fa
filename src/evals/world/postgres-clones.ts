import pLimit from 'p-limit';
import pg from 'pg';
import { messageOf } from '../../core/errors.js';
import type { SourceContext } from '../../core/source.js';
import { CATALOGUE, POSTGRES_SYNTAX } from '../../sources/postgres/access/rules.js';
import type { ServerConfig } from '../../sources/postgres/config.js';
import { POSTGRES_DIALECT } from '../../sources/postgres/dialect.js';
import { serverEndpoint } from '../../sources/postgres/endpoint.js';
import { Exposure } from '../../sql/access/catalogue/exposure.js';
import { Catalogue } from '../../sql/access/catalogue/model.js';
import type { Concealment } from '../../sql/access/concealment.js';
import type { CatalogueRow } from '../../sql/access/engine.js';
import { quoteName } from '../../sql/text/tokens.js';
import { Decimal, parseJson } from '../../util/json.js';
import type { Data } from '../documents.js';
import type { TableState } from './changes.js';
import { concealedIn } from './concealed.js';
import { type DatabaseCopy, insertion, type Original } from './copy.js';
import abandonedSql from './postgres-abandoned.sql';
import grantsSql from './postgres-grants.sql';
import settingsSql from './postgres-settings.sql';
import tablesSql from './postgres-tables.sql';

const OBJECT_IN_USE = '55006';
const NOT_PERMITTED = '42501';
const JSON_TYPES: number[] = [pg.types.builtins.JSON, pg.types.builtins.JSONB];

interface Server {
  /** The connection that shows the run to be alive. It is not to the original, which cannot be cloned while in use. */
  readonly admin: pg.Client;
  connect(database: string): Promise<pg.Client>;
  close(): Promise<void>;
}

async function reach(config: ServerConfig, context: SourceContext, name: string): Promise<Server> {
  const tunnel =
    config.ssh && new (await import('../../net/ssh/ssh-tunnel.js')).SshTunnel(config.ssh, context);
  const endpoint = serverEndpoint(config, context);

  async function connect(database: string): Promise<pg.Client> {
    const failures: string[] = [];
    const servers = endpoint.hosts?.endpoints ?? [];
    for (const { server, tls } of servers.flatMap((server) => server.tls().map((tls) => ({ server, tls })))) {
      const { host, port = config.port } = server;
      const client = new pg.Client({
        ...(tunnel ? { host: '127.0.0.1', port: await tunnel.localPort(host, port) } : { host, port }),
        ...{ user: config.user, database, application_name: name },
        password: async () => server.password(),
        ssl: tls && { ...tls, host },
        connectionTimeoutMillis: endpoint.connectTimeout,
      });
      try {
        await client.on('error', () => {}).connect();
        const { rows } = await client.query('SELECT pg_catalog.pg_is_in_recovery() AS standby');
        if (rows[0].standby) throw new Error(`${host} is a standby, where no copy can be made`);
        return client;
      } catch (error) {
        failures.push(messageOf(error));
        void client.end();
      }
    }
    throw new Error(`unable to connect to source "${context.name}": ${[...new Set(failures)].join('; ')}`);
  }

  const admin = await connect(config.database === 'postgres' ? 'template1' : 'postgres');
  return { admin, connect, close: () => admin.end().finally(() => tunnel?.close()) };
}

const quotePath = (path: string): string => path.split('.').map(quoteName).join('.');

const drop = (admin: pg.Client, name: string): Promise<unknown> =>
  admin.query(`DROP DATABASE IF EXISTS ${quoteName(name)} WITH (FORCE)`);

/** Copies a database with its grants and settings. */
async function clone(admin: pg.Client, name: string, template: string): Promise<void> {
  await admin.query(`CREATE DATABASE ${name} TEMPLATE ${quoteName(template)}`);
  await admin.query('BEGIN');
  try {
    await admin.query(`REVOKE ALL ON DATABASE ${name} FROM PUBLIC`);
    for (const { privilege, grantee } of (await admin.query(grantsSql, [template])).rows)
      await admin.query(`GRANT ${privilege} ON DATABASE ${name} TO ${grantee}`);
    for (const setting of (await admin.query(settingsSql, [template])).rows) {
      // Going through the session keeps a list such as search_path from being quoted as one name.
      await admin.query('SELECT set_config($1, $2, true)', [setting.name, setting.value]);
      await admin.query(`ALTER DATABASE ${name} SET ${quotePath(setting.name)} FROM CURRENT`);
    }
  } finally {
    // After a failure this rolls back.
    await admin.query('COMMIT');
  }
}

/** Drops the clones of this run, and those of any run that has died. */
async function dropAbandoned(admin: pg.Client, run: string): Promise<void> {
  for (const { name } of (await admin.query(abandonedSql, [run])).rows) await drop(admin, name);
}

const runName = (id: string): string => `sluice_eval_${id}`;

export async function removePostgresClones(
  config: ServerConfig,
  context: SourceContext,
  id: string,
): Promise<void> {
  const server = await reach(config, context, 'sluice_eval');
  // A dead run's last CREATE DATABASE may still be at work.
  const end = 'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = $1';
  try {
    while ((await server.admin.query(end, [runName(id)])).rowCount)
      await server.admin.query('SELECT pg_sleep(0.05)');
    await dropAbandoned(server.admin, runName(id));
  } finally {
    await server.close();
  }
}

/** `id` is 16 hex digits, unique to the run and the database. */
export async function postgresOriginal(
  config: ServerConfig,
  context: SourceContext,
  id: string,
): Promise<Original> {
  const run = runName(id);
  const server = await reach(config, context, run);
  const { admin } = server;
  const inTurn = pLimit(1);
  try {
    await dropAbandoned(admin, run);
    // Trials are cloned from this, so the original needs to be free of connections only for a moment.
    await clone(admin, `${run}_0`, config.database);
  } catch (cause) {
    await dropAbandoned(admin, run).catch(() => {});
    await server.close();
    const advice = {
      [OBJECT_IN_USE]: '. Close its other connections, or point the source at a database kept for tests',
      [NOT_PERMITTED]: '. The user needs CREATEDB, and must own the database unless it is a template',
    }[String((cause as pg.DatabaseError).code)];
    throw new Error(`unable to clone "${config.database}": ${messageOf(cause)}${advice ?? ''}`, { cause });
  }
  let clones = 0;
  return {
    async copy() {
      const name = `${run}_${++clones}`;
      await inTurn(() => clone(admin, name, `${run}_0`));
      return postgresCopy(name, await server.connect(name), () => inTurn(() => drop(admin, name)));
    },
    close: () => inTurn(() => dropAbandoned(admin, run)).finally(server.close),
  };
}

function postgresCopy(database: string, client: pg.Client, dropIt: () => Promise<unknown>): DatabaseCopy {
  const jsonRows = async (from: string): Promise<string[]> => {
    // The extended protocol takes only one statement.
    const query = { text: `SELECT to_json(r.*)::text AS json FROM ${from} AS r`, queryMode: 'extended' };
    return (await client.query(query)).rows.map(({ json }) => json);
  };
  async function reading<T>(work: () => Promise<T>): Promise<T> {
    await client.query('BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ');
    return work().finally(() => client.query('ROLLBACK'));
  }
  return {
    database,
    async seed({ sql, rows }) {
      for (const script of sql) await client.query(script);
      for (const [name, list] of Object.entries(rows)) {
        const table = quotePath(name);
        const { fields } = await client.query(`SELECT * FROM ${table} LIMIT 0`);
        const keepsLists = (column: string): boolean =>
          !fields.some((field) => field.name === column && JSON_TYPES.includes(field.dataTypeID));
        for (const row of list) {
          const [text, values] = insertion(table, row, { mark: (position) => `$${position}`, keepsLists });
          await client.query(
            text.replace(') VALUES (', ') OVERRIDING SYSTEM VALUE VALUES ('),
            values.map(bindable),
          );
        }
      }
      await client.query('DISCARD ALL');
    },
    snapshot: (concealment) =>
      reading(async () => {
        // With row security off, a policy that would hide rows is an error, and not a change that goes unseen.
        await client.query("SET LOCAL TimeZone = 'UTC'; SET LOCAL row_security = off");
        const tables = new Map<string, TableState>();
        const exposure = await exposureOf(client, concealment);
        for (const { name, path, partitioned, key } of (await client.query(tablesSql)).rows) {
          // A partitioned table answers for its partitions, but a parent not for the tables that inherit from it.
          const rows = await jsonRows(partitioned ? path : `ONLY ${path}`);
          const [schema, , table] = exposure.read(path).names;
          tables.set(name, { key, rows, ...concealedIn(exposure, { schema, name: table ?? '' }) });
        }
        return tables;
      }),
    query: (sql) =>
      reading(async () =>
        (await jsonRows(`(${sql.trimEnd().replace(/;$/, '')}\n)`)).map((row) => parseJson(row) as Data),
      ),
    async remove() {
      await client.end();
      await dropIt();
    },
  };
}

async function exposureOf(client: pg.Client, concealment: Concealment): Promise<Exposure> {
  await client.query('SAVEPOINT catalogue; SET LOCAL jit = off; SET LOCAL search_path = pg_catalog');
  const rows = concealment.isEmpty
    ? []
    : (await client.query({ text: CATALOGUE.text, rowMode: 'array' })).rows;
  await client.query('ROLLBACK TO catalogue');
  return new Exposure(
    new Catalogue(rows as unknown as CatalogueRow[], []),
    concealment,
    [],
    POSTGRES_DIALECT,
    POSTGRES_SYNTAX,
  );
}

function bindable(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(bindable);
  return value instanceof Decimal ? value.digits : value;
}
