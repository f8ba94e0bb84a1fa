import type { Rows } from '../../core/result.js';
import { capability } from '../../core/source.js';
import type { SqlDatabase, Work } from '../../sql/database.js';
import type { SqlStatement } from '../../sql/statement.js';
import type { Flavor } from './flavor.js';

/** What tools and catalogue readers may ask of a MySQL-compatible database. */
export interface MysqlSource extends SqlDatabase {
  readonly flavor: Flavor;
  /** Has the server compile a statement without running it. */
  compile(statement: SqlStatement, work: Work): Promise<void>;
  /** Runs several reads of Sluice's own in one round trip. */
  readAll(statements: readonly SqlStatement[], work: Work): Promise<Rows[]>;
  /** The same, with undefined for each that fails. */
  readEach(statements: readonly SqlStatement[], work: Work): Promise<(Rows | undefined)[]>;
  isMariadb(): Promise<boolean>;
}

export const MYSQL = capability<MysqlSource>('mysql');
export const TIDB = capability<MysqlSource>('tidb');
export const OCEANBASE = capability<MysqlSource>('oceanbase');
export const SINGLESTORE = capability<MysqlSource>('singlestore');
export const MINDSDB = capability<MysqlSource>('mindsdb');
/** A MySQL or MariaDB server itself, with its performance_schema. */
export const MYSQL_SERVER = capability<MysqlSource>('mysql-server');
