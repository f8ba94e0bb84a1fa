import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { ServerError } from '../core/errors.js';

export const VERSION: string = manifest.version;

/** Loads a dependency at once, for code that cannot wait for an import and is not always needed. */
export const requirePackage: NodeJS.Require = createRequire(import.meta.url);

/** The path of a file that ships in the package. */
export function packageFile(...segments: string[]): string {
  return join(dirname(requirePackage.resolve('sluice-mcp/package.json')), ...segments);
}

/** Loads an optional peer dependency, or several that work together, turning an absence into the command that installs them. */
export async function loadDriver<Driver>(
  names: string | readonly string[],
  load: () => Promise<Driver>,
): Promise<Driver> {
  try {
    return await load();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw cause;
    const peers: Record<string, string> = manifest.peerDependencies;
    const all = [names].flat();
    // The first version of a range, since a shell would take its "||" for its own.
    const wanted = all.map((name) => `${name}@${peers[name]?.match(/\d\S*/)?.[0] ?? 'latest'}`);
    const missing =
      all.length === 1 ? `package "${names}" is not` : `packages "${all.join('", "')}" are not all`;
    throw new ServerError(
      `the ${missing} installed. Run "npm install ${wanted.join(' ')}" where sluice-mcp is installed ` +
        `(with -g if it is global), or start Sluice with "npx -y -p sluice-mcp -p ${wanted.join(' -p ')} sluice".`,
      { code: 'driver-missing', cause },
    );
  }
}
