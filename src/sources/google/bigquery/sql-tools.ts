import { defineConfiguredTool, defineTool } from '../../../core/tool.js';
import { documentOf } from '../results.js';
import { compileTyped, GOOGLE_SQL, modelStatement, statementFields } from '../statement.js';
import { BIGQUERY } from './source.js';

const fixedSql = defineConfiguredTool({
  type: 'bigquery-sql',
  summary: 'Runs a statement that the operator wrote, with the arguments bound to @name or ?.',
  needs: BIGQUERY,
  config: statementFields,
  create(config, context) {
    const bind = compileTyped(config, GOOGLE_SQL, context);
    return {
      parameters: [...config.parameters, ...config.templateParameters],
      writes: 'depends',
      freeForm: config.templateParameters.some(({ raw }) => raw),
      run: ({ source, args, call }) => source.query(bind(args), call),
      preview: ({ args }) => ({ action: bind(args).text }),
      async verify(source, call) {
        if (config.templateParameters.length === 0) await source.jobs.dryRun(bind({}), call);
      },
    };
  },
});

const executeSql = defineTool({
  type: 'bigquery-execute-sql',
  description: 'Run GoogleSQL on BigQuery and return its rows.',
  needs: BIGQUERY,
  parameters: {
    sql: { type: 'string', description: 'The SQL to run. Name tables as dataset.table.' },
    dry_run: {
      type: 'boolean',
      default: false,
      description: 'Run nothing; report the columns, the tables and the bytes that it would read.',
    },
  },
  writes: 'depends',
  freeForm: true,
  async run({ source, args, call }) {
    const statement = modelStatement(args.sql, GOOGLE_SQL, call);
    if (!args.dry_run) return source.query(statement, call);
    const { statistics } = await source.inSession(call, (session) =>
      source.inspect(statement, call, session),
    );
    return documentOf({ statistics: { ...statistics, sessionInfo: undefined } }, call);
  },
  preview: ({ args }) => ({ action: args.sql }),
});

export const sqlTools = [fixedSql, executeSql];
