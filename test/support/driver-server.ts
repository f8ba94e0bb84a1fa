import { configOf, startSluice } from './sluice.js';

/**
 * The part of a `sqlSuite` entry for a server of your own, whose DSN is in `variable`. It needs an empty
 * schema, in which it makes and drops the table `bins`.
 */
export function serverFromVariable(variable, type, env = () => ({})) {
  const dsn = process.env[variable];
  return {
    available: Boolean(dsn),
    prefix: type.type,
    env: dsn ? env() : {},
    async start() {
      const source = { kind: type.type, ...type.dsn.toConfig(dsn) };
      const tools = { sql: { kind: `${type.type}-execute-sql`, writeMode: 'allowed' } };
      const own = await startSluice(configOf(source, tools), { env: env() });
      const query = (sql) => own.call('sql', { sql });
      return { source, query, stop: () => query('DROP TABLE bins').finally(own.stop) };
    },
  };
}
