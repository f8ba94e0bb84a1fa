// Parsed JSON can take fifty times the memory of its text, as `[{},{},…]` does, so it is weighed first.

import { endOfString } from './json.js';

/** Bytes of heap for an item, a key and a container, counting the copies that validating and binding an argument make. */
const WEIGHTS: ReadonlyMap<string, number> = new Map([
  [',', 48],
  [':', 112],
  ['{', 112],
  ['[', 112],
]);
const MAX_VALUE_BYTES = 64 * 1024 * 1024;
/** Where an operator admits longer texts, their values may take this many times their length. */
const MAX_EXPANSION = 6;

export const MAX_DEPTH = 64;

const TOO_MANY_VALUES =
  'holds too many values (the limit is about 400,000 objects or keys, or 1,300,000 list items); send it in parts';

export interface JsonCost {
  /** Heap bytes for its values, and for those of any JSON in its strings, which a tool may parse in turn. */
  readonly bytes: number;
  /** Why it must not be parsed, as the end of a sentence about it. */
  readonly fault: string | undefined;
}

export function jsonCost(json: string): JsonCost {
  const limit = Math.max(MAX_VALUE_BYTES, json.length * MAX_EXPANSION);
  // `indexOf` passes over long text forty times faster than a loop, but cannot tell what is in a string.
  let bytes = 0;
  for (const [character, weight] of WEIGHTS)
    for (let at = json.indexOf(character); at >= 0; at = json.indexOf(character, at + 1)) {
      bytes += weight;
      if (bytes > limit) return { bytes: limit, fault: faultOutsideStrings(json, limit) };
    }
  return { bytes, fault: undefined };
}

function faultOutsideStrings(json: string, limit: number): string | undefined {
  let bytes = 0;
  let depth = 0;
  let deepest = 0;
  for (let at = 0; at < json.length && bytes <= limit; at++) {
    const character = json[at] as string;
    bytes += WEIGHTS.get(character) ?? 0;
    if (character === '"') at = endOfString(json, at) - 1;
    else if (character === '{' || character === '[') deepest = Math.max(deepest, ++depth);
    else if (character === '}' || character === ']') depth--;
  }
  if (bytes <= limit) return undefined;
  return deepest > MAX_DEPTH ? `is nested more than ${MAX_DEPTH} levels deep` : TOO_MANY_VALUES;
}
