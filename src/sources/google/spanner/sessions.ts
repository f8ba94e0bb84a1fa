import type { Requester } from '../../../net/rest/api.js';
import { BoundedCache } from '../../../util/bounded-cache.js';
import type { GoogleApi } from '../api.js';
import { isNotFound } from '../errors.js';

const MAX_SESSIONS = 1000;

type Work<T> = (session: string) => Promise<T>;

/** An identity's sessions, which are multiplexed, since Spanner Omni has no other kind. Its first serves all its lone reads at once. */
export class Sessions {
  /** By identity and number. */
  readonly #sessions = new BoundedCache<string, Promise<string>>(MAX_SESSIONS);
  readonly #inTransaction = new Set<string>();

  /** `database` is its path. */
  constructor(
    private readonly api: GoogleApi,
    private readonly database: string,
  ) {}

  /**
   * Gives `work` a session's path, and if that session has ended, once more a new one's.
   * Something else may be what was not found, so work that is not `repeatable` runs again only where Spanner names the session.
   */
  use<T>(requester: Requester, repeatable: boolean, work: Work<T>): Promise<T> {
    return this.#use(this.#key(requester, 0), requester, repeatable, work);
  }

  /** Takes the first session that has no transaction, since on Spanner's emulator a new one ends any other in its session. */
  async useForTransaction<T>(requester: Requester, work: Work<T>): Promise<T> {
    let key = this.#key(requester, 0);
    for (let number = 1; this.#inTransaction.has(key); number++) key = this.#key(requester, number);
    this.#inTransaction.add(key);
    try {
      return await this.#use(key, requester, false, work);
    } finally {
      this.#inTransaction.delete(key);
    }
  }

  #key(requester: Requester, number: number): string {
    return `${this.api.identity(requester)} ${number}`;
  }

  async #use<T>(key: string, { caller }: Requester, repeatable: boolean, work: Work<T>): Promise<T> {
    const requester = caller ? { caller } : {};
    const session = await this.#obtain(key, requester);
    try {
      return await work(session);
    } catch (error) {
      if (!isNotFound(error)) throw error;
      this.#sessions.delete(key);
      if (!repeatable && !/session not found/i.test(error.message)) throw error;
      return work(await this.#obtain(key, requester));
    }
  }

  #obtain(key: string, requester: Requester): Promise<string> {
    const request = { path: `${this.database}/sessions`, body: { session: { multiplexed: true } } };
    return this.#sessions.obtain(key, () =>
      this.api.json<{ name: string }>(request, requester).then(
        ({ name }) => `/v1/${name}`,
        (error: unknown) => {
          this.#sessions.delete(key);
          throw error;
        },
      ),
    );
  }
}
