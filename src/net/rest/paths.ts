import { ArgumentError } from '../../core/errors.js';

const invalid = (name: string, advice = ''): Error =>
  new ArgumentError(`${JSON.stringify(name)} is not a valid name${advice}`);

/** One part of a resource's name, which cannot reach another resource or method. */
export function segment(name: unknown): string {
  const text = String(name ?? '');
  if (text.includes('/')) throw invalid(text, '; give the ID alone, which has no slash');
  return segmentWithSlashes(text);
}

/** One part of a path, for a name that may hold slashes, as an object's or a Git branch's does. */
export function segmentWithSlashes(text: string): string {
  if (/^\.{0,2}$/.test(text)) throw invalid(text);
  return encodeURIComponent(text).replace(
    /[!'()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

/** A URL path in which each inserted value is one segment. */
export function path(literals: TemplateStringsArray, ...names: unknown[]): string {
  return String.raw(literals, ...names.map(segment));
}

/** A path from a name whose slashes divide its parts. */
export function segments(name: string): string {
  return name.split('/').map(segment).join('/');
}
