import { resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';

/** The file that a source's `database` names. */
export function databasePath(database: string): string {
  return resolve(
    database.startsWith('file:')
      ? percentDecode(database.replace(/^file:(\/\/(?=\/))?|\?.*$/g, ''))
      : database,
  );
}

/** The file that a `database` setting names, or undefined for one in memory. */
export function sqlitePath(database: string): string | undefined {
  return /^(file:)?:memory:|[?&]mode=memory/.test(database) ? undefined : databasePath(database);
}
