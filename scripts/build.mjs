import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { build } from 'esbuild';
import { buildConsole } from './build-console.mjs';
import { importScript } from './import-script.mjs';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));

// Every start needs these, and they load far quicker from the bundle. Other dependencies load on first use.
// OpenTelemetry is bundled as a development dependency, since its packages take 29 MB installed.
const BUNDLED = ['commander', 'fastest-levenshtein', 'js-yaml', 'lossless-json', 'valibot'];
const external = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).filter(
  (name) => !BUNDLED.includes(name),
);

const forNode = {
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external,
  loader: { '.sql': 'text' },
  minifyWhitespace: true,
  minifySyntax: true,
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: {
    js: "import { createRequire as nodeRequire } from 'node:module'; const require = nodeRequire(import.meta.url);",
  },
  logLevel: 'warning',
};

const quickStart = {
  name: 'quick-start',
  setup(bundler) {
    const startup = `import ${JSON.stringify(resolve('scripts/startup.ts'))};`;
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(/^(#!.*\n)?/, (shebang) => shebang + startup),
      loader: 'ts',
    }));
    // Importing one of these runs all of its lazy getters, which requiring it does not.
    bundler.onResolve({ filter: /^node:(crypto|fs|util)$/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'required' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};

rmSync('dist', { recursive: true, force: true });
await build({
  ...forNode,
  entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts', evals: 'src/evals/index.ts' },
  plugins: [quickStart],
});
await build({ ...forNode, entryPoints: { 'sqlite-child': 'src/sources/sqlite/child/main.ts' } });
await build({ ...forNode, entryPoints: { 'search-thread': 'src/workspace/search/thread/main.ts' } });
await build({
  ...forNode,
  entryPoints: {
    adk: 'src/adk/index.ts',
    auth: 'src/client/auth.ts',
    'ai-sdk': 'src/adapters/ai-sdk.ts',
    langchain: 'src/adapters/langchain.ts',
  },
});
chmodSync('dist/cli.js', 0o755);

// The client also runs in browsers, so it shares no chunk with the server.
await build({
  entryPoints: { client: 'src/client/index.ts' },
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  target: 'es2022',
  logLevel: 'warning',
});
await buildConsole();

const shop = new DatabaseSync('dist/shop.db');
shop.exec(`BEGIN; ${readFileSync('examples/shop/shop.sql', 'utf8')}; COMMIT; ANALYZE`);
shop.close();

await (await importScript('scripts/build-schema.ts')).writeSchema('dist/tools.schema.json');
