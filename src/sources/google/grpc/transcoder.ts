import { getProtoPath, loadSync } from 'google-proto-files';
import { stringify } from 'lossless-json';
import { fromProto3JSON, type JSONValue, toProto3JSON } from 'proto3-json-serializer';
import { ServerError } from '../../../core/errors.js';
import type { Fault } from '../errors.js';
import { jsonName } from '../protobuf.js';

type Root = ReturnType<typeof loadSync>;
type Service = ReturnType<Root['lookupService']>;
type Method = Service['methodsArray'][number];
type MessageType = ReturnType<Root['lookupType']>;
type Message = Record<string, JSONValue>;

/** A method's `google.api.http` option: a path template under its verb, and the field that the body fills. */
type HttpRule = Readonly<Record<string, string>>;

interface Route {
  readonly method: Method;
  readonly verb: string;
  readonly pattern: RegExp;
  /** The request's field for each of the pattern's groups. */
  readonly pathFields: readonly string[];
  readonly bodyField: string | undefined;
}

/** One request, as gRPC takes it. */
export interface Rpc {
  /** `/package.Service/Method`. */
  readonly path: string;
  readonly request: Buffer;
  /** The resources that it names, which Google's servers route by. */
  readonly routing: string;
  readonly isStream: boolean;
  readonly replyToJson: (reply: Buffer) => string;
}

const VERBS = ['get', 'post', 'put', 'patch', 'delete'];
/** Each API gives these their paths outside its protos. */
const OPERATION_RULES: Readonly<Record<string, HttpRule>> = {
  GetOperation: { get: '/*/{name=**operations/**}' },
  CancelOperation: { post: '/*/{name=**operations/**}:cancel' },
};
const NEGATIVE_ZERO = [{ test: (value: unknown) => Object.is(value, -0), stringify: () => '-0' }];

/** Turns REST requests into the RPCs that the protos map them to, and their replies into JSON. */
export class Transcoder {
  readonly #routes: readonly Route[];

  static async load(protos: readonly string[]): Promise<Transcoder> {
    const root = loadSync(getProtoPath('rpc/error_details.proto'));
    root.resolvePath = (_importer, file) => getProtoPath('..', file);
    await root.load([...protos, 'google/rpc/status.proto']);
    root.resolveAll();
    // An Any of a type that is not in the protos is read as empty. Otherwise it would fail its whole reply.
    const lookupType = root.lookupType.bind(root);
    root.lookupType = (name) => lookupType(root.lookup(name) ? name : 'google.protobuf.Empty');
    return new Transcoder(root);
  }

  private constructor(private readonly root: Root) {
    const operations = root.lookupService('google.longrunning.Operations');
    const methods = methodsIn(root).filter(({ parent }) => parent !== operations);
    this.#routes = [
      ...methods.flatMap((method) => routesOf(method, httpRuleOf(method))),
      ...operations.methodsArray.flatMap((method) => routesOf(method, OPERATION_RULES[method.name])),
    ];
  }

  rpcFor(verb: string, url: URL, json = '{}'): Rpc {
    const route = this.#routes.find((one) => one.verb === verb && one.pattern.test(url.pathname));
    if (!route)
      throw new ServerError(`the installed google-proto-files has no method for ${verb} ${url.pathname}`, {
        code: 'driver-missing',
      });
    const { method, pattern, pathFields, bodyField = '*' } = route;
    const [, ...names] = pattern.exec(url.pathname) as string[];
    const resources = pathFields.map((field, index): [string, string] => [
      field,
      decodeURIComponent(names[index] as string),
    ]);
    const message: Message =
      bodyField === '*' ? JSON.parse(json) : { [jsonName(bodyField)]: JSON.parse(json) };
    // The serializer leaves a mask's paths as they are, and the wire has them in snake case.
    for (const [field, value] of [...url.searchParams, ...resources])
      setField(message, jsonName(field), field === 'updateMask' ? snakeCase(value) : value);
    const requestType = method.resolvedRequestType as MessageType;
    const replyType = method.resolvedResponseType as MessageType;
    return {
      path: `/${method.parent?.fullName.slice(1)}/${method.name}`,
      request: Buffer.from(requestType.encode(fromProto3JSON(requestType, message) ?? {}).finish()),
      routing: String(new URLSearchParams(resources)),
      isStream: method.responseStream === true,
      replyToJson: (reply) =>
        stringify(toProto3JSON(replyType.decode(reply)), undefined, undefined, NEGATIVE_ZERO) as string,
    };
  }

  /** From the google.rpc.Status that may come with an error. */
  errorDetails(status: Buffer): Fault['details'] {
    return (toProto3JSON(this.root.lookupType('google.rpc.Status').decode(status)) as Partial<Fault>).details;
  }
}

function methodsIn(namespace: object): Method[] {
  const { methodsArray = [], nestedArray = [] } = namespace as Partial<Service>;
  return [...methodsArray, ...nestedArray.flatMap(methodsIn)];
}

function httpRuleOf({ parsedOptions }: Method): HttpRule | undefined {
  const options: Record<string, HttpRule> = Object.assign({}, ...(parsedOptions ?? []));
  return options['(google.api.http)'];
}

/** A template is such as `/v1/{session=projects/*}:commit`, where `*` is one segment and `**` is any number. */
function routesOf(method: Method, rule: HttpRule = {}): Route[] {
  return VERBS.flatMap((verb) => {
    const template = rule[verb];
    if (!template) return [];
    const pathFields: string[] = [];
    const source = template
      .replace(/\{([\w.]+)(?:=([^}]+))?\}/g, (_variable, field: string, segments = '*') => {
        pathFields.push(field);
        return `(${segments})`;
      })
      .replace(/\*\*?/g, (stars) => (stars === '*' ? '[^/:]+' : '[^:]*'));
    return {
      method,
      verb: verb.toUpperCase(),
      pattern: new RegExp(`^${source}$`),
      pathFields,
      bodyField: rule.body,
    };
  });
}

/** A field within another has a dot between their names. */
function setField(message: Message, field: string, value: string): void {
  const [name = '', ...inner] = field.split('.');
  if (inner.length === 0) message[name] = value;
  else {
    message[name] ??= {};
    setField(message[name] as Message, inner.join('.'), value);
  }
}

const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
