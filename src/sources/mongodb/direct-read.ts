import type { EventEmitter } from 'node:events';
import type { Duplex, Readable } from 'node:stream';
import { BSON, type Document, type MongoClient, MongoNetworkError, MongoServerError } from 'mongodb';
import type { Call } from '../../core/call.js';
import type { Rows } from '../../core/result.js';
import { RowWriter } from '../../core/row-writer.js';
import { addDocument } from './bson-json.js';
import { isPassing } from './errors.js';

// The driver's sessions, server selection and cursors cost several times what a key lookup costs the server.
// So the driver connects, signs in and watches the servers, and a read on the primary borrows a connection
// from its pool for one OP_MSG. These are the driver's internals: its version is pinned.

interface Connection extends EventEmitter {
  readonly socket: Duplex;
  /** Paused between commands. It gives whole messages. */
  readonly messageStream: Readable;
  destroy(): void;
}

interface Server {
  readonly description: { readonly type: string };
  readonly pool: { checkOut(options: object): Promise<Connection>; checkIn(connection: Connection): void };
}

interface Cursor {
  readonly id: bigint;
  readonly ns: string;
  readonly firstBatch?: Uint8Array[];
  readonly nextBatch?: Uint8Array[];
}

const OP_MSG = 2013;
/** The header, the flags, and the kind of the one section. */
const BODY_OFFSET = 21;
const EMPTY_HEADER = Buffer.alloc(BODY_OFFSET);
const NO_WAIT_LIMIT = { timeoutContext: { connectionCheckoutTimeout: null } };
const BATCHES = { fieldsAsRaw: { firstBatch: true, nextBatch: true }, useBigInt64: true };

/** Undefined where the driver must do it: it chooses among servers, compresses, signs in again and repeats a read. */
export async function readDirectly(
  client: MongoClient,
  command: Document,
  call: Call,
): Promise<Rows | undefined> {
  const server = onlyCandidate(client);
  const connection = await server?.pool.checkOut(NO_WAIT_LIMIT).catch(() => undefined);
  if (!server || !connection) return undefined;
  const stopListening = call.cancellation.onCancel(() => connection.destroy());
  try {
    call.cancellation.throwIfCancelled();
    return await read(
      connection,
      client.readConcern ? { ...command, readConcern: client.readConcern.toJSON() } : command,
      call,
    );
  } catch (error) {
    if (call.cancellation.reason || !isPassing(error)) throw error;
    return undefined;
  } finally {
    stopListening();
    server.pool.checkIn(connection);
  }
}

function onlyCandidate(client: MongoClient): Server | undefined {
  const { compressors, serverApi, readPreference } = client.options;
  if (readPreference.mode !== 'primary' || serverApi || compressors[0] !== 'none') return undefined;
  const { topology } = client as unknown as { topology?: { s: { servers: Map<string, Server> } } };
  const servers = [...(topology?.s.servers.values() ?? [])];
  const candidates = servers.filter(
    ({ description: { type } }) => type === 'RSPrimary' || type === 'Standalone' || type === 'Mongos',
  );
  return candidates.length === 1 ? candidates[0] : undefined;
}

async function read(connection: Connection, command: Document, { limits }: Call): Promise<Rows> {
  const writer = new RowWriter(limits);
  const { $db, comment } = command;
  for (let request = command; ; ) {
    const { id, ns, firstBatch, nextBatch } = BSON.deserialize(
      (await exchange(connection, request)).cursor,
      BATCHES,
    ) as Cursor;
    const hasRoom = (firstBatch ?? nextBatch ?? []).every((document) => addDocument(writer, document));
    if (id === 0n) return writer.finish();
    const collection = ns.slice(ns.indexOf('.') + 1);
    if (!hasRoom) {
      await exchange(connection, { killCursors: collection, cursors: [id], $db });
      return writer.finish();
    }
    request = { getMore: id, collection, comment, $db };
  }
}

async function exchange(connection: Connection, command: Document): Promise<Document> {
  const message = Buffer.concat([EMPTY_HEADER, BSON.serialize(command)]);
  message.writeInt32LE(message.length, 0);
  message.writeInt32LE(OP_MSG, 12);
  const answer = await new Promise<Buffer>((resolve, reject) => {
    const { messageStream, socket } = connection;
    const lost = (): void => reject(new MongoNetworkError('the connection was lost'));
    if (socket.destroyed) return lost();
    connection.once('close', lost);
    messageStream.once('data', (whole: Buffer) => {
      messageStream.pause();
      connection.off('close', lost);
      resolve(whole);
    });
    messageStream.resume();
    socket.write(message);
  });
  const reply = BSON.deserialize(
    answer.subarray(BODY_OFFSET, BODY_OFFSET + answer.readInt32LE(BODY_OFFSET)),
    { raw: true },
  );
  if (!reply.ok) throw new MongoServerError({ code: reply.code, message: reply.errmsg });
  return reply;
}
