import type { Caller } from '../core/call.js';
import { AccessDenied, ArgumentError } from '../core/errors.js';
import type { ValueSpec } from '../core/parameters/definition.js';
import { checkDepth } from '../core/parameters/parser.js';
import { REDACTED } from '../core/secret.js';
import type { Arguments } from '../core/tool.js';
import { own, stringifyJson } from '../util/json.js';
import type { CallRequest } from './request.js';
import type { Parameter } from './served-tool.js';

/** A claim that a parameter needs is absent. MCP reports it as a bad argument, and `/api` as a 401. */
export class MissingClaim extends ArgumentError {}

/** A secure value is missing, or a plain one came as secure. The client is at fault, not the model. */
export class SecureArgumentError extends ArgumentError {}

/** Takes each parameter's value from where it must come, and validates it. */
export function bindArguments(request: CallRequest): Arguments {
  const args: Arguments = {};
  for (const parameter of request.tool.parameters)
    args[parameter.name] = parameter.parse(inputFor(parameter, request));
  return args;
}

function inputFor(parameter: Parameter, request: CallRequest): unknown {
  const { name, authServices, valueFromParam } = parameter;
  if (authServices?.length) return claimFor(name, authServices, request.caller);
  if (valueFromParam) {
    return inputFor(
      request.tool.parameters.find((other) => other.name === valueFromParam) as Parameter,
      request,
    );
  }
  const given = own(request.arguments, name);
  const secure = own(request.secureArguments, name);
  const bound = request.caller.bound?.get(name);
  if (bound !== undefined) {
    if ((given ?? secure) == null) return bound;
    throw new ArgumentError(`parameter "${name}" is bound by URL and cannot be provided in client arguments`);
  }
  if (parameter.bound) {
    throw new AccessDenied(
      `parameter "${name}" must be bound by the URL (?${name}=…) or by --bind ${name}=…`,
      403,
    );
  }
  if (!parameter.secure) {
    if (secure != null)
      throw new SecureArgumentError(`parameter "${name}" is not secure and must be sent in arguments`);
    return given;
  }
  if (given !== undefined)
    throw new ArgumentError(`parameter "${name}" is secure and cannot be sent in arguments`);
  if (secure == null)
    throw new SecureArgumentError(`secure parameter "${name}" is required in secureArguments`);
  return secure;
}

function claimFor(
  name: string,
  services: NonNullable<Parameter['authServices']>,
  { claims }: Caller,
): unknown {
  const service = services.find((candidate) => claims.has(candidate.name));
  const value = service && own(claims.get(service.name), service.field);
  if (value != null) return value;
  const fault = service
    ? `no field named ${service.field} in claims`
    : 'missing or invalid authentication header';
  throw new MissingClaim(`error parsing authenticated parameter "${name}": ${fault}`);
}

export function isConcealed({ sensitive, secure, items }: ValueSpec & Pick<Parameter, 'secure'>): boolean {
  return sensitive === true || secure === true || (items !== undefined && isConcealed(items));
}

/** The values of a call's declared parameters as JSON, for a record of it. Concealed ones are left out. */
export function recordedArguments(request: CallRequest, { withDefaults = false } = {}): string {
  let members = '';
  for (const parameter of request.tool.parameters) {
    if (parameter.valueFromParam) continue;
    const given = givenValue(parameter, request);
    const value = withDefaults ? (given ?? parameter.default) : given;
    if (value !== undefined)
      members += `${members && ','}${JSON.stringify(parameter.name)}:${recorded(value, parameter)}`;
  }
  return `{${members}}`;
}

function recorded(value: unknown, parameter: Parameter): string {
  if (isConcealed(parameter)) return `"${REDACTED}"`;
  try {
    return stringifyJson(typeof value === 'object' ? checkDepth(value) : value);
  } catch {
    return '"[nested too deeply]"';
  }
}

/** The values that the model must not learn, both as they were given and as the tool got them. */
export function concealedValues(request: CallRequest, args: Arguments): unknown[] {
  return request.tool.parameters
    .filter(isConcealed)
    .map((parameter) => [givenValue(parameter, request), args[parameter.name]]);
}

/** A parameter's value before validation, even in a call that is refused. */
function givenValue(parameter: Parameter, request: CallRequest): unknown {
  try {
    return inputFor(parameter, request);
  } catch {
    return own(request.arguments, parameter.name);
  }
}
