import { capability } from '../../core/source.js';
import type { MysqlDatabase } from './database.js';

export const MYSQL = capability<MysqlDatabase>('mysql');
export const TIDB = capability<MysqlDatabase>('tidb');
export const OCEANBASE = capability<MysqlDatabase>('oceanbase');
export const SINGLESTORE = capability<MysqlDatabase>('singlestore');
export const MINDSDB = capability<MysqlDatabase>('mindsdb');
/** A MySQL or MariaDB server itself, with its performance_schema. */
export const MYSQL_SERVER = capability<MysqlDatabase>('mysql-server');
