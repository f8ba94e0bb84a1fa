import { capability } from '../../core/source.js';
import type { SqliteDatabase } from './database.js';

export const SQLITE = capability<SqliteDatabase>('sqlite');
