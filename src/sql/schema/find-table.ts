import pLimit from 'p-limit';
import type { Call } from '../../core/call.js';
import { concealmentOf } from '../access/concealment.js';
import type { SqlDatabase } from '../database.js';
import { ifUnanswerable } from '../errors.js';
import { semanticModelOf } from '../metrics/model.js';
import { lookUpInSchema, type SchemaState, viewOf, withNamedSchemas } from './current.js';
import { hasUndeclaredKey } from './inferred-keys.js';
import type { Introspection, Table, TableDetails } from './model.js';
import { listed, oneLine } from './text.js';
import { bareName, type SchemaView } from './view.js';

export interface FoundTable {
  /** It holds at least the table and those that it joins. */
  readonly view: SchemaView;
  readonly table: Table;
  /** Undefined unless it came with the table; see `detailsOf`. */
  readonly details?: TableDetails;
  readonly dataVersion: string | undefined;
}

const NO_DETAILS: TableDetails = { indexes: [], columns: new Map() };
/** Tables are read side by side, each perhaps on a connection of its own. */
const AT_ONCE = 4;
const PLAIN_NAME = /^(?:(?<schema>"[^".\0]+"|[^".\0]+)\.)?(?<name>"[^".\0]+"|[^".\0]+)$/;

/** For each name, the one table that it means, or a sentence that says why there is none. */
export async function findTables(
  database: SqlDatabase,
  names: readonly string[],
  call: Call,
): Promise<(FoundTable | string)[]> {
  const introspection = await database.introspection();
  const exact = await sideBySide(names, (name) => exactly(name, database, introspection, call));
  if (exact.every((found) => found !== undefined)) return exact;
  const lookUp = async ({ view: own, dataVersion }: SchemaState): Promise<(FoundTable | string)[]> => {
    const view = await withNamedSchemas(own, names.join(), database, call);
    return names.map((written, at) => {
      const tables = view.find(written);
      const [table] = tables;
      return (
        exact[at] ??
        (table && tables.length === 1 ? { view, table, dataVersion } : fault(view, written, tables))
      );
    });
  };
  return lookUpInSchema(database, call, lookUp, (all) => all.some((found) => typeof found === 'string'));
}

export async function detailsOf(
  database: SqlDatabase,
  found: readonly FoundTable[],
  call: Call,
): Promise<TableDetails[]> {
  const introspection = await database.introspection();
  return sideBySide(
    found,
    async ({ table, details }) => details ?? (await introspection.readDetails?.(table, call)) ?? NO_DETAILS,
  );
}

function sideBySide<Item, Result>(
  items: readonly Item[],
  read: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const limit = pLimit(AT_ONCE);
  return Promise.all(items.map((item) => limit(read, item)));
}

async function exactly(
  written: string,
  database: SqlDatabase,
  introspection: Introspection,
  call: Call,
): Promise<FoundTable | undefined> {
  const { schema, name } = PLAIN_NAME.exec(written)?.groups ?? {};
  // A semantic model's relationships lead to tables that a reading of one would lack.
  if (name === undefined || semanticModelOf(database)) return undefined;
  // So does what is concealed.
  if (!concealmentOf(database, call).isEmpty) return undefined;
  const wanted = { schema: schema && bareName(schema), name: bareName(name) };
  const reading = await introspection.readTable?.(wanted, call).catch(ifUnanswerable);
  if (!reading) return undefined;
  // What such a column refers to can be inferred only from the whole schema.
  if (hasUndeclaredKey(reading.table)) return undefined;
  const { table, tables, details, dataVersion } = reading;
  return {
    view: await viewOf({ tables, routines: [] }, database, introspection, call),
    table,
    details,
    dataVersion,
  };
}

function fault(view: SchemaView, name: string, candidates: readonly Table[]): string {
  const ambiguous = candidates.length > 0;
  const others = (ambiguous ? candidates : view.nearestTables(name, 3)).map(
    (table) => view.nameOf(table) + (table.partitions ? ' (which stands for its partitions)' : ''),
  );
  if (ambiguous) return `Several tables are called ${name}: ${listed(others, 10)}.`;
  return `There is no table ${oneLine(name, 200)}.${others.length > 0 ? ` Nearest: ${others.join(', ')}.` : ''}`;
}
