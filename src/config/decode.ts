import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import * as v from 'valibot';
import { messageOf } from '../core/errors.js';
import type { ConfigOf, Fields } from '../core/fields.js';
import type { ConfigReport } from '../core/source.js';
import { expandHome } from '../util/home.js';
import { ownPath } from '../util/own-paths.js';
import { nearest, suggest } from '../util/spelling.js';
import type { Declaration } from './declarations.js';
import { type Place, Problems } from './problems.js';
import { booleanOf, numberOf, untypedValue } from './scalars.js';
import type { Shape } from './shape.js';
import { isNull, type MapNode, parseYaml, type ScalarNode, type YamlNode } from './yaml-tree.js';

type Path = readonly (string | number)[];

const NODE_KINDS: Record<string, YamlNode['kind']> = {
  array: 'list',
  record: 'map',
  object: 'map',
  strict_object: 'map',
};
/** Mistakes that are a different word, not a misspelling. */
const SYNONYMS: Record<string, string> = {
  list: 'array',
  number: 'float',
  object: 'map',
  dict: 'map',
  text: 'string',
  uri: 'database',
  path: 'database',
  dbname: 'database',
  query: 'statement',
  sql: 'statement',
};

export function reportFor(declaration: Declaration, problems: Problems): ConfigReport {
  const label = `${declaration.kind} "${declaration.name}"`;
  return {
    error: (message, ...path) => problems.error(placeAt(declaration, path), `${label}: ${message}`),
    warn: (message, ...path) => problems.warn(placeAt(declaration, path), `${label}: ${message}`),
  };
}

/** Reads a declaration's fields as the schemas say. Undefined if there are faults, all of which are reported. */
export function decode<F extends Fields>(
  declaration: Omit<Declaration, 'kind'> & { readonly kind: string },
  fields: F,
  problems: Problems,
): ConfigOf<F> | undefined {
  const schema = v.object(fields);
  const decoder = new Decoder(`${declaration.kind} "${declaration.name}"`, problems);
  const result = v.safeParse(schema, decoder.read(declaration.fields, schema as Shape, []));
  for (const issue of result.issues ?? []) {
    const path = issue.path?.map(({ key }) => key as string | number) ?? [];
    const fault =
      issue.input === undefined && issue.message.startsWith('Invalid') ? 'is required' : issue.message;
    decoder.fail(placeAt(declaration, path), path, fault);
  }
  return result.success && !decoder.failed ? result.output : undefined;
}

function placeAt(declaration: Omit<Declaration, 'kind'>, path: Path): Place {
  let place: Place = declaration;
  let node: YamlNode | undefined = declaration.fields;
  for (const step of path) {
    node =
      node?.kind === 'map'
        ? node.entries.get(String(step))?.value
        : node?.kind === 'list'
          ? node.items[Number(step)]
          : undefined;
    place = node ?? place;
  }
  return place;
}

function pathText(path: Path): string {
  return path
    .map((step, index) => (typeof step === 'number' ? `[${step}]` : index ? `.${step}` : step))
    .join('');
}

export function isSecretField(schema: unknown): boolean {
  const { wrapped, metadata, pipe } = schema as Shape;
  return (
    metadata?.secret === true ||
    (wrapped !== undefined && isSecretField(wrapped)) ||
    (pipe?.some(isSecretField) ?? false)
  );
}

/** Turns nodes into the plain values that a schema expects, and finds every unknown key on the way. */
class Decoder {
  /** Paths whose fault is reported already. */
  readonly #faulty = new Set<string>();

  constructor(
    private readonly label: string,
    private readonly problems: Problems,
  ) {}

  get failed(): boolean {
    return this.#faulty.size > 0;
  }

  fail(place: Place, path: Path, fault: string): undefined {
    const name = pathText(path);
    if (!this.#faulty.has(name)) this.problems.error(place, `${this.label}: "${name}" ${fault}`);
    this.#faulty.add(name);
    return undefined;
  }

  read(node: YamlNode, shape: Shape, path: Path): unknown {
    if (node.kind === 'scalar' && node.variable === 'missing') return void this.#faulty.add(pathText(path));
    if (shape.wrapped)
      return isNull(node) && shape.wrapped.type !== 'unknown'
        ? undefined
        : this.read(node, shape.wrapped, path);
    if (shape.getter) return this.read(node, shape.getter(undefined), path);
    if (shape.type === 'unknown' || shape.type === 'any') return untypedValue(node);
    if (shape.type === 'union') {
      const options = shape.options as Shape[];
      const fitting = options.filter((option) => (NODE_KINDS[option.type] ?? 'scalar') === node.kind);
      return fitting.length > 1
        ? untypedValue(node)
        : this.read(node, fitting[0] ?? (options[0] as Shape), path);
    }
    if (isNull(node) && !(shape.type === 'string' && (node as ScalarNode).variable))
      return this.fail(node, path, 'has no value');

    const wanted = NODE_KINDS[shape.type] ?? 'scalar';
    const given = wanted !== 'scalar' && node.kind === 'scalar' && node.variable ? parseVariable(node) : node;
    if (given.kind !== wanted)
      return this.fail(node, path, `must be ${wanted === 'scalar' ? 'a single value' : `a ${wanted}`}`);
    if (given.kind === 'scalar') return this.#scalar(given, shape, path);
    if (given.kind === 'list')
      return given.items.map((item, index) => this.read(item, shape.item as Shape, [...path, index]));
    if (shape.entries) return this.#object(given, shape.entries, path);
    return Object.fromEntries(
      [...given.entries].map(([key, { value }]) => [
        key,
        this.read(value, shape.value as Shape, [...path, key]),
      ]),
    );
  }

  #scalar(node: ScalarNode, shape: Shape, path: Path): unknown {
    if (shape.type === 'number') return numberOf(node) ?? this.fail(node, path, 'must be a number');
    if (shape.type === 'boolean') return booleanOf(node) ?? this.fail(node, path, 'must be true or false');
    if (shape.type === 'literal') return untypedValue(node);
    if (shape.type !== 'picklist') return node.text;
    const options = shape.options ?? [];
    const option = options.find((candidate) => String(candidate).toLowerCase() === node.text.toLowerCase());
    const names = options.map(String);
    return (
      option ?? this.fail(node, path, `cannot be "${node.text}"${suggest(intended(node.text, names), names)}`)
    );
  }

  #object(node: MapNode, fields: Readonly<Record<string, Shape>>, path: Path): unknown {
    const object: Record<string, unknown> = {};
    for (const [name, { key, value }] of node.entries) {
      const secretName = name.replace(/File$/, '');
      if (Object.hasOwn(fields, name))
        object[name] = this.read(value, fields[name] as Shape, [...path, name]);
      else if (Object.hasOwn(fields, secretName) && isSecretField(fields[secretName])) {
        if (node.entries.has(secretName))
          this.fail(key, [...path, name], `cannot be set together with "${secretName}"`);
        object[secretName] = this.#secretFile(value, [...path, name]);
      } else {
        const names = Object.keys(fields);
        const meant = intended(name, names);
        this.fail(key, [...path, name], `is not a known field${suggest(meant, names)}`);
        // One fault is enough for a misspelt field that is required.
        for (const near of nearest(meant, names))
          if (!node.entries.has(near)) this.#faulty.add(pathText([...path, near]));
      }
    }
    return object;
  }

  #secretFile(node: YamlNode, path: Path): string {
    const file = this.read(node, { type: 'string' }, path);
    try {
      if (typeof file !== 'string') return '';
      const location = ownPath(resolve(node.file.directory, expandHome(file)));
      const text = readFileSync(location, 'utf8');
      node.file.linkedFiles?.set(location, text);
      return text.replace(/\r?\n$/, '');
    } catch (error) {
      this.fail(node, path, `cannot be read: ${messageOf(error)}`);
    }
    return '';
  }
}

function intended(word: string, choices: readonly string[]): string {
  const synonym = SYNONYMS[word.toLowerCase()];
  return synonym !== undefined && choices.includes(synonym) ? synonym : word;
}

/** Where a field is a map or a list, a variable may hold all of it, as in `queryParams: ${PARAMS}`. */
function parseVariable(node: ScalarNode): YamlNode {
  const [parsed] = parseYaml({ ...node.file, text: node.text, literal: true }, {}, new Problems());
  return parsed ? movedTo(node, parsed) : node;
}

function movedTo({ file, offset }: Place, node: YamlNode): YamlNode {
  const place = { file, offset };
  if (node.kind === 'scalar') return { ...node, ...place };
  if (node.kind === 'list')
    return { ...node, ...place, items: node.items.map((item) => movedTo(place, item)) };
  const entries = [...node.entries].map(
    ([name, { key, value }]) => [name, { key: { ...key, ...place }, value: movedTo(place, value) }] as const,
  );
  return { ...node, ...place, entries: new Map(entries) };
}
