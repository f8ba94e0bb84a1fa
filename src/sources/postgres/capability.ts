import { capability } from '../../core/source.js';
import type { PostgresDatabase } from './database.js';

export const POSTGRES = capability<PostgresDatabase>('postgres');
