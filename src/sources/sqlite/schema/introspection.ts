import type { SqlDatabase } from '../../../sql/database.js';
import type { Introspection } from '../../../sql/schema/model.js';

export function introspect(_database: SqlDatabase): Introspection {
  return {};
}
