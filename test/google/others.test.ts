import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { googleExporters } from '../../src/telemetry/google.js';
import { startProviders } from '../../src/telemetry/providers.js';
import { TOKEN, useGoogle } from '../support/google.js';
import { redisProgram, startRedis } from '../support/redis.js';
import { configOf, scratch, startSluice } from '../support/sluice.js';

const google = useGoogle();
const PREBUILTS = new URL('../../prebuilts/', import.meta.url);
const names = readdirSync(PREBUILTS).flatMap(
  (file) => /^((?:bigquery|cloud-sql|alloydb|spanner|firestore).*)\.yaml$/.exec(file)?.[1] ?? [],
);

test.for(names)('the prebuilt %s lists its tools with no network', async (name) => {
  const text = readFileSync(new URL(`${name}.yaml`, PREBUILTS), 'utf8');
  const env = Object.fromEntries([...text.matchAll(/\$\{(\w+)\}/g)].map(([, variable]) => [variable, 'x']));
  const declared = parseAllDocuments(text)
    .map((document) => document.toJS())
    .filter(({ kind }) => kind === 'tool');
  await using app = await startSluice(undefined, {
    args: ['--prebuilt', name],
    env: { ...env, ...google.env },
  });
  expect((await app.tools()).map((tool) => tool.name).sort()).toEqual(
    declared.map((tool) => tool.name).sort(),
  );
  expect(app.output()).not.toContain('OFF LOOPBACK');
});

test.skipIf(!redisProgram())('Redis signs in with an access token under useGCPIAM', async () => {
  await using redis = await startRedis(redisProgram(), { args: ['--requirepass', TOKEN] });
  const config = configOf(
    { kind: 'redis', address: [redis.address], useGCPIAM: true },
    { echo: { kind: 'redis', commands: [['ECHO', 'hi']] } },
  );
  const app = await google.serve(config, { env: { GOOGLE_APPLICATION_CREDENTIALS: google.keyFile } });
  expect(await app.call('echo')).toEqual(['hi']);
});

test('telemetry goes to Google as OTLP, signed and with its project', async () => {
  const received = {};
  const server = createServer(async (request, response) => {
    received[request.url] = [request.headers.authorization, (await buffer(request)).toString('latin1')];
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  vi.stubEnv('GOOGLE_APPLICATION_CREDENTIALS', google.keyFile).stubEnv('METADATA_SERVER_DETECTION', 'none');
  const providers = startProviders(
    'test',
    [await googleExporters('acme', `http://127.0.0.1:${server.address().port}`)],
    console,
  );
  providers.tracer.startSpan('work').end();
  providers.meter.createCounter('calls').add(1);
  await providers.close();
  const signed = [`Bearer ${TOKEN}`, expect.stringMatching(/gcp\.project_id.{4}acme/s)];
  await expect.poll(() => received).toEqual({ '/v1/traces': signed, '/v1/metrics': signed });
});

test('dataform compiles only within the named folders, and through no shell', async () => {
  const standIn = `#!${process.execPath}\nconsole.log(JSON.stringify(process.argv.slice(2))); process.exitCode = +/broken/.test(process.argv[3]);`;
  using folder = scratch({ 'bin/dataform': standIn, 'ok/a $(b)/x': '', 'ok/broken/x': '', 'okay/x': '' });
  chmodSync(folder.file('bin/dataform'), 0o755);
  symlinkSync(folder.file('okay'), folder.file('ok/link'));
  const tools = { compile: { kind: 'dataform-compile-local', allowedDirectories: [folder.file('ok')] } };
  const app = await google.serve(
    { tools },
    { env: { PATH: folder.file('bin') + delimiter + process.env.PATH } },
  );
  const compile = (project_dir) => app.call('compile', { project_dir });
  expect(await compile('a $(b)')).toEqual([['compile', realpathSync(folder.file('ok/a $(b)')), '--json']]);
  await expect(compile('broken')).rejects.toThrow('compile failed');
  for (const outside of ['..', 'link', folder.file('okay'), '--help'])
    await expect(compile(outside)).rejects.toThrow('allowedDirectories');
});
