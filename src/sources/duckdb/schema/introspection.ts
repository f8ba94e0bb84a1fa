import { join } from 'node:path';
import type { Call } from '../../../core/call.js';
import { SqlError } from '../../../sql/errors.js';
import { explainAsText } from '../../../sql/explain-as-text.js';
import { catalogueRows, introspectWith } from '../../../sql/schema/catalogue.js';
import type { Introspection, Schema, Table, TableDetails } from '../../../sql/schema/model.js';
import { spell } from '../../postgres/schema/spelling.js';
import type { DuckdbDatabase } from '../database.js';
import { literal } from '../store.js';
import columns from './columns.sql';
import details from './details.sql';
import files from './files.sql';
import indexes from './indexes.sql';
import keys from './keys.sql';
import tables from './tables.sql';

export function introspect(database: DuckdbDatabase, folders: readonly string[]): Introspection {
  const catalogue = introspectWith(database, { tables, columns, keys, indexes, details });
  return {
    async readSchema(call) {
      const schema = (await catalogue.readSchema?.(call)) as Schema;
      const inFolders = await Promise.all(folders.map((folder) => filesIn(database, folder, call)));
      return { ...schema, tables: [...schema.tables, ...inFolders.flat()] };
    },
    readDetails: async (table, call) =>
      table.kind === 'file'
        ? { indexes: [], columns: new Map() }
        : ((await catalogue.readDetails?.(table, call)) as TableDetails),
    spell,
    explain: explainAsText(database),
    checkStatement: (statement, call) => database.compile(statement, call),
  };
}

/** A query names a file as it does a table, so each is listed as one. */
async function filesIn(database: DuckdbDatabase, folder: string, call: Call): Promise<Table[]> {
  const found: Table[] = [];
  for (const { file } of await catalogueRows(database, files, [join(folder, '**')], call)) {
    const name = String(file);
    try {
      const described = await catalogueRows(database, `DESCRIBE FROM ${literal(name)}`, [], call);
      const own = described.map((row) => ({ name: String(row.column_name), type: String(row.column_type) }));
      found.push({ name, kind: 'file', unqualified: true, columns: own });
    } catch (error) {
      // A file that the engine cannot read is no table.
      if (!(error instanceof SqlError)) throw error;
    }
  }
  return found;
}
