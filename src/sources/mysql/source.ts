import * as v from 'valibot';
import { type ConfigOf, described, type Fields, port } from '../../core/fields.js';
import { type Capability, defineSource, type SourceType } from '../../core/source.js';
import {
  ALL_RESTRICTIONS,
  checkConfinement,
  confiningField,
  restrictionFields,
} from '../../sql/access/fields.js';
import { checkCredentials } from '../../sql/connection/credential-fields.js';
import { SQL } from '../../sql/database.js';
import { suggest } from '../../util/spelling.js';
import { MINDSDB, MYSQL, MYSQL_SERVER, OCEANBASE, SINGLESTORE, TIDB } from './capability.js';
import {
  DRIVER_TLS_MODES,
  driverParameters,
  type ServerConfig,
  serverFields,
  sessionFields,
} from './config.js';
import { configFromDsn } from './connect/dsn.js';
import { FLAVORS, type Flavor } from './flavor.js';

interface Product<F extends Fields> {
  readonly type: keyof typeof FLAVORS;
  readonly summary: string;
  readonly testedOn?: string;
  readonly provides: readonly Capability<unknown>[];
  readonly defaultPort: number;
  readonly schemes?: readonly string[];
  /** Fields that this product alone has in Toolbox, and what they mean in the common ones. */
  readonly fields?: F;
  readonly translate?: (config: ConfigOf<F> & ServerConfig) => Partial<ServerConfig>;
}

const READ_ONLY_BY = {
  session: "The server's read-only transaction mode, and a guard on the statement's tokens.",
  rollback: "A guard on the statement's tokens, and a transaction that is always rolled back.",
  guard: "Only a guard on the statement's tokens.",
};

function product<F extends Fields>(definition: Product<F>): SourceType {
  const { type, summary, testedOn, provides, defaultPort, schemes = [type], fields, translate } = definition;
  const flavor: Flavor = FLAVORS[type];
  const inCommonFields = <Config extends ServerConfig>(config: Config): Config => ({
    ...config,
    ...translate?.(config as unknown as ConfigOf<F> & ServerConfig),
  });
  return defineSource({
    type,
    summary,
    testedOn: testedOn ?? 'MySQL as a stand-in, for the wire protocol only; never on the real engine.',
    readOnlyBy: READ_ONLY_BY[flavor.readOnlyBy],
    features: { ...flavor.features, ...(flavor.fullCatalogue && { enforces: ALL_RESTRICTIONS }) },
    connectsEarly: () => flavor.fullCatalogue === true,
    provides: [...provides, SQL],
    config: {
      ...serverFields,
      port: described(v.optional(port(), defaultPort), "The server's port."),
      ...sessionFields,
      ...((flavor.fullCatalogue && restrictionFields) as object),
      ...(fields as object),
    },
    check(config, report) {
      checkConfinement(config, confiningField(config), report);
      checkCredentials(config, report);
      const { tls } = inCommonFields(config).queryParams;
      if (tls === undefined || DRIVER_TLS_MODES.has(tls)) return;
      report.error(
        `tls cannot be "${tls}"${suggest(tls, [...DRIVER_TLS_MODES.keys()])}`,
        'queryParams',
        'tls',
      );
    },
    dsn: { schemes, toConfig: configFromDsn },
    async open(config, context) {
      const [{ MysqlDatabase }, { serverEndpoint }] = await Promise.all([
        import('./database.js'),
        import('./endpoint.js'),
      ]);
      return new MysqlDatabase(serverEndpoint(inCommonFields(config), context), config, flavor, context.log);
    },
  });
}

export const sources = [
  product({
    type: 'mysql',
    summary: 'A MySQL or MariaDB server.',
    testedOn: 'MySQL 9 and MariaDB 10.11.',
    provides: [MYSQL, MYSQL_SERVER],
    defaultPort: 3306,
    schemes: ['mysql', 'mariadb'],
  }),
  product({
    type: 'tidb',
    summary: 'A TiDB cluster.',
    provides: [TIDB],
    defaultPort: 4000,
    fields: {
      ssl: described(v.optional(v.boolean()), 'Short for sslmode: verify-full. Always on for TiDB Cloud.'),
    },
    translate: ({ ssl, host, sslmode }) => ({
      sslmode: sslmode ?? (ssl || host.endsWith('.tidbcloud.com') ? 'verify-full' : undefined),
    }),
  }),
  product({
    type: 'oceanbase',
    summary: 'An OceanBase tenant in MySQL mode.',
    provides: [OCEANBASE],
    defaultPort: 2881,
  }),
  product({
    type: 'singlestore',
    summary: 'A SingleStore cluster.',
    provides: [SINGLESTORE],
    defaultPort: 3306,
    fields: { connectionParams: driverParameters },
    translate: ({ connectionParams, queryParams }) => ({
      queryParams: { ...connectionParams, ...queryParams },
    }),
  }),
  product({
    type: 'mindsdb',
    summary: 'A MindsDB server, through its MySQL interface.',
    provides: [MINDSDB, MYSQL],
    defaultPort: 47335,
  }),
];
