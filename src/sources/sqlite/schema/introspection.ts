import { stat } from 'node:fs/promises';
import type { Call } from '../../../core/call.js';
import type { SqlDatabase } from '../../../sql/database.js';
import { catalogueRows, introspectWith } from '../../../sql/schema/catalogue.js';
import type { Introspection, TableDetails, Versions } from '../../../sql/schema/model.js';
import { firstKeyword, quoteName } from '../../../sql/text/tokens.js';
import columns from './columns.sql';
import defaults from './defaults.sql';
import { checkClauses, rowEstimate } from './details.js';
import { explain } from './explain.js';
import indexes from './indexes.sql';
import keys from './keys.sql';
import tables from './tables.sql';
import versions from './versions.sql';

const QUERIES = { tables, columns, keys, indexes, details: defaults };
/** Some file systems keep times to two seconds, so a file that changed lately can change again unseen. */
const SETTLED_MS = 2000;

/** The key words that SQLite does not fall back to reading as names. */
const RESERVED = new Set(
  `add all alter and as autoincrement between case cast check collate commit constraint create current_date
   current_time current_timestamp default deferrable delete distinct drop else escape except exists foreign
   from group having in index insert intersect into is isnull join limit not nothing notnull null on or order
   primary raise references returning select set table then to transaction union unique update using values
   when where`.split(/\s+/),
);

export function introspect(database: SqlDatabase): Introspection {
  const catalogue = introspectWith(database, {
    ...QUERIES,
    constraints: (table, call) => checkClauses(database, table, call),
  });
  return {
    ...catalogue,
    async readDetails(table, call) {
      // A view of a table that was dropped has no columns, and asking about it fails.
      if (table.columns.length === 0) return { indexes: [], columns: new Map() };
      const details = (await catalogue.readDetails?.(table, call)) as TableDetails;
      // A view can take any time to give its first row.
      return table.kind === 'table'
        ? { ...details, rowEstimate: await rowEstimate(database, table, call) }
        : details;
    },
    schemaVersion: (call) => readVersions(database, call),
    // Any column can hold a value of any type.
    truncate: (column, length) =>
      `CASE typeof(${column}) WHEN 'text' THEN substr(${column}, 1, ${length}) WHEN 'blob' THEN zeroblob(${length} / 5) ELSE ${column} END`,
    spell: (name) =>
      /^[a-z_]\w*$/i.test(name) && !RESERVED.has(name.toLowerCase()) ? name : quoteName(name),
    unknownName: [
      /no such table: (?<table>.+) \(\d+\)/,
      /(?:no such column:|has no column named) (?<column>.+?)(?: - should this.*)? \(\d+\)/,
    ],
    explain: (statement, call, { analyze }) => explain(database, statement, call, analyze),
    async checkStatement(statement, call) {
      // A pragma acts while it is compiled.
      if (
        /^(SELECT|WITH|VALUES|INSERT|REPLACE|UPDATE|DELETE)$/.test(
          firstKeyword(statement.text, database.dialect),
        )
      )
        await database.execute(
          { ...statement, text: `EXPLAIN QUERY PLAN ${statement.text}` },
          { ...call, access: 'read' },
        );
    },
  };
}

/** `PRAGMA data_version` means something on one connection only, so the files stand for the rows. */
async function readVersions(database: SqlDatabase, call: Call): Promise<Versions> {
  const [{ schema_version, file } = {}] = await catalogueRows(database, versions, [], call);
  const [main, log] = await Promise.all(
    [`${file}`, `${file}-wal`].map((path) => stat(path).catch(() => undefined)),
  );
  const changedAt = Math.max(main?.ctimeMs ?? Infinity, log?.ctimeMs ?? 0);
  const data = Date.now() - changedAt > SETTLED_MS ? `${main?.ino} ${changedAt}` : undefined;
  // A file that takes this one's place can have the same count of schema changes.
  return { schema: `${main?.ino} ${main?.birthtimeMs} ${schema_version}`, data };
}
