import { AgentError, ArgumentError } from '../../../core/errors.js';
import { optional, preset, whole } from '../../../net/rest/parameters.js';
import { path } from '../../../net/rest/paths.js';
import { pagedRows } from '../../../net/rest/results.js';
import type { RestCall } from '../../../net/rest/tools.js';
import { countRuns, healthFields } from '../activity.js';
import type { LookerApi } from '../api.js';
import { type Explore, exploreRequest, type Model, type Named } from '../models.js';
import { literal } from '../queries.js';
import { refusal } from '../refusal.js';
import { tool } from '../source.js';

// How much of the LookML is in use.

interface Survey {
  readonly action: string;
  readonly project: string | undefined;
  readonly model: string | undefined;
  readonly explore: string | undefined;
  readonly timeframe: number;
  readonly min_queries: number;
}

type Scope = RestCall<LookerApi, Survey, unknown>;

interface Project extends Named {
  readonly id: string;
  readonly git_remote_url?: string;
  readonly pull_request_mode?: string;
  readonly validation_required?: boolean;
}

const timeframe = { ...whole('The days of history to read.'), default: 90 } as const;
const minQueries = (value: number) =>
  ({ ...whole('What fewer queries than this used counts as unused.', 0), default: value }) as const;
const isUnused = (runs: number, { min_queries }: Survey): boolean => runs < Math.max(min_queries, 1);
const sum = (counts: readonly { runs: number }[]): number =>
  counts.reduce((total, { runs }) => total + runs, 0);

async function* projects({ api, args, call }: Scope): AsyncGenerator<object> {
  const query = { fields: 'id,name,git_remote_url,pull_request_mode,validation_required' };
  const found = await api.json<Project | Project[]>(
    { path: args.project ? path`/projects/${args.project}` : '/projects', query },
    call,
  );
  for (const project of [found].flat()) {
    const request = { path: path`/projects/${project.id}/files`, query: { fields: 'type' } };
    const files = await api.json<{ type?: string }[]>(request, call);
    const remote = project.git_remote_url;
    yield {
      Project: project.name,
      '# Models': files.filter(({ type }) => type === 'model').length,
      '# View Files': files.filter(({ type }) => type === 'view').length,
      'Git Connection Status': !remote ? 'None' : remote.includes('/bare_models/') ? 'Bare' : 'Has a remote',
      'PR Mode': project.pull_request_mode,
      'Is Validation Required': project.validation_required,
    };
  }
}

/** The chosen models, each with its chosen explores and how many queries they had. */
async function models({ api, args, call }: Scope) {
  const query = { fields: 'name,project_name,explores' };
  const chosen = (await api.json<Model[]>({ path: '/lookml_models', query }, call)).filter(
    ({ name, project_name }) =>
      (args.project || project_name) === project_name && (args.model || name) === name,
  );
  if (chosen.length === 0 && (args.project || args.model))
    throw new ArgumentError('no model has that project and name');
  // An empty result would read as "nothing is unused".
  if (args.explore && !chosen.some(({ explores }) => explores?.some(({ name }) => name === args.explore)))
    throw new ArgumentError(`no chosen model has the explore ${JSON.stringify(args.explore)}`);
  const use = await countRuns(api, args.timeframe, ['query.model', 'query.view'], {}, call);
  return chosen.map((model) => {
    const own = use.filter(({ values }) => values[0] === model.name);
    const explores = (model.explores ?? [])
      .filter(({ name }) => (args.explore || name) === name)
      .map((explore) => ({ ...explore, runs: sum(own.filter(({ values }) => values[1] === explore.name)) }));
    return { ...model, explores, runs: sum(own) };
  });
}

interface ExploreUse {
  readonly explore: Named & { readonly description?: string; readonly runs: number };
  readonly joins: readonly Named[];
  readonly fields: readonly Named[];
  readonly unusedJoins: readonly string[];
  readonly unusedFields: readonly string[];
}

/** A row for each explore. One that Looker cannot load, as when its LookML has an error, has a row that says so. */
async function* explores(scope: Scope, columnsOf: (use: ExploreUse) => object): AsyncGenerator<object> {
  const { api, args, call } = scope;
  for (const model of await models(scope)) {
    for (const explore of model.explores) {
      const place = { model: model.name, explore: explore.name };
      const members = 'joins(name),fields(dimensions(name,hidden),measures(name,hidden))';
      const names = { Model: model.name, Explore: explore.name };
      const definition = await api.json<Explore>(exploreRequest(place, members), call).catch(refusal(call));
      if (definition instanceof AgentError) {
        yield { ...names, Error: definition.message };
        continue;
      }
      const joins = definition.joins ?? [];
      const filters = { 'query.model': literal(model.name), 'query.view': literal(explore.name) };
      const use = await countRuns(
        api,
        args.timeframe,
        ['query.formatted_fields', 'query.filters'],
        filters,
        call,
      );
      // Fields are view.field, and joins are named as their views.
      const runsOf = new Map<string, number>();
      for (const { values, runs } of use) {
        const named = values.join(' ').match(/\b\w+\.\w+/g) ?? [];
        for (const name of new Set(named.flatMap((field) => [field, field.replace(/\..*/, '')])))
          runsOf.set(name, (runsOf.get(name) ?? 0) + runs);
      }
      const unused = (all: readonly Named[]): string[] =>
        all
          .filter(({ name, hidden }) => !hidden && isUnused(runsOf.get(name) ?? 0, args))
          .map(({ name }) => name);
      const all = [...(definition.fields?.dimensions ?? []), ...(definition.fields?.measures ?? [])];
      yield {
        ...names,
        ...columnsOf({ explore, joins, fields: all, unusedJoins: unused(joins), unusedFields: unused(all) }),
      };
    }
  }
}

async function* analysis(scope: Scope): AsyncGenerator<object> {
  if (scope.args.action === 'projects') yield* projects(scope);
  else if (scope.args.action === 'models')
    for (const { project_name, name, explores, runs } of await models(scope))
      yield { Project: project_name, Model: name, '# Explores': explores.length, 'Query Count': runs };
  else
    yield* explores(scope, ({ explore, joins, fields, unusedJoins, unusedFields }) => ({
      'Is Hidden': explore.hidden,
      'Has Description': Boolean(explore.description),
      '# Joins': joins.length,
      '# Unused Joins': unusedJoins.length,
      '# Fields': fields.length,
      '# Unused Fields': unusedFields.length,
      'Query Count': explore.runs,
    }));
}

async function* disuse(scope: Scope): AsyncGenerator<object> {
  if (scope.args.action === 'models')
    for (const { name, explores, runs } of await models(scope)) {
      const unused = explores.filter((explore) => isUnused(explore.runs, scope.args));
      yield {
        Model: name,
        'Unused Explores': unused.map((explore) => explore.name),
        'Model Query Count': runs,
      };
    }
  else
    yield* explores(scope, ({ unusedJoins, unusedFields }) => ({
      'Unused Joins': unusedJoins,
      'Unused Fields': unusedFields,
    }));
}

export const usageTools = [
  tool('looker-health-analyze', {
    description: 'Count what projects, models or explores hold, and how much of it queries used.',
    config: healthFields,
    parameters: {
      action: {
        type: 'string',
        allowedValues: ['projects', 'models', 'explores'],
        description: 'What to report on.',
      },
      project: optional('Only this project.'),
      model: optional('Only this model.'),
      explore: optional('Only this explore.'),
      timeframe,
      min_queries: minQueries(0),
    },
    run: (scope) => pagedRows(analysis(scope), (row) => [row], scope.call),
  }),
  tool('looker-health-vacuum', {
    description:
      'List the explores, or the joins and fields, that no recent query named. It deletes nothing, and other LookML may still refer to them.',
    config: healthFields,
    parameters: {
      action: {
        type: 'string',
        allowedValues: ['models', 'explores'],
        description: 'models for unused explores, or explores for unused joins and fields.',
      },
      project: preset('', 'Only this project.'),
      model: preset('', 'Only this model.'),
      explore: preset('', 'Only this explore.'),
      timeframe,
      min_queries: minQueries(1),
    },
    run: (scope) => pagedRows(disuse(scope), (row) => [row], scope.call),
  }),
];
