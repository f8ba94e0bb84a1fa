import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Registry } from '../../../src/catalog/registry.js';
import { SERVICE_CALLS, SERVICE_SOURCES, TOOL_CONFIGS } from '../../support/calls/google.js';
import { LOOKER_CONTENT, LOOKER_REPLIES } from '../../support/calls/looker-content.js';
import { LOOKER_DEVELOPMENT } from '../../support/calls/looker-development.js';
import {
  bearer,
  broken,
  failure,
  HANG,
  inTurn,
  NO_CONTENT,
  useGoogle,
  verbatim,
} from '../../support/google/google.js';
import { scratch } from '../../support/sluice.js';

/**
 * A call is: the tool's type; its arguments; the vendor's replies, by method; the start of the last request's line,
 * or that and a part of its body; and the rows, unless they are the last reply.
 */
const CALLS = [...LOOKER_CONTENT, ...LOOKER_DEVELOPMENT, ...SERVICE_CALLS];
const WRITES =
  /embed-url|-(create|update|delete|add|make|switch|copy|move|write|upload|download|cancel|discover|check|generate-data)-/;

const google = useGoogle(LOOKER_REPLIES);
const files = scratch({ 'old.txt': 'hello' });
const registry = await Registry.load(['looker', ...Object.keys(SERVICE_SOURCES)]);
const types = [...registry.tools.values()];
let app;

beforeAll(async () => {
  const sources = {
    ...Object.fromEntries(
      Object.entries(SERVICE_SOURCES).map(([kind, rest]) => [kind, { kind, ...rest, ...google.fields }]),
    ),
    looker: { ...google.looker, ...google.fields, project: 'acme' },
    theirs: { kind: 'cloud-logging-admin', project: 'acme', useClientOAuth: true, ...google.fields },
  };
  sources['cloud-storage'].allowedLocalRoots = [files.file('.')];
  const tools = types.flatMap(({ type, needs }) => {
    const tool = { kind: type, source: needs.name, ...TOOL_CONFIGS[type] };
    return [
      [type, { ...tool, writeMode: 'allowed' }],
      [`default-${type}`, tool],
    ];
  });
  const more = {
    few: { kind: 'bigtable-list-tables', source: 'bigtable', maxRows: 2 },
    fewObjects: { kind: 'cloud-storage-list-objects', source: 'cloud-storage', maxRows: 1 },
    hasty: { kind: 'bigtable-delete-table', source: 'bigtable', writeMode: 'allowed', queryTimeout: '300ms' },
    theirs: { kind: 'cloud-logging-admin-list-log-names', source: 'theirs' },
  };
  app = await google.serve({ sources, tools: { ...Object.fromEntries(tools), ...more } });
});
afterAll(() => files.remove());

test('every type has a call', () => {
  expect([...new Set(CALLS.map(([type]) => type))].sort()).toEqual(types.map(({ type }) => type).sort());
});

test.for(CALLS)(
  '%s sends what the definition allows, case %#',
  async ([type, args, replies, sent, gives]) => {
    google.answer(replies);
    const expected = gives ?? [Object.values(replies).at(-1)].flat();
    if (Array.isArray(expected)) expect((await app.call(type, args)).flat()).toEqual(expected);
    else expect((await app.result(type, args)).content).toContainEqual(expected);
    const [start, body] = [sent].flat();
    // Looker's own tests cover the requests that run a query once it is stored.
    const last = google.requests.findLast(({ name }) => !name.includes('query_task'));
    expect(last.line.replace('/api/4.0', '').slice(0, start.length)).toBe(start);
    if (body) expect(last.body).toMatchObject(body);
  },
);

test('those that change something, and no others, are refused by default and say that they write', async () => {
  const hints = new Map((await app.tools()).map(({ name, annotations }) => [name, annotations]));
  for (const [type, args] of CALLS) {
    expect([type, hints.get(type).readOnlyHint]).toEqual([type, !WRITES.test(type)]);
    if (WRITES.test(type))
      await expect(app.call(`default-${type}`, args)).rejects.toThrow('writes are blocked');
  }
  expect(google.requests).toEqual([]);
  expect(hints.get('looker-make-look').destructiveHint).toBe(false);
  expect(hints.get('cloud-storage-write-object').destructiveHint).toBe(true);
});

describe('the shared layer', () => {
  const tables = (...names) => ({ tables: names.map((name) => ({ name })) });
  const remove = (tool = 'bigtable-delete-table') => app.call(tool, { table_id: 't' });

  test('takes an empty reply, and one without content', async () => {
    google.answer({ ListTables: {}, 'Dicomstores.searchForStudies': NO_CONTENT });
    expect(await app.call('bigtable-list-tables')).toEqual([]);
    expect(await app.call('cloud-healthcare-search-dicom-studies', { storeID: 's' })).toEqual([]);
  });

  test('reads every page, past an empty one, and none beyond a limit', async () => {
    const pages = {
      undefined: { ...tables('a'), nextPageToken: 'b' },
      b: { nextPageToken: 'c' },
      c: { ...tables('c', 'd'), nextPageToken: 'e' },
      e: tables('e'),
    };
    google.answer({ ListTables: ({ query }) => pages[query.pageToken] });
    expect((await app.result('few')).content.at(-1).text).toContain('maxRows limit of 2');
    expect(google.requests).toHaveLength(3);
    expect(await app.call('bigtable-list-tables')).toEqual(['a', 'c', 'd', 'e']);
  });

  test('gives no token that would skip what a limit cut from a page', async () => {
    google.answer({ 'Objects.list': { items: [{ name: 'a' }, { name: 'b' }], nextPageToken: 'n' } });
    const { content } = await app.result('fewObjects', { bucket: 'b' });
    expect(JSON.parse(content[0].text)).toEqual({ objects: [{ name: 'a' }], prefixes: [] });
    expect(content[1].text).toContain('Result cut: it reached the maxRows limit of 1');
  });

  test.for([[failure(429, 'Busy')], [failure(503, 'Oops')], [broken({})]])(
    'repeats a read, and never a write, case %#',
    async ([fault]) => {
      google.answer({ ListTables: inTurn(fault, tables('a')), DeleteTable: inTurn(fault, {}) });
      expect(await app.call('bigtable-list-tables')).toEqual(['a']);
      await expect(remove()).rejects.toThrow(fault.status === 429 ? '429: Busy' : 'may or may not');
      expect(google.names()).toEqual(['ListTables', 'ListTables', 'DeleteTable']);
    },
  );

  test('gives up on a lasting failure, and at once on a long Retry-After', async () => {
    google.answer({
      ListTables: failure(500, 'Oops'),
      GetTable: verbatim('Later', 429, { 'retry-after': '60' }),
    });
    await expect(app.result('bigtable-list-tables')).rejects.toThrow('500: Oops');
    await expect(app.result('bigtable-get-table', { table_id: 't' })).rejects.toThrow('429: Later');
    expect([google.sent('ListTables').length, google.sent('GetTable').length]).toEqual([4, 1]);
  });

  test('tells the model of a refusal, and does not know the outcome of a write that runs out of time', async () => {
    google.answer({ ListTables: failure(403, 'No permission'), DeleteTable: HANG });
    expect(await app.result('bigtable-list-tables')).toMatchObject({ isError: true });
    await expect(remove('hasty')).rejects.toThrow('may or may not');
  });

  test.for(['..', 'a/b', ''])('keeps the name "%s" from reaching another resource', async (table_id) => {
    await expect(app.call('bigtable-get-table', { table_id })).rejects.toThrow('not a valid name');
    await expect(app.call('bigtable-delete-table', { table_id })).rejects.toThrow(
      table_id ? 'not a valid name' : 'must not be empty',
    );
  });

  test('says to give the ID in place of a whole name', async () => {
    await expect(app.call('bigtable-get-table', { table_id: 'instances/i/tables/t' })).rejects.toThrow(
      'the ID alone',
    );
  });

  test('changes nothing under an empty name, and stores an empty text', async () => {
    await expect(
      app.call('looker-delete-project-directory', { project_id: 'p', directory_path: '' }),
    ).rejects.toThrow('"directory_path" must not be empty');
    await expect(app.call('bigtable-create-table', { table_id: '' })).rejects.toThrow(
      '"table_id" must not be empty',
    );
    expect(google.requests).toEqual([]);
    google.answer({ 'Objects.insert': { size: '0' } });
    const empty = { bucket: 'b', object: 'o', content: '' };
    expect(await app.call('cloud-storage-write-object', empty)).toMatchObject([{ bytes: 0 }]);
  });

  test("sends each caller's own token, and none for a caller without one", async () => {
    google.answer({ ListLogs: ({ token }) => ({ logNames: [token.slice(-3)] }) });
    const ask = (name) => app.call('theirs', {}, bearer(`token-of-${name}`));
    expect(await Promise.all([ask('ann'), ask('bob')])).toEqual([['ann'], ['bob']]);
    await expect(app.call('theirs')).rejects.toThrow("needs the caller's Google access token");
    expect(google.requests).toHaveLength(2);
  });
});
