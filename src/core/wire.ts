import { stringifyJson } from './json.js';

/**
 * UTF-8 bytes held in a string, one character a byte, to be written with the `latin1` encoding.
 * Row data keeps this form from the database's socket to the client's, and is never decoded between.
 */
export type Wire = string;

const NON_ASCII = /[\u0080-\uffff]/;

export function toWire(text: string): Wire {
  return NON_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text;
}

export function fromWire(wire: Wire): string {
  return NON_ASCII.test(wire) ? Buffer.from(wire, 'latin1').toString() : wire;
}

export function wireJson(value: unknown): Wire {
  return toWire(stringifyJson(value));
}

/** Text as it stands between the quotes of a JSON string. */
export function escapeJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

export function unescapeJson(wire: Wire): string {
  return JSON.parse(`"${fromWire(wire)}"`);
}
