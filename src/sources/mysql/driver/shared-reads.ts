import type { Rows } from '../../../core/result.js';
import { SharedTrips } from '../../../net/shared-trips.js';
import type { Work } from '../../../sql/database.js';
import type { SqlExecutor } from '../../../sql/executor.js';
import { OWN_ROWS } from '../../../sql/own-read.js';
import { operatorStatement, type SqlStatement } from '../../../sql/statement.js';
import { BoundedCache } from '../../../util/bounded-cache.js';
import type { MysqlConnection } from './connection.js';
import { tablesOfPlainQuery } from './plain-query.js';
import type { Batched } from './request.js';

interface PlainQuery {
  /** For each table, a statement whose first column is `Table` unless it is a view. */
  readonly probes: readonly Batched[];
  /** Until when its calls go alone, since a group of them had to run again. */
  aloneUntil: number;
}

interface Read {
  readonly statement: SqlStatement;
  readonly work: Work;
  readonly query: PlainQuery;
}

const MAX_QUERIES = 1000;
const ALONE_MILLISECONDS = 5000;
const BEGIN: Batched = operatorStatement('START TRANSACTION READ ONLY');

/**
 * The shortcut for calls of an operator's plain query that arrive together: they share one check of the session and
 * one reset, which cost the server more than a lookup does. Each is still prepared afresh.
 *
 * Only a view could carry anything from one to the next. Their transaction locks its tables' definitions, so the
 * probes at its end show what the queries met. If that was a view, the rows are dropped and each call runs alone.
 */
export class SharedReads {
  readonly #queries = new BoundedCache<string, PlainQuery | null>(MAX_QUERIES);
  readonly #trips: SharedTrips<Read>;

  constructor(
    database: SqlExecutor<MysqlConnection>,
    private readonly runAlone: (statement: SqlStatement, work: Work) => Promise<Rows>,
  ) {
    this.#trips = new SharedTrips<Read>({
      alone: ({ statement, work }) => runAlone(statement, work),
      together(reads, cancellation) {
        const work = { ...(reads[0] as Read).work, cancellation };
        return database.withConnection(work, (connection) => readTogether(connection, reads, work), {
          leavesState: true,
        });
      },
    });
  }

  run(statement: SqlStatement, work: Work): Promise<Rows> {
    const { text, author, reusable, builtIn, companions } = statement;
    const isFixed = author === 'operator' && reusable && !builtIn && !companions && !work.limits.drain;
    const query = isFixed ? this.#queries.obtain(text, () => plainQueryOf(text)) : undefined;
    return query && query.aloneUntil < performance.now()
      ? this.#trips.run(text, { statement, work, query })
      : this.runAlone(statement, work);
  }
}

function plainQueryOf(text: string): PlainQuery | null {
  const probes = tablesOfPlainQuery(text)?.map((table) => ({
    ...operatorStatement(`SHOW CREATE TABLE ${table}`),
    rows: OWN_ROWS,
  }));
  return probes ? { probes, aloneUntil: 0 } : null;
}

async function readTogether(
  connection: MysqlConnection,
  reads: readonly Read[],
  work: Work,
): Promise<Rows[] | undefined> {
  const { query } = reads[0] as Read;
  const { isDirect, sqlModes } = connection.session;
  const statements = [
    BEGIN,
    ...reads.map((read) => ({ ...read.statement, rows: read.work })),
    ...query.probes,
  ];
  // In Oracle's mode, a bare name can be a sequence's or a function's.
  const results = isDirect && !sqlModes.includes('ORACLE') ? await connection.readEach(statements, work) : [];
  // What a warning says, and the instant of a TIMESTAMP in local time, take more steps.
  const rows = results.flatMap((result) =>
    result && result.reply.warnings === 0 && !result.reader.hasLocalTimestamp ? result.reader.finish(0) : [],
  );
  const metTablesOnly = rows.slice(reads.length + 1).every(({ columns }) => columns?.[0] === 'Table');
  if (rows.length === statements.length && metTablesOnly && connection.usable)
    return rows.slice(1, reads.length + 1);
  query.aloneUntil = performance.now() + ALONE_MILLISECONDS;
  return undefined;
}
