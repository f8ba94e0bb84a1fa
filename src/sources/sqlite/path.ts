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
