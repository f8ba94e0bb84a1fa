import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { npmPackages } from '../support/programs.js';
import { scratch, startSluice } from '../support/sluice.js';

test("compiles with Dataform's own command, and ends a compilation that never would", {
  timeout: 600_000,
}, async () => {
  const modules = npmPackages('@dataform/cli@3.0.69', '@dataform/core@3.0.62');
  using folder = scratch({
    'package.json': { dependencies: { '@dataform/core': '3.0.62' } },
    'workflow_settings.yaml': { defaultProject: 'acme', defaultDataset: 'shop', defaultLocation: 'US' },
    'definitions/one.sqlx': 'config { type: "view" }\nSELECT 1 AS n',
  });
  cpSync(join(modules, '@dataform/core'), folder.file('node_modules/@dataform/core'), { recursive: true });
  const tools = { compile: { kind: 'dataform-compile-local', allowedDirectories: [folder.path] } };
  await using app = await startSluice(
    { tools },
    { env: { PATH: join(modules, '.bin') + delimiter + process.env.PATH } },
  );
  const compile = async (request) => (await app.texts('compile', { project_dir: '.' }, request)).join('\n');

  expect(await compile()).toMatch(/"name": "one"/);
  folder.write('definitions/two.sqlx', `config { type: "view" }\nSELECT * FROM $\{ref("missing")}`);
  await expect(compile()).rejects.toThrow(/compile failed.*Could not resolve "missing"/s);

  folder.write('definitions/endless.js', 'for (;;);');
  const workers = () =>
    execFileSync('ps', ['-eo', 'args'], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.includes(modules) && line.includes('worker'));
  const leaving = new AbortController();
  const client = await app.connect();
  const call = client
    .callTool({ name: 'compile', arguments: { project_dir: '.' } }, { signal: leaving.signal })
    .catch(() => {});
  await expect.poll(workers, { timeout: 60_000 }).toHaveLength(1);
  leaving.abort();
  await call;
  await expect.poll(workers, { timeout: 10_000 }).toEqual([]);
});
