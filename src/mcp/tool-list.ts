import type { Group } from '../catalog/catalog.js';
import { BoundedCache } from '../core/bounded-cache.js';
import type { Caller } from '../core/call.js';
import { objectSchema } from '../core/parameter-schema.js';
import { offeredParameters, type ServedTool } from '../pipeline/served-tool.js';
import type { Context, Method } from './exchange.js';
import { type Result, resultOf, STATELESS, TOOLBOX_EXTENSION, UI_EXTENSION } from './protocol.js';

const ROWS_SCHEMA = {
  type: 'object',
  properties: {
    columns: { type: 'array', items: { type: 'string' } },
    rows: { type: 'array', items: {} },
    rowsAffected: { type: 'integer' },
    truncated: { type: 'boolean' },
  },
};

/** What decides how tools are listed for a client. */
type Audience = Pick<Context, 'catalog' | 'group' | 'revision' | 'extensions'> & {
  readonly caller: Pick<Caller, 'bound'>;
};

const lists = new WeakMap<Group, BoundedCache<string, Result>>();

export function hasSecureParameters(tool: ServedTool, { caller }: Pick<Audience, 'caller'>): boolean {
  return tool.parameters.some(({ secure, name }) => secure && !caller.bound?.has(name));
}

/** A list is serialized once for each kind of client. */
export const listTools: Method = (_params, context) => {
  const { group, revision, extensions, caller } = context;
  if (!lists.has(group)) lists.set(group, new BoundedCache(32));
  const variant = JSON.stringify([revision === STATELESS, extensions, [...(caller.bound?.keys() ?? [])]]);
  return (lists.get(group) as BoundedCache<string, Result>).obtain(variant, () =>
    resultOf({ tools: describeTools(context) }, true),
  );
};

export function describeTools(context: Audience): object[] {
  const takesSecure = context.extensions.includes(TOOLBOX_EXTENSION);
  return [...context.group.tools.values()]
    .filter((tool) => takesSecure || !hasSecureParameters(tool, context))
    .map((tool) => describeTool(tool, context));
}

function describeTool(tool: ServedTool, context: Audience): object {
  const { caller, revision, extensions, catalog } = context;
  const { name, description, annotations, authRequired, behaviour } = tool;
  const offered = offeredParameters(tool, caller.bound);
  const secure = tool.parameters.filter(
    (parameter) => parameter.secure && !caller.bound?.has(parameter.name),
  );
  const fromClaims = offered.flatMap(({ name, authServices }) =>
    authServices?.length ? [[name, authServices.map((service) => service.name)]] : [],
  );
  const page = extensions.includes(UI_EXTENSION) ? tool.ui : undefined;
  const prefix = revision === STATELESS ? 'com.google.cloud' : 'toolbox';
  const meta = {
    [`${prefix}/authInvoke`]: authRequired.length > 0 ? authRequired : undefined,
    [`${prefix}/authParam`]: fromClaims.length > 0 ? Object.fromEntries(fromClaims) : undefined,
    ui: page && {
      resourceUri:
        catalog.all.resources.get(page.resource)?.uri ??
        catalog.all.resourceTemplates.get(page.resource)?.uriTemplate,
      visibility: page.visibility ?? ['model', 'app'],
    },
  };
  return {
    name,
    description,
    inputSchema: objectSchema(offered),
    secureInputSchema: secure.length > 0 ? objectSchema(secure) : undefined,
    outputSchema: behaviour.outputSchema ?? (tool.structured ? ROWS_SCHEMA : undefined),
    annotations,
    _meta: Object.values(meta).some(Boolean) ? meta : undefined,
  };
}
