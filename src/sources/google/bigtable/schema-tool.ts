import type { Call } from '../../../core/call.js';
import { whole } from '../../../net/rest/parameters.js';
import { pageOf } from '../../../net/rest/results.js';
import { restTools } from '../../../net/rest/tools.js';
import { SqlError } from '../../../sql/errors.js';
import { spellGoogleSql } from '../dialects.js';
import { prepare } from './query.js';
import { BIGTABLE, type Bigtable, idOf, instancePath, tablePath } from './source.js';

const DEFAULT_LIMIT = 20;

type Page = Readonly<Record<string, readonly { readonly name: string }[] | undefined>>;

async function listAll(api: Bigtable, collection: string, call: Call): Promise<{ name: string }[]> {
  const all: { name: string }[] = [];
  for await (const page of api.pages<Page>({ path: `${instancePath(api)}/${collection}` }, call))
    all.push(...(page[collection] ?? []));
  return all;
}

/** Preparing a query reads no rows. An identity that may not run it still gets the view. */
async function columnsOf(api: Bigtable, view: string, call: Call): Promise<object[] | undefined> {
  const text = `SELECT * FROM ${spellGoogleSql(view)}`;
  try {
    const { metadata } = await prepare(api, { text, values: [], author: 'operator', reusable: false }, call);
    return metadata?.protoSchema?.columns?.map(({ name, type }) => ({
      name,
      type: Object.keys(type)[0]?.replace(/Type$/, '').toUpperCase(),
    }));
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}

async function views(api: Bigtable, collection: string, call: Call): Promise<object[]> {
  // The emulator has no views, and a request for them crashes it, with all its tables.
  if (api.endpoint) return [];
  const described: object[] = [];
  for (const view of await listAll(api, collection, call))
    described.push({ ...view, columns: await columnsOf(api, idOf(view), call) });
  return described;
}

export const schemaTool = restTools(BIGTABLE)('bigtable-list-schemas', {
  description:
    "List what a query can read in the source's instance: tables with their column families, and views with their columns.",
  parameters: {
    limit: { ...whole('The most tables to describe. The others are only named.', 0), default: DEFAULT_LIMIT },
  },
  async run({ api, args, call }) {
    const tables: object[] = [];
    for (const id of (await listAll(api, 'tables', call)).map(idOf)) {
      const isDescribed = tables.length < (args.limit || DEFAULT_LIMIT);
      tables.push({
        table_name: id,
        info: isDescribed ? await api.json({ path: tablePath(api, id) }, call) : undefined,
      });
    }
    const schemas = {
      tables,
      logical_views: await views(api, 'logicalViews', call),
      materialized_views: await views(api, 'materializedViews', call),
    };
    return pageOf(schemas, Object.keys(schemas), call);
  },
});
