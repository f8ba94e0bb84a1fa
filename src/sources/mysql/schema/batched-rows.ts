import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Call } from '../../../core/call.js';
import type { Rows } from '../../../core/result.js';
import { ifUnanswerable } from '../../../sql/errors.js';
import { asCatalogueRows, catalogueCall, statementRows } from '../../../sql/schema/catalogue.js';
import type { CatalogueRow } from '../../../sql/schema/catalogue-rows.js';
import type { SqlStatement } from '../../../sql/statement.js';
import type { MysqlSource } from '../capability.js';

interface Batch {
  readonly statements: SqlStatement[];
  readonly results: Promise<readonly (Rows | undefined)[] | undefined>;
}

/** A call has one source. */
const unsent = new WeakMap<Call, Batch>();

/** Reads the catalogue in one round trip with whatever else the call asks of it before the event loop turns. */
export async function batchedRows(
  database: MysqlSource,
  statement: SqlStatement,
  call: Call,
): Promise<CatalogueRow[]> {
  const batch = database.flavor.fullCatalogue ? (unsent.get(call) ?? startBatch(database, call)) : undefined;
  const place = (batch?.statements.push(statement) ?? 0) - 1;
  const rows = (await batch?.results)?.[place];
  // One that failed runs again alone, for its error.
  return rows ? asCatalogueRows(rows) : statementRows(database, statement, call);
}

function startBatch(database: MysqlSource, call: Call): Batch {
  const statements: SqlStatement[] = [];
  const results = nextTurn().then(() => {
    unsent.delete(call);
    return database.readEach(statements, catalogueCall(call)).catch(ifUnanswerable);
  });
  unsent.set(call, { statements, results });
  return { statements, results };
}
