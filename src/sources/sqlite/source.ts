import * as v from 'valibot';
import { count, described, text } from '../../core/fields.js';
import { defineSource } from '../../core/source.js';
import { filePathOf } from '../../net/connection-strings/file-path.js';
import { ALL_RESTRICTIONS, checkConfinement, confiningField, guardFields } from '../../sql/access/fields.js';
import { sqlSourceFields } from '../../sql/connection/source-fields.js';
import { SQL } from '../../sql/database.js';
import { ownPath } from '../../util/own-paths.js';
import { SQLITE } from './capability.js';
import { sqlitePath } from './path.js';

export const sqlite = defineSource({
  type: 'sqlite',
  summary: 'A SQLite database file.',
  testedOn: 'SQLite 3.53, embedded.',
  readOnlyBy: "A query-only connection, and SQLite's authorizer.",
  features: { copiedBy: 'file', enforces: ALL_RESTRICTIONS },
  connectsEarly: () => true,
  provides: [SQLITE, SQL],
  config: {
    database: described(text(), 'A path from the working directory, a file: URI, or :memory:.'),
    foreignKeys: described(
      v.optional(v.boolean()),
      "Enforce foreign keys. If unset, they hold for the model's writes, and not for fixed tools.",
    ),
    maxConnections: described(v.optional(count(1, 64), 4), 'The most processes that read at once.'),
    ...sqlSourceFields,
    ...guardFields,
  },
  dsn: { schemes: ['sqlite'], toConfig: (dsn) => ({ database: filePathOf(dsn) }) },
  check(config, report) {
    checkConfinement(config, confiningField(config), report);
    const path = sqlitePath(config.database);
    if (path) for (const suffix of ['', '-journal', '-wal', '-shm']) ownPath(path + suffix);
  },
  async open(config) {
    const { SqliteDatabase } = await import('./database.js');
    const pragma = /_pragma=foreign_keys[(=](\w+)/i.exec(config.database)?.[1];
    const foreignKeys = config.foreignKeys ?? (pragma ? /^(1|on|true)$/i.test(pragma) : undefined);
    return new SqliteDatabase({ ...config, foreignKeys });
  },
});
