import type { Dialect } from '../dialect.js';
import type { SchemaView } from '../schema/view.js';
import type { Analysis, UnknownStatement } from './model.js';
import { loadParser } from './reader/parser.js';
import { readStatement } from './reader/statement.js';

export { columnUses, originsOf, passedOn, soleOrigins } from './lineage.js';
export type * from './model.js';
export * from './walk.js';

/**
 * Reads one statement, and resolves its names against the schema if one is given. It runs nothing. What it
 * cannot read, valid or not, is `unknown`. The parser is not the engine's, so no guard may rest on this.
 *
 * Import this module lazily. Its first use loads the parser.
 *
 * @example
 * const analysis = await analyze('SELECT sum(total) FROM orders', database.dialect, schema);
 * if (analysis.kind !== 'unknown') console.log(analysis.tablesRead.map(({ name }) => name));
 */
export async function analyze(
  text: string,
  dialect: Dialect,
  schema?: SchemaView,
): Promise<Analysis | UnknownStatement> {
  return readStatement(text, dialect, schema, await loadParser());
}
