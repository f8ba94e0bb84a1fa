import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Collection, type Document, MongoClient, type MongoClientOptions } from 'mongodb';
import type { Call } from '../../core/call.js';
import { ArgumentError, ServerError } from '../../core/errors.js';
import type { Restrictions } from '../../core/restrictions.js';
import type { Rows } from '../../core/result.js';
import type { SourceContext } from '../../core/source.js';
import { SharedTrips } from '../../net/shared-trips.js';
import { RowWriter } from '../../rows/row-writer.js';
import { Concealment, concealmentOf } from '../../sql/access/concealment.js';
import { findStages } from './concealment/find-stages.js';
import { checkWrite, concealedRead } from './concealment/index.js';
import { unmatchedNames } from './concealment/unmatched-names.js';
import { readDirectly } from './direct-read.js';
import { documentFrom, optionalDocument, rowsFrom, withId } from './documents.js';
import { failedPartway, translateError } from './errors.js';
import { guardFreeForm, requireRead, writingStage } from './guard.js';
import type { Tree } from './json-tree.js';
import { SampledSchema } from './sampled-schema.js';
import { noteCollections, type Tagged, type Target } from './target.js';
import { toBson } from './to-bson.js';
import { idJson } from './typed-values.js';

/** The server's own limit is a backstop, for when Sluice is gone or cannot find the operation. */
const BACKSTOP_MS = 500;
/** Shared finds are stopped by hanging up. Under a limit of 100 ms, MongoDB 8 failed some that had only just been sent. */
const SHARED_BACKSTOP_MS = 5000;
const KILL_ATTEMPTS = 3;
const KILL_PAUSE_MS = 400;

export interface Find {
  readonly filter: Tree;
  readonly projection?: Tree | undefined;
  readonly sort?: Tree | undefined;
  readonly skip?: number | undefined;
  readonly limit: number;
}

/** A find as the server takes it, and the call that it is for. */
interface FindRead {
  readonly command: Document;
  readonly call: Call;
}

export class MongoStore {
  readonly schema = new SampledSchema(this);
  readonly #tag = `sluice ${randomUUID()} `;
  readonly #finds = new SharedTrips<FindRead>({
    alone: (read) => this.#findAlone(read),
    together: (reads, giveUp) =>
      readDirectly(
        this.client,
        reads.map(({ command, call: { limits } }) => ({ command, limits })),
        giveUp,
      ),
  });
  #operations = 0;

  private constructor(
    readonly client: MongoClient,
    readonly concealment: Concealment,
  ) {}

  static async open(
    uri: string,
    restrictions: Restrictions,
    { userAgent, tunnel }: SourceContext,
  ): Promise<MongoStore> {
    const options: MongoClientOptions = {};
    // An option given here would override the URI's.
    if (!/[?&]appName=/i.test(uri)) options.appName = userAgent;
    if (!/[?&]serverSelectionTimeoutMS=/i.test(uri)) options.serverSelectionTimeoutMS = 5000;
    let reachable = uri;
    if (tunnel) {
      const [, start, host, port = '27017', rest] =
        /^(mongodb:\/\/(?:[^/]*@)?)([^/?,:@]+)(?::(\d+))?([/?].*)?$/.exec(uri) ?? [];
      if (!host) throw new ServerError('through ssh, the uri must be mongodb:// with one host');
      reachable = `${start}127.0.0.1:${await tunnel.localPort(host, Number(port))}${rest ?? ''}`;
      const { checkServerIdentity } = await import('node:tls');
      options.directConnection = true;
      options.checkServerIdentity = (_, certificate) => checkServerIdentity(host, certificate);
    }
    return new MongoStore(await new MongoClient(reachable, options).connect(), new Concealment(restrictions));
  }

  find(target: Target, { filter, projection, sort, skip = 0, limit }: Find, call: Call): Promise<Rows> {
    const most = Math.min(limit, call.limits.maxRows + 1);
    const command = {
      find: target.collection,
      filter: documentFrom(filter, 'query', 'the filter', target),
      projection: optionalDocument(projection, 'expression', 'the projection', target),
      sort: optionalDocument(sort, 'data', 'the sort', target),
      skip: skip || undefined,
      limit: most,
      // Either lets the server end the cursor in its first answer. A batch size bars its quickest plan.
      singleBatch: most === 1 || undefined,
      batchSize: most === 1 ? undefined : most + 1,
      // A find that runs alone gets its own of both.
      comment: undefined,
      maxTimeMS: SHARED_BACKSTOP_MS,
      $db: target.database,
    };
    const find = (): Promise<Rows> =>
      target.freeForm
        ? this.#findAlone({ command, call })
        : this.#finds.run(call.toolName, { command, call });
    noteCollections(target, [], 'read', call);
    if (!this.#conceals(target, call)) return find();
    return concealedRead(this, target, () => findStages(command), call).then((masked) =>
      masked ? this.#aggregate({ ...target, collection: masked.collection }, masked.stages, call) : find(),
    );
  }

  async aggregate(target: Target, tree: Tree, call: Call): Promise<Rows> {
    const stages = toBson(tree, 'expression');
    if (!Array.isArray(stages)) throw new ArgumentError('the pipeline must be an array of stages');
    if (call.access === 'read') requireRead(stages);
    if (target.freeForm) guardFreeForm(stages);
    noteCollections(target, stages, 'read', call);
    const masked = this.#conceals(target, call) ? await concealedRead(this, target, stages, call) : undefined;
    return this.#aggregate(
      { ...target, collection: masked?.collection ?? target.collection },
      masked?.stages ?? stages,
      call,
    );
  }

  #aggregate(target: Target, stages: readonly unknown[], call: Call): Promise<Rows> {
    const writes = writingStage(stages) !== undefined;
    const most = call.limits.maxRows + 1;
    const pipeline = (writes ? stages : [...stages, { $limit: most }]) as Document[];
    const cursor = { batchSize: most + 1 };
    const running = this.operate(call, writes, async (tagged) => {
      const command = { aggregate: target.collection, pipeline, cursor, ...tagged, $db: target.database };
      const rows = writes ? undefined : await this.#readDirectly(command, call);
      return (
        rows ??
        rowsFrom(this.#collection(target).aggregate(pipeline, { ...tagged, ...cursor, raw: true }), call)
      );
    });
    return writes ? running.catch(failedPartway) : running;
  }

  /** Gives the ids. */
  async insert(target: Target, trees: readonly Tree[], call: Call): Promise<Rows> {
    this.#checkWrite(target, 'adds', call);
    const documents = trees.map((tree) => withId(documentFrom(tree, 'data', 'a document', target)));
    if (documents.length > 0)
      await this.operate(call, true, (tagged) => this.#collection(target).insertMany(documents, tagged));
    const writer = new RowWriter(call.limits);
    for (const document of documents) {
      if (!writer.addJson(idJson(document instanceof Map ? document.get('_id') : document._id))) break;
    }
    return writer.finish();
  }

  update(target: Target, change: { filter: Tree; update: Tree; many: boolean; upsert: boolean }, call: Call) {
    this.#checkWrite(target, 'changes', call);
    const filter = documentFrom(change.filter, 'query', 'the filter', target);
    const update = Array.isArray(change.update)
      ? change.update.map((stage) => documentFrom(stage, 'expression', 'a stage', target))
      : documentFrom(change.update, 'data', 'the update', target);
    const method = change.many ? 'updateMany' : 'updateOne';
    const updating = this.operate(call, true, (tagged) =>
      this.#collection(target)[method](filter, update, { ...tagged, upsert: change.upsert }),
    );
    return change.many ? updating.catch(failedPartway) : updating;
  }

  delete(target: Target, tree: Tree, many: boolean, call: Call) {
    this.#checkWrite(target, 'changes', call);
    const filter = documentFrom(tree, 'query', 'the filter', target);
    const deleting = this.operate(call, true, (tagged) =>
      this.#collection(target)[many ? 'deleteMany' : 'deleteOne'](filter, tagged),
    );
    return many ? deleting.catch(failedPartway) : deleting;
  }

  /** Runs driver calls under a comment by which they can be found and killed. */
  async operate<T>(call: Call, writes: boolean, work: (tagged: Tagged) => Promise<T>): Promise<T> {
    const { cancellation, limits } = call;
    cancellation.throwIfCancelled();
    const comment = this.#tag + this.#operations++;
    const stopListening = cancellation.onCancel(() => void this.#kill(comment, writes).catch(() => {}));
    try {
      return await work({
        comment,
        maxTimeMS: Math.min(Math.ceil(limits.queryTimeout) + BACKSTOP_MS, 2 ** 31 - 1),
      });
    } catch (error) {
      throw translateError(error, writes, cancellation.reason, !concealmentOf(this, call).isEmpty);
    } finally {
      stopListening();
    }
  }

  /** For `check --connect`. */
  restrictionFaults(call: Call): Promise<string[]> {
    const concealment = concealmentOf(this, call);
    if (concealment.isEmpty) return Promise.resolve([]);
    return this.operate(call, false, (tagged) => unmatchedNames(this.client, concealment, tagged));
  }

  async ping(): Promise<void> {
    await this.client.db('admin').command({ ping: 1 });
  }

  close(): Promise<void> {
    return this.client.close();
  }

  #conceals({ unmasked }: Target, call: Call): boolean {
    return !unmasked && !concealmentOf(this, call).isEmpty;
  }

  #checkWrite(target: Target, effect: 'adds' | 'changes', call: Call): void {
    noteCollections(target, [], effect, call);
    if (this.#conceals(target, call)) checkWrite(concealmentOf(this, call), target, effect);
  }

  #findAlone({ command, call }: FindRead): Promise<Rows> {
    return this.operate(call, false, async (tagged) => {
      const rows = await this.#readDirectly({ ...command, ...tagged }, call);
      if (rows) return rows;
      const { find: collection, filter, $db: database, ...options } = command;
      const cursor = this.#collection({ database, collection }).find(filter, {
        ...options,
        ...tagged,
        raw: true,
      });
      return rowsFrom(cursor, call);
    });
  }

  async #readDirectly(command: Document, { limits, cancellation }: Call): Promise<Rows | undefined> {
    return (await readDirectly(this.client, [{ command, limits }], cancellation))?.[0];
  }

  #collection({ database, collection }: Omit<Target, 'freeForm'>): Collection {
    return this.client.db(database).collection(collection);
  }

  /** Any login may list and kill its own operations. This one may not have reached the server yet. */
  async #kill(comment: string, writes: boolean): Promise<void> {
    const readPreference = writes ? 'primary' : this.client.readPreference;
    const admin = this.client.db('admin');
    const pipeline = [{ $currentOp: { localOps: true } }, { $match: { 'command.comment': comment } }];
    for (let attempt = 0; attempt < KILL_ATTEMPTS; attempt++) {
      for (const { opid } of await admin.aggregate(pipeline, { readPreference }).toArray())
        await admin.command({ killOp: 1, op: opid }, { readPreference });
      await sleep(KILL_PAUSE_MS, undefined, { ref: false });
    }
  }
}
