import { readFileSync } from 'node:fs';
import * as v from 'valibot';
import { parse, type ScalarTag, stringify, type Tags } from 'yaml';
import { messageOf } from '../core/errors.js';
import { Decimal, exactNumber, JSON_NUMBER, parseJson, stringifyJson } from '../core/json.js';

export type Data = Record<string, unknown>;

export const anyObject = (): v.GenericSchema<Data> => v.record(v.string(), v.unknown());

export function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8').replace(/^\uFEFF/, '');
  } catch (cause) {
    throw new Error(`unable to read ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** YAML 1.1 as PyYAML reads it (`y` and `n` are text), except that dates stay text and numbers keep their digits. */
function readingTags(tags: Tags): Tags {
  return (tags as ScalarTag[])
    .filter(({ tag }) => !tag.endsWith(':timestamp'))
    .map((scalar): ScalarTag => {
      if (scalar.tag.endsWith(':bool'))
        return { ...scalar, test: new RegExp(`^(?![YyNn]$)${scalar.test?.source}`) };
      if (!/:(int|float)$/.test(scalar.tag)) return scalar;
      return {
        ...scalar,
        resolve: (text, ...rest) =>
          JSON_NUMBER.test(text) ? exactNumber(text) : scalar.resolve(text, ...rest),
      };
    });
}

export function parseYaml(text: string, name: string): unknown {
  try {
    return parse(text, { version: '1.1', customTags: readingTags, uniqueKeys: false });
  } catch (cause) {
    throw new Error(`${name}: ${messageOf(cause)}`, { cause });
  }
}

const DECIMAL_TAG: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof Decimal,
  resolve: (text) => new Decimal(text),
  stringify: ({ value }) => String(value),
};

export function toYaml(value: unknown): string {
  return stringify(asJson(value), {
    version: '1.1',
    lineWidth: 0,
    customTags: (tags) => [DECIMAL_TAG, ...tags],
  });
}

/** A deep copy that holds only what JSON can. */
export function asJson<T>(value: T): T {
  return parseJson(stringifyJson(value)) as T;
}

export function tryParseJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

export function parseJsonLines(text: string, name: string): [value: unknown, place: string][] {
  return text.split('\n').flatMap((line, index): [unknown, string][] => {
    if (line.trim() === '') return [];
    const [value, place] = [tryParseJson(line), `${name}:${index + 1}`];
    if (value === undefined) throw new Error(`${place}: the line is not JSON`);
    return [[value, place]];
  });
}

/** Throws with each fault and the path of its field. */
export function checked<S extends v.GenericSchema>(
  schema: S,
  value: unknown,
  place: string,
): v.InferOutput<S> {
  const { success, output, issues } = v.safeParse(schema, value);
  if (success) return output;
  const faults = issues.map((issue) => {
    const path = v.getDotPath(issue);
    if (issue.expected === 'never') return `unknown field "${path}"`;
    if (path && issue.received === 'undefined') return `"${path}" is missing`;
    return path ? `${path}: ${issue.message}` : issue.message;
  });
  throw new Error(`${place}: ${faults.join('; ')}`);
}

export function readYaml<S extends v.GenericSchema>(schema: S, path: string): v.InferOutput<S> {
  return checked(schema, parseYaml(readText(path), path) ?? {}, path);
}
