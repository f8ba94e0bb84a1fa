/** Imports an optional peer, and names it if it is not installed. */
export async function importPeer<Module>(name: string, load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (cause) {
    if ((cause as { code?: string }).code !== 'ERR_MODULE_NOT_FOUND') throw cause;
    throw new Error(`the package "${name}" could not be loaded. Run "npm install ${name}".`, { cause });
  }
}
