import { startIssuer } from '../../test/support/issuer.js';
import { httpRate, startBoth } from '../harness.js';
import { startPostgresWithItems } from '../postgres-items.js';
import { lookup, sqlConfig } from '../sql-work.js';

export default async function (row) {
  await using postgres = await startPostgresWithItems();
  await using issuer = await startIssuer();
  const config = { ...sqlConfig(postgres.source, 'postgres', '$1'), authServices: { idp: issuer.service } };
  config.tools.lookup.authRequired = ['idp'];
  await using servers = await startBoth(config);
  const headers = { idp_token: await issuer.sign({ sub: 'bench' }) };
  await row('Postgres key lookup with a signed token, 32 clients', () =>
    httpRate(servers, { ...lookup(32), headers }),
  );
}
