import { addFiller } from '../../test/discovery/filler.js';
import { THEATRE } from '../../test/discovery/theatre.js';
import { startPostgres } from '../../test/support/postgres.js';
import { configOf, startSluice, textOf } from '../../test/support/sluice.js';
import { latency, startBoth } from '../harness.js';

const QUESTION = ['search_schema', { query: 'which playwright earns the most?' }];
const ALL_NAMES = ['list_tables', { output_format: 'simple' }];

/** Toolbox has no search, so a model that wants a table lists them all. */
export default async function (row) {
  const postgres = await startPostgres();
  await using _stopping = { [Symbol.asyncDispose]: postgres.stop };
  await postgres.query(THEATRE);
  await addFiller(postgres, 5000);
  await postgres.query(
    'VACUUM ANALYZE pg_class, pg_attribute, pg_constraint, pg_index, pg_type, pg_depend, patron',
  );
  const { user, password, host, port } = postgres.login;
  await using sluice = await startSluice(undefined, {
    args: ['--dsn', `postgres://${user}:${password}@${host}:${port}/postgres`],
  });
  await using both = await startBoth(
    configOf(postgres.source, { list_tables: { kind: 'postgres-list-tables' } }),
  );

  const asking =
    (call, [tool, args], expected) =>
    async () => {
      const text = textOf(await call(tool, args));
      if (!text.includes(expected)) throw new Error(`${tool}: a wrong reply: ${text.slice(0, 200)}`);
      return text;
    };
  const pair = (ours, theirs, expected) => ({
    sluice: asking(sluice.result, ours, expected),
    toolbox: asking(both.toolbox.call, theirs, expected),
  });
  const search = pair(QUESTION, ALL_NAMES, 'invoice_line');
  const describe = pair(
    ['describe_table', { table: 'patron' }],
    ['list_tables', { table_names: 'patron' }],
    'country',
  );
  const ask = (server) => server();

  await row('`search_schema` on 5,000 tables, first call (Toolbox: `list_tables`, names only)', () =>
    latency(search, ask, 1),
  );
  await row('The same, later calls', () => latency(search, ask));
  await row('The same, size of the answer', async () => ({
    unit: 'KB',
    sluice: (await search.sluice()).length / 1000,
    toolbox: (await search.toolbox()).length / 1000,
  }));
  await row('`describe_table` among 5,000 tables (Toolbox: `list_tables` for that one)', () =>
    latency(describe, ask),
  );
}
