// npx tsx bench/policy.ts [rows [engine]]: what a policy's masks and row filter add to a lookup by key.
import { ENGINES } from '../test/sql/access/shop.js';
import { startDelayingProxy } from '../test/support/delaying-proxy.js';
import { startIssuer } from '../test/support/issuer.js';
import { configOf, startSluice } from '../test/support/sluice.js';
import { median } from './harness.js';
import { numbersBelow } from './sql-work.js';

const [rows = 1_000_000, only = 'Postgres|SQLite|MariaDB|DuckDB'] = process.argv
  .slice(2)
  .map((arg) => Number(arg) || arg);
const CALLS = 400;

const issuer = await startIssuer();
const as = async (claims) => ({ headers: { staff_token: await issuer.sign(claims) } });
const callers = { open: await as({ role: 'admin' }), restricted: await as({ region: 'west' }) };
const configFor = (source) =>
  configOf(
    { ...source, queryTimeout: '5m' },
    { read: { kind: 'sql-execute' }, write: { kind: 'sql-execute', writeMode: 'allowed' } },
    {
      authServices: { staff: issuer.service },
      policies: {
        admin: { when: { authService: 'staff', claim: 'role', value: 'admin' } },
        support: {
          sources: {
            db: { mask: { 'orders.email': 'email' }, rowFilters: { orders: 'region = :claims.region' } },
          },
        },
      },
    },
  );
const lookUp = (sluice, caller, id) =>
  sluice.call('read', { sql: `SELECT * FROM orders WHERE id = ${id}` }, caller);

async function roundTrips(source) {
  if (!source.port) return 'in process';
  await using proxy = await startDelayingProxy(source.port, { delay: 30 });
  await using sluice = await startSluice(configFor({ ...source, port: proxy.port, checks: false }));
  const counts = [];
  for (const caller of Object.values(callers)) {
    for (const id of [1, 2]) await lookUp(sluice, caller, id);
    await proxy.settled();
    counts.push(await proxy.countRoundTrips(() => lookUp(sluice, caller, 3)));
  }
  return counts.join(' and ');
}

console.log('| Engine | No restrictions | Policy | Cost | Round trips |\n|---|--:|--:|--:|--:|');
for (const engine of ENGINES.filter(({ name }) => new RegExp(String(only), 'i').test(String(name)))) {
  const server = await (engine.start as () => Promise<{ source: object; stop(): Promise<void> }>)();
  await using _stopping = { [Symbol.asyncDispose]: server.stop };
  await using sluice = await startSluice(configFor(server.source));
  for (const sql of [
    engine.table('orders', `region ${engine.text}, email ${engine.text}`),
    `INSERT INTO orders SELECT id, 'west', 'ada@example.com' FROM (${numbersBelow(Number(rows))}) numbers`,
  ])
    await sluice.call('write', { sql }, callers.open);
  const times = { open: [], restricted: [] };
  for (let call = 0; call < 2 * CALLS; call++) {
    for (const [name, caller] of Object.entries(callers)) {
      const started = performance.now();
      const found = await lookUp(sluice, caller, (call * 7919) % Number(rows));
      if (found.length !== 1) throw new Error('the row was not found');
      // The first half warms up.
      if (call >= CALLS) times[name].push(performance.now() - started);
    }
  }
  const [open, restricted] = [median(times.open), median(times.restricted)];
  const cost = `${(100 * (restricted / open - 1)).toFixed(0)}%`;
  console.log(
    `| ${engine.name} | ${open.toFixed(2)} ms | ${restricted.toFixed(2)} ms | ${cost} | ${await roundTrips(server.source)} |`,
  );
}
await issuer.stop();
