import type { Command } from 'commander';
import { buildCatalog } from '../catalog/build.js';
import { formatProblem } from '../config/problems.js';
import type { SharedOptions } from './options.js';
import { loggerFor, selectConfig, serviceOptions } from './setup.js';

export function register(program: Command): void {
  program
    .command('check')
    .description('report every error in a config, with its file, line and column')
    .action((_options, command: Command) => check(command.optsWithGlobals()));
}

async function check(options: SharedOptions): Promise<void> {
  const log = loggerFor(options, false);
  const settings = serviceOptions(options, await selectConfig(options, log), log);
  const { warnings, sources, all } = await buildCatalog(await settings.readConfig(), settings);
  for (const warning of warnings) process.stderr.write(`${formatProblem(warning)}\n`);
  process.stdout.write(
    `The config is sound: ${sources.size} sources, ${all.tools.size} tools, ${warnings.length} warnings.\n`,
  );
}
