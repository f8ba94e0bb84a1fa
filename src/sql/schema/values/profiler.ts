import { setTimeout as sleep } from 'node:timers/promises';
import { BoundedCache } from '../../../util/bounded-cache.js';
import { memoized } from '../../../util/memoized.js';
import type { SqlDatabase } from '../../database.js';
import type { SchemaView } from '../view.js';
import { ProfileStore } from './store.js';

/** What the calls to one database share. */
export interface Profiler {
  readonly store: ProfileStore;
  readonly readings: Map<string, Promise<void>>;
  /** Run one at a time, so that they take one connection. */
  readonly queue: Map<string, () => Promise<void>>;
  /** By identity: when all the tables of a schema were last queued. */
  readonly sweeps: BoundedCache<string, { view: WeakRef<SchemaView>; at: number }>;
  draining: boolean;
}

export const profilerOf = memoized(
  (_database: SqlDatabase): Profiler => ({
    store: new ProfileStore(),
    readings: new Map(),
    queue: new Map(),
    sweeps: new BoundedCache(1000),
    draining: false,
  }),
);

/** Reads what is queued, behind the calls. */
export async function drain(profiler: Profiler): Promise<void> {
  if (profiler.draining) return;
  profiler.draining = true;
  try {
    let pause = 1;
    for (const [key, read] of profiler.queue) {
      // Resting as long as a reading took leaves the database, and this process, mostly to the callers.
      await sleep(pause, undefined, { ref: false });
      const started = performance.now();
      profiler.queue.delete(key);
      await read();
      pause = performance.now() - started;
    }
  } catch {
    // The database is closed or out of reach. The next call that wants profiles queues them again.
    profiler.queue.clear();
    profiler.sweeps.clear();
  } finally {
    profiler.draining = false;
  }
}
