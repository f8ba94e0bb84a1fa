import type { Call } from '../../core/call.js';
import { Refusal } from '../../core/errors.js';
import { BoundedCache } from '../../util/bounded-cache.js';
import { concealmentOf } from '../access/concealment.js';
import { schemaAccess } from '../access/table-access.js';
import type { SqlDatabase } from '../database.js';
import { ifUnanswerable } from '../errors.js';
import { semanticModelOf } from '../metrics/model.js';
import { withSemanticModel } from '../metrics/tables.js';
import { withinTime } from './background.js';
import type { Introspection, Schema, Versions } from './model.js';
import { bareName, SchemaView } from './view.js';

export interface SchemaState {
  readonly view: SchemaView;
  /** The version of the rows, which the same round trip gave. */
  readonly dataVersion: string | undefined;
  /** Set if it was kept from an earlier call, and the engine has no version to confirm it by. */
  readonly mayBeOutdated?: boolean;
}

interface CachedSchema {
  readonly reading: Promise<SchemaView>;
  readonly expiresAt: number;
  view?: SchemaView;
}

interface SchemaCache {
  /** By the schema's version, or on an engine that has none, by the caller's identity. */
  readonly schemas: Map<string, CachedSchema>;
  /** By identity: the key of the schema that such a caller last saw, and when that was checked. */
  readonly lastSeen: BoundedCache<string, { key: string | undefined; checkedAt: number }>;
}

/** Row estimates drift while a version stands. */
const VERSIONED_MS = 600_000;
const UNVERSIONED_MS = 30_000;
const RECHECK_MS = 10_000;
const READING_MS = 30_000;
/** Over all the roles and versions of one database. The latest is kept whatever its size. */
const MAX_CACHED_TABLES = 20_000;
const MAX_IDENTITIES = 1000;

const caches = new WeakMap<SqlDatabase, SchemaCache>();

function cacheOf(database: SqlDatabase): SchemaCache {
  const cache = caches.get(database) ?? { schemas: new Map(), lastSeen: new BoundedCache(MAX_IDENTITIES) };
  caches.set(database, cache);
  return cache;
}

/** Equal for callers who may see the same. Claims can choose the role, and so the grants and the rows. */
export function identityOf(database: SqlDatabase, call: Call): string {
  return (database.identityOf?.(call.caller) ?? '') + concealmentOf(database, call).identityOf(call);
}

/** The schema as this caller may see it now. It is the same object for as long as nothing changes. */
export async function currentSchema(database: SqlDatabase, call: Call): Promise<SchemaView> {
  return (await currentState(database, call)).view;
}

/**
 * Looks something up in the schema. If it is missing from one that may be out of date, the schema is read again,
 * so that nobody is told that a new table does not exist.
 */
export async function lookUpInSchema<T>(
  database: SqlDatabase,
  call: Call,
  lookUp: (state: SchemaState) => Promise<T>,
  isMissing: (result: T) => boolean,
): Promise<T> {
  const state = await currentState(database, call);
  const result = await lookUp(state);
  if (!state.mayBeOutdated || database.features?.billsByScan || !isMissing(result)) return result;
  forgetSchema(database);
  return lookUp(await currentState(database, call));
}

async function currentState(database: SqlDatabase, call: Call): Promise<SchemaState> {
  const introspection = await database.introspection();
  if (!introspection.readSchema) throw new Refusal('Sluice cannot read the schema of this kind of source.');
  const version = await introspection.schemaVersion?.(call).catch(ifUnanswerable);
  const versions: Versions | undefined = typeof version === 'string' ? { schema: version } : version;
  const identity = identityOf(database, call);
  const key = versions?.schema === undefined ? identity : versions.schema + concealmentOf(database, call).key;
  const { schemas, lastSeen } = cacheOf(database);
  lastSeen.set(identity, { key, checkedAt: Date.now() });

  const known = schemas.get(key);
  // A reading that another call began fails if that call is cancelled.
  const view = known && known.expiresAt > Date.now() && (await known.reading.catch(() => undefined));
  if (view) return { view, dataVersion: versions?.data, mayBeOutdated: versions?.schema === undefined };

  const entry: CachedSchema = {
    expiresAt: Date.now() + (versions?.schema === undefined ? UNVERSIONED_MS : VERSIONED_MS),
    ...(known?.view && { view: known.view }),
    reading: introspection.readSchema(call).then(async (schema) => {
      entry.view = await viewOf(schema, database, introspection, call);
      evictOldest(schemas);
      return entry.view;
    }),
  };
  schemas.delete(key);
  schemas.set(key, entry);
  return { view: await entry.reading, dataVersion: versions?.data };
}

/**
 * The schema that this caller last saw, with no round trip; it is read, or checked again, behind the call.
 * It may be out of date, so confirm with `currentSchema` whatever is to be said from it.
 */
export function cachedSchema(database: SqlDatabase, call: Call): SchemaView | undefined {
  const { schemas, lastSeen } = cacheOf(database);
  const identity = identityOf(database, call);
  const { key, checkedAt = 0 } = lastSeen.get(identity) ?? {};
  if (Date.now() - checkedAt > RECHECK_MS) {
    lastSeen.set(identity, { key, checkedAt: Date.now() });
    // Nobody waits for this reading. A call that needs the schema meets the same error itself.
    withinTime(call, READING_MS, (own) => currentSchema(database, own)).catch(() => {});
  }
  return key === undefined ? undefined : schemas.get(key)?.view;
}

/** Call it after a statement that may have changed the schema: not every engine has a version to show that. */
export function forgetSchema(database: SqlDatabase): void {
  const { schemas, lastSeen } = cacheOf(database);
  for (const [identity, seen] of lastSeen) {
    if (seen.key === identity) schemas.delete(identity);
    seen.checkedAt = 0;
  }
}

/** The view with those of its `otherSchemas` that a text names, as `archive.orders` or `archive.` does. */
export async function withNamedSchemas(
  view: SchemaView,
  text: string,
  database: SqlDatabase,
  call: Call,
): Promise<SchemaView> {
  const written = ` ${bareName(text).toLowerCase()}`.replaceAll(',', ' ');
  const named = view.schema.otherSchemas?.filter((name) => written.includes(` ${name.toLowerCase()}.`));
  if (!named?.length) return view;
  const introspection = await database.introspection();
  const schema = await introspection.readSchema?.(call, named);
  return schema ? viewOf(schema, database, introspection, call) : view;
}

/** Without what is hidden from the caller, and with what the source's semantic model says. */
export async function viewOf(
  schema: Schema,
  database: SqlDatabase,
  { spell }: Introspection,
  call: Call,
): Promise<SchemaView> {
  const accessTo = await schemaAccess(database, call);
  const tables = schema.tables.flatMap((table) => {
    const { hidden, filtered } = accessTo(table);
    return hidden ? [] : filtered ? { ...table, rowSecurity: true, rowEstimate: undefined } : table;
  });
  const view = new SchemaView({ ...schema, tables }, spell);
  const model = semanticModelOf(database);
  return model ? withSemanticModel(view, model) : view;
}

function evictOldest(schemas: Map<string, CachedSchema>): void {
  let tables = 0;
  for (const [age, [key, { expiresAt, view }]] of [...schemas].reverse().entries()) {
    tables += (view?.schema.tables.length ?? 0) + 1;
    if (age > 0 && (expiresAt < Date.now() || tables > MAX_CACHED_TABLES)) schemas.delete(key);
  }
}
