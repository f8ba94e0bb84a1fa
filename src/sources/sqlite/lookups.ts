import { BoundedCache } from '../../util/bounded-cache.js';
import type { Connections } from './child/connections.js';
import type { DatabaseFile, Generation } from './database-file.js';
import type { ChildSettings, Reply, StatementRequest } from './messages.js';

const SLOW_MILLISECONDS = 5;
/** A slow lookup, as on a cold disk, stays in the children for this many times as long as it took. */
const SLOW_PAUSE_FACTOR = 20;
const FAILED_PAUSE_MILLISECONDS = 1000;

/**
 * Answers lookups by a unique key in the server's own process, where they cost less than the hop to a child.
 * Nothing could stop them here, so this connection runs only what has no loop, and waits for no lock.
 */
export class Lookups {
  /** By statement, when it may next be tried. */
  readonly #notBefore = new BoundedCache<string, number>(1000);
  #lastLoopCount = -1;
  #lastSharedItsPass = false;
  #connections: Connections | undefined;
  #generation: Generation | undefined;
  #opening: Promise<void> | undefined;

  constructor(
    private readonly file: DatabaseFile,
    private readonly settings: ChildSettings,
  ) {}

  /** Undefined where a child must answer. It then also gives the error, if there is one. */
  answer(request: StatementRequest): Reply | undefined {
    if (this.#isUnderLoad()) return undefined;
    const started = performance.now();
    const notBefore = this.#notBefore.get(request.text);
    // A statement that comes only once is not worth loading SQLite for.
    if (notBefore === undefined) this.#notBefore.set(request.text, started);
    else this.#opening ??= this.#open().catch(() => {});
    if (!this.#connections || notBefore === undefined || started < notBefore) return undefined;
    this.file.refresh();
    // It opens the file again for the next request.
    if (this.#generation?.replaced) this.#connections.close();
    this.#generation = this.file.generation;
    const reply = this.#connections.answer({ changedAt: this.file.changedAt, ...request });
    const took = performance.now() - started;
    const pause = reply.failure ? FAILED_PAUSE_MILLISECONDS : 0;
    if (pause > 0 || took > SLOW_MILLISECONDS)
      this.#notBefore.set(request.text, started + pause + took * SLOW_PAUSE_FACTOR);
    return reply.failure ? undefined : reply;
  }

  async close(): Promise<void> {
    await this.#opening;
    this.#connections?.close();
    this.#connections = undefined;
  }

  /** Lookups that arrive in one pass of the event loop gain more from a child, which has another core. So does the one after them. */
  #isUnderLoad(): boolean {
    const { loopCount } = performance.nodeTiming.uvMetricsInfo;
    const sharesPass = loopCount === this.#lastLoopCount;
    const isUnderLoad = sharesPass || this.#lastSharedItsPass;
    this.#lastLoopCount = loopCount;
    this.#lastSharedItsPass = sharesPass;
    return isUnderLoad;
  }

  async #open(): Promise<void> {
    const { Connections } = await import('./child/connections.js');
    this.#connections = new Connections({ ...this.settings, onlyLookups: true });
  }
}
