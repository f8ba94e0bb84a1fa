// npx tsx bench/features.ts [PATTERN [ENGINE]]: each feature through each interface, at three sizes.
// PATTERN picks rows, as `undo`, `usual` or `checks, 10x` do. ENGINE is Postgres, MariaDB, MySQL or SQLite.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { createSluice } from 'sluice-mcp';
import { ToolboxClient } from 'sluice-mcp/client';
import { ENGINES } from '../test/sql/access/shop.js';
import { dataset, metric, relationship } from '../test/sql/metrics/models.js';
import { startIssuer } from '../test/support/issuer.js';
import { configOf, scratch, startSluice } from '../test/support/sluice.js';
import { COMMANDS, callMessage, HELLO, median, quietEnvironment, send, stdioServer } from './harness.js';
import { numbersBelow } from './sql-work.js';
import { amount, MACHINE } from './table.js';

const [pattern = '', engineName = 'Postgres'] = process.argv.slice(2);
const WARM_UP_MS = 150;
const MEASURE_MS = 150;

/** `tables` is also the count of masks, row filters, policies and datasets. `batch` is of listed keys and changed rows. */
const SIZES = {
  small: { tables: 3, rows: 100, batch: 1 },
  usual: { tables: 50, rows: 10_000, batch: 100 },
  '10x': { tables: 500, rows: 100_000, batch: 1000 },
};

const range = (count, make = (at) => at) => Array.from({ length: count }, (_, at) => make(at));
const deletion = ({ batch }) => ({ sql: `DELETE FROM customers WHERE id < ${batch}` });

/** Each gives its calls, as [tool, arguments, text that a right reply holds]. `n` keeps a statement out of every cache. */
const FEATURES = {
  checks: ({ batch }, n) => [
    [
      'read',
      {
        sql: `SELECT sum(c.id) AS s${n} FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.id IN (${range(batch + 1)})`,
      },
      'once for every orders row',
    ],
  ],
  'value search': () => [['search', { query: 'orders of customers named "Buyer 77"' }, "name = 'Buyer 77'"]],
  metrics: () => [
    ['metrics', { metrics: ['revenue', 't1_count'], dimensions: ['customers.region'] }, 'west'],
  ],
  preview: (size) => [['confirmed', { ...deletion(size), dry_run: true }, 'orders']],
  'write and undo': (size) => [
    ['write', deletion(size), 'rowsAffected'],
    ['undo', {}, 'inserted'],
  ],
  policy: ({ batch }, n) => [
    [
      'restricted',
      { sql: `SELECT name AS n${n}, email FROM customers WHERE id IN (${range(batch)})` },
      'a***@',
    ],
  ],
};

function schemaOf({ table, text, prefix }, { tables, rows }) {
  const child = (name, parent) =>
    table(
      name,
      `customer_id integer, region ${text}, email ${text}, amount integer,
      FOREIGN KEY (customer_id) REFERENCES ${parent} (id) ON DELETE CASCADE`,
    );
  const buyer = prefix === 'mysql' ? "concat('Buyer ', id)" : "'Buyer ' || id";
  return [
    table('customers', `name ${text}, region ${text}, email ${text}`),
    child('orders', 'customers'),
    'CREATE INDEX orders_by_customer ON orders (customer_id)',
    ...range(tables, (at) => child(`t${at}`, `t${at >> 1}`)),
    `INSERT INTO customers SELECT id, ${buyer}, 'west', 'ada@example.com' FROM (${numbersBelow(rows)}) n`,
    `INSERT INTO orders SELECT id, id - id % 2, 'west', NULL, id % 997 FROM (${numbersBelow(rows)}) n`,
    ...(prefix === 'mysql' ? ['ANALYZE TABLE customers, orders'] : ['ANALYZE']),
  ];
}

function modelOf({ tables }) {
  const children = ['orders', ...range(tables, (at) => `t${at}`)];
  return {
    name: 'shop',
    datasets: [dataset('customers', ['region']), ...children.map((name) => dataset(name, ['id', 'amount']))],
    relationships: children.map((name) => relationship(`${name}_buyer`, name, 'customer_id', 'customers')),
    metrics: [
      metric('revenue', 'SUM(orders.amount)'),
      ...children.map((name) => metric(`${name}_count`, `COUNT(${name}.id)`)),
    ],
  };
}

/** A client on stdio has no token, so every caller gets the last policy, which restricts a second source. */
function configFor(source, { tables }, modelFile, issuer) {
  const each = (entry) => Object.fromEntries(['customers', ...range(tables, (at) => `t${at}`)].map(entry));
  const restrictions = {
    mask: each((name) => [`${name}.email`, 'email']),
    rowFilters: each((name) => [name, "region = 'west'"]),
  };
  const team = (name) => [
    name,
    { when: { authService: 'staff', claim: 'team', value: name }, readOnly: true },
  ];
  return configOf(
    source,
    {
      read: { kind: 'sql-execute' },
      search: { kind: 'sql-search-schema' },
      metrics: { kind: 'sql-query-metrics' },
      confirmed: { kind: 'sql-execute', writeMode: 'confirm' },
      write: { kind: 'sql-execute', writeMode: 'allowed' },
      undo: { kind: 'sql-undo', writeMode: 'allowed' },
      restricted: { kind: 'sql-execute', source: 'restricted' },
    },
    {
      sources: { db: { ...source, semanticModel: modelFile }, restricted: source },
      authServices: { staff: issuer.service },
      policies: { ...each(team), everyone: { sources: { restricted: restrictions } } },
    },
  );
}

async function byLoader(loader) {
  const tools = new Map((await loader.loadToolset()).map((tool) => [tool.getName(), tool]));
  return async (name, args) => {
    const { text, warnings } = await tools.get(name).result(args);
    return text + JSON.stringify(warnings);
  };
}

/** The median of calls made one after another. Until its samples are read, a server may rightly say less. */
async function timeOf(call, callsFor, isCold) {
  let count = 0;
  async function once() {
    const started = performance.now();
    for (const [tool, args, expected] of callsFor(count++)) {
      const reply = String(await call(tool, args));
      if (!reply.includes(expected) || (!isCold && reply.includes('still being read')))
        throw new Error(`${tool}: a wrong reply\n${reply.slice(0, 1000)}`);
    }
    return performance.now() - started;
  }
  async function repeated(ms) {
    const times = [];
    for (const started = performance.now(); times.length < 3 || performance.now() - started < ms; )
      times.push(await once());
    return median(times);
  }
  if (isCold) return once();
  for (let tries = 0; tries < 100 && !(await once().catch(() => false)); tries++) await sleep(100);
  await repeated(WARM_UP_MS);
  return repeated(MEASURE_MS);
}

async function measure(sizeName, size, features, issuer) {
  const engine = ENGINES.find(({ name }) => String(name).toLowerCase() === engineName.toLowerCase());
  const server = await (engine.start as () => Promise<{ source: object; stop(): Promise<void> }>)();
  await using _database = { [Symbol.asyncDispose]: server.stop };
  using folder = scratch({ 'model.yaml': modelOf(size) });
  const config = configFor(server.source, size, folder.file('model.yaml'), issuer);
  const options = { cwd: folder.path, env: quietEnvironment(folder) };
  const command = [...COMMANDS.sluice(), '--config', folder.write('tools.yaml', config)];

  await using http = await startSluice(config, { args: ['--enable-api'] });
  for (const sql of schemaOf(engine, size)) await http.call('write', { sql });
  const stdio = stdioServer(command, options);
  await using _stdio = { [Symbol.asyncDispose]: async () => void (await stdio.stop()) };
  await stdio.request('initialize', HELLO);
  // The undo journal of the server in this process goes there too.
  process.env.XDG_STATE_HOME = folder.file('embedded');
  const log = { debug() {}, info() {}, warn() {}, error: console.error };
  await using embedded = await createSluice({ config, log });
  const interfaces = {
    stdio: stdio.raw,
    http: (tool, args) => send(`${http.url}/mcp`, callMessage(tool, args)),
    api: (tool, args) => send(`${http.url}/api/tool/${tool}/invoke`, JSON.stringify(args)),
    client: await byLoader(new ToolboxClient(http.url)),
    embedded: await byLoader(embedded),
    async invoke(tool, args) {
      const words = [...command.slice(1), 'invoke', tool, JSON.stringify(args)];
      const { stdout, stderr } = await promisify(execFile)(command[0], words, options);
      return stdout + stderr;
    },
  };
  for (const [feature, callsFor] of features) {
    const cells = [];
    for (const [name, call] of Object.entries(interfaces))
      cells.push(amount(await timeOf(call, (n) => callsFor(size, `${name}${n}`), name === 'invoke'), 'ms'));
    console.log(`| ${feature}, ${sizeName} | ${cells.join(' | ')} |`);
  }
}

await using issuer = await startIssuer();
console.log(`| ${engineName} | stdio | HTTP | \`/api\` | Client | In process | \`invoke\` |`);
console.log('|---|--:|--:|--:|--:|--:|--:|');
for (const [sizeName, size] of Object.entries(SIZES)) {
  const features = Object.entries(FEATURES).filter(([name]) =>
    new RegExp(pattern).test(`${name}, ${sizeName}`),
  );
  if (features.length > 0) await measure(sizeName, size, features, issuer);
}
console.log(`\nMeasured on ${MACHINE}.`);
