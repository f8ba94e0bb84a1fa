import { realpathSync, watch } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { ConfigSelection } from '../config/files.js';
import type { Service } from './service.js';

const SETTLE_MS = 100;
/** Network mounts send no events, so the files are also compared this often. */
const DEFAULT_POLL_SECONDS = 5;

/**
 * Reloads when the config's text changes, until the returned function is called. Folders are watched and
 * not files, since editors and Kubernetes replace a file, or a link above it, rather than write to it.
 */
export function watchConfig(
  service: Service,
  { files = [], folder }: ConfigSelection,
  pollSeconds?: number,
): () => void {
  const paths = files.flatMap((file) => [resolve(file), realpathSync(file)]);
  const folders = new Set([...paths.map((path) => dirname(path)), ...(folder ? [resolve(folder)] : [])]);
  if (folders.size === 0) return () => {};
  let settling: NodeJS.Timeout | undefined;
  const reloadSoon = (): void => {
    settling ??= setTimeout(() => {
      settling = undefined;
      void service.reload();
    }, SETTLE_MS).unref();
  };
  const poll = setInterval(reloadSoon, (pollSeconds || DEFAULT_POLL_SECONDS) * 1000).unref();
  const watchers = [...folders].flatMap((path) => {
    const unwatched = (error: unknown): void =>
      service.log.debug(`polling ${path}, which cannot be watched`, error);
    try {
      return [watch(path, { persistent: false }, reloadSoon).on('error', unwatched)];
    } catch (error) {
      unwatched(error);
      return [];
    }
  });
  return () => {
    clearInterval(poll);
    clearTimeout(settling);
    for (const watcher of watchers) watcher.close();
  };
}
