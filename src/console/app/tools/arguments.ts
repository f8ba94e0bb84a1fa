import { exactNumber, JSON_NUMBER, own, parseJson } from '../../../client/json.js';
import type { Arguments, JsonSchema } from '../../../client/transport.js';

/** What has been typed, by parameter. */
export type Typed = Readonly<Record<string, string>>;

export interface Reading {
  readonly values: Arguments;
  readonly faults: ReadonlyMap<string, string>;
}

/** Reads a form. Ranges and allowed values are left to the server, which answers as it would to a model. */
export function readForm({ properties = {}, required = [] }: JsonSchema, typed: Typed): Reading {
  const values: [string, unknown][] = [];
  const faults = new Map<string, string>();
  for (const [name, schema] of Object.entries(properties)) {
    const text = own(typed, name) ?? '';
    const needed = required.includes(name) && schema.default === undefined;
    if (text === '' && !needed) continue;
    try {
      values.push([name, readValue(schema, text)]);
    } catch (error) {
      faults.set(name, text === '' ? 'This needs a value.' : (error as Error).message);
    }
  }
  return { values: Object.fromEntries(values), faults };
}

function readValue({ type, enum: choices }: JsonSchema, text: string): unknown {
  if (type === 'string' && (text !== '' || !choices)) return text;
  const trimmed = text.trim();
  if (type === 'integer' && !/^-?\d+$/.test(trimmed)) throw new Error('This must be a whole number.');
  if (type === 'number' && !JSON_NUMBER.test(trimmed)) throw new Error('This must be a number.');
  if (type === 'integer' || type === 'number') return exactNumber(trimmed);
  try {
    return parseJson(trimmed);
  } catch {
    throw new Error(`This must be JSON, such as ${exampleOf(type)}.`);
  }
}

export const exampleOf = (type: string | undefined): string =>
  type === 'array' ? '[1, "two"]' : '{"key": "value"}';
