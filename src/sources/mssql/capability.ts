import { capability } from '../../core/source.js';
import type { SqlDatabase } from '../../sql/database.js';

export const MSSQL = capability<SqlDatabase>('mssql');
