import { randomUUID } from 'node:crypto';
import * as v from 'valibot';
import { Cancellation } from '../../../core/cancellation.js';
import { AgentError, ArgumentError } from '../../../core/errors.js';
import { stringifyJson } from '../../../core/json.js';
import { RowWriter } from '../../../core/row-writer.js';
import { defineTool } from '../../../core/tool.js';
import { writeRefused } from '../../../sql/errors.js';
import { nameList } from '../catalog-search.js';
import { path } from '../paths.js';
import { GOOGLE_SQL, modelStatement, ownStatement } from '../statement.js';
import { BIGQUERY } from './source.js';

const TABLE_NAME = /^`?([\w:-]+(?:\.[\w:-]+){1,3})`?$/;
const INPUT = 'A table, as dataset.table or project.dataset.table, or a query.';

/** JSON's escapes all mean the same in GoogleSQL. */
const literal = (value: string | readonly string[]): string => JSON.stringify(value);

function inputQuery(input: string): string {
  const table = TABLE_NAME.exec(input.trim())?.[1];
  return table ? `SELECT * FROM \`${table}\`` : input.trimEnd().replace(/;$/, '');
}

const forecast = defineTool({
  type: 'bigquery-forecast',
  description: "Forecast a time series with BigQuery's built-in model.",
  needs: BIGQUERY,
  parameters: {
    history_data: { type: 'string', description: `The past values. ${INPUT}` },
    timestamp_col: { type: 'string', description: 'The column that holds the time.' },
    data_col: { type: 'string', description: 'The column to forecast.' },
    id_cols: nameList('The columns that tell one series from another.'),
    horizon: { type: 'integer', default: 10, description: 'How many steps to forecast.' },
  },
  writes: 'never',
  freeForm: true,
  run({ source, args, call }) {
    const options = [
      `data_col => ${literal(args.data_col)}`,
      `timestamp_col => ${literal(args.timestamp_col)}`,
      `horizon => ${args.horizon}`,
      ...(args.id_cols.length > 0 ? [`id_cols => ${literal(args.id_cols)}`] : []),
    ];
    const sql = `SELECT * FROM AI.FORECAST((${inputQuery(args.history_data)}\n), ${options.join(', ')})`;
    return source.query(modelStatement(sql, GOOGLE_SQL, call), call);
  },
});

const analyzeContribution = defineTool({
  type: 'bigquery-analyze-contribution',
  description: 'Find the segments that explain how a metric differs between a test set and a control set.',
  needs: BIGQUERY,
  parameters: {
    input_data: { type: 'string', description: `The test and control rows. ${INPUT}` },
    contribution_metric: {
      type: 'string',
      description: 'SUM(a), SUM(a)/SUM(b) or SUM(a)/COUNT(DISTINCT b), where a and b are columns.',
    },
    is_test_col: { type: 'string', description: 'The boolean column that is true for test rows.' },
    dimension_id_cols: {
      type: 'array',
      items: { type: 'string' },
      required: false,
      description: 'The columns to segment by.',
    },
    top_k_insights_by_apriori_support: { type: 'integer', default: 30, description: 'The most segments.' },
    pruning_method: {
      type: 'string',
      default: 'PRUNE_REDUNDANT_INSIGHTS',
      description: 'PRUNE_REDUNDANT_INSIGHTS or NO_PRUNING.',
    },
  },
  writes: 'never',
  freeForm: true,
  run: ({ source, args, call }) =>
    source.inSession(call, async (kept) => {
      const input = modelStatement(inputQuery(args.input_data), GOOGLE_SQL, call);
      // Once BigQuery has found the input to be one query, it can only end the statement below.
      const { statistics, jobReference } = await source.inspect(input, call, kept);
      if (statistics?.query?.statementType !== 'SELECT') throw writeRefused('input_data is not one query');
      const model = `contribution_${randomUUID().replaceAll('-', '')}`;
      const options = [
        "model_type = 'CONTRIBUTION_ANALYSIS'",
        `contribution_metric = ${literal(args.contribution_metric)}`,
        `is_test_col = ${literal(args.is_test_col)}`,
        `top_k_insights_by_apriori_support = ${args.top_k_insights_by_apriori_support}`,
        `pruning_method = ${literal(args.pruning_method.toUpperCase())}`,
        ...(args.dimension_id_cols?.length ? [`dimension_id_cols = ${literal(args.dimension_id_cols)}`] : []),
      ];
      const session = kept ?? (await source.jobs.startSession(call, jobReference?.location));
      const run = (sql: string, within = call) =>
        source.jobs.run(ownStatement(sql), within, false, { session });
      try {
        await run(`CREATE TEMP MODEL ${model} OPTIONS (${options.join(', ')}) AS ${input.text}`);
        return await run(`SELECT * FROM ML.GET_INSIGHTS(MODEL ${model})`);
      } finally {
        if (!kept)
          run('CALL BQ.ABORT_SESSION()', { ...call, cancellation: new Cancellation() }).catch(() => {});
      }
    }),
});

const tableReferences = v.pipe(
  v.string(),
  v.parseJson(),
  v.array(v.object({ projectId: v.string(), datasetId: v.string(), tableId: v.string() })),
  v.nonEmpty(),
);

const conversationalAnalytics = defineTool({
  type: 'bigquery-conversational-analytics',
  description: "Have Google's data agent answer a question about named tables.",
  needs: BIGQUERY,
  parameters: {
    user_query_with_context: {
      type: 'string',
      description: 'The question, with all that is needed to answer it.',
    },
    table_references: {
      type: 'string',
      description: 'The tables, as JSON: [{"projectId": "…", "datasetId": "…", "tableId": "…"}].',
    },
  },
  writes: 'never',
  freeForm: true,
  async run({ source: { api, config, allowed }, args, call }) {
    const tables = v.safeParse(tableReferences, args.table_references);
    if (!tables.success)
      throw new ArgumentError('table_references must be a JSON list of {projectId, datasetId, tableId}');
    for (const table of tables.output) allowed.require(table);
    const { maximumBytesBilled: most } = config;
    const body = {
      messages: [{ userMessage: { text: args.user_query_with_context } }],
      inlineContext: {
        systemInstruction: 'Answer in plain text, with the data that supports the answer. Draw no charts.',
        datasourceReferences: { bq: { tableReferences: tables.output } },
        options: { datasource: most ? { bigQueryMaxBilledBytes: String(most) } : undefined },
      },
    };
    const writer = new RowWriter(call.limits);
    await api.stream<{ systemMessage?: { error?: { text: string }; chart?: unknown } }>(
      {
        service: 'geminidataanalytics',
        path: path`/v1beta/projects/${config.project}/locations/global:chat`,
        body,
      },
      call,
      ({ systemMessage: message }) =>
        !message || 'chart' in message || writer.addJson(stringifyJson(message)),
    );
    const rows = writer.finish();
    if (rows.count === 0 && !rows.truncated) throw new AgentError('the data agent gave no answer.');
    return rows;
  },
});

export const analysisTools = [forecast, analyzeContribution, conversationalAnalytics];
