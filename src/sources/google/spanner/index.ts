import { Refusal } from '../../../core/errors.js';
import { defineTool } from '../../../core/tool.js';
import { nameList, preset } from '../../../net/rest/parameters.js';
import { SQL_RUNNER } from '../../../sql/tools/fixed-tool.js';
import { freeFormSqlTool } from '../../../sql/tools/free-form-tool.js';
import { statementTool } from '../../../sql/tools/statement-tool.js';
import { LIST_TABLES_PARAMETERS } from '../../../sql/tools/table-listing.js';
import { searchCatalog, searchParameters } from '../catalog-search.js';
import { typedValue } from '../typed-sql.js';
import { listGraphs, listTables } from './catalogue.js';
import { dialectOf } from './dialect.js';
import { SPANNER, spanner } from './source.js';

export const sources = [spanner];

export const tools = [
  statementTool('spanner-sql', SPANNER, (source) => dialectOf(source?.config), SQL_RUNNER, {
    placeholders: '@name or $1',
    bindValue: typedValue,
  }),
  freeFormSqlTool('spanner-execute-sql', SPANNER),
  defineTool({
    type: 'spanner-list-tables',
    description: 'List the tables, by name alone or with their columns, constraints and indexes.',
    needs: SPANNER,
    parameters: LIST_TABLES_PARAMETERS,
    writes: 'never',
    run: ({ source, args, call }) =>
      listTables(source, args.table_names, args.output_format !== 'simple', call),
  }),
  defineTool({
    type: 'spanner-list-graphs',
    description: 'List the property graphs, by name alone or with their nodes, edges and labels.',
    needs: SPANNER,
    parameters: {
      graph_names: preset('', 'Graph names, separated by commas; all if empty.'),
      output_format: LIST_TABLES_PARAMETERS.output_format,
    },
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
    run({ source: { api, config }, args, call }) {
      const { project } = config;
      if (api.endpoint || !project)
        throw new Refusal(
          `only Google Cloud has the catalog, and this source is ${api.endpoint?.name}. List the tables instead.`,
        );
      const parents = args.databaseIds.map((name) => name.replace(/.*\//, ''));
      function shows(resource: string): boolean {
        const database = /\/databases\/([^/]+)/.exec(resource)?.[1];
        return parents.length === 0 || parents.includes(database ?? '');
      }
      return searchCatalog(api, { ...args, project, system: 'CLOUD_SPANNER', parents, shows }, call);
    },
  }),
];
