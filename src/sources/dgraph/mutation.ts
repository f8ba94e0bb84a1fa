import { ArgumentError, Refusal } from '../../core/errors.js';
import { stringifyJson } from '../../core/json.js';
import type { Arguments } from '../../core/tool.js';
import { escapeJson } from '../../core/wire.js';

/** A string, a node or predicate in angle brackets, a comment, or a variable outside all three. */
const TOKEN = /"(?:[^"\\]|\\.)*"|<[^<>\s"]*>|#[^\n]*|\$\w+/gs;
const VARIABLE = /\$\w+/g;

/** Dgraph takes every value as text. */
export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : stringifyJson(value);
}

/** An upsert is cut into blocks, and holds /patterns/, so more is escaped than a string alone would need. */
function escaped(text: string): string {
  return escapeJson(text).replace(/[{}/#<>]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
}

/** A mutation has no variables, so each value is written in, in one pass, as a string or as part of one. */
export function fillMutation(statement: string, names: readonly string[], args: Arguments): string {
  function fill(variable: string, write: (text: string) => string): string {
    const name = variable.slice(1);
    if (!names.includes(name)) return variable;
    if (args[name] === undefined)
      throw new ArgumentError(`parameter "${name}" needs a value: the mutation uses it`);
    return write(textOf(args[name]));
  }
  return statement.replace(TOKEN, (token) => {
    if (token.startsWith('#')) return token;
    if (token.startsWith('$')) return fill(token, (text) => `"${escaped(text)}"`);
    return token.replace(VARIABLE, (variable) => fill(variable, token.startsWith('"') ? escaped : wordOnly));
  });
}

function wordOnly(text: string): string {
  if (/^\w+$/.test(text)) return text;
  throw new Refusal('a value between < and > may hold only letters, digits and underscores.', {
    code: 'template-value',
  });
}
