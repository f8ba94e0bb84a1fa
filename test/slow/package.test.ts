import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { startServer } from '../support/programs.js';
import { scratch } from '../support/sluice.js';

const run = (command, args, cwd) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] });

const SOURCES = {
  'a packed file'(folder) {
    run('npm', ['pack', '--ignore-scripts', '--pack-destination', folder.path]);
    return folder.file(run('ls', [], folder.path).match(/\S+\.tgz/)[0]);
  },
  'a git URL': () => `git+file://${process.cwd()}`,
};

test.for(Object.keys(SOURCES))(
  'installed from %s, it is small and runs the demo',
  { timeout: 600_000 },
  async (source) => {
    using folder = scratch({ 'package.json': {} });
    run('npm', ['install', '--allow-git=all', SOURCES[source](folder)], folder.path);
    expect(
      Number.parseInt(run('du', ['-sm', '--apparent-size', 'node_modules'], folder.path), 10),
    ).toBeLessThan(100);
    expect(run(folder.file('node_modules/.bin/toolbox'), ['--version'])).toContain('sluice version');
    const demo = await startServer(folder.file('node_modules/.bin/sluice'), ['demo', '--port', '0'], {
      cwd: folder.path,
      env: { ...process.env, XDG_STATE_HOME: folder.path },
      stopSignal: 'SIGINT',
      ready: (output) => expect(output).toContain('Ctrl-C'),
    });
    await demo.stop();
    expect(demo.output()).toMatch(/"revenue":\d+/);
  },
);
