import { described } from '../../core/fields.js';
import { parameterList } from '../../core/parameters/definition.js';
import { capability, defineSource } from '../../core/source.js';
import { defineConfiguredTool, type ToolType } from '../../core/tool.js';
import { parseDsn } from '../../net/dsn.js';
import { concealmentOf } from '../../sql/access/concealment.js';
import { ALL_RESTRICTIONS, checkConfinement, confiningField } from '../../sql/access/fields.js';
import { SQL, type SqlDatabase } from '../../sql/database.js';
import { runSql } from '../../sql/run.js';
import { operatorStatement } from '../../sql/statement.js';
import { fixedSqlTool } from '../../sql/tools/fixed-tool.js';
import { freeFormSqlTool } from '../../sql/tools/free-form-tool.js';
import { fields } from './config.js';
import { CLICKHOUSE_DIALECT, CLICKHOUSE_FEATURES } from './dialect.js';

const CLICKHOUSE = capability<SqlDatabase>('clickhouse');

const clickhouse = defineSource({
  type: 'clickhouse',
  summary: 'A ClickHouse server, through its HTTP interface.',
  testedOn: "ClickHouse 26.7's own HTTP server, from the chdb package.",
  readOnlyBy: "The server's readonly setting, and a guard on the statement's tokens.",
  provides: [CLICKHOUSE, SQL],
  features: { ...CLICKHOUSE_FEATURES, enforces: ALL_RESTRICTIONS },
  config: fields,
  // A query wakes an idle service of ClickHouse Cloud, which then bills.
  connectsEarly: ({ host }) => !/\.clickhouse\.cloud\.?$/i.test(host),
  check(config, report) {
    checkConfinement(config, confiningField(config), report);
    const { protocol, secure, sslrootcert, sslcert } = config;
    if (protocol === 'http' && !secure && (sslrootcert || sslcert))
      report.error('certificates are given, and http would not use them', 'protocol');
  },
  dsn: {
    schemes: ['clickhouse'],
    toConfig(dsn) {
      const { host = 'localhost', port, user, password, path: database, query: options } = parseDsn(dsn);
      // JDBC says ssl.
      const { ssl, secure = ssl, ...query } = options;
      const plain = secure === 'false' || port === '8123';
      return { host, port, user, password, database, ...(plain && { protocol: 'http' }), secure, ...query };
    },
  },
  open: async (config, context) => (await import('./database.js')).openClickhouse(config, context),
});

/** A tool that runs one catalogue query, with a string parameter for each of its marks. */
function listing(
  type: string,
  description: string,
  sql: string,
  descriptions: Record<string, string> = {},
): ToolType {
  const own = Object.entries(descriptions).map(
    ([name, about]) => ({ name, type: 'string', description: about }) as const,
  );
  return defineConfiguredTool({
    type,
    summary: description,
    description,
    needs: CLICKHOUSE,
    config: {
      parameters: described(parameterList(), 'Accepted for Toolbox configs; the query does not use them.'),
    },
    create: ({ parameters }) => ({
      parameters: own.length > 0 ? own : parameters,
      writes: 'never',
      async run({ source, args, call }) {
        const values = own.map(({ name }) => args[name]);
        const rows = await runSql(source, [operatorStatement(sql, values)], call);
        const concealment = concealmentOf(source, call);
        if (concealment.hidden.size === 0 || own.length === 0) return rows;
        return (await import('../../sql/access/results.js')).withoutHiddenTables(rows, concealment);
      },
    }),
  });
}

export const sources = [clickhouse];

export const tools = [
  fixedSqlTool('clickhouse-sql', CLICKHOUSE, CLICKHOUSE_DIALECT),
  freeFormSqlTool('clickhouse-execute-sql', CLICKHOUSE),
  listing('clickhouse-list-databases', 'List the databases.', 'SHOW DATABASES'),
  listing(
    'clickhouse-list-tables',
    'List the tables of a database.',
    'SELECT name, database FROM system.tables WHERE database = ? ORDER BY name',
    { database: "The database's name." },
  ),
];
