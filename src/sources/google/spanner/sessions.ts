import type { Requester } from '../../../net/rest/api.js';
import { BoundedCache } from '../../../util/bounded-cache.js';
import type { GoogleApi } from '../api.js';
import { isNotFound } from '../errors.js';

const MAX_SESSIONS = 1000;

/** One multiplexed session serves all of an identity's reads and transactions at once. Spanner Omni has no other kind. */
export class Sessions {
  readonly #byIdentity = new BoundedCache<string, Promise<string>>(MAX_SESSIONS);

  /** `database` is its path. */
  constructor(
    private readonly api: GoogleApi,
    private readonly database: string,
  ) {}

  /**
   * Gives `work` a session's path, and if that session has ended, once more a new one's.
   * Something else may be what was not found, so work that is not `repeatable` runs again only where Spanner names the session.
   */
  async use<T>(
    { caller }: Requester,
    repeatable: boolean,
    work: (session: string) => Promise<T>,
  ): Promise<T> {
    const requester = caller ? { caller } : {};
    const session = await this.#obtain(requester);
    try {
      return await work(session);
    } catch (error) {
      if (!isNotFound(error)) throw error;
      this.#byIdentity.delete(this.api.identity(requester));
      if (!repeatable && !/session not found/i.test(error.message)) throw error;
      return work(await this.#obtain(requester));
    }
  }

  #obtain(requester: Requester): Promise<string> {
    const key = this.api.identity(requester);
    const request = { path: `${this.database}/sessions`, body: { session: { multiplexed: true } } };
    return this.#byIdentity.obtain(key, () =>
      this.api.json<{ name: string }>(request, requester).then(
        ({ name }) => `/v1/${name}`,
        (error: unknown) => {
          this.#byIdentity.delete(key);
          throw error;
        },
      ),
    );
  }
}
