import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { SERVICE_SOURCES } from '../../support/calls/google.js';
import { DATASET } from '../../support/calls/healthcare.js';
import { batchOf, preparedWith, RESUME_TOKEN } from '../../support/google/bigtable-rows.js';
import { broken, failure, inTurn, toolsOfTypes, useGoogle, verbatim } from '../../support/google/google.js';
import { parameter, scratch } from '../../support/sluice.js';

// What Cloud Storage, Bigtable and Healthcare do beyond one request and its reply.

const google = useGoogle();
const CHUNK = 8 * 1024 * 1024;
const files = scratch({
  'open/old.txt': 'old',
  'open/.env': 'SECRET=1',
  'open/empty.csv': '',
  'open/large.bin': `${'a'.repeat(CHUNK)}bc`,
  'open/inbox/keep': '',
  'closed/secret.txt': 'secret',
});
symlinkSync(files.file('closed'), files.file('open/link'));
const object = { bucket: 'b', object: 'o' };
let app;

beforeAll(async () => {
  const source = (kind, rest) => ({
    kind,
    ...SERVICE_SOURCES[kind],
    ...google.fields,
    writeMode: 'allowed',
    ...rest,
  });
  const typed = (family, names) =>
    toolsOfTypes(
      family,
      names.map((name) => `${family}-${name}`),
    );
  app = await google.serve({
    sources: {
      'cloud-storage': source('cloud-storage', {
        allowedBuckets: ['b'],
        allowedLocalRoots: [files.file('open')],
      }),
      rootless: source('cloud-storage'),
      bigtable: source('bigtable'),
      'cloud-healthcare': source('cloud-healthcare', {
        allowedFhirStores: ['s'],
        allowedDicomStores: ['s', 't'],
      }),
    },
    tools: {
      ...typed('cloud-storage', [
        'list-buckets',
        'create-bucket',
        'copy-object',
        'read-object',
        'download-object',
        'upload-object',
      ]),
      ...typed('cloud-healthcare', [
        'fhir-fetch-page',
        'fhir-patient-search',
        'get-fhir-resource',
        'list-fhir-stores',
        'search-dicom-studies',
      ]),
      ...typed('bigtable', ['update-instance']),
      rootless: { kind: 'cloud-storage-upload-object', source: 'rootless' },
      inbox: {
        kind: 'cloud-storage-download-object',
        source: 'rootless',
        bucket: 'b',
        overwrite: false,
        destination_dir: files.file('open/inbox'),
      },
      asks: {
        kind: 'cloud-storage-delete-object',
        source: 'cloud-storage',
        bucket: 'b',
        writeMode: 'confirm',
      },
      short: { kind: 'cloud-storage-read-object', source: 'cloud-storage', maxResultBytes: 100 },
      sql: {
        kind: 'bigtable-sql',
        source: 'bigtable',
        description: 'Any.',
        statement: '{{.sql}}',
        templateParameters: [parameter('sql', 'string', { raw: true })],
      },
    },
  });
});
afterAll(() => files.remove());

describe('Cloud Storage', () => {
  const download = (destination, rest) =>
    app.call('cloud-storage-download-object', { ...object, destination, ...rest });
  const upload = (source, tool = 'cloud-storage-upload-object') => app.call(tool, { ...object, source });
  const begun = verbatim('', 200, { location: 'https://storage.test/?upload_id=u' });

  test.for([
    ['../closed/secret.txt', 'outside the allowed folders'],
    [files.file('closed/secret.txt'), 'outside the allowed folders'],
    ['link/secret.txt', 'outside the allowed folders'],
    ['.env', 'out of reach'],
  ])('reaches no file outside its folders, nor a secret within them, case %#', async ([path, why]) => {
    await expect(upload(path)).rejects.toThrow(why);
    await expect(download(path, { overwrite: true })).rejects.toThrow(why);
    expect(google.requests).toEqual([]);
  });

  test('reaches no file until the config names a folder', async () => {
    await expect(upload(files.file('open/old.txt'), 'rootless')).rejects.toThrow('allowedLocalRoots');
  });

  test('keeps a tool to the arguments and the folder that its config fixes', async () => {
    const { inputSchema } = (await app.tools()).find(({ name }) => name === 'inbox');
    expect(Object.keys(inputSchema.properties)).toEqual(['destination', 'object']);
    google.answer({ 'Objects.get': verbatim('new') });
    await app.call('inbox', { object: 'o', destination: 'a.txt' });
    expect(readFileSync(files.file('open/inbox/a.txt'), 'utf8')).toBe('new');
    await expect(app.call('inbox', { object: 'o', destination: '../b.txt' })).rejects.toThrow('outside');
  });

  test('shows a person the bucket that its config fixes', async () => {
    const questions = [];
    const elicit = ({ message }) => {
      questions.push(message);
      return { action: 'decline' };
    };
    const client = await app.connect({ revision: '2026-07-28', elicit });
    await client.callTool({ name: 'asks', arguments: { object: 'o' } });
    expect(questions).toEqual([
      expect.stringContaining('Fixed by the config: {"bucket":"b"}\n\nArguments: {"object":"o"}'),
    ]);
    expect(google.requests).toEqual([]);
  });

  test('replaces a file only when told to, and only with a whole download', async () => {
    const old = () => readFileSync(files.file('open/old.txt'), 'utf8');
    google.answer({
      'Objects.get': inTurn(verbatim('new'), broken({ name: 'part' }), failure(404, 'Gone'), verbatim('new')),
    });
    await expect(download('old.txt')).rejects.toThrow('exists, and overwrite is false');
    await expect(download('old.txt', { overwrite: true })).rejects.toThrow('Gone');
    expect([old(), readdirSync(files.file('open')).filter((name) => name.endsWith('.tmp'))]).toEqual([
      'old',
      [],
    ]);
    await download('old.txt', { overwrite: true });
    expect(old()).toBe('new');
  });

  test('uploads in chunks, going on from what was stored', async () => {
    const stored = (end) =>
      verbatim('', 200, { 'x-http-status-code-override': '308', range: `bytes=0-${end}` });
    google.answer({
      'Objects.insert': inTurn(begun, stored(CHUNK - 2), { size: `${CHUNK + 2}` }, begun, { size: '0' }),
    });
    expect(await upload('large.bin')).toEqual([{ ...object, bytes: CHUNK + 2 }]);
    await upload('empty.csv');
    const [, first, second, start, empty] = google.requests;
    expect([first, second, empty].map(({ headers }) => headers['content-range'])).toEqual([
      `bytes 0-${CHUNK - 1}/${CHUNK + 2}`,
      `bytes ${CHUNK - 1}-${CHUNK + 1}/${CHUNK + 2}`,
      'bytes */0',
    ]);
    expect([second.raw, start.body.contentType]).toEqual(['abc', 'text/csv']);
  });

  test.for([
    [verbatim(Buffer.from([0xff])), '', 'not UTF-8'],
    [verbatim(Buffer.from([0x80, 0x61]), 206, { 'content-range': 'bytes 0-1/9' }), 'bytes=0-1', 'not UTF-8'],
    [verbatim('a'.repeat(101)), '', 'Read it in parts'],
    [verbatim('"'.repeat(40)), '', 'Read it in parts'],
    [verbatim('a'.repeat(100), 206), 'bytes=0-99', 'Ask for a smaller range'],
    [verbatim('all', 200, { 'x-goog-stored-content-encoding': 'gzip' }), 'bytes=1-', 'only be read whole'],
    [verbatim(''), 'bytes=5-1', 'range must be like'],
  ])('gives no text that is not the one asked for, case %#', async ([reply, range, why]) => {
    google.answer({ 'Objects.get': reply });
    await expect(app.call('short', { ...object, range })).rejects.toThrow(why);
  });

  test('gives each character once, wherever consecutive ranges split the text', async () => {
    const text = 'aé€😀😀b€';
    const stored = Buffer.from(text);
    google.answer({
      'Objects.get'({ headers }) {
        const [, from, to] = /(\d*)-(\d*)/.exec(headers.range);
        const start = from ? Number(from) : stored.length - Number(to);
        const part = stored.subarray(start, from && to ? Number(to) + 1 : undefined);
        const range = `bytes ${start}-${start + part.length - 1}/${stored.length}`;
        return verbatim(part, 206, { 'content-range': range });
      },
    });
    const read = async (range) => (await app.call('short', { ...object, range: `bytes=${range}` }))[0];
    for (const size of [1, 2, 5]) {
      let joined = '';
      for (let at = 0; at < stored.length; at += size)
        joined += (await read(`${at}-${at + size - 1}`)).content;
      expect(joined).toBe(text);
    }
    expect(await read('0-2')).toEqual({ content: 'aé', size: 3 });
    expect(await read('2-3')).toEqual({ content: '€', size: 3, offset: 3 });
    expect([await read('-5'), await read('11-')]).toEqual(
      Array(2).fill({ content: 'b€', size: 4, offset: 14 }),
    );
  });

  test("takes no folder's path for a file's", async () => {
    await expect(download('new/')).rejects.toThrow("must end with the file's name");
  });

  test('keeps to the allowed buckets', async () => {
    const copy = { source_bucket: 'b', source_object: 'o', destination_bucket: 'c', destination_object: 'o' };
    await expect(app.call('cloud-storage-copy-object', copy)).rejects.toThrow('c is not allowed');
    await expect(app.call('cloud-storage-create-bucket', { bucket: 'c' })).rejects.toThrow(
      'c is not allowed',
    );
    google.answer({ 'Buckets.list': { items: [{ name: 'b' }, { name: 'c' }] } });
    expect(await app.call('cloud-storage-list-buckets')).toMatchObject([{ buckets: [{ name: 'b' }] }]);
  });
});

describe('Bigtable', () => {
  const list = (...values) => ({ arrayValue: { values } });
  const bytes = (text) => ({ bytesValue: Buffer.from(text) });
  const numbers = preparedWith({ n: { int64Type: {} } });
  const rows = (...values) => batchOf(values.map((intValue) => ({ intValue })));
  const run = (sql = 'SELECT 1') => app.call('sql', { sql });

  test('gives exact values of every type', async () => {
    const cases = [
      [{ int64Type: {} }, { intValue: '-9223372036854775808' }, '-9223372036854775808'],
      [{ int64Type: {} }, {}, 'null'],
      [{ boolType: {} }, { boolValue: false }, 'false'],
      [{ stringType: {} }, { stringValue: 'é"' }, '"é\\""'],
      [{ bytesType: {} }, bytes('hi'), '"aGk="'],
      [{ float32Type: {} }, { floatValue: Math.fround(0.1) }, '0.1'],
      [{ float64Type: {} }, { floatValue: 0.1 + 0.2 }, '0.30000000000000004'],
      [
        { timestampType: {} },
        { timestampValue: { seconds: -1, nanos: 1000 } },
        '"1969-12-31T23:59:59.000001Z"',
      ],
      [{ dateType: {} }, { dateValue: { year: 99, month: 2, day: 3 } }, '"0099-02-03"'],
      [{ arrayType: { elementType: { int64Type: {} } } }, list({ intValue: 0 }, {}), '[0,null]'],
      [
        { mapType: { keyType: { bytesType: {} }, valueType: { bytesType: {} } } },
        list(list(bytes('a'), bytes('b'))),
        '{"YQ==":"Yg=="}',
      ],
      [
        {
          structType: { fields: [{ fieldName: 'a', type: { boolType: {} } }, { type: { stringType: {} } }] },
        },
        list({ boolValue: true }, { stringValue: '' }),
        '{"a":true,"_2":""}',
      ],
    ];
    google.answer({
      PrepareQuery: preparedWith(Object.fromEntries(cases.map(([type], index) => [`c${index}`, type]))),
      ExecuteQuery: [...batchOf(cases.map(([, value]) => value)), RESUME_TOKEN],
    });
    const members = cases.map(([, , json], index) => `"c${index}":${json}`);
    expect(await app.texts('sql', { sql: 'SELECT 1' })).toEqual([`{${members.join()}}`]);
  });

  test('drops what a reset takes back', async () => {
    const reset = { results: { reset: true } };
    google.answer({
      PrepareQuery: numbers,
      ExecuteQuery: [...rows(1, 2), RESUME_TOKEN, ...rows(3, 4), reset, ...rows(5, 6), RESUME_TOKEN],
    });
    expect(await run()).toEqual([1, 2, 5, 6].map((n) => ({ n })));
  });

  test('reads anew what is damaged or unfinished', async () => {
    const [start, end] = rows(1, 2);
    const damaged = [start, { results: { ...end.results, batchChecksum: 1 } }, RESUME_TOKEN];
    google.answer({
      PrepareQuery: numbers,
      ExecuteQuery: inTurn(damaged, rows(1, 2), [...rows(1, 2), RESUME_TOKEN]),
    });
    expect(await run()).toEqual([{ n: 1 }, { n: 2 }]);
    expect(google.sent('ExecuteQuery')).toHaveLength(3);
  });

  test('runs one query', async () => {
    await expect(run('SELECT 1; SELECT 2')).rejects.toThrow('exactly one query');
  });

  test('says of a change that it failed, or that it may still finish', async () => {
    const rename = () => app.call('bigtable-update-instance', { instance_id: 'main', display_name: 'New' });
    google.answer({
      PartialUpdateInstance: { name: 'operations/o' },
      GetOperation: inTurn({ done: true, error: { message: 'No quota' } }, failure(403, 'Denied')),
    });
    await expect(rename()).rejects.toThrow('failed: No quota');
    await expect(rename()).rejects.toThrow('has started and may yet finish');
  });
});

describe('Healthcare', () => {
  const HOST = 'https://healthcare.googleapis.com';

  test('follows no link to another host, dataset, store or operation', async () => {
    const page = `${DATASET}/fhirStores/s/fhir/Patient`;
    const links = [
      `http://127.0.0.1:1${page}`,
      `${google.url}/storage${page}`,
      `${HOST}${DATASET}2/fhirStores/s/fhir/Patient`,
      `${HOST}${DATASET}/fhirStores/other/fhir/Patient`,
      `${HOST}${page}/../../../other/fhir/Patient`,
      `${HOST}${DATASET}/fhirStores/s/fhir/$export`,
      'next',
    ];
    for (const pageURL of links)
      await expect(app.call('cloud-healthcare-fhir-fetch-page', { pageURL })).rejects.toThrow(
        /must be a link|is not allowed/,
      );
    await expect(
      app.call('cloud-healthcare-get-fhir-resource', { resourceType: 'Group', resourceID: '$export' }),
    ).rejects.toThrow('not a FHIR ID');
    expect(google.requests).toEqual([]);
  });

  test('keeps to the allowed stores, and needs no name for the only one', async () => {
    google.answer({
      'Fhir.read': { id: 'p' },
      'Fhirstores.list': { fhirStores: [{ name: 'x/s' }, { name: 'x/other' }] },
    });
    await app.call('cloud-healthcare-get-fhir-resource', { resourceType: 'Patient', resourceID: 'p' });
    expect(google.requests[0].path).toBe(`${DATASET}/fhirStores/s/fhir/Patient/p`);
    expect(await app.call('cloud-healthcare-list-fhir-stores')).toEqual([{ name: 'x/s' }]);
    await expect(app.call('cloud-healthcare-search-dicom-studies', { storeID: 'other' })).rejects.toThrow(
      'not allowed',
    );
  });

  test('answers no call for another store from the only one, which a call may still name', async () => {
    google.answer({ 'Fhir.read': { id: 'p' }, 'Fhir.searchType': {} });
    const patient = { resourceType: 'Patient', resourceID: 'p' };
    await expect(
      app.call('cloud-healthcare-get-fhir-resource', { ...patient, storeID: 'other' }),
    ).rejects.toThrow('the config fixes "storeID"');
    expect(google.requests).toEqual([]);
    await app.call('cloud-healthcare-fhir-patient-search', { storeID: 's', name: 'Smith, Ann' });
    expect(google.requests[0].line).toContain('/s/fhir/Patient/_search?name=Smith&name=Ann&');
  });

  test('reads every page of a DICOM search', async () => {
    google.answer({
      'Dicomstores.searchForStudies': ({ query }) => Array(query.offset === '0' ? 1000 : 1).fill({}),
    });
    expect(await app.call('cloud-healthcare-search-dicom-studies', { storeID: 's' })).toHaveLength(1001);
  });
});
