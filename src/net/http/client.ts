import { pipeline, Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import type { Headers } from '../../core/call.js';
import type { Cancellation } from '../../core/cancellation.js';
import { messageOf, outcomeUnknown, ServerError, SluiceError } from '../../core/errors.js';
import type { SourceContext } from '../../core/source.js';
import { parseJson } from '../../util/json.js';
import type { Route } from './agent.js';
import { HttpExchange } from './exchange.js';
import { retrying } from './retry.js';

const MAX_BODY_BYTES = 16 * 1024 * 1024;
const MAX_ERROR_BYTES = 16 * 1024;
/** For requests outside a call, which have no cancellation to end them. */
const IDLE_TIMEOUT = 30_000;
const DROPPED = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'];
const DECODERS = { gzip: 'createGunzip', deflate: 'createInflate', br: 'createBrotliDecompress' } as const;

export interface HttpClientOptions extends Omit<Route, 'tunnel'> {
  /** Sent with every request, by lower-case name. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** Unless this is set, a request that writes nothing gets a second connection, since a kept one may have died unnoticed. */
  readonly sendsOnce?: boolean;
}

export interface HttpRequest {
  readonly url: string | URL;
  readonly method?: string;
  /** By lower-case name. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly body?: string | Buffer | undefined;
  /** Drops the connection. Work that outlives its request must be stopped in the server's own way too. */
  readonly cancellation?: Cancellation | undefined;
  /** Whether it may change something, so that losing the answer leaves the outcome unknown. */
  readonly writes?: boolean | undefined;
}

/** Keeps connections alive. It follows no redirect, repeats no write, and takes no status for a failure. */
export interface HttpClient {
  request(request: HttpRequest): Promise<HttpResponse>;
  close(): Promise<void>;
}

/** Its body must be read once, or discarded, to free the connection. */
export class HttpResponse {
  constructor(
    readonly status: number,
    readonly headers: Headers,
    private readonly chunks: AsyncIterable<Buffer>,
    private readonly failure: (cause: unknown) => Error,
  ) {}

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  /** Leaving the loop early drops the connection. */
  get body(): AsyncIterable<Buffer> {
    return this.#chunks();
  }

  async *#chunks(): AsyncGenerator<Buffer> {
    try {
      yield* this.chunks;
    } catch (cause) {
      throw this.failure(cause);
    }
  }

  /** The body, which is read no further once it is longer than `mostBytes`. */
  async bytes(mostBytes: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let length = 0;
    for await (const chunk of this.body) {
      chunks.push(chunk);
      length += chunk.length;
      if (length > mostBytes) break;
    }
    return Buffer.concat(chunks, length);
  }

  /** The whole body. A longer one is an error. */
  async text(mostBytes = MAX_BODY_BYTES): Promise<string> {
    const bytes = await this.bytes(mostBytes);
    if (bytes.length <= mostBytes) return bytes.toString();
    throw new ServerError(`the server's answer is longer than ${mostBytes} bytes`, { code: 'bad-answer' });
  }

  /** Numbers that a double would round are bigints or Decimals. */
  async json<T = unknown>(mostBytes = MAX_BODY_BYTES): Promise<T> {
    const text = await this.text(mostBytes);
    try {
      return parseJson(text) as T;
    } catch (cause) {
      throw new ServerError(`the server's answer (HTTP ${this.status}) is not JSON`, {
        code: 'bad-answer',
        cause,
      });
    }
  }

  /** The start of the body, for an error message. */
  async excerpt(mostBytes = MAX_ERROR_BYTES): Promise<string> {
    return (await this.bytes(mostBytes)).toString('utf8', 0, mostBytes);
  }

  async discard(): Promise<void> {
    await this.bytes(MAX_ERROR_BYTES).catch(() => {});
  }
}

/** Every failure to connect, send or read is a ServerError, or the reason of the request's cancellation. */
export async function openHttpClient(
  { userAgent, tunnel }: Pick<SourceContext, 'userAgent' | 'tunnel'>,
  { headers: commonHeaders, sendsOnce, ...route }: HttpClientOptions = {},
): Promise<HttpClient> {
  const { createAgent, parseHeaders } = await import('./agent.js');
  const agent = createAgent({ ...route, tunnel });

  async function send({ method = 'GET', headers, body, cancellation, writes, url: given }: HttpRequest) {
    cancellation?.throwIfCancelled();
    const url = typeof given === 'string' ? new URL(given) : given;
    const exchange = new HttpExchange(cancellation);
    const failure = (cause: unknown): Error => {
      if (cancellation?.reason) return cancellation.reason;
      if (cause instanceof SluiceError) return cause;
      if (writes && exchange.sent) return outcomeUnknown(cause);
      return new ServerError(`the request to ${url.origin} failed: ${messageOf(cause)}`, { cause });
    };
    try {
      const timeout = cancellation ? 0 : IDLE_TIMEOUT;
      const options = {
        origin: url.origin,
        path: url.pathname + url.search,
        method: method as Dispatcher.HttpMethod,
        headers: { 'user-agent': userAgent, ...commonHeaders, ...headers },
        body: body ?? null,
        idempotent: false,
        headersTimeout: timeout,
        bodyTimeout: timeout,
      };
      agent.dispatch(options, exchange);
      const { status, rawHeaders } = await exchange.head();
      const answered: Headers = parseHeaders(rawHeaders);
      const encoding = String(answered['content-encoding']).toLowerCase();
      const empty = method === 'HEAD' || status === 204 || answered['content-length'] === '0';
      const chunks =
        !empty && Object.hasOwn(DECODERS, encoding)
          ? await decoded(exchange, encoding as keyof typeof DECODERS)
          : exchange;
      return new HttpResponse(status, answered, chunks, failure);
    } catch (cause) {
      throw failure(cause);
    }
  }

  const sendOrReconnect = (request: HttpRequest): Promise<HttpResponse> =>
    retrying(
      () => send(request),
      (error, attempt) => (attempt === 1 && !request.writes && wasDropped(error) ? 0 : undefined),
    );

  return { request: sendsOnce ? send : sendOrReconnect, close: () => agent.destroy() };
}

function wasDropped(error: unknown): boolean {
  return DROPPED.includes(((error as Error).cause as NodeJS.ErrnoException | undefined)?.code ?? '');
}

async function decoded(body: HttpExchange, encoding: keyof typeof DECODERS): Promise<Readable> {
  const zlib = await import('node:zlib');
  return pipeline(Readable.from(body), zlib[DECODERS[encoding]](), () => void body.return());
}
