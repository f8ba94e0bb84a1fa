import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { toolsOfTypes, useGoogle } from '../../support/google/google.js';
import { runSluice } from '../../support/sluice.js';

// Google's own emulators are in test/slow. This one only records what reaches it.

const google = useGoogle();
const requests = [];
const emulator = createServer(({ method, url, headers }, response) => {
  requests.push([`${method} ${url.split('?')[0]}`, headers.authorization, headers['x-goog-user-project']]);
  response.writeHead(200, { location: 'http://elsewhere.invalid/?upload_id=1' }).end('{}');
});
let address;
let identity;

beforeAll(async () => {
  await once(emulator.listen(0, '127.0.0.1'), 'listening');
  address = `127.0.0.1:${emulator.address().port}`;
  identity = { project: 'acme', credentialsFile: google.keyFile, quotaProject: 'billed' };
});
beforeEach(() => {
  requests.length = 0;
  google.signIns.length = 0;
});
afterAll(() => emulator.close().closeAllConnections());

const check = (sources, env, args = ['--connect']) =>
  runSluice(['check', ...args, '--config', 'c.yaml'], {
    files: { 'c.yaml': { sources } },
    env: { ...google.env, ...env },
  });

test('sends Firestore and Cloud Storage to their emulators, and never signs in', async () => {
  const app = await google.serve(
    {
      sources: {
        store: { kind: 'firestore', ...identity },
        files: { kind: 'cloud-storage', ...identity, allowedLocalRoots: ['.'], writeMode: 'allowed' },
      },
      tools: {
        ...toolsOfTypes('store', ['firestore-list-collections', 'firestore-get-rules']),
        ...toolsOfTypes('files', ['cloud-storage-upload-object']),
      },
    },
    { env: { FIRESTORE_EMULATOR_HOST: address, STORAGE_EMULATOR_HOST: address }, files: { 'a.txt': 'a' } },
  );
  await app.call('firestore-list-collections');
  await app.call('cloud-storage-upload-object', { bucket: 'b', object: 'a', source: 'a.txt' });
  await expect(app.call('firestore-get-rules')).rejects.toThrow(
    'only Google Cloud has the firebaserules API',
  );
  expect(requests).toEqual([
    ['POST /v1/projects/acme/databases/%28default%29/documents:listCollectionIds', 'Bearer owner', undefined],
    ['POST /upload/storage/v1/b/b/o', undefined, undefined],
    ['PUT /upload/storage/v1/b/b/o', undefined, undefined],
  ]);
  expect(google.signIns).toEqual([]);
  expect(app.output()).toContain('uses the emulator of STORAGE_EMULATOR_HOST');
});

test('takes a URL, and yields to an apiEndpoint unless that is the emulator', async () => {
  const sources = {
    plain: { kind: 'cloud-storage', ...identity },
    same: { kind: 'cloud-storage', ...identity, apiEndpoint: `http://${address}` },
    elsewhere: { kind: 'cloud-storage', project: 'acme', ...google.fields },
  };
  google.answer({ 'Buckets.list': {} });
  const env = { STORAGE_EMULATOR_HOST: ` http://${address}/storage/v1/ ` };
  expect(await check(sources, env)).toMatchObject({ status: 0 });
  expect(requests).toEqual(Array(2).fill(['GET /storage/v1/b', undefined, undefined]));
  expect(google.names()).toEqual(['Buckets.list']);
});

test('finds a mistake in a variable without connecting', async () => {
  const sources = {
    store: { kind: 'firestore', ...identity },
    files: { kind: 'cloud-storage', ...identity },
    wide: { kind: 'bigtable', ...identity, instance: 'main' },
    db: { kind: 'spanner', ...identity, instance: 'main', database: 'shop' },
  };
  const env = {
    FIRESTORE_EMULATOR_HOST: '::1:8080',
    STORAGE_EMULATOR_HOST: '4443',
    BIGTABLE_EMULATOR_HOST: 'http://localhost',
    SPANNER_EMULATOR_HOST: 'localhost',
  };
  const { status, stderr } = await check(sources, env, []);
  expect(status).toBe(1);
  for (const variable of Object.keys(env)) expect(stderr).toContain(`${variable} must be a host and a port`);
});
