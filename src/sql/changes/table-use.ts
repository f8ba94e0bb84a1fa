import type { TableUse } from '../../core/table-use.js';
import type { ChangeTracking, TableDiff } from './model.js';

/** The changed tables for the audit log, named as it names a statement's own. */
export function writtenTables({ hasOneSchema }: ChangeTracking, diffs: readonly TableDiff[]): TableUse {
  return {
    read: [],
    written: diffs.map(({ table: { schema, name } }) => (hasOneSchema ? name : `${schema}.${name}`)),
  };
}
