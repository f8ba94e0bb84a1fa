import { type Client, Metadata, type ServiceError, status } from '@grpc/grpc-js';
import { messageOf, outcomeUnknown, ServerError, SluiceError } from '../../../core/errors.js';
import { type HttpClient, type HttpRequest, HttpResponse } from '../../../net/http/client.js';
import type { GrpcEndpoint } from '../endpoint.js';
import type { Fault } from '../errors.js';
import { CONNECT_TIMEOUT_MS, connect, createClient } from './connection.js';
import { type Rpc, Transcoder } from './transcoder.js';

/** For requests outside a call, which have no cancellation to end them. */
const DEADLINE_MS = 30_000;
/** The HTTP status of each gRPC code, as google/rpc/code.proto gives it. */
const HTTP_STATUSES = [200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];

/** The library's words for a server that accepts a connection, and then ends it or answers in another protocol. */
const TURNED_AWAY = /Last error: (Failed to connect|Protocol error|(read|write) (ECONNRESET|EPIPE))/;

const unchanged = (bytes: Buffer): Buffer => bytes;

/**
 * Sends requests for a REST API over gRPC, and answers as Google's REST front end would.
 * So an API's logic is the same over both: its retries, errors, limits and cancellation.
 */
export class GrpcClient implements HttpClient {
  #client: Client | undefined;

  static async open(endpoint: GrpcEndpoint, userAgent: string): Promise<GrpcClient> {
    return new GrpcClient(endpoint, userAgent, await Transcoder.load(endpoint.protos));
  }

  private constructor(
    private readonly endpoint: GrpcEndpoint,
    private readonly userAgent: string,
    private readonly transcoder: Transcoder,
  ) {}

  async request(request: HttpRequest): Promise<HttpResponse> {
    const { url, method = 'GET', body, cancellation, writes } = request;
    cancellation?.throwIfCancelled();
    const rpc = this.transcoder.rpcFor(method, new URL(url), body?.toString());
    let wasSent = false;
    const failure = (cause: unknown): Error => {
      if (cancellation?.reason) return cancellation.reason;
      if (cause instanceof SluiceError) return cause;
      const why = isStatus(cause) ? this.#reasonOf(cause) : messageOf(cause);
      if (writes && wasSent) return outcomeUnknown(new Error(why));
      return new ServerError(`the request to ${this.endpoint.address} failed: ${why}`);
    };
    try {
      this.#client ??= createClient(this.endpoint, this.userAgent);
      const client = this.#client;
      const connection = await connect(client, cancellation);
      cancellation?.throwIfCancelled();
      wasSent = connection === 'ready';
      // The library would wait ever longer to try again. A new client finds a restarted server at once.
      if (!wasSent && this.#client === client) {
        this.#client = undefined;
        setImmediate(() => client.close());
      }
      if (connection === 'gave up') throw new Error(`no connection in ${CONNECT_TIMEOUT_MS / 1000} seconds`);
      const replies = this.#replies(client, rpc, request);
      const chunks = rpc.isStream ? await this.#asArray(replies) : inChunks(await onlyReply(replies));
      return new HttpResponse(200, {}, chunks, failure);
    } catch (cause) {
      if (cancellation?.reason || !isAnswer(cause)) throw failure(cause);
      const error = this.#faultOf(cause);
      return new HttpResponse(error.code, {}, inChunks(JSON.stringify({ error })), failure);
    }
  }

  async close(): Promise<void> {
    this.#client?.close();
  }

  /** Each as JSON. On the wire, a method with one reply is a stream of one. Leaving the loop cancels the RPC. */
  async *#replies(client: Client, rpc: Rpc, { headers, cancellation }: HttpRequest): AsyncGenerator<string> {
    const { 'content-type': _, ...ownHeaders } = headers ?? {};
    const metadata = Metadata.fromHttp2Headers({ 'x-goog-request-params': rpc.routing, ...ownHeaders });
    const options = cancellation ? {} : { deadline: Date.now() + DEADLINE_MS };
    const stream = client.makeServerStreamRequest(
      rpc.path,
      unchanged,
      unchanged,
      rpc.request,
      metadata,
      options,
    );
    // Cancelling emits an error after the loop has stopped listening.
    stream.on('error', () => {});
    const forget = cancellation?.onCancel(() => stream.cancel());
    try {
      for await (const reply of stream) yield rpc.replyToJson(reply);
    } finally {
      forget?.();
      stream.cancel();
    }
  }

  /** A stream is a JSON array. An error before its first reply is thrown, and a later one is its last item. */
  async #asArray(replies: AsyncGenerator<string>): Promise<AsyncIterable<Buffer>> {
    const first = await replies.next();
    const faultOf = (cause: ServiceError): Fault => this.#faultOf(cause);
    async function* chunks(): AsyncGenerator<Buffer> {
      try {
        yield Buffer.from(`[${first.value ?? ''}`);
        for await (const reply of replies) yield Buffer.from(`,${reply}`);
      } catch (cause) {
        if (!isAnswer(cause)) throw cause;
        yield Buffer.from(`,${JSON.stringify({ error: faultOf(cause) })}`);
      } finally {
        await replies.return(undefined);
      }
      yield Buffer.from(']');
    }
    return chunks();
  }

  #reasonOf({ details }: ServiceError): string {
    if (details.includes('wrong version number'))
      return 'the server does not answer in TLS (wrong version number). For one in plain text, set omniUsePlainText';
    if (!TURNED_AWAY.test(details)) return details.replace(/\.? Resolution note: *$/, '').trim();
    return this.endpoint.tls
      ? 'the server closed the connection. It may want a client certificate, or another one'
      : 'the server does not answer in plain-text gRPC. This may be its port for REST, or it may want TLS';
  }

  #faultOf({ code, details: message, metadata }: ServiceError): Fault {
    const [encoded] = metadata.get('grpc-status-details-bin');
    const details = encoded && this.transcoder.errorDetails(encoded as Buffer);
    return { code: HTTP_STATUSES[code] ?? 500, status: status[code], message, ...(details && { details }) };
  }
}

const isStatus = (error: unknown): error is ServiceError => error instanceof Error && 'metadata' in error;

/** The library itself gives UNAVAILABLE and CANCELLED, for a lost connection and for a call that we ended. */
const isAnswer = (error: unknown): error is ServiceError =>
  isStatus(error) && error.code !== status.UNAVAILABLE && error.code !== status.CANCELLED;

/** Its status comes after it, so the stream is read to its end. */
async function onlyReply(replies: AsyncIterable<string>): Promise<string> {
  let only: string | undefined;
  for await (const reply of replies) only = reply;
  if (only === undefined) throw new Error('the answer is empty');
  return only;
}

async function* inChunks(json: string): AsyncGenerator<Buffer> {
  yield Buffer.from(json);
}
