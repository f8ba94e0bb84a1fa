import { isLosslessNumber, parse } from 'lossless-json';

/** JSON is compared by value, also where it stands inside a string. Numbers are compared by their digits. */
function parsed(text) {
  const deep = (value) => {
    if (isLosslessNumber(value)) return `number ${value}`;
    if (typeof value === 'string') return /^[[{"]/.test(value) ? { json: parsed(value) } : value;
    if (value === null || typeof value !== 'object') return value;
    return Array.isArray(value)
      ? value.map(deep)
      : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, deep(item)]));
  };
  try {
    return deep(parse(text));
  } catch {
    return text.trim();
  }
}

function* leafDifferences(ours, theirs, path) {
  const nested = (value) => typeof value === 'object' && value !== null;
  if (nested(ours) && nested(theirs) && Array.isArray(ours) === Array.isArray(theirs)) {
    for (const key of new Set([...Object.keys(ours), ...Object.keys(theirs)]))
      yield* leafDifferences(ours[key], theirs[key], `${path}.${key}`);
  } else if (ours !== theirs) yield { path, ours, theirs };
}

export function differences(ours, theirs) {
  const comparable = ({ text, ...rest }) => ({ ...rest, body: parsed(text) });
  return [...leafDifferences(comparable(ours), comparable(theirs), '')];
}
