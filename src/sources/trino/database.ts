import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { SourceContext } from '../../core/source.js';
import { type HttpClient, openHttpClient } from '../../net/http/client.js';
import { originOf } from '../../sql/connection/over-http.js';
import { GuardedDatabase, type GuardedEngine } from '../../sql/guard/guarded-database.js';
import { finder, first, words } from '../../sql/guard/patterns.js';
import { basicAuthorization } from '../../stores/http.js';
import type { TrinoConfig } from './config.js';
import { TrinoConnection } from './connection.js';
import { TRINO_DIALECT, TRINO_FEATURES } from './dialect.js';
import { STARTS_QUERY, TRINO_RULES } from './rules.js';

const findQuery = finder(TRINO_DIALECT, [[first(STARTS_QUERY)], [first('EXPLAIN'), words('SELECT WITH')]]);

/** Nothing leaves state: a session is only headers, and those that the server asks for are never sent back. */
function trinoEngine(catalogs: readonly string[]): GuardedEngine {
  return {
    dialect: TRINO_DIALECT,
    features: TRINO_FEATURES,
    rules: TRINO_RULES,
    // Most connectors write only outside a transaction, and a query cannot write at all.
    runsAlone: ({ text }, access) => access === 'write' || findQuery(text) !== undefined,
    introspect: async (database) => (await import('./introspection.js')).introspect(database, catalogs),
  };
}

class TrinoDatabase extends GuardedDatabase {
  constructor(
    private readonly http: HttpClient,
    config: TrinoConfig,
  ) {
    const { sslEnabled, host, port, catalog, searchCatalogs } = config;
    const origin = originOf(host, port, sslEnabled);
    const catalogs = [...new Set([catalog, ...searchCatalogs])];
    super(trinoEngine(catalogs), async () => new TrinoConnection(http, origin), config);
  }

  isPlainRead(text: string): boolean {
    return this.readsOnly(text);
  }

  override close(): void {
    super.close();
    void this.http.close();
  }
}

export async function openTrino(config: TrinoConfig, context: SourceContext): Promise<GuardedDatabase> {
  const { catalog, schema, sslEnabled, sslCert, sslCertPath, disableSslVerification } = config;
  const token = config.accessToken?.reveal();
  const user = config.user || (token ? undefined : 'sluice');
  const basic = sslEnabled && user && config.password?.reveal() && basicAuthorization(user, config.password);
  const authorization = token ? `Bearer ${token}` : basic;
  const headers = {
    ...(authorization && { authorization }),
    ...(user && { 'x-trino-user': user }),
    'x-trino-catalog': catalog,
    'x-trino-schema': schema,
    'x-trino-source': context.userAgent,
    // Without this, times are rounded to milliseconds.
    'x-trino-client-capabilities': 'PARAMETRIC_DATETIME',
  };
  const ca = sslCertPath ? await readFile(resolve(context.directory, sslCertPath)) : sslCert;
  const tls = { ...(ca && { ca }), rejectUnauthorized: !disableSslVerification };
  return new TrinoDatabase(await openHttpClient(context, { headers, tls }), config);
}
