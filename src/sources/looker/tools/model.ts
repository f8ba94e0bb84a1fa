import { AgentError } from '../../../core/errors.js';
import { name, optional } from '../../../net/rest/parameters.js';
import { path } from '../../../net/rest/paths.js';
import { stringifyJson } from '../../../util/json.js';
import { type Explore, exploreParameters, exploreRequest, type Model, model } from '../models.js';
import { filterExpressions, filtersParameter } from '../queries.js';
import { tool } from '../source.js';

const FIELD_MEMBERS = [
  'name,type,label,label_short,description,synonyms,tags,hidden,value_format,value_format_name',
  'suggestable,suggestions,suggest_dimension,suggest_explore',
].join();

/** An explore has hundreds of fields, most of whose members are empty. */
function withoutBlanks(field: object): object {
  const isBlank = (value: unknown): boolean => value === null || (value as unknown[]).length === 0;
  return Object.fromEntries(
    Object.entries(field).filter(([key, value]) => key !== 'hidden' && !isBlank(value)),
  );
}

const fieldTool = (kind: keyof NonNullable<Explore['fields']>, description: string) =>
  tool(`looker-get-${kind}`, {
    description,
    parameters: exploreParameters,
    request: (args) => exploreRequest(args, `fields(${kind}(${FIELD_MEMBERS}))`),
    // The raw timeframe of a dimension group is for joins, and cannot be queried.
    items: ({ fields }: Explore, { api }) =>
      fields?.[kind]
        ?.filter(({ name, type }) => !(name.endsWith('_raw') && /^date/.test(type ?? 'date')))
        .filter(({ hidden }) => api.config.show_hidden_fields || !hidden)
        .map(withoutBlanks),
  });

export const modelTools = [
  tool('looker-get-models', {
    description: 'List the LookML models. Start here, then list the explores of one.',
    parameters: {},
    request: (_args, { config }) => ({
      path: '/lookml_models',
      query: {
        fields: 'name,label,project_name,allowed_db_connection_names',
        exclude_hidden: !config.show_hidden_models,
        include_internal: true,
      },
    }),
    items: (models: Model[]) =>
      models.map(({ allowed_db_connection_names: connections, ...rest }) => ({ ...rest, connections })),
  }),
  tool('looker-get-explores', {
    description: "List a model's explores, each of which is a set of joined views that can be queried.",
    parameters: { model },
    request: (args) => ({ path: path`/lookml_models/${args.model}`, query: { fields: 'explores' } }),
    items: ({ explores }: Model, { api }) =>
      explores?.filter(({ hidden }) => api.config.show_hidden_explores || !hidden).map(withoutBlanks),
  }),
  tool('looker-get-explore', {
    description: 'Describe one explore, with the filters that it applies or requires.',
    parameters: exploreParameters,
    request: (args) =>
      exploreRequest(
        args,
        'name,label,description,group_label,hidden,tags,always_filter,conditionally_filter',
      ),
    reply(explore: Explore, { api, args }) {
      if (explore.hidden && !api.config.show_hidden_explores)
        throw new AgentError(`the explore ${args.explore} is hidden.`);
      return Object.fromEntries(Object.entries(explore).filter(([, value]) => value !== null));
    },
  }),
  fieldTool('dimensions', "List an explore's dimensions, by which a query groups and filters."),
  fieldTool('measures', "List an explore's measures, such as counts and sums."),
  fieldTool('filters', "List an explore's filter-only fields. Dimensions and measures can be filtered too."),
  fieldTool('parameters', "List an explore's parameters, which a query sets among its filters."),
  tool('looker-get-field-value-suggestions', {
    description: 'List values that a suggestable field has, to filter by.',
    parameters: {
      ...exploreParameters,
      field: name('The field, as view.field.'),
      term: optional('Only values that contain this.'),
      filters: filtersParameter,
    },
    freeForm: true,
    request: ({ model, explore, field, term, filters }) => ({
      path: path`/models/${model}/views/${explore}/fields/${field}/suggestions`,
      query: {
        term: term || undefined,
        filters: Object.keys(filters).length > 0 ? stringifyJson(filterExpressions(filters)) : undefined,
      },
    }),
    reply({
      error,
      suggestions,
      hit_limit,
    }: {
      error?: string;
      suggestions?: [] | null;
      hit_limit?: boolean;
    }) {
      if (error) throw new AgentError(`Looker has no suggestions: ${error}`);
      return { suggestions: suggestions ?? [], hit_limit };
    },
    lists: ['suggestions'],
  }),
];
