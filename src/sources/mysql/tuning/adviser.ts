import type { Call } from '../../../core/call.js';
import { AgentError, ArgumentError } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import { analyze, type Relation } from '../../../sql/analysis/index.js';
import { ifUnanswerable } from '../../../sql/errors.js';
import { catalogueRows } from '../../../sql/schema/catalogue.js';
import { currentSchema } from '../../../sql/schema/current.js';
import type { SchemaView } from '../../../sql/schema/view.js';
import {
  type AdviceRequest,
  adviseIndexes,
  givenQueries,
  type Query,
  searchDeadline,
} from '../../../sql/tuning/advice.js';
import type { Subject, TableUse } from '../../../sql/tuning/search.js';
import type { MysqlSource } from '../capability.js';
import { Catalogue, tableOf } from './catalogue.js';
import { Block, type SizedTable } from './cost.js';
import workload from './sql/workload.sql';

/** In rows read. */
const MIN_SAVING = 1000;
const SAMPLE_ROWS = 10_000;
/** The share of the rows that one value of a column is taken to have, where no sample may be read. */
const USUAL_SHARE = 0.1;
const SHOWN_CHARACTERS = 300;

export async function advise(database: MysqlSource, request: AdviceRequest, call: Call): Promise<Rows> {
  const deadline = searchDeadline(call);
  const catalogue = new Catalogue(database, call);
  const queries =
    request.queries.length > 0
      ? givenQueries(request.queries)
      : await recordedQueries(catalogue, request.max_queries);
  const [schema, stored, tableRows] = await Promise.all([
    currentSchema(database, call),
    catalogue.indexes(),
    catalogue.tables(),
  ]);
  const indexes = stored.filter(({ isPlain }) => isPlain);
  const tables = new Map(
    tableRows.map((row): [string, SizedTable] => {
      const [table, rows] = [tableOf(row), Number(row.table_rows ?? 0)];
      const own = indexes
        .filter((index) => index.table === table)
        .map(({ keys }) => keys.map((key) => key.replace(/(\(\d+\))?( DESC)?$/, '')));
      return [table, { table, rows, indexes: own, shareOf: sampler(database, table, rows, call) }];
    }),
  );
  return adviseIndexes(
    {
      queries,
      deadline,
      minSaving: MIN_SAVING,
      study: ({ text }) => study(text, database, schema, tables),
      describe: ({ on, keys }) => ({
        definition: `ALTER TABLE ${on.table} ADD INDEX (${keys.join(', ')}), LOCK = NONE;`,
      }),
    },
    request,
    call,
  );
}

async function recordedQueries(catalogue: Catalogue, limit: number): Promise<Query[]> {
  const rows = await catalogue.rows(workload, { limit });
  if (rows.length === 0)
    throw new AgentError(
      "performance_schema is off, or has recorded no statement to tune in the source's database. Pass queries instead.",
    );
  return rows.map(({ text, calls, milliseconds }) => ({
    // A digest shortens lists of values.
    text: String(text).replaceAll('(...)', '(?)').replaceAll(', ...', ', ?'),
    shown: String(text).slice(0, SHOWN_CHARACTERS),
    calls: Number(calls),
    milliseconds: Number(milliseconds),
  }));
}

/** The query is only read by Sluice's own parser, and never sent to the server. */
async function study(
  text: string,
  { dialect }: MysqlSource,
  schema: SchemaView,
  tables: ReadonlyMap<string, SizedTable>,
): Promise<Omit<Subject, 'weight'>> {
  const analysis = await analyze(text, dialect, schema);
  if (analysis.kind === 'unknown')
    throw new ArgumentError(`the statement could not be read: ${analysis.reason}`);
  if (analysis.kind === 'ddl') throw new ArgumentError('only queries and data changes can be tuned.');
  if (analysis.unresolved.length > 0)
    throw new ArgumentError(`the statement names what is not known: ${analysis.unresolved.join(', ')}.`);
  const sized = ({ reference }: Relation): SizedTable | undefined =>
    reference?.table &&
    tables.get(tableOf({ table_schema: reference.table.schema, table_name: reference.table.name }));
  const blocks = [analysis, ...analysis.views.values()]
    .flatMap(({ selects }) => selects)
    .map((select) => new Block(select, sized));
  const uses = new Map<string, TableUse>();
  for (const { table, conditions, order } of blocks.flatMap(({ accesses }) => accesses)) {
    const keys = [...(uses.get(table.table)?.keys ?? []), ...conditions.map(({ key }) => key), ...order];
    uses.set(table.table, { ...table, keys: new Set(keys) });
  }
  return {
    uses,
    async costWith(indexes) {
      let cost = 0;
      for (const block of blocks) cost += await block.cost(indexes);
      return Math.round(cost);
    },
  };
}

/** Counts distinct values among a table's first rows. */
function sampler(database: MysqlSource, table: string, rows: number, call: Call): SizedTable['shareOf'] {
  const shares = new Map<string, Promise<number>>();
  async function measure(keys: readonly string[]): Promise<number> {
    const sample = `(SELECT ${keys} FROM ${table} AS sluice_sample LIMIT ${SAMPLE_ROWS})`;
    const sql = `SELECT SUM(n) AS sampled, COUNT(*) AS kinds FROM (SELECT COUNT(*) AS n FROM ${sample} s GROUP BY ${keys}) g`;
    const [found] =
      (database.mayProfile && (await catalogueRows(database, sql, [], call).catch(ifUnanswerable))) || [];
    if (!found?.sampled) return USUAL_SHARE ** keys.length;
    const [sampled, kinds] = [Number(found.sampled), Number(found.kinds)];
    // Values that seldom repeat are taken to grow in number with the table, and others to have all been seen.
    return kinds > sampled / 10 ? sampled / kinds / Math.max(rows, sampled) : 1 / kinds;
  }
  return async (keys) => {
    if (keys.length === 0) return 1;
    const name = [...keys].sort().join();
    if (!shares.has(name)) shares.set(name, measure(keys));
    return shares.get(name) as Promise<number>;
  };
}
