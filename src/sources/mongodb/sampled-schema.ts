import { type Db, type Document, MongoServerError } from 'mongodb';
import pLimit from 'p-limit';
import type { Call } from '../../core/call.js';
import { Refusal } from '../../core/errors.js';
import { type Concealment, concealmentOf } from '../../sql/access/concealment.js';
import type { Column, Table } from '../../sql/schema/model.js';
import { SchemaView } from '../../sql/schema/view.js';
import { ConcealedPipeline, type Reading, type View } from './concealment/concealed-pipeline.js';
import type { Namespace } from './concealment/field-masks.js';
import { viewsOf } from './concealment/views.js';
import { INTERRUPTED, isTransient } from './errors.js';
import { entriesOf, isSystemCollection, isSystemDatabase } from './guard.js';
import type { Connection, Tagged } from './target.js';

const SAMPLE_SIZE = 50;
/** The server sends no document larger than this for a sample. */
const MAX_SAMPLED_BYTES = 256 * 1024;
const MAX_FIELDS = 500;
const MAX_DEPTH = 5;
/** A view that is slow to compute must leave time for the other collections. */
const VIEW_MS = 2000;
const KEPT_MS = 60_000;
const UNAUTHORIZED = 13;
const TYPE_NAMES: Record<string, string> = {
  ObjectId: 'objectId',
  Int32: 'int',
  Decimal128: 'decimal',
  Binary: 'binData',
  BSONRegExp: 'regex',
};

/** The collections as tables, whose columns are the field paths that a random sample holds. */
export class SampledSchema {
  readonly #kept = new Map<string, { view: SchemaView; until: number }>();

  constructor(private readonly store: Connection) {}

  /** Of one database, or of all that are not the server's own. A kept one serves only if it `suffices`. */
  async view(
    database: string | undefined,
    call: Call,
    suffices: (kept: SchemaView) => boolean = () => true,
  ): Promise<SchemaView> {
    const key = `${database ?? ''} ${concealmentOf(this.store, call).key}`;
    const kept = this.#kept.get(key);
    if (kept && kept.until > Date.now() && suffices(kept.view)) return kept.view;
    const tables = await this.store.operate(call, false, (tagged) => this.#read(database, tagged, call));
    const view = new SchemaView({ tables, routines: [] }, (name) =>
      /^[\w.$-]+$/.test(name) ? name : JSON.stringify(name),
    );
    this.#kept.set(key, { view, until: Date.now() + KEPT_MS });
    return view;
  }

  /** The collections of a database that the caller may see, as they are now. */
  namesIn(database: string, call: Call): Promise<string[]> {
    return this.store.operate(call, false, async (tagged) => {
      const readable = await this.#list(this.store.client.db(database), tagged, call);
      return readable.map(({ name }) => name);
    });
  }

  async #list(
    db: Db,
    tagged: Tagged,
    call: Call,
  ): Promise<{ name: string; type: string; reading: Reading }[]> {
    const concealment = concealmentOf(this.store, call);
    const collections = await db
      .listCollections({}, { ...tagged, nameOnly: true, authorizedCollections: true })
      .toArray();
    const views = concealment.isEmpty ? new Map() : await viewsOf(db, tagged);
    return collections
      .filter(({ name }) => !isSystemCollection(name))
      .flatMap(({ name, type = 'collection' }) => {
        const reading = sampleReading(
          concealment,
          { database: db.databaseName, collection: name },
          type,
          views,
        );
        return reading ? [{ name, type, reading }] : [];
      });
  }

  async #read(database: string | undefined, tagged: Tagged, call: Call): Promise<Table[]> {
    const { client } = this.store;
    const listed = database
      ? [{ name: database }]
      : (await client.db().admin().listDatabases({ nameOnly: true, authorizedDatabases: true })).databases;
    const limit = pLimit(4);
    const tables: Table[][] = [];
    for (const { name: schema } of listed.filter(({ name }) => database || !isSystemDatabase(name))) {
      const db = client.db(schema);
      const sampling = (await this.#list(db, tagged, call)).map(({ name, type, reading }) =>
        limit(async () => {
          call.cancellation.throwIfCancelled();
          return {
            schema,
            name,
            kind: type,
            unqualified: database !== undefined,
            ...(await sample(db, reading, type, tagged)),
          };
        }),
      );
      tables.push(await Promise.all(sampling));
    }
    return tables.flat();
  }
}

/** Undefined for a collection that the caller may not read. Masks come first, since a field's keys can be data. */
function sampleReading(
  concealment: Concealment,
  { database, collection }: Namespace,
  kind: string,
  views: ReadonlyMap<string, View>,
): Reading | undefined {
  // On a view, $sample would compute all of it.
  const first = kind === 'collection' ? { $sample: { size: SAMPLE_SIZE } } : { $limit: SAMPLE_SIZE };
  try {
    return new ConcealedPipeline(concealment, database, views).read(collection, [first], 'model');
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

async function sample(
  db: Db,
  { collection: name, stages, fields }: Reading,
  kind: string,
  tagged: Tagged,
): Promise<Pick<Table, 'columns' | 'rowEstimate' | 'comment'>> {
  const collection = db.collection(name);
  // On a view, counting would compute all of it.
  const isPlain = kind === 'collection';
  const pipeline = [
    ...(stages as Document[]),
    { $match: { $expr: { $lte: [{ $bsonSize: '$$ROOT' }, MAX_SAMPLED_BYTES] } } },
  ];
  try {
    const sampling = collection
      .aggregate(pipeline, {
        ...tagged,
        ...(!isPlain && { maxTimeMS: Math.min(VIEW_MS, tagged.maxTimeMS) }),
        promoteValues: false,
        bsonRegExp: true,
        enableUtf8Validation: false,
      })
      .toArray();
    const [documents, rowEstimate] = await Promise.all([
      sampling,
      isPlain ? collection.estimatedDocumentCount(tagged) : undefined,
    ]);
    return {
      columns: fieldsOf(documents).map((column) =>
        fields(column.name) ? { ...column, type: 'masked' } : column,
      ),
      rowEstimate,
    };
  } catch (error) {
    if (!(error instanceof MongoServerError) || isTransient(error) || error.code === INTERRUPTED) throw error;
    const comment =
      error.code === UNAUTHORIZED ? 'this login may not read it' : `reading it fails: ${error.codeName}`;
    return { columns: [], comment };
  }
}

function fieldsOf(documents: readonly Document[]): Column[] {
  const fields = new Map<string, { types: Set<string>; holders: Set<Document> }>();
  function visit(value: unknown, prefix: string, depth: number, holder: Document): void {
    for (const [key, member] of depth < MAX_DEPTH ? entriesOf(value) : []) {
      const path = prefix + key;
      if (!fields.has(path) && fields.size >= MAX_FIELDS) continue;
      const field = fields.get(path) ?? { types: new Set(), holders: new Set() };
      fields.set(path, field);
      field.holders.add(holder);
      if (!Array.isArray(member)) field.types.add(typeOf(member));
      else if (member.length === 0) field.types.add('[]');
      else for (const item of member) field.types.add(`${typeOf(item)}[]`);
      for (const item of [member].flat())
        if (!Array.isArray(item)) visit(item, `${path}.`, depth + 1, holder);
    }
  }
  for (const document of documents) visit(document, '', 0, document);
  return [...fields].map(([name, { types, holders }]) => {
    if ([...types].some((type) => /.\[\]$/.test(type))) types.delete('[]');
    return { name, type: [...types].sort().join('|'), required: holders.size === documents.length };
  });
}

function typeOf(value: unknown): string {
  if (value == null) return 'null';
  if (typeof value !== 'object') return typeof value === 'boolean' ? 'bool' : typeof value;
  if (value instanceof Date) return 'date';
  if (Array.isArray(value)) return 'array';
  if (Object.getPrototypeOf(value) === Object.prototype) return 'object';
  const type = String((value as { _bsontype?: string })._bsontype);
  return TYPE_NAMES[type] ?? type.toLowerCase();
}
