import { STATUS_CODES } from 'node:http';
import * as v from 'valibot';
import { AgentError, Refusal, unknownIfTimedOut } from '../../core/errors.js';
import { type ConfigOf, described, text } from '../../core/fields.js';
import { parameterList } from '../../core/parameters/definition.js';
import type { ConfigReport } from '../../core/source.js';
import { type Annotations, type Arguments, defineConfiguredTool } from '../../core/tool.js';
import type { HttpResponse } from '../../net/http/client.js';
import { toWire } from '../../rows/wire.js';
import { compileTemplate } from '../../template/compile.js';
import { JSON_TEMPLATE_FUNCTIONS, jsonTemplateData } from '../../template/json.js';
import { renderPieces } from '../../template/render.js';
import { readAnswer } from './answer.js';
import type { HttpConfig } from './config.js';
import { ESCAPING_FUNCTIONS, plainText } from './escaping.js';
import { bodyFiller } from './request-body.js';
import {
  checkHeaders,
  credentialRemover,
  ENDS_HEADER,
  headersField,
  headerValues,
  isSettableHeader,
  revealed,
} from './settings.js';
import { HTTP } from './source.js';
import { addQuery, fillPath, pathData, resolveUnder } from './url.js';

const SAFE_METHODS = ['GET', 'HEAD', 'OPTIONS'];

const fields = {
  method: described(
    v.picklist([...SAFE_METHODS, 'POST', 'PUT', 'PATCH', 'DELETE', 'TRACE']),
    'The HTTP method.',
  ),
  path: described(text(), "A template over pathParams, resolved against the source's baseUrl."),
  headers: described(headersField, "Added to the source's headers, and treated as secrets."),
  requestBody: described(v.optional(v.string(), ''), 'A template over bodyParams.'),
  pathParams: described(parameterList(), 'Values for the path.'),
  queryParams: described(parameterList(), 'Values that are added to the query, by name.'),
  bodyParams: described(parameterList(), 'Values for requestBody.'),
  headerParams: described(parameterList(), 'Values that are sent as headers, by name.'),
  onlyReads: described(
    v.optional(v.boolean()),
    'Vouch that the request changes nothing, as for a search by POST. True for GET, HEAD and OPTIONS.',
  ),
};

type ToolConfig = ConfigOf<typeof fields> & { readonly annotations?: Annotations };

export const httpTool = defineConfiguredTool({
  type: 'http',
  summary: 'Sends a request that the operator wrote, with the arguments in their places.',
  needs: HTTP,
  config: fields,
  create(config: ToolConfig, context) {
    const { method, pathParams, queryParams, bodyParams, headerParams, annotations } = config;
    const api = context.source?.config as HttpConfig | undefined;
    const onlyReads =
      config.onlyReads ?? (SAFE_METHODS.includes(method) && annotations?.readOnlyHint !== false);
    if (annotations?.readOnlyHint && !onlyReads)
      context.warn(
        `a read-only tool cannot send ${method}. If that only reads, set onlyReads: true`,
        'method',
      );
    const requestFor = compileRequest(config, api, context);
    const clean = credentialRemover(
      config.headers,
      ...(api ? [api.baseUrl.headers, api.headers, api.queryParams] : []),
    );
    return {
      parameters: [...pathParams, ...queryParams, ...bodyParams, ...headerParams],
      writes: onlyReads ? 'never' : 'always',
      freeForm: [...pathParams, ...bodyParams].some(({ raw }) => raw),
      defaults: { queryTimeout: api?.timeout },
      async run({ source, args, call }) {
        const { cancellation } = call;
        try {
          const { url, headers, body } = requestFor(args);
          const response = await source.send({
            url,
            method,
            headers,
            body,
            cancellation,
            writes: !onlyReads,
          });
          if (!response.ok) throw await statusError(response, api?.returnFullError === true);
          return await readAnswer(response, call, clean);
        } catch (error) {
          throw onlyReads ? error : unknownIfTimedOut(error);
        }
      },
    };
  },
});

function compileRequest(config: ToolConfig, api: HttpConfig | undefined, report: ConfigReport) {
  const { pathParams, queryParams, bodyParams, headerParams } = config;
  checkHeaders(config.headers, report);
  headerParams.forEach(({ name }, index) => {
    if (!isSettableHeader(name))
      report.error(`a parameter cannot set the header "${name}"`, 'headerParams', index, 'name');
  });
  const functions = { ...ESCAPING_FUNCTIONS, ...JSON_TEMPLATE_FUNCTIONS };
  const path = compileTemplate(
    { source: config.path, path: ['path'], parameters: pathParams, functions },
    report,
  );
  const body = compileTemplate(
    { source: config.requestBody, path: ['requestBody'], parameters: bodyParams, functions },
    report,
  );
  const fixedHeaders = headerValues(config.headers);
  const contentType = fixedHeaders['content-type'] ?? headerValues(api?.headers ?? {})['content-type'];
  const fillBody = bodyFiller(config.requestBody, contentType);
  const base = (api && new URL(api.baseUrl.href)) as URL;
  const fixedQuery = revealed(api?.queryParams ?? {});
  // The path's start is the operator's alone, so a fault in it can be told before any call.
  const [start = ''] = config.path.split('{{', 1);
  try {
    if (api && start) resolveUnder(base, start === config.path ? start : `${start}x`);
  } catch (error) {
    report.warn((error as Error).message, 'path');
  }

  return (args: Arguments) => {
    const url = resolveUnder(base, fillPath(renderPieces(path, pathData(pathParams, args))));
    addQuery(url, [...fixedQuery, ...queryParams.map(({ name }) => [name, args[name]] as const)]);
    const headers = { ...fixedHeaders };
    for (const { name } of headerParams) {
      const value = [args[name]].flat().map(plainText).join(', ');
      if (ENDS_HEADER.test(value)) throw new Refusal(`the header "${name}" cannot hold a control character`);
      if (value !== '') headers[name.toLowerCase()] = toWire(value);
    }
    return {
      url,
      headers,
      body: fillBody(renderPieces(body, jsonTemplateData(bodyParams, args))) || undefined,
    };
  };
}

async function statusError(response: HttpResponse, withBody: boolean): Promise<AgentError> {
  const { status } = response;
  // Some servers escape slashes, which would hide a quoted secret from redaction.
  const body = (await response.excerpt()).replaceAll('\\/', '/');
  const reason = STATUS_CODES[status] ? ` (${STATUS_CODES[status]})` : '';
  return new AgentError(
    `error processing request: unexpected status code: ${status}${withBody ? `, response body: ${body}` : reason}`,
    {
      code: `http-${status}`,
    },
  );
}
