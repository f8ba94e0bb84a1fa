import { defineConfiguredTool, defineTool } from '../../../core/tool.js';
import { nameList, searchCatalog, searchParameters } from '../catalog-search.js';
import { compileTyped, modelStatement, statementFields } from '../statement.js';
import { dialectOf } from './dialect.js';
import { listGraphs, listTables } from './listings.js';
import { SPANNER, spanner } from './source.js';

const names = {
  type: 'string',
  default: '',
  description: 'Names with commas between them; all if empty.',
} as const;
const output_format = {
  type: 'string',
  default: 'detailed',
  description: '"simple" for names alone, or "detailed".',
} as const;

export const sources = [spanner];

export const tools = [
  defineConfiguredTool({
    type: 'spanner-sql',
    summary: 'Runs a statement that the operator wrote, with the arguments bound to @name or $1.',
    needs: SPANNER,
    config: statementFields,
    create(config, context) {
      const bind = compileTyped(config, dialectOf(context.source?.config), context);
      return {
        parameters: [...config.parameters, ...config.templateParameters],
        writes: 'depends',
        freeForm: config.templateParameters.some(({ raw }) => raw),
        run: ({ source, args, call }) => source.query(bind(args), call),
      };
    },
  }),
  defineTool({
    type: 'spanner-execute-sql',
    description: 'Run one query or data change on Spanner and return its rows.',
    needs: SPANNER,
    parameters: { sql: { type: 'string', description: 'The SQL to run.' } },
    writes: 'depends',
    freeForm: true,
    run: ({ source, args, call }) => source.query(modelStatement(args.sql, source.dialect, call), call),
  }),
  defineTool({
    type: 'spanner-list-tables',
    description: 'List the tables, by name alone or with their columns, constraints and indexes.',
    needs: SPANNER,
    parameters: { table_names: names, output_format },
    writes: 'never',
    run: ({ source, args, call }) =>
      listTables(source, args.table_names, args.output_format !== 'simple', call),
  }),
  defineTool({
    type: 'spanner-list-graphs',
    description: 'List the property graphs, by name alone or with their nodes, edges and labels.',
    needs: SPANNER,
    parameters: { graph_names: names, output_format },
    writes: 'never',
    run: ({ source, args, call }) =>
      listGraphs(source, args.graph_names, args.output_format !== 'simple', call),
  }),
  defineTool({
    type: 'spanner-search-catalog',
    description: 'Find Spanner databases, tables and views by what they hold.',
    needs: SPANNER,
    parameters: { ...searchParameters, databaseIds: nameList('Only entries in these databases.') },
    writes: 'never',
    run: ({ source: { api, config }, args, call }) =>
      searchCatalog(
        api,
        { ...args, project: config.project, system: 'cloud_spanner', parents: args.databaseIds },
        call,
      ),
  }),
];
