import type { Call } from '../../../core/call.js';
import type { ParameterDefinition } from '../../../core/parameter-definition.js';
import type { Rows } from '../../../core/result.js';
import { defineConfiguredTool, defineTool, type ToolType } from '../../../core/tool.js';
import { rowsOf } from '../../stores/rows.js';
import { nameList, searchCatalog, searchParameters } from '../catalog-search.js';
import { path } from '../paths.js';
import { documentOf, pagedRows, unreachableRows } from '../results.js';
import type { DatasetReference } from './jobs.js';
import { BIGQUERY, type BigQueryConfig } from './source.js';
import type { Warehouse } from './warehouse.js';

const PAGE = { maxResults: 1000 };

type Place = DatasetReference & { readonly table: unknown };

function metadataTool(
  type: string,
  description: string,
  depth: 'project' | 'dataset' | 'table',
  read: (source: Warehouse, place: Place, call: Call) => Promise<Rows> | Rows,
): ToolType {
  return defineConfiguredTool({
    type,
    summary: description,
    description,
    needs: BIGQUERY,
    config: {},
    create(_config, context) {
      const { project = '', allowedDatasets = [] } = (context.source?.config ??
        {}) as Partial<BigQueryConfig>;
      const sole = allowedDatasets.length === 1 ? allowedDatasets[0]?.split('.') : undefined;
      const home = sole?.slice(0, -1).join('.') || project;
      const among = allowedDatasets.length > 0 ? ` Allowed: ${allowedDatasets.join(', ')}.` : '';
      const parameters: ParameterDefinition[] = [
        { name: 'project', type: 'string', default: home, description: 'The ID of the project.' },
        { name: 'dataset', type: 'string', default: sole?.at(-1), description: `The dataset's ID.${among}` },
        { name: 'table', type: 'string', description: "The table's ID." },
      ];
      return {
        parameters: parameters.slice(0, parameters.findIndex(({ name }) => name === depth) + 1),
        writes: 'never',
        run({ source, args, call }) {
          const place = {
            projectId: String(args.project || home),
            datasetId: String(args.dataset),
            table: args.table,
          };
          if (depth !== 'project') source.allowed.require(place);
          return read(source, place, call);
        },
      };
    },
  });
}

const datasetPath = ({ projectId, datasetId }: Place): string =>
  path`/bigquery/v2/projects/${projectId}/datasets/${datasetId}`;

export const metadataTools = [
  metadataTool(
    'bigquery-list-dataset-ids',
    "List a project's datasets.",
    'project',
    ({ api, allowed }, { projectId }, call) => {
      if (allowed.datasets) {
        const names = allowed.datasets.map(
          (one) => (one.projectId === projectId ? '' : `${one.projectId}.`) + one.datasetId,
        );
        return rowsOf(names, call);
      }
      const pages = api.pages<{
        datasets?: { datasetReference: DatasetReference }[];
        unreachable?: string[];
      }>({ path: path`/bigquery/v2/projects/${projectId}/datasets`, query: PAGE }, call);
      return pagedRows(
        pages,
        (page) => [
          ...(page.datasets ?? []).map((one) => one.datasetReference.datasetId),
          ...unreachableRows(page),
        ],
        call,
      );
    },
  ),
  metadataTool(
    'bigquery-list-table-ids',
    "List a dataset's tables and views.",
    'dataset',
    ({ api }, place, call) => {
      const pages = api.pages<{ tables?: { tableReference: { tableId: string } }[] }>(
        { path: `${datasetPath(place)}/tables`, query: PAGE },
        call,
      );
      return pagedRows(pages, (page) => page.tables?.map((one) => one.tableReference.tableId), call);
    },
  ),
  metadataTool(
    'bigquery-get-dataset-info',
    "Get a dataset's description, location and settings.",
    'dataset',
    async ({ api }, place, call) => documentOf(await api.json({ path: datasetPath(place) }, call), call),
  ),
  metadataTool(
    'bigquery-get-table-info',
    "Get a table's columns, size and partitioning.",
    'table',
    async ({ api }, place, call) =>
      documentOf(await api.json({ path: datasetPath(place) + path`/tables/${place.table}` }, call), call),
  ),
  defineTool({
    type: 'bigquery-search-catalog',
    description: 'Find tables, views, models and routines by what they hold.',
    needs: BIGQUERY,
    parameters: { ...searchParameters, datasetIds: nameList('Only entries in these datasets.') },
    writes: 'never',
    run({ source: { api, config, allowed }, args, call }) {
      function shows(resource: string): boolean {
        const [, projectId = '', datasetId = ''] =
          /projects\/([^/]+)\/datasets\/([^/]+)/.exec(resource) ?? [];
        return allowed.allows({ projectId, datasetId });
      }
      const { project } = config;
      return searchCatalog(
        api,
        { ...args, project, system: 'bigquery', parents: args.datasetIds, shows },
        call,
      );
    },
  }),
];
