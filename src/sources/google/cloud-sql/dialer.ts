import { loadDriver } from '../../../core/package.js';
import type { SourceContext } from '../../../core/source.js';
import { GoogleApi } from '../api.js';
import { scope } from '../credentials.js';
import { type Dialer, type InstanceConfig, secured, usesIam } from '../database-login.js';

const SCOPES = ['sqlservice.admin', 'sqlservice.login', 'userinfo.email'].map(scope);

/** Google's connector fetches and renews the certificates. For an IAM login, they carry the token. */
export async function openCloudSql(config: InstanceConfig, context: SourceContext): Promise<Dialer> {
  const { Connector, AuthTypes, IpAddressTypes } = await loadDriver(
    '@google-cloud/cloud-sql-connector',
    () => import('@google-cloud/cloud-sql-connector'),
  );
  const api = await GoogleApi.open('sqladmin', { ...config, scopes: SCOPES }, context);
  const auth = await api.credentials.client();
  if (config.quotaProject) auth.quotaProjectId = config.quotaProject;
  const connector = new Connector({ auth, sqlAdminAPIEndpoint: api.root(), userAgent: context.userAgent });
  const options = {
    instanceConnectionName: `${config.project}:${config.region}:${config.instance}`,
    ipType: IpAddressTypes[config.ipType.toUpperCase() as keyof typeof IpAddressTypes],
    authType: usesIam(config) ? AuthTypes.IAM : AuthTypes.PASSWORD,
  };
  const pending = new Set<Promise<unknown>>();
  let failed = false;

  async function load(): ReturnType<typeof connector.getOptions> {
    // The connector answers the call after a failure with that same failure, and only then forgets it.
    if (failed) await connector.getOptions(options).catch(() => {});
    failed = false;
    const loading = connector.getOptions(options);
    pending.add(loading);
    try {
      return await loading;
    } catch (error) {
      failed = true;
      throw error;
    } finally {
      pending.delete(loading);
    }
  }

  return {
    api,
    dial: async (signal) => secured((await load()).stream(), signal),
    async close() {
      // Closing the connector while it holds a failure would leave a rejection unhandled.
      await Promise.allSettled(pending);
      if (failed) await connector.getOptions(options).catch(() => {});
      connector.close();
      await api.close();
    },
  };
}
