import * as v from 'valibot';
import type { Call } from '../../core/call.js';
import { AgentError, ArgumentError, Refusal } from '../../core/errors.js';
import { described, text } from '../../core/fields.js';
import type { ArgumentsOf, ParameterSpecs } from '../../core/parameters/definition.js';
import type { Rows, ToolResult } from '../../core/result.js';
import type { Secret } from '../../core/secret.js';
import { defineConfiguredTool, type ToolType } from '../../core/tool.js';
import { withWarnings } from '../../core/warning.js';
import { factsOf, linesResult, oneLine } from '../../sql/schema/text.js';
import { stringifyJson } from '../../util/json.js';
import { nearest } from '../../util/spelling.js';
import { guardCollection, isSystemDatabase } from './guard.js';
import { parseTree, type Tree } from './json-tree.js';
import { databaseIn, MONGODB } from './source.js';
import type { MongoStore } from './store.js';
import type { Target } from './target.js';

interface Reading<Args> {
  readonly store: MongoStore;
  /** Undefined where the tool serves every database. */
  readonly database: string | undefined;
  readonly args: Args;
  readonly call: Call;
}

function readingTool<const P extends ParameterSpecs>(
  type: string,
  description: string,
  specs: P,
  run: (reading: Reading<ArgumentsOf<P>>) => Promise<ToolResult>,
): ToolType {
  const parameters = Object.entries(specs).map(([name, spec]) => ({ ...spec, name }));
  return defineConfiguredTool({
    type,
    summary: description,
    description,
    needs: MONGODB,
    config: {
      database: described(
        v.optional(text()),
        "The one database to serve; if unset, the uri's, or else all of them.",
      ),
    },
    parameters,
    create(config, { source }) {
      const database = config.database ?? (source && databaseIn(source.config.uri as Secret));
      return {
        parameters,
        writes: 'never',
        freeForm: true,
        run: ({ source: store, args, call }) => run({ store, database, args: args as ArgumentsOf<P>, call }),
      };
    },
  });
}

/** A database's name has no dot, so the first one ends it. */
function targetOf({ database, args: { collection: name } }: Reading<{ collection: string }>): Target {
  const [, named = database, collection = name] =
    (database === undefined && /^([^.]+)\.(.+)$/s.exec(name)) || [];
  if (named === undefined)
    throw new ArgumentError('name the collection with its database, as in shop.orders');
  if (database === undefined && isSystemDatabase(named))
    throw new Refusal(`${named} is one of the server's own databases.`);
  guardCollection(collection);
  return { database: named, collection, freeForm: true };
}

/** MongoDB reads a collection that does not exist as an empty one, so a misspelt name would pass for an answer. */
async function readCollection(
  reading: Reading<{ collection: string }>,
  read: (target: Target) => Promise<Rows>,
): Promise<Rows> {
  const target = targetOf(reading);
  const rows = await read(target);
  if (rows.count > 0 || rows.truncated) return rows;
  // The answer stands even if the collections cannot be listed.
  const names = await reading.store.schema.namesIn(target.database, reading.call).catch(() => undefined);
  if (!names || names.includes(target.collection)) return rows;
  const others = nearest(target.collection, names, 3);
  const advice = others.length > 0 ? ` Nearest: ${others.join(', ')}.` : '';
  const message = `There is no collection ${oneLine(reading.args.collection, 200)}.${advice}`;
  return withWarnings(rows, [{ code: 'unknown-collection', message }]);
}

const collection = { type: 'string', description: 'Its name, as the schema search gives it.' } as const;
const json = (description: string) => ({ type: 'string', json: true, description }) as const;
const optional = (description: string) => ({ ...json(description), required: false }) as const;
const jsonIn = (value: string | undefined, name: string): Tree | undefined =>
  value ? parseTree(value, `"${name}"`) : undefined;

const searchSchema = readingTool(
  'mongodb-search-schema',
  'Start here. Finds collections by their names and by the fields of sampled documents.',
  {
    query: {
      type: 'string',
      default: '',
      description: 'Words for all you need. Empty lists the collections.',
    },
    page: { type: 'integer', default: 1, minValue: 1, maxValue: 1e6, description: 'For more matches.' },
  },
  async ({ store, database, args, call }) => {
    const { NOTHING_MATCHES, searchSchema } = await import('../../sql/schema/search.js');
    const view = await store.schema.view(
      database,
      call,
      (kept) => !searchSchema(kept, args).includes(NOTHING_MATCHES),
    );
    return linesResult(searchSchema(view, args), call.limits);
  },
);

const describeCollection = readingTool(
  'mongodb-describe-collection',
  "Gives a collection's indexes, and the fields and types in a sample of it. A field with ? was missing from some documents.",
  { collection },
  async ({ store, database, args, call }) => {
    const view = await store.schema.view(database, call, (kept) => kept.find(args.collection).length > 0);
    const [table, another] = view.find(args.collection);
    if (!table || another) {
      const others = view.nearestTables(args.collection, 3).map((near) => view.nameOf(near));
      throw new AgentError(
        `No one collection is called ${oneLine(args.collection, 200)}. Nearest: ${others.join(', ') || 'none'}.`,
      );
    }
    const stored = store.client.db(table.schema).collection(table.name);
    const indexes =
      table.kind === 'view' ? [] : await store.operate(call, false, (tagged) => stored.indexes(tagged));
    const lines = [
      ...(table.comment ? [table.comment] : []),
      ...table.columns.map(({ name, type, required }) => `${view.spell(name)}${required ? '' : '?'} ${type}`),
      ...indexes.map(({ key, unique }) => `index ${stringifyJson(key)}${unique ? ' unique' : ''}`),
    ];
    return linesResult(
      [view.nameOf(table) + factsOf(table), ...lines.map((line) => `  ${line}`)],
      call.limits,
    );
  },
);

const executeFind = readingTool(
  'mongodb-execute-find',
  'Finds documents. Write ids and dates as Extended JSON: {"$oid": "…"}, {"$date": "2031-01-01T00:00:00Z"}.',
  {
    collection,
    filter: { ...json('A JSON query, such as {"total": {"$gt": 100}}.'), default: '{}' },
    projection: optional('JSON, such as {"name": 1}.'),
    sort: optional('JSON, such as {"total": -1}.'),
    skip: {
      type: 'integer',
      default: 0,
      minValue: 0,
      maxValue: 2 ** 31 - 1,
      description: 'How many to pass over.',
    },
    limit: {
      type: 'integer',
      required: false,
      minValue: 1,
      maxValue: 2 ** 31 - 1,
      description: 'The most to return.',
    },
  },
  (reading) => {
    const { filter, projection, sort, skip, limit = Number.POSITIVE_INFINITY } = reading.args;
    const parts = {
      filter: parseTree(filter || '{}', '"filter"'),
      projection: jsonIn(projection, 'projection'),
      sort: jsonIn(sort, 'sort'),
    };
    return readCollection(reading, (target) =>
      reading.store.find(target, { ...parts, skip, limit }, reading.call),
    );
  },
);

const executeAggregate = readingTool(
  'mongodb-execute-aggregate',
  'Runs an aggregation pipeline that only reads. Write ids and dates as Extended JSON.',
  { collection, pipeline: json('A JSON array of stages.') },
  (reading) =>
    readCollection(reading, (target) =>
      reading.store.aggregate(target, parseTree(reading.args.pipeline, '"pipeline"'), reading.call),
    ),
);

export const freeFormTools = [searchSchema, describeCollection, executeFind, executeAggregate];
