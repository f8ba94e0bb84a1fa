import type { Call } from '../../../core/call.js';
import type { Rows } from '../../../core/result.js';
import { BoundedCache } from '../../../util/bounded-cache.js';
import { memoized } from '../../../util/memoized.js';
import type { SqlDatabase } from '../../database.js';
import type { SqlError } from '../../errors.js';
import type { Fragment } from '../model.js';

const MAX_ANSWERS = 2000;
const answersOf = memoized((_: SqlDatabase) => new BoundedCache<string, Rows | SqlError>(MAX_ANSWERS));

/**
 * The latest answer to each query of the catalogue. It only serves to plan a prefetch, which asks again, so it is
 * never invalidated.
 */
export class CatalogueCache {
  readonly #answers: BoundedCache<string, Rows | SqlError>;
  /** Another role or search path may mean another table by the same name. */
  readonly #identity: string | undefined;

  constructor(database: SqlDatabase, { caller }: Call) {
    this.#answers = answersOf(database);
    this.#identity = database.identityOf?.(caller);
  }

  get(query: Fragment): Rows | SqlError | undefined {
    return this.#answers.get(this.#key(query));
  }

  set(query: Fragment, answer: Rows | SqlError): void {
    this.#answers.set(this.#key(query), answer);
  }

  #key({ text, values }: Fragment): string {
    return JSON.stringify([this.#identity, values]) + text;
  }
}
