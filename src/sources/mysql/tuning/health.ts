import type { Call } from '../../../core/call.js';
import { bySeverity, type CheckResult, type Finding } from '../../../sql/tuning/health.js';
import type { MysqlSource } from '../capability.js';
import { backticked } from '../dialect.js';
import { Catalogue, type StoredIndex, tableOf } from './catalogue.js';
import type { CheckName } from './check-names.js';
import counters from './sql/counters.sql';
import foreignKeys from './sql/foreign-keys.sql';
import longTransactions from './sql/long-transactions.sql';
import unreadIndexes from './sql/unread-indexes.sql';

const MEGABYTE = 1024 * 1024;
const MIN_FREE_BYTES = 100 * MEGABYTE;
const MIN_FREE_SHARE = 0.3;
const LONG_SECONDS = 300;
const CRITICAL_SECONDS = 3600;
/** A cache that has served fewer reads than this is still filling. */
const MIN_CACHE_READS = 1_000_000;
const MIN_HIT_SHARE = 0.99;
const INTEGER_BITS: Readonly<Record<string, number>> = {
  tinyint: 8,
  smallint: 16,
  mediumint: 24,
  int: 32,
  bigint: 64,
};

const percent = (share: number): string => `${Math.floor(100 * share)}%`;
const dropIndex = ({ table, name }: StoredIndex): Pick<Finding, 'object' | 'fix'> => ({
  object: `${table}.${backticked(name)}`,
  fix: `ALTER TABLE ${table} DROP INDEX ${backticked(name)};`,
});

function whenNearlyFull(share: number, finding: Omit<Finding, 'severity'>): Finding[] {
  return share >= 0.75 ? [{ severity: share >= 0.9 ? 'critical' : 'warning', ...finding }] : [];
}

/** The server's status and settings of these names, in lower case. */
async function figures(catalogue: Catalogue, ...names: string[]): Promise<Record<string, string>> {
  const among = `WHERE Variable_name IN ('${names.join("', '")}')`;
  const rows = (
    await Promise.all(['STATUS', 'VARIABLES'].map((kind) => catalogue.rows(`SHOW GLOBAL ${kind} ${among}`)))
  ).flat();
  return Object.fromEntries(rows.map((row) => [String(row.variable_name).toLowerCase(), String(row.value)]));
}

/** Whether `other` serves every query that `index` does, and enforces as much. Of two equals, the first by name stays. */
function makesNeedless(other: StoredIndex, index: StoredIndex): boolean {
  if (other === index || index.name === 'PRIMARY' || !index.isPlain || !other.isPlain) return false;
  if (!index.keys.every((key, at) => other.keys[at] === key)) return false;
  if (other.keys.length > index.keys.length) return !index.unique;
  return other.unique === index.unique ? other.name === 'PRIMARY' || other.name < index.name : other.unique;
}

const CHECKS: Record<CheckName, (catalogue: Catalogue) => Promise<Finding[]>> = {
  async unused_indexes(catalogue) {
    const reading = Promise.all([
      catalogue.rows(unreadIndexes),
      catalogue.rows(foreignKeys),
      catalogue.indexes(),
    ]);
    // Where the server counts nothing, these need not succeed.
    reading.catch(() => {});
    const { performance_schema, uptime } = await figures(catalogue, 'performance_schema', 'Uptime');
    if (performance_schema !== 'ON')
      return [
        {
          severity: 'unknown',
          finding: 'The server counts no use of indexes.',
          fix: 'Start it with performance_schema=ON.',
        },
      ];
    const [unreadRows, keyRows, indexes] = await reading;
    const unread = new Set(unreadRows.map((row) => `${tableOf(row)} ${row.index_name}`));
    // InnoDB needs an index at each end of a foreign key.
    const needed = new Set(keyRows.map((row) => `${tableOf(row)} ${backticked(row.column_name)}`));
    const hours = Math.floor(Number(uptime) / 3600);
    return indexes
      .filter(
        ({ table, name, unique, keys, isPlain }) =>
          isPlain && !unique && unread.has(`${table} ${name}`) && !needed.has(`${table} ${keys[0]}`),
      )
      .map((index) => ({
        severity: hours >= 7 * 24 ? 'warning' : 'info',
        finding: `Not read since the server started, ${hours} hours ago, or since its table was altered. It slows writes. Replicas count their own reads.`,
        ...dropIndex(index),
      }));
  },

  async duplicate_indexes(catalogue) {
    const byTable = new Map<string, StoredIndex[]>();
    for (const index of await catalogue.indexes())
      byTable.set(index.table, [...(byTable.get(index.table) ?? []), index]);
    return [...byTable.values()].flatMap((indexes) =>
      indexes.flatMap((index): Finding[] => {
        const other = indexes.find((each) => makesNeedless(each, index));
        if (!other) return [];
        return [
          {
            severity: 'warning',
            finding: `${backticked(other.name)} starts with the same keys, so this one only slows writes.`,
            ...dropIndex(index),
          },
        ];
      }),
    );
  },

  async primary_keys(catalogue) {
    const [indexes, tables] = await Promise.all([catalogue.indexes(), catalogue.tables()]);
    const keyed = new Set(indexes.filter(({ name }) => name === 'PRIMARY').map(({ table }) => table));
    return tables
      .map(tableOf)
      .filter((table) => !keyed.has(table))
      .map((table) => ({
        severity: 'warning',
        object: table,
        finding: 'It has no primary key, so a replica may scan it for each changed row.',
        fix: `ALTER TABLE ${table} ADD PRIMARY KEY (…); -- rewrites the table`,
      }));
  },

  async storage_engines(catalogue) {
    return (await catalogue.tables())
      .filter(({ engine }) => engine === 'MyISAM' || engine === 'Aria')
      .map((row) => ({
        severity: 'warning',
        object: tableOf(row),
        finding: `${row.engine} has no transactions, so a failed write stays half done.`,
        fix: `ALTER TABLE ${tableOf(row)} ENGINE = InnoDB; -- rewrites the table`,
      }));
  },

  async bloat(catalogue) {
    return (await catalogue.tables()).flatMap((row): Finding[] => {
      const [free, used] = [Number(row.data_free ?? 0), Number(row.bytes ?? 0)];
      if (free < MIN_FREE_BYTES || free < MIN_FREE_SHARE * (free + used)) return [];
      return [
        {
          severity: 'info',
          object: tableOf(row),
          finding: `Its tablespace has ${Math.round(free / MEGABYTE)} MB free, beside its own ${Math.round(used / MEGABYTE)} MB.`,
          fix: `OPTIMIZE TABLE ${tableOf(row)}; -- rewrites the table, and frees space only if it has a file of its own`,
        },
      ];
    });
  },

  async auto_increment(catalogue) {
    const [tables, columns] = await Promise.all([catalogue.tables(), catalogue.rows(counters)]);
    const next = new Map(tables.map((row) => [tableOf(row), Number(row.auto_increment ?? 0)]));
    return columns.flatMap((row) => {
      const bits = INTEGER_BITS[String(row.data_type)];
      if (!bits) return [];
      const last = 2n ** BigInt(String(row.column_type).includes('unsigned') ? bits : bits - 1) - 1n;
      const share = ((next.get(tableOf(row)) ?? 0) - 1) / Number(last);
      return whenNearlyFull(share, {
        object: `${tableOf(row)}.${backticked(row.column_name)}`,
        finding: `${percent(share)} of its values are used; inserts fail after ${last}.`,
        fix: `ALTER TABLE ${tableOf(row)} MODIFY ${backticked(row.column_name)} BIGINT UNSIGNED NOT NULL AUTO_INCREMENT; -- rewrites the table; widen the columns that refer to it too`,
      });
    });
  },

  async long_transactions(catalogue) {
    return (await catalogue.rows(longTransactions))
      .filter(({ seconds }) => Number(seconds) >= LONG_SECONDS)
      .map(({ id, seconds, changed }) => ({
        severity: Number(seconds) >= CRITICAL_SECONDS ? 'critical' : 'warning',
        object: `connection ${id}`,
        finding: `Its transaction has been open for ${Math.floor(Number(seconds) / 60)} minutes and has changed ${changed} rows. It holds its locks, and keeps old row versions from being purged.`,
        fix: `KILL ${id}; -- rolls it back`,
      }));
  },

  async connections(catalogue) {
    const { threads_connected: open, max_connections: max } = await figures(
      catalogue,
      'Threads_connected',
      'max_connections',
    );
    return whenNearlyFull(Number(open) / Number(max), {
      finding: `${open} of ${max} connections are in use.`,
      fix: "Shrink the clients' pools, or raise max_connections.",
    });
  },

  async cache(catalogue) {
    const found = await figures(catalogue, 'Innodb_buffer_pool_reads', 'Innodb_buffer_pool_read_requests');
    const reads = Number(found.innodb_buffer_pool_read_requests);
    const hits = 1 - Number(found.innodb_buffer_pool_reads) / reads;
    if (!(reads >= MIN_CACHE_READS && hits < MIN_HIT_SHARE)) return [];
    return [
      {
        severity: 'warning',
        finding: `The buffer pool has served ${percent(hits)} of page reads.`,
        fix: 'Raise innodb_buffer_pool_size, or index the queries that scan most.',
      },
    ];
  },

  /** MariaDB keeps the older names of the columns. */
  async replication(catalogue) {
    return (await catalogue.rows('SHOW REPLICA STATUS')).flatMap((row): Finding[] => {
      const object = `replication from ${row.source_host ?? row.master_host}`;
      const threads = [
        row.replica_io_running ?? row.slave_io_running,
        row.replica_sql_running ?? row.slave_sql_running,
      ];
      const lag =
        Number(row.seconds_behind_source ?? row.seconds_behind_master ?? 0) - Number(row.sql_delay ?? 0);
      // The text of its error may quote rows.
      const error = Number(row.last_io_errno) || Number(row.last_sql_errno);
      if (threads.some((running) => running !== 'Yes'))
        return [
          {
            severity: 'critical',
            object,
            finding: `It is not running${error ? `, after error ${error}` : ''}.`,
            fix: 'Read SHOW REPLICA STATUS, remove the cause, and START REPLICA.',
          },
        ];
      return lag >= LONG_SECONDS
        ? [
            {
              severity: 'warning',
              object,
              finding: `It is ${lag} seconds behind.`,
              fix: 'Look for long writes on the source, and tables without a primary key.',
            },
          ]
        : [];
    });
  },
};

export function checker(
  database: MysqlSource,
  limit: number,
  call: Call,
): (name: CheckName) => Promise<CheckResult> {
  const catalogue = new Catalogue(database, call);
  return async (name) => {
    const findings = (await CHECKS[name](catalogue)).sort(bySeverity);
    return { findings: findings.slice(0, limit), found: findings.length };
  };
}
