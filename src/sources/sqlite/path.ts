import { resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';

/** The file that a source's `database` names, or undefined for one in memory. */
export function sqlitePath(database: string): string | undefined {
  if (/^(file:)?:memory:|[?&]mode=memory/.test(database)) return undefined;
  return resolve(
    database.startsWith('file:')
      ? percentDecode(database.replace(/^file:(\/\/(?=\/))?|\?.*$/g, ''))
      : database,
  );
}
