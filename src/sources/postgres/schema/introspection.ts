import { BoundedCache } from '../../../core/bounded-cache.js';
import type { Call } from '../../../core/call.js';
import type { SqlDatabase } from '../../../sql/database.js';
import { type CatalogueRow, catalogueRows, introspectWith } from '../../../sql/schema/catalogue.js';
import type { Introspection } from '../../../sql/schema/model.js';
import columns from './columns.sql';
import details from './details.sql';
import { checkStatement, explain } from './explain.js';
import indexes from './indexes.sql';
import keys from './keys.sql';
import login from './login.sql';
import readable from './readable.sql';
import routines from './routines.sql';
import snapshot from './snapshot.sql';
import { spell } from './spelling.js';
import tables from './tables.sql';
import version from './version.sql';

const QUERIES = {
  tables: readable + tables,
  columns: readable + columns,
  keys: readable + keys,
  routines,
  indexes,
  details,
};

const versions = new WeakMap<SqlDatabase, BoundedCache<unknown, CatalogueRow[]>>();

/** The version takes a pass over the catalogue, which a database at rest is spared. */
async function versionRows(database: SqlDatabase, call: Call): Promise<CatalogueRow[]> {
  const known = versions.get(database) ?? new BoundedCache(64);
  versions.set(database, known);
  const [now] = await catalogueRows(database, snapshot, [], call);
  const rows = known.get(now?.snapshot) ?? (await catalogueRows(database, version, [], call));
  known.set(now?.snapshot, rows);
  return rows;
}

export function introspect(database: SqlDatabase): Introspection {
  return {
    ...introspectWith(database, { ...QUERIES, version: (call) => versionRows(database, call) }),
    spell,
    unknownName: [/column (?<column>"[^"]+"|\S+) .*does not exist/, /relation "(?<table>.+)" does not exist/],
    explain: (statement, call, { analyze }) => explain(database, statement, call, analyze),
    checkStatement: (statement, call) => checkStatement(database, statement, call),
    async reviewLogin(call) {
      const [found = {}] = await catalogueRows(database, login, [], call);
      const schemas = found.schemas ?? 'public';
      return {
        login: String(found.login),
        powers: (found.powers ?? []) as string[],
        narrowLoginSql: [
          "CREATE ROLE sluice_reader LOGIN PASSWORD 'choose one';",
          `GRANT CONNECT ON DATABASE ${found.database} TO sluice_reader;`,
          `GRANT USAGE ON SCHEMA ${schemas} TO sluice_reader;`,
          `GRANT SELECT ON ALL TABLES IN SCHEMA ${schemas} TO sluice_reader;`,
          '-- As the role that creates tables, so that later ones can be read too:',
          `ALTER DEFAULT PRIVILEGES IN SCHEMA ${schemas} GRANT SELECT ON TABLES TO sluice_reader;`,
        ].join('\n'),
      };
    },
  };
}
