import type { ModuleEntry } from './entry.js';

export const SQL_ENGINES: readonly ModuleEntry[] = [
  [/^postgres/, () => import('../../sources/postgres/index.js')],
  [/^sqlite/, () => import('../../sources/sqlite/index.js')],
];
