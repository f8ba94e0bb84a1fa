import { createHash } from 'node:crypto';
import type { Call } from '../../core/call.js';
import { Refusal, ServerError } from '../../core/errors.js';
import type { Rows } from '../../core/result.js';
import type { SourceContext } from '../../core/source.js';
import { type HttpClient, openHttpClient } from '../../net/http/client.js';
import {
  MAX_REPLY_BYTES,
  type Requester,
  RestApi,
  type RestRequest,
  type Retries,
} from '../../net/rest/api.js';
import { callerToken, tokenHeader } from '../../net/rest/caller-token.js';
import { readJsonRows } from '../../rows/json-rows.js';
import { RowWriter } from '../../rows/row-writer.js';
import { stringifyJson } from '../../util/json.js';
import { loadDriver } from '../../util/package.js';
import type { GoogleConfig } from './config.js';
import { Credentials } from './credentials.js';
import type { Endpoint, GrpcEndpoint } from './endpoint.js';
import { advisedPause, errorFor, type Fault, faultOf, isAborted, isInternal } from './errors.js';

/** Where Google advises fewer attempts after the status INTERNAL. */
const INTERNAL_ATTEMPTS: Readonly<Record<string, number>> = { spanner: 1, firestore: 2 };
const ABORTED_ATTEMPTS = 4;
/** Its terms ask for a second at least. */
const BIGQUERY_PAUSE_MS = 1000;
const GRPC_PACKAGES = ['@grpc/grpc-js', 'google-proto-files', 'proto3-json-serializer'];

export interface ApiRequest extends RestRequest {
  /** The first label of the API's host, where it is not the source's own. */
  readonly service?: string;
  /** What precedes `.googleapis.com`, where the service has a host for one location. */
  readonly host?: string | undefined;
  /** Whose quota it uses, unless the source has a `quotaProject`. Null if it uses none. */
  readonly quotaProject?: string | null;
  /** Set where it is a whole transaction, which ABORTED leaves without effect, so that it can be sent again. */
  readonly isTransaction?: boolean;
}

/** Hands over each message of a stream as it arrives, until `take` answers false. */
export type EachMessage<Message> = (take: (message: Message) => boolean) => Promise<void>;

/** Google's REST APIs, as one source signs in to them. */
export class GoogleApi<Config extends GoogleConfig = GoogleConfig> extends RestApi<ApiRequest> {
  readonly credentials: Credentials;
  /** Counts those made through this source, each of which outdates a kept schema. */
  schemaChanges = 0;
  readonly #tokenHeader: string | undefined;

  /** With `endpoint`, every request goes there in place of Google Cloud. */
  static async open<Config extends GoogleConfig>(
    service: string,
    config: Config,
    context: SourceContext,
    endpoint?: Endpoint,
  ): Promise<GoogleApi<Config>> {
    if (endpoint) context.log.info(`source "${context.name}" uses ${endpoint.name}, not Google Cloud`);
    const http =
      endpoint && 'protos' in endpoint
        ? await openGrpcClient(endpoint, context)
        : await openHttpClient(context, { sendsOnce: true });
    return new GoogleApi(service, config, context.directory, http, endpoint);
  }

  /** `directory` is the folder of the source's config file. */
  private constructor(
    private readonly service: string,
    readonly config: Config,
    readonly directory: string,
    http: HttpClient,
    readonly endpoint: Endpoint | undefined,
  ) {
    super(http);
    this.credentials = new Credentials(config, this.root('iamcredentials'));
    this.#tokenHeader = tokenHeader(config.useClientOAuth);
  }

  get usesCallerToken(): boolean {
    return this.#tokenHeader !== undefined;
  }

  root(service = this.service, host = service): string {
    const { apiEndpoint = '' } = this.config;
    if (!apiEndpoint || (service !== this.service && !apiEndpoint.includes('{service}')))
      return `https://${host}.googleapis.com`;
    const root = apiEndpoint.replace('{service}', service).replace(/(\/bigquery\/v2)?\/?$/, '');
    return root.includes('://') ? root : `https://${root}`;
  }

  /** Differs between Google identities, for keeping what one has made away from another. */
  identity({ caller }: Requester): string {
    if (!this.#tokenHeader) return '';
    return createHash('sha256')
      .update(callerToken(caller, this.#tokenHeader, 'Google'))
      .digest('base64');
  }

  /** Keeps a schema for a minute at most, and only for the identity that read it. */
  readonly schemaVersion = async (requester: Requester): Promise<string> =>
    `${this.identity(requester)} ${this.schemaChanges} ${Math.floor(Date.now() / 60_000)}`;

  async *pages<Page>(request: ApiRequest, requester: Requester): AsyncGenerator<Page> {
    const place = request.body ? 'body' : 'query';
    let pageToken: string | undefined;
    do {
      const paged = { ...request, [place]: { ...request[place], pageToken } };
      const page = await this.json<Page & { nextPageToken?: string }>(paged, requester);
      yield page as Page;
      pageToken = page.nextPageToken;
    } while (pageToken);
  }

  /** For a streaming method. `read` starts anew if the stream breaks, so it must keep nothing outside itself. */
  stream<Message, Result>(
    request: ApiRequest,
    requester: Requester,
    read: (each: EachMessage<Message>) => Promise<Result>,
  ): Promise<Result> {
    return this.send(request, requester, ({ body }) =>
      read(async (take) => {
        const bounds = new RowWriter({ maxRows: 1, maxResultBytes: MAX_REPLY_BYTES });
        const { found } = await readJsonRows(body, bounds, {
          add: (json) => {
            const message: Message & { error?: Fault } = JSON.parse(json);
            if (message.error) throw this.#errorFor(message.error, request);
            return take(message);
          },
        });
        if (!found || bounds.truncated)
          throw new ServerError("Google Cloud's answer is not a stream of messages", { code: 'bad-answer' });
      }),
    );
  }

  /** The rows that a streaming method's messages hold, reading none beyond the call's limits. */
  streamedRows<Message>(
    request: ApiRequest,
    call: Call,
    rowsIn: (message: Message) => unknown[],
  ): Promise<Rows> {
    return this.stream<Message, Rows>(request, call, async (each) => {
      const writer = new RowWriter(call.limits);
      await each((message) => rowsIn(message).every((row) => writer.addJson(stringifyJson(row))));
      return writer.finish();
    });
  }

  /** For a source's `ping`. Without a caller there is no token to try. */
  async probe(request: ApiRequest): Promise<void> {
    if (!this.usesCallerToken) await this.json(request);
  }

  protected rootOf({ service = this.service, host }: ApiRequest): string {
    const { endpoint } = this;
    // Over gRPC, only a request's path counts.
    if (!endpoint || 'protos' in endpoint) return this.root(service, host);
    if (service === this.service) return endpoint.origin;
    throw new Refusal(`only Google Cloud has the ${service} API, and this source is ${endpoint.name}.`);
  }

  protected errorOf(status: number, body: string, request: ApiRequest): Error {
    return this.#errorFor(faultOf(status, body), request);
  }

  #errorFor(fault: Fault, { writes = false }: ApiRequest): Error {
    return errorFor(this.endpoint?.name ?? 'Google Cloud', fault, writes, this.usesCallerToken);
  }

  protected override retriesAfter(error: unknown, request: ApiRequest): Retries {
    const { service = this.service, isTransaction } = request;
    let { attempts, firstPause } = super.retriesAfter(error, request);
    if (isInternal(error)) attempts = Math.min(attempts, INTERNAL_ATTEMPTS[service] ?? attempts);
    if (isTransaction && isAborted(error)) attempts = ABORTED_ATTEMPTS;
    if (service === 'bigquery') firstPause = BIGQUERY_PAUSE_MS;
    return { attempts, firstPause, advisedPause: advisedPause(error) };
  }

  protected async signIn(request: ApiRequest, { caller }: Requester): Promise<Record<string, string>> {
    if (this.endpoint) return { ...this.endpoint.headers };
    const header = this.#tokenHeader;
    const token = header ? callerToken(caller, header, 'Google') : await this.credentials.token();
    const project =
      this.config.quotaProject ??
      request.quotaProject ??
      (header ? undefined : (await this.credentials.client()).quotaProjectId);
    return {
      authorization: `Bearer ${token}`,
      ...(project && request.quotaProject !== null && { 'x-goog-user-project': project }),
    };
  }
}

async function openGrpcClient(endpoint: GrpcEndpoint, { userAgent }: SourceContext): Promise<HttpClient> {
  const { GrpcClient } = await loadDriver(GRPC_PACKAGES, () => import('./grpc/client.js'));
  return GrpcClient.open(endpoint, userAgent);
}
