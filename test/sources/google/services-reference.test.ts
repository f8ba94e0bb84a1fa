import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { agentRequest } from '../../../src/sources/google/agent-chat.js';
import { EAST } from '../../support/calls/common.js';
import { SERVICE_SOURCES } from '../../support/calls/google.js';
import { DATASET } from '../../support/calls/healthcare.js';
import { batchOf, crc32c, preparedWith, RESUME_TOKEN } from '../../support/google/bigtable-rows.js';
import { failure, inTurn, toolsOfTypes, useGoogle, verbatim } from '../../support/google/google.js';
import { runSluice, scratch, warningsOf } from '../../support/sluice.js';

// What Google's reference says in words, and its definitions therefore cannot check.

const google = useGoogle();
const CHUNK = 8 * 1024 * 1024;
const LARGE = `${'a'.repeat(CHUNK)}bc`;
const files = scratch({ 'digits.txt': '123456789', 'large.bin': LARGE });
const TOOLS = {
  'cloud-storage': [
    'list-objects',
    'read-object',
    'write-object',
    'copy-object',
    'download-object',
    'upload-object',
  ],
  bigtable: ['update-table'],
  dataplex: ['update-data-product', 'get-run-status', 'search-aspect-types', 'generate-data-insights'],
  datalineage: ['search-lineage'],
  'cloud-logging-admin': ['query-logs'],
  'serverless-spark': ['cancel-batch'],
  'cloud-healthcare': [
    'get-fhir-resource',
    'fhir-patient-search',
    'fhir-patient-everything',
    'fhir-fetch-page',
  ],
};
let app;

beforeAll(async () => {
  const sources = Object.fromEntries(
    Object.entries(SERVICE_SOURCES).map(([kind, rest]) => [
      kind,
      { kind, ...rest, ...google.fields, writeMode: 'allowed' },
    ]),
  );
  sources['cloud-storage'].allowedLocalRoots = [files.file('.')];
  const typed = Object.entries(TOOLS).map(([source, names]) =>
    toolsOfTypes(
      source,
      names.map((name) => `${source}-${name}`),
    ),
  );
  const tools = Object.assign({}, ...typed, {
    sql: { kind: 'bigtable-sql', source: 'bigtable', description: 'One.', statement: 'SELECT 1' },
    agent: { kind: 'conversational-analytics-update-data-agent', source: 'cloud-gemini-data-analytics' },
  });
  for (const name of ['cloud-storage', 'cloud-healthcare']) sources[name].maxResultBytes = 100_000;
  app = await google.serve({ sources, tools });
});
afterAll(() => files.remove());

const configError = async (source) => {
  const config = { 'c.yaml': `sources:\n  s: ${source}\n` };
  const { status, stderr } = await runSluice(['check', '--config', 'c.yaml'], {
    files: config,
    env: google.env,
  });
  return status === 0 ? undefined : stderr;
};

/** `count` items of 3 KB, which are served in pages of the size that is asked for. */
function pagesOf(count, size, token) {
  const from = Number(token ?? 0);
  const end = Math.min(from + Number(size), count);
  const ids = Array.from({ length: end - from }, (_, index) => `${from + index}`.padEnd(3000));
  return { ids, next: end < count ? `${end}` : undefined };
}
const upTo = (count) => Array.from({ length: count }, (_, index) => index);

describe('Cloud Storage', () => {
  const object = { bucket: 'b', object: 'o' };
  const call = (name, args) => app.call(`cloud-storage-${name}-object`, { ...object, ...args });
  /** The check value of CRC-32C, E3069283, which is that of the digits 1 to 9. */
  const HASH = 'crc32c=4waSgw==';
  const hashed = (body, status = 200, headers = {}) =>
    verbatim(body, status, { 'x-goog-hash': [HASH, 'md5=AA=='], ...headers });
  const begun = verbatim('', 200, { location: 'https://storage.test/?upload_id=u' });
  const stored = (range) =>
    verbatim('', 200, { 'x-http-status-code-override': '308', ...(range && { range }) });
  const sentHashes = () => google.requests.map(({ headers }) => headers['x-goog-hash']);

  test('sends the checksum of a text and of a file', async () => {
    google.answer({ 'Objects.insert': inTurn({}, begun, {}) });
    await call('write', { content: '123456789' });
    await call('upload', { source: 'digits.txt' });
    expect(sentHashes()).toEqual([HASH, undefined, HASH]);
  });

  test('ends an upload with the checksum of the whole file, as it was before it changed', async () => {
    const replies = inTurn(begun, stored(`bytes=0-${CHUNK - 1}`), {});
    google.answer({
      'Objects.insert'() {
        writeFileSync(files.file('large.bin'), 'z', { flag: 'r+' });
        return replies();
      },
    });
    await call('upload', { source: 'large.bin' });
    const whole = Buffer.from(crc32c(Buffer.from(LARGE)).toString(16).padStart(8, '0'), 'hex');
    expect(sentHashes()).toEqual([undefined, undefined, `crc32c=${whole.toString('base64')}`]);
  });

  test('gives up an upload that makes no progress, and calls no unfinished copy done', async () => {
    google.answer({ 'Objects.insert': inTurn(begun, stored()), 'Objects.rewrite': { done: false } });
    await expect(call('upload', { source: 'digits.txt' })).rejects.toThrow('no progress');
    const copy = { source_bucket: 'b', source_object: 'o', destination_bucket: 'b', destination_object: 'p' };
    await expect(app.call('cloud-storage-copy-object', copy)).rejects.toThrow('unfinished');
  });

  test('reads anew what arrives damaged, and never saves it', async () => {
    const [damaged, intact] = [hashed('123456780'), hashed('123456789')];
    google.answer({ 'Objects.get': inTurn(damaged, intact, damaged, intact, damaged, failure(404, 'Gone')) });
    expect(await call('read')).toMatchObject([{ content: '123456789' }]);
    await call('download', { destination: 'good.txt' });
    expect(readFileSync(files.file('good.txt'), 'utf8')).toBe('123456789');
    await expect(call('download', { destination: 'bad.txt' })).rejects.toThrow('Gone');
    expect(existsSync(files.file('bad.txt'))).toBe(false);
  });

  test("does not hold a part, or a decompressed object, to the stored object's checksum", async () => {
    const compressed = { 'x-goog-stored-content-encoding': 'gzip' };
    const undecompressed = { ...compressed, 'content-encoding': 'gzip' };
    google.answer({
      'Objects.get': inTurn(
        hashed('123', 206),
        hashed('plain', 200, compressed),
        hashed(gzipSync('plain'), 200, undecompressed),
        hashed(gzipSync('plain').subarray(1), 206, undecompressed),
      ),
    });
    expect(await call('read', { range: 'bytes=0-2' })).toMatchObject([{ content: '123' }]);
    expect([await call('read'), await call('read')].flat()).toMatchObject(
      Array(2).fill({ content: 'plain' }),
    );
    await expect(call('read', { range: 'bytes=1-' })).rejects.toThrow('only be read whole');
  });

  test('lists every object by its tokens, although a full page would not fit', async () => {
    google.answer({
      'Objects.list'({ query }) {
        const { ids, next } = pagesOf(200, query.maxResults ?? 1000, query.pageToken);
        return { items: ids.map((name) => ({ name })), nextPageToken: next };
      },
    });
    const seen = [];
    let page_token = '';
    do {
      const [page] = await app.call('cloud-storage-list-objects', { bucket: 'b', page_token });
      seen.push(...page.objects.map(({ name }) => Number(name)));
      page_token = page.nextPageToken;
    } while (page_token);
    expect(seen).toEqual(upTo(200));
  });
});

describe('Bigtable', () => {
  test("does not shorten a change stream's retention by turning it on", async () => {
    const table = { changeStreamConfig: { retentionPeriod: '604800s' } };
    google.answer({ GetTable: table });
    expect(await app.call('bigtable-update-table', { table_id: 't', disable_change_stream: false })).toEqual([
      table,
    ]);
    expect(google.names()).toEqual(['GetTable']);
  });

  test('routes a query to its instance, and ignores a checksum without rows', async () => {
    google.answer({
      PrepareQuery: preparedWith({ n: { int64Type: {} } }),
      ExecuteQuery: [...batchOf([{ intValue: 1 }]), { results: { batchChecksum: 7 } }, RESUME_TOKEN],
    });
    expect(await app.call('sql')).toEqual([{ n: 1 }]);
    expect(google.requests.map(({ headers }) => headers['x-goog-request-params'])).toEqual(
      Array(2).fill('name=projects%2Facme%2Finstances%2Fmain'),
    );
  });

  test('takes no endpoint that its queries would bypass', async () => {
    const source = '{ kind: bigtable, project: p, instance: i, apiEndpoint: "http://127.0.0.1:1" }';
    expect(await configError(source)).toContain('must hold {service}');
  });
});

describe('Dataplex', () => {
  const update = (args) =>
    app.call('dataplex-update-data-product', { locationId: 'us', dataProductId: 'p', ...args });

  test('clears a field only where the mask names it', async () => {
    google.answer({ UpdateDataProduct: { name: 'o' } });
    await update({ displayName: 'New', description: '', ownerEmails: [], accessGroups: [] });
    await update({ updateMask: ['description', 'access_groups'] });
    expect(google.requests.map(({ query }) => query.updateMask)).toEqual([
      'displayName',
      'description,accessGroups',
    ]);
  });

  test.for(['*', 'labels', 'description,icon'])(
    'lets the mask %s erase nothing that the tool cannot set',
    async (mask) => {
      await expect(update({ description: 'New', updateMask: [mask] })).rejects.toThrow('changes only');
    },
  );

  test("finds a scan's latest run in any order, and the end of one that is not listed", async () => {
    const status = () => app.call('dataplex-get-run-status', { scanId: 's', location: 'us' });
    const [old, latest] = ['2023', '2024'].map((year) => ({ createTime: `${year}-01-01T00:00:00Z` }));
    const executionStatus = { latestJobEndTime: latest.createTime };
    google.answer({
      ListDataScanJobs: inTurn(
        { dataScanJobs: [old], nextPageToken: 'n' },
        { dataScanJobs: [latest, old] },
        {},
      ),
      GetDataScan: inTurn({}, { executionStatus }),
    });
    expect(await status()).toEqual([latest]);
    await expect(status()).rejects.toThrow('Ask again shortly');
    expect(await status()).toEqual([{ ended: true, executionStatus }]);
  });

  test.for([
    ['other:shop.t', 'other'],
    ['`other.shop.t`', 'other'],
    ['bigquery:other.shop.t', 'other'],
    ['example.com:other.shop.t', 'example.com:other'],
  ])('scans the table %s', async ([resourcePath, project]) => {
    google.answer({ CreateDataScan: { name: 'o' } });
    await app.call('dataplex-generate-data-insights', { resourcePath, location: 'us' });
    expect(google.requests[0].body.data.resource).toBe(
      `//bigquery.googleapis.com/projects/${project}/datasets/shop/tables/t`,
    );
  });

  test('gives only aspect types, and names the locations that did not answer', async () => {
    const found = (resource) => ({ dataplexEntry: { entrySource: { resource } } });
    google.answer({
      SearchEntries: {
        results: [found('projects/a/datasets/d'), found(`${EAST}/aspectTypes/t`)],
        unreachable: ['eu'],
      },
      GetAspectType: { name: 't' },
    });
    expect(await app.call('dataplex-search-aspect-types', { query: 'a OR b' })).toEqual([
      { name: 't' },
      { unreachable: ['eu'] },
    ]);
  });
});

test.for([
  [Array(1000).fill({ depth: 1 }), {}, ['max_results of 1000']],
  [[{ depth: 5 }], {}, ['max_depth of 5']],
  [[{ depth: 5 }], { max_depth: 6, max_results: 2 }, []],
])('Lineage says when its search reached a limit, case %#', async ([links, limits, said]) => {
  google.answer({ SearchLineageStreaming: [{ links }] });
  const args = { locations: ['us'], root_entities: [{ fully_qualified_name: 'a' }], direction: 'UPSTREAM' };
  const result = await app.result('datalineage-search-lineage', { ...args, ...limits });
  expect(warningsOf(result).map(({ message }) => message)).toEqual(
    said.map((words) => expect.stringContaining(words)),
  );
});

describe('Logging', () => {
  async function filterFor(args) {
    google.answer({ ListLogEntries: {} });
    await app.call('cloud-logging-admin-query-logs', args);
    return google.requests.at(-1).body.filter;
  }

  test("keeps its default period out of a filter's own", async () => {
    expect(await filterFor({ filter: 'timestamp < "2020-01-01"' })).toBe('(timestamp < "2020-01-01"\n)');
    for (const filter of ['"timestamp>1"', 'jsonPayload.timestamp>1', 'a -- timestamp>1'])
      expect(await filterFor({ filter })).toMatch(/^timestamp>="/);
  });

  test('takes the epoch, includes the whole of a last day, and refuses a period that runs backward', async () => {
    expect(await filterFor({ startTime: '1970-01-01T00:00:00Z', endTime: '2024-02-29' })).toBe(
      'timestamp>="1970-01-01T00:00:00Z" AND timestamp<="2024-02-29T23:59:59.999999999Z"',
    );
    await expect(filterFor({ startTime: '2024-03-01', endTime: '2024-02-01' })).rejects.toThrow('is after');
  });
});

describe('data agents', () => {
  // An endpoint replaces the host, so no request to the stand-in can show it.
  test.for([
    ['global', undefined],
    ['EU', 'geminidataanalytics.eu.rep'],
    ['us-east4', 'geminidataanalytics-us-east4'],
    ['elsewhere.test#a-b1', undefined],
  ])('in %s have the host %s', ([location, host]) => {
    expect(agentRequest('acme', location, '').host).toBe(host);
  });

  test("take either spelling in an update's mask, and no field that the update lacks", async () => {
    google.answer({ UpdateDataAgentSync: {} });
    const update = (update_mask) =>
      app.call('agent', { data_agent_id: 'a', agent_config: { displayName: 'B' }, update_mask });
    await update('display_name');
    await expect(update('display_name,description')).rejects.toThrow('does not have');
    expect(google.requests).toHaveLength(1);
  });
});

describe('serverless Spark', () => {
  test("takes no batch's name for an operation's", async () => {
    await expect(
      app.call('serverless-spark-cancel-batch', { operation: `${EAST}/batches/b` }),
    ).rejects.toThrow('not a valid name');
  });

  test('sends a version and properties as they were written', async () => {
    const source = {
      kind: 'serverless-spark',
      ...SERVICE_SOURCES['serverless-spark'],
      ...google.fields,
      writeMode: 'allowed',
    };
    const spark = await google.serve(`sources: { s: ${JSON.stringify(source)} }
tools:
  run: { kind: serverless-spark-create-pyspark-batch, source: s, runtimeConfig: { version: 3.0, properties: { a: 1.10 } } }`);
    google.answer({ CreateBatch: {} });
    await spark.call('run', { mainFile: 'gs://b/a.py' });
    expect(google.requests[0].body.runtimeConfig).toEqual({ version: '3.0', properties: { a: '1.10' } });
  });
});

describe('Healthcare', () => {
  const FHIR = `https://healthcare.googleapis.com${DATASET}/fhirStores/s/fhir`;
  const fetchPage = (pageURL) => app.call('cloud-healthcare-fhir-fetch-page', { pageURL });

  test("keeps a decimal's precision", async () => {
    const json = '{"valueQuantity":{"value":1.50,"unit":"2.0"},"values":[0.010,-1.0e-3,9007199254740993]}';
    google.answer({ 'Fhir.read': verbatim(json), 'Fhir.searchType': verbatim(`{"entry":[${json}]}`) });
    const resource = { storeID: 's', resourceType: 'Observation', resourceID: 'o' };
    expect(await app.texts('cloud-healthcare-get-fhir-resource', resource)).toEqual([json]);
    expect(await app.texts('cloud-healthcare-fhir-patient-search', { storeID: 's' })).toEqual([
      `{"entry":[${json}]}`,
    ]);
  });

  test('takes an identifier with a comma for one identifier', async () => {
    google.answer({ 'Fhir.searchType': {} });
    await app.call('cloud-healthcare-fhir-patient-search', { storeID: 's', identifier: 'urn:a|1,2|3' });
    expect(google.requests[0].query.identifier).toBe('urn:a|1\\,2\\|3');
  });

  test.for(['$httpMethod=DELETE', '%24httpMethod=DELETE', 'access_token=other'])(
    'follows no link with %s',
    async (query) => {
      await expect(fetchPage(`${FHIR}/Patient?${query}`)).rejects.toThrow('is no part of one');
    },
  );

  test("reads all of a patient's record by its links, although a full page would not fit", async () => {
    google.answer({
      'Fhir.PatientEverything'({ query }) {
        const { ids, next } = pagesOf(200, query._count ?? 100, query._page_token);
        const url = `${FHIR}/Patient/p/$everything?_page_token=${next}`;
        return { entry: ids.map((id) => ({ id })), link: next && [{ relation: 'next', url }] };
      },
    });
    const pages = await app.call('cloud-healthcare-fhir-patient-everything', {
      storeID: 's',
      patientID: 'p',
    });
    while (pages.at(-1).link) pages.push(...(await fetchPage(pages.at(-1).link[0].url)));
    expect(pages.flatMap(({ entry }) => entry.map(({ id }) => Number(id)))).toEqual(upTo(200));
  });
});

test("Spanner takes Toolbox's instanceType", async () => {
  expect(
    await configError('{ kind: spanner, project: p, instance: i, database: d, instanceType: cloud }'),
  ).toBeUndefined();
  expect(
    await configError('{ kind: spanner, database: d, instanceType: omni, omniEndpoint: "127.0.0.1:1" }'),
  ).toBeUndefined();
});
