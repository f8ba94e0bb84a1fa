import type { ConfigFile } from '../config/problems.js';
import type { SharedOptions } from './options.js';

/** The config that `--dsn` stands for. */
export async function dsnConfig(_dsns: readonly string[], _options: SharedOptions): Promise<ConfigFile> {
  throw new Error('--dsn is not served yet');
}
