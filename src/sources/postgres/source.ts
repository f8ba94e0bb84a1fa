import { defineSource } from '../../core/source.js';
import { splitHosts } from '../../net/host.js';
import { ALL_RESTRICTIONS } from '../../sql/access/fields.js';
import { checkCredentials } from '../../sql/connection/credential-fields.js';
import { SQL } from '../../sql/database.js';
import { POSTGRES } from './capability.js';
import { accessFields, checkAccess, serverFields, sessionFields } from './config.js';
import { configFromDsn } from './connect/dsn.js';
import { parameterFault } from './connect/parameters.js';

export const postgres = defineSource({
  type: 'postgres',
  summary: 'A PostgreSQL server, directly or through a pooler.',
  testedOn: 'PostgreSQL 15, directly and through PgBouncer; the inspection tools also on 18.',
  readOnlyBy: "A read-only transaction that is always rolled back, and a guard on Postgres's own parser.",
  features: { copiedBy: 'template-database', enforces: ALL_RESTRICTIONS },
  connectsEarly: () => true,
  provides: [POSTGRES, SQL],
  config: { ...serverFields, ...sessionFields, ...accessFields },
  check(config, report) {
    checkAccess(config, report);
    checkCredentials(config, report);
    for (const [name, value] of Object.entries(config.queryParams)) {
      const fault = parameterFault(name, value);
      if (fault) report.error(fault, 'queryParams', name);
    }
    for (const field of ['host', 'readHost'] as const) {
      const servers = splitHosts(config[field] ?? config.host);
      if (
        servers.some(({ host, port = '1' }) => host === '' || !(Number(port) >= 1 && Number(port) <= 65535))
      )
        report.error('each server must be a host, or host:port with a port from 1 to 65535', field);
    }
    const { hostaddr } = config.queryParams;
    if (hostaddr && splitHosts(hostaddr).length !== splitHosts(config.host).length)
      report.error('hostaddr needs one address for each host', 'queryParams', 'hostaddr');
  },
  dsn: { schemes: ['postgres', 'postgresql'], toConfig: configFromDsn },
  async open(config, context) {
    const [{ PostgresDatabase }, { serverEndpoint }] = await Promise.all([
      import('./database.js'),
      import('./endpoint.js'),
    ]);
    const maxConnections = config.maxConnections ?? (Number(config.queryParams.pool_max_conns) || undefined);
    return new PostgresDatabase(serverEndpoint(config, context), { ...config, maxConnections }, context.log);
  },
});
