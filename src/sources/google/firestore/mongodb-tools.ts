import type { Call } from '../../../core/call.js';
import { WriteRefused } from '../../../core/errors.js';
import { isRecord } from '../../../core/json.js';
import { RowWriter } from '../../../core/row-writer.js';
import { defineTool } from '../../../core/tool.js';
import type { ApiRequest } from '../api.js';
import { collectionPages } from './document-tools.js';
import { FIRESTORE } from './source.js';
import type { Firestore } from './store.js';
import { type Document, plainFields } from './values.js';

const READING =
  /^db(?:\.[\w.-]+|\[[^\]]+\]|\.getCollection\([^)]+\))\.(?:find|findOne|aggregate|count|countDocuments|estimatedDocumentCount|distinct)\s*\(/;
const WRITING =
  /\$(?:out|merge)\b|\.(?:insert|update|delete|replace|remove|drop|create|rename|bulkWrite|findOneAnd|findAndModify)\w*\s*\(/;

interface Results {
  readonly results?: readonly Document[];
}

/** A pipeline of one stage, in a read-only transaction that ends with it. */
function pipeline(store: Firestore, name: string, argument: string): ApiRequest {
  return store.request(store.root, ':executePipeline', {
    headers: { 'x-goog-firestore-api-requester': 'querydata' },
    body: {
      structuredPipeline: { pipeline: { stages: [{ name, args: [{ stringValue: argument }] }] } },
      newTransaction: { readOnly: {} },
      autoCommitTransaction: true,
    },
  });
}

function flattened(types: Record<string, unknown>, prefix = ''): object[] {
  return Object.entries(types).flatMap(([name, type]) =>
    isRecord(type) ? flattened(type, `${prefix}${name}.`) : [{ name: prefix + name, types: [type].flat() }],
  );
}

async function schemaOf(store: Firestore, collection: string, call: Call): Promise<object> {
  const fields: object[] = [];
  const request = pipeline(store, 'get_schema', JSON.stringify({ collection, semantics: 'mongodb' }));
  await store.api.stream<Results>(request, call, ({ results = [] }) => {
    for (const result of results) fields.push(...flattened(plainFields(result.fields)));
    return true;
  });
  return { collection, fields };
}

export const mongodbTools = [
  defineTool({
    type: 'firestore-mongodb-execute-mql',
    description: 'Run a MongoDB read on a Firestore database with MongoDB compatibility.',
    needs: FIRESTORE,
    parameters: { query: { type: 'string', description: 'Such as db.users.find({age: {$gt: 18}}).' } },
    writes: 'never',
    freeForm: true,
    run({ source, args, call }) {
      const query = args.query.trim().replace(/^(?!db[.[])/, 'db.');
      if (!READING.test(query) || WRITING.test(query))
        throw new WriteRefused(
          'the query is not a find, an aggregate, a count or a distinct that only reads',
        );
      return source.rows<Results>(pipeline(source, 'iql', query), call, ({ results = [] }) =>
        results.map(({ fields }) => plainFields(fields)),
      );
    },
  }),
  defineTool({
    type: 'firestore-mongodb-get-schema',
    description:
      'List the fields and types of collections, in a Firestore database with MongoDB compatibility.',
    needs: FIRESTORE,
    parameters: { collection: { type: 'string', default: '', description: 'One collection; all if empty.' } },
    writes: 'never',
    async run({ source, args: { collection }, call }) {
      const writer = new RowWriter(call.limits);
      const pages = collection
        ? [{ collectionIds: [collection] }]
        : collectionPages(source, source.root, call);
      for await (const { collectionIds = [] } of pages) {
        for (const id of collectionIds)
          if (!writer.addJson(JSON.stringify(await schemaOf(source, id, call)))) return writer.finish();
      }
      return writer.finish();
    },
  }),
];
