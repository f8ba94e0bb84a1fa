import type { Call } from '../../core/call.js';
import { ServerError } from '../../core/errors.js';
import { memoized } from '../../util/memoized.js';
import type { SqlDatabase } from '../database.js';
import { SqlError } from '../errors.js';
import { catalogueCall } from '../schema/catalogue.js';
import { confirmedExposure } from './catalogue/current.js';
import type { Exposure } from './catalogue/exposure.js';
import type { StoredRelation } from './catalogue/model.js';
import { qualified } from './engine.js';
import { unmatchedFault } from './refusals.js';
import { filterCondition, filterFault } from './rewrite/filters.js';

const compiledIn = memoized((_: Exposure) => new Set<StoredRelation>());

/**
 * Has the engine compile a table's filter by itself, once for each reading of the catalogue. Within a statement,
 * a column that the table lacks could be found in the model's own query, and so be given any value.
 */
export async function compileFilter(
  database: SqlDatabase,
  relation: StoredRelation,
  exposure: Exposure,
  call: Call,
): Promise<void> {
  const done = compiledIn(exposure);
  if (done.has(relation)) return;
  const { rules } = exposure;
  const condition = filterCondition(relation, exposure, true).join('');
  const text = `SELECT 1 FROM ${qualified(relation, rules)} AS ${rules.quoteName(relation.name)} WHERE ${condition} LIMIT 0`;
  // Where an operator's misspelt "name" is taken for a string, the model's is not.
  const statement = { text, values: [], author: 'model', reusable: false, exempt: 'all' } as const;
  await database.execute(statement, { ...catalogueCall(call), plainRead: false }).catch((error: unknown) => {
    if (!(error instanceof SqlError)) throw error;
    throw filterFault(
      relation.name,
      `is not valid: ${error.message.replace(/^.*?unable to execute query: |\n.*/gs, '')}`,
    );
  });
  done.add(relation);
}

/** For `check --connect`: each name that matches nothing, and each filter that the engine rejects. */
export async function restrictionFaults(database: SqlDatabase, call: Call): Promise<string[]> {
  const exposure = await confirmedExposure(database, undefined, call);
  const { relations } = exposure.catalogue;
  const faults: string[] = [];
  for (const entry of exposure.concealment.entries) {
    if (exposure.unmatched.includes(entry)) faults.push(unmatchedFault(entry));
    for (const relation of entry.field === 'rowFilters' ? relations.filter(entry.matchesTable) : []) {
      if (relation.kind === 'listing' || relation.kind === 'opaque') continue;
      await compileFilter(database, relation, exposure, call).catch((error: unknown) => {
        if (!(error instanceof ServerError) || error.code !== 'misconfigured') throw error;
        faults.push(error.message);
      });
    }
  }
  return faults;
}
