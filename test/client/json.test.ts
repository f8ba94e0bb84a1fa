import fc from 'fast-check';
import { parse } from 'lossless-json';
import { expect, test } from 'vitest';
import { Decimal, exactNumber, parseJson } from '../../src/client/json.js';

const number = fc.oneof(
  fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,24})?([eE][+-]?\d{1,3})?$/),
  fc.constantFrom('1e200', '2e200', '-1e200', '1e308', '9007199254740993'),
);
const string = fc
  .array(fc.oneof(number, fc.constantFrom('"', '\\', ':', ',', '[', 'é')), { maxLength: 5 })
  .map((parts) => JSON.stringify(parts.join('')));
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    number,
    string,
    fc.array(tie('json'), { maxLength: 4 }).map((items) => `[${items.join(', ')}]`),
    fc
      .array(fc.tuple(string, tie('json')), { maxLength: 4 })
      .map((members) => `{${members.map((member) => member.join(':'))}}`),
  ),
}));

const isShort = (digits) => /^-?[\d.]{1,15}([eE][+-]?\d\d?)?$/.test(digits);
const parseNumber = (digits) => (isShort(digits) ? Number(digits) : exactNumber(digits));

test('reads any JSON as an independent exact parser does', () => {
  for (const text of fc.sample(json, { seed: 7, numRuns: 3000 })) {
    const expected = parse(text, null, { parseNumber, onDuplicateKey: (key) => key.newValue });
    expect(parseJson(text), text).toStrictEqual(expected);
  }
});

test('refuses exactly the text that JSON.parse refuses', () => {
  const parses = (read, text) => {
    try {
      return read(text) !== undefined;
    } catch {
      return false;
    }
  };
  const damage = fc.tuple(json, fc.nat(), fc.constantFrom(...'-+0.e"\\ ,'));
  for (const [sound, place, inserted] of fc.sample(damage, { seed: 8, numRuns: 3000 })) {
    const at = place % sound.length;
    const text = `[12345678901234567890,${sound.slice(0, at)}${inserted}${sound.slice(at)}]`;
    expect(parses(parseJson, text), text).toBe(parses(JSON.parse, text));
  }
});

test('keeps a key named __proto__ as data', () => {
  const value = parseJson('{"__proto__":{"n":0.10000000000000000001}}');
  expect(Object.entries(value)).toEqual([['__proto__', { n: new Decimal('0.10000000000000000001') }]]);
  expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
});
