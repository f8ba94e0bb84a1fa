import * as v from 'valibot';
import { count, described, duration, port } from '../../core/fields.js';
import type { Policy } from '../../core/policy.js';
import { capability, defineSource, type SourceContext } from '../../core/source.js';
import { defineTool } from '../../core/tool.js';
import { operatorStatement, SQL, type SqlDatabase } from '../../sql/database.js';
import { fixedSqlTool } from '../../sql/fixed-tool.js';
import { freeFormSqlTool } from '../../sql/free-form-tool.js';
import { runSql } from '../../sql/run.js';
import { LIST_TABLES_PARAMETERS } from '../../sql/table-listing.js';
import { POSTGRES } from '../postgres/capability.js';
import { type ServerConfig, type SessionConfig, serverFields, sessionFields } from '../postgres/config.js';
import { POSTGRES_DIALECT } from '../postgres/dialect.js';
import { postgres } from '../postgres/source.js';
import schemas from './sql/schemas.sql';
import tables from './sql/tables.sql';

const COCKROACHDB = capability<SqlDatabase>('cockroachdb');
const YUGABYTEDB = capability<SqlDatabase>('yugabytedb');

const NO_EFFECT = 'Accepted for Toolbox configs; it has no effect.';
const ignored = <Schema extends v.GenericSchema>(schema: Schema) => described(v.optional(schema), NO_EFFECT);

/** `mask` and `hide` rest on details of Postgres's planner and catalogue, so these types do not take them. */
const asPostgres = (config: ServerConfig & SessionConfig) => ({
  ...config,
  mask: undefined,
  hide: undefined,
});

/** Both take Postgres's connection, guard and catalogue queries. */
const likePostgres = {
  testedOn: 'Postgres as a stand-in, for the wire protocol only; never on the real engine.',
  readOnlyBy: "A read-only transaction that is always rolled back, and a guard on Postgres's parser.",
  open: (config: ServerConfig & SessionConfig, context: SourceContext) =>
    postgres.open(asPostgres(config), context),
};

const fieldsWithPort = (usual: number) => ({
  ...serverFields,
  port: described(v.optional(port(), usual), "The server's SQL port."),
  ...sessionFields,
});

const cockroachdb = defineSource({
  ...likePostgres,
  type: 'cockroachdb',
  summary: 'A CockroachDB cluster.',
  provides: [COCKROACHDB, POSTGRES, SQL],
  config: {
    ...fieldsWithPort(26257),
    readOnlyMode: described(
      v.optional(v.boolean(), true),
      'Refuse every write, unless enableWriteMode or writeMode is set.',
    ),
    enableWriteMode: described(
      v.optional(v.boolean()),
      "Let fixed tools write. The model's SQL still follows writeMode.",
    ),
    maxRowLimit: described(v.optional(count(0)), 'Another name for maxRows.'),
    queryTimeoutSec: described(v.optional(count(0, 2_000_000)), 'queryTimeout, in seconds.'),
    maxRetries: ignored(count(0)),
    retryBaseDelay: ignored(duration()),
    enableTelemetry: ignored(v.boolean()),
    telemetryVerbose: ignored(v.boolean()),
    clusterID: ignored(v.string()),
  },
  check(config, report) {
    postgres.check?.(asPostgres(config), report);
    // Toolbox's names for this source's policy become the common ones.
    const policy: { -readonly [Key in keyof Policy]: Policy[Key] } = config as Policy;
    const { readOnlyMode, enableWriteMode, maxRowLimit, queryTimeoutSec } = config;
    policy.readOnly ??= readOnlyMode && !enableWriteMode && policy.writeMode === undefined;
    if (maxRowLimit) policy.maxRows ??= maxRowLimit;
    if (queryTimeoutSec) policy.queryTimeout ??= queryTimeoutSec * 1000;
  },
  dsn: {
    schemes: ['cockroachdb'],
    toConfig: (dsn) => ({ ...postgres.dsn?.toConfig(dsn), readOnlyMode: false }),
  },
});

const yugabytedb = defineSource({
  ...likePostgres,
  type: 'yugabytedb',
  summary: 'A YugabyteDB cluster, through its YSQL interface.',
  provides: [YUGABYTEDB, SQL],
  config: {
    ...fieldsWithPort(5433),
    loadBalance: ignored(v.string()),
    topologyKeys: ignored(v.string()),
    ybServersRefreshInterval: ignored(v.string()),
    fallbackToTopologyKeysOnly: ignored(v.string()),
    failedHostReconnectDelaySecs: ignored(v.string()),
  },
  check(config, report) {
    postgres.check?.(asPostgres(config), report);
    if (config.loadBalance && config.loadBalance !== 'false')
      report.warn(
        'every connection goes to "host"; to spread them, put a load balancer there',
        'loadBalance',
      );
  },
  dsn: { schemes: ['yugabytedb'], toConfig: (dsn) => ({ ...postgres.dsn?.toConfig(dsn) }) },
});

export const sources = [cockroachdb, yugabytedb];

export const tools = [
  ...[COCKROACHDB, YUGABYTEDB].flatMap((needs) => [
    fixedSqlTool(`${needs.name}-sql`, needs, POSTGRES_DIALECT),
    freeFormSqlTool(`${needs.name}-execute-sql`, needs),
  ]),
  defineTool({
    type: 'cockroachdb-list-schemas',
    description: "List the database's schemas.",
    needs: COCKROACHDB,
    writes: 'never',
    run: ({ source, call }) => runSql(source, [operatorStatement(schemas)], call),
  }),
  defineTool({
    type: 'cockroachdb-list-tables',
    description: 'List tables, by name alone or with their columns, constraints and indexes.',
    needs: COCKROACHDB,
    parameters: LIST_TABLES_PARAMETERS,
    writes: 'never',
    run: ({ source, args, call }) =>
      runSql(source, [operatorStatement(tables, [args.table_names, args.output_format])], call),
  }),
];
