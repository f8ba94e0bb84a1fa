import { mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

/** Imports a script that uses Sluice's source, which needs bundling for its .sql files. */
export async function importScript(path) {
  // Inside the package, so that its dependencies resolve.
  const outdir = mkdtempSync(resolve('.script-'));
  process.once('exit', () => rmSync(outdir, { recursive: true }));
  const settings = { bundle: true, splitting: true, format: 'esm', platform: 'node', packages: 'external' };
  await build({
    ...settings,
    entryPoints: { script: path },
    outdir,
    target: 'node20.19',
    loader: { '.sql': 'text' },
    logLevel: 'warning',
  });
  return import(pathToFileURL(join(outdir, 'script.js')));
}
