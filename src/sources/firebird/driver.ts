import type { Socket } from 'node:net';
import type { Options } from 'node-firebird';
import type Connection from 'node-firebird/lib/wire/connection.js';
import type { XdrReader } from 'node-firebird/lib/wire/serialize.js';
import { CONNECT_TIMEOUT_MS } from '../../sql/engine.js';
import { loadDriver } from '../../util/package.js';
import { Replies } from './replies.js';

/** op_cont_auth, op_accept_data and op_cond_accept. */
const SIGN_IN_REPLIES = new Set([92, 94, 98]);
const NULLS_FIRST_PROTOCOL = 13;

/** A signed-in connection of the driver's, whose rows go to `replies`. */
export interface Attachment extends Connection {
  readonly replies: Replies;
}

export type Done<T> = (error?: unknown, value?: T) => void;

interface Driver {
  readonly Wire: typeof Connection;
  readonly Reader: typeof XdrReader;
}

export const socketOf = (wire: Connection): Socket => wire._socket as unknown as Socket;

let driver: Promise<Driver> | undefined;

/** The layer under node-firebird's public API, which gives no hold on the socket and reads whole results. */
export async function loadFirebird(): Promise<Driver> {
  const wire = await loadDriver('node-firebird', () => import('node-firebird/lib/wire/connection.js'));
  driver ??= patch(wire.default);
  return driver;
}

export async function attach(login: Options): Promise<Attachment> {
  const { Wire, Reader } = await loadFirebird();
  // As part of a pool, the driver does not reconnect behind our back.
  const options = { ...login, isPool: true, blobChunkSize: 32_000, blobReadChunkSize: 65_535 };
  return new Promise((resolve, reject) => {
    const next = (step: () => void) => (error?: unknown) => {
      if (!error) return step();
      socketOf(wire).destroy();
      reject(error);
    };
    const attached = (): void => {
      socketOf(wire).setTimeout(0);
      const replies = new Replies(Reader, (wire.accept.protocolVersion & 0xff) >= NULLS_FIRST_PROTOCOL);
      resolve(Object.assign(wire, { replies }));
    };
    const open = (): void => wire.attach(options, next(attached));
    const greet = (): void => wire.connect(options, next(open));
    const wire: Connection = new Wire(login.host as string, login.port as number, next(greet), options);
    socketOf(wire).setTimeout(CONNECT_TIMEOUT_MS, () =>
      socketOf(wire).destroy(new Error('it did not answer')),
    );
  });
}

async function patch(Base: typeof Connection): Promise<Driver> {
  const { XdrReader: Reader } = await import('node-firebird/lib/wire/serialize.js');
  acceptShortSalts(Reader);
  class GuardedWire extends Base {
    override _bind_events(
      this: Connection & Partial<Attachment>,
      ...args: Parameters<Connection['_bind_events']>
    ): void {
      const socket = socketOf(this);
      const guarded = (read: (data: Buffer) => void) => (chunk: Buffer) => {
        try {
          read(this.replies?.takeRows(chunk) ?? chunk);
        } catch (error) {
          // Thrown from a socket's listener, it would end the process.
          socket.destroy(error as Error);
        }
      };
      const on = (event: string, listener: () => void) =>
        socket.on(event, event === 'data' ? guarded(listener) : listener);
      // The driver adds its listeners here, and has no other way to wrap one.
      Object.assign(this, { _socket: { on } });
      super._bind_events(...args);
      Object.assign(this, { _socket: socket });
    }
  }
  return { Wire: GuardedWire, Reader };
}

/**
 * The server drops a salt's leading zeros, and the driver then looks for the key after it at a rounded
 * offset. Without this, one login in sixteen is always refused.
 */
function acceptShortSalts({ prototype }: typeof XdrReader): void {
  const { readArray } = prototype;
  prototype.readArray = function (this: XdrReader) {
    const data = readArray.call(this);
    return data && SIGN_IN_REPLIES.has(this.buffer.readInt32BE(0)) ? withKeyWhereExpected(data) : data;
  };
}

/** The data is a salt and a key, each after its length in two bytes. */
function withKeyWhereExpected(data: Buffer<ArrayBuffer>): Buffer<ArrayBuffer> {
  const keyAt = data.length > 2 ? data.readUInt16LE(0) + 4 : data.length;
  if (keyAt >= data.length || keyAt + data.readUInt16LE(keyAt - 2) !== data.length) return data;
  return Buffer.concat([Buffer.concat([data], (keyAt + 1) & ~3), data.subarray(keyAt)]);
}
