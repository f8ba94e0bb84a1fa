import type { Call } from '../../core/call.js';
import { AgentError, ServerError } from '../../core/errors.js';
import {
  type HttpClient,
  type HttpRequest,
  type HttpResponse,
  openHttpClient,
} from '../../core/http-client.js';
import { stringifyJson } from '../../core/json.js';
import { type JsonMembers, jsonElements, MalformedJson, readJsonRows } from '../../core/json-rows.js';
import type { Rows } from '../../core/result.js';
import { RowWriter } from '../../core/row-writer.js';
import type { SourceContext } from '../../core/source.js';
import type { Arguments } from '../../core/tool.js';
import { basicAuthorization, httpFailure, urlUnder } from '../stores/http.js';
import type { ElasticsearchConfig } from './index.js';

/** A cluster gives no more rows than this, unless it has been told to, and does not say that there were more. */
const USUAL_CEILING = 10_000;

interface Failure {
  readonly error?: string | { readonly type: string; readonly reason: string };
}

export class ElasticsearchStore {
  #preferred = 0;

  private constructor(
    private readonly client: HttpClient,
    private readonly addresses: readonly string[],
  ) {}

  static async open(
    { addresses, username, password, apikey }: ElasticsearchConfig,
    context: SourceContext,
  ): Promise<ElasticsearchStore> {
    const key = apikey?.reveal();
    const authorization = username ? basicAuthorization(username, password) : key && `ApiKey ${key}`;
    const headers = { 'content-type': 'application/json', ...(authorization && { authorization }) };
    return new ElasticsearchStore(await openHttpClient(context, { headers }), addresses);
  }

  /** Dropping the connection cancels the query in the cluster. */
  async query(text: string, values: Arguments, call: Call): Promise<Rows> {
    const { maxRows } = call.limits;
    const params = Object.entries(values).map(([name, value]) => ({ [name]: value }));
    // Without a LIMIT, the cluster stops at 1,000 rows and mentions it only in a header.
    const query = `${text}\n| LIMIT ${Math.min(maxRows + 1, 2 ** 31 - 1)}`;
    const body = stringifyJson({ query, params: params.length > 0 ? params : undefined });
    const response = await this.#request('/_query?format=json', {
      method: 'POST',
      body,
      cancellation: call.cancellation,
    });
    return rowsFrom(response, call);
  }

  async ping(): Promise<void> {
    await (await this.#request('/', {})).discard();
  }

  close(): Promise<void> {
    return this.client.close();
  }

  /** Every request only reads, so one that finds a node down is sent to the next. */
  async #request(path: string, request: Omit<HttpRequest, 'url'>): Promise<HttpResponse> {
    const first = this.#preferred;
    for (let tried = 0; ; tried++) {
      const index = (first + tried) % this.addresses.length;
      try {
        const response = await this.client.request({
          ...request,
          url: urlUnder(this.addresses[index] as string, path),
        });
        if (!response.ok)
          throw await httpFailure<Failure>(response, ({ error }) =>
            typeof error === 'object' ? `${error.type}: ${error.reason}` : error,
          );
        this.#preferred = index;
        return response;
      } catch (error) {
        if (!(error instanceof ServerError) || tried + 1 === this.addresses.length) throw error;
      }
    }
  }
}

async function rowsFrom(response: HttpResponse, { limits, shape }: Call): Promise<Rows> {
  const writer = new RowWriter(limits, shape);
  function add(row: string, members: JsonMembers): boolean {
    if (!writer.layout) {
      const columns = members.get('columns');
      if (!columns) throw new MalformedJson();
      writer.setColumns((JSON.parse(columns) as { name: string }[]).map(({ name }) => name));
    }
    return writer.addCells(jsonElements(row));
  }
  const { members, found } = await readJsonRows(response.body, writer, { path: ['values'], add });
  if (!found) throw new MalformedJson();
  if (members.get('is_partial') === 'true')
    throw new AgentError(
      'some shards or clusters failed, so the result would be incomplete. Try again, or narrow FROM.',
    );
  const rows = writer.finish();
  return rows.count === USUAL_CEILING && !rows.truncated
    ? { ...rows, truncated: { limit: 'maxRows', value: USUAL_CEILING } }
    : rows;
}
