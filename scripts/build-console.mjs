import { readFileSync } from 'node:fs';
import { build } from 'esbuild';

/** Bundles the console's browser app into dist/console. */
export async function buildConsole() {
  await build({
    entryPoints: {
      app: 'src/console/app/main.tsx',
      styles: 'src/console/app/styles/index.css',
      icon: 'src/console/app/icon.svg',
    },
    outdir: 'dist/console',
    bundle: true,
    format: 'esm',
    target: 'es2023',
    minify: true,
    define: { SLUICE_VERSION: JSON.stringify(JSON.parse(readFileSync('package.json', 'utf8')).version) },
    loader: { '.svg': 'copy' },
    logLevel: 'warning',
  });
}
