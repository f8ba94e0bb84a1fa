import { messageOf, ServerError } from '../../../core/errors.js';
import { connectFailureOf } from '../../../sql/connection/failures.js';
import type { HostList, PostgresEndpoint } from '../endpoint.js';
import { type PostgresSession, signIn } from '../protocol/sign-in.js';
import type { SessionKind } from './parameters.js';

export interface Choice {
  readonly session: PostgresSession;
  readonly endpoint: PostgresEndpoint;
  /** False where a server that is wanted more may be there later. */
  readonly isFirstChoice: boolean;
  /** Why each server before it was not taken. */
  readonly skipped: readonly string[];
}

const SUITS: Readonly<Record<SessionKind, (session: PostgresSession) => boolean>> = {
  any: () => true,
  'read-write': ({ isReadOnly }) => !isReadOnly,
  'read-only': ({ isReadOnly }) => isReadOnly,
  primary: ({ isStandby }) => !isStandby,
  standby: ({ isStandby }) => isStandby,
  'prefer-primary': ({ isStandby }) => !isStandby,
  'prefer-standby': ({ isStandby }) => isStandby,
};

const WANTS_PRIMARY: readonly SessionKind[] = ['read-write', 'primary', 'prefer-primary'];

/** How long a server that could not be reached is tried last, so that not every new connection waits for it. */
const RECHECK_MILLISECONDS = 30_000;

/** Signs in to the first server of a list that is of the wanted kind, as libpq does. */
export class HostChooser {
  readonly #failedAt = new Map<PostgresEndpoint, number>();
  /** Tried first. A former primary that restarts takes writes too, and they would be split between the two. */
  #primary: PostgresEndpoint | undefined;

  constructor(private readonly list: HostList) {}

  async connect(): Promise<Choice> {
    const { wanted, endpoints, fallbacks = [], shuffled } = this.list;
    const failures: [PostgresEndpoint, unknown][] = [];
    let secondBest: Omit<Choice, 'skipped'> | undefined;
    for (const endpoint of this.#inOrder()) {
      let session: PostgresSession;
      try {
        session = await signIn(endpoint, wanted !== 'any');
      } catch (error) {
        failures.push([endpoint, error]);
        // A wrong password that is tried on every server can lock the account.
        if (connectFailureOf(error) === 'login') break;
        this.#failedAt.set(endpoint, Date.now());
        continue;
      }
      if (SUITS[wanted](session)) {
        secondBest?.session.close();
        if (WANTS_PRIMARY.includes(wanted) && !shuffled) this.#primary = endpoint;
        return {
          session,
          endpoint,
          isFirstChoice: !fallbacks.includes(endpoint),
          skipped: failures.map(reasonOf),
        };
      }
      failures.push([endpoint, `it is ${kindOf(session)}, and target_session_attrs is ${wanted}`]);
      if (wanted.startsWith('prefer') && !secondBest)
        secondBest = { session, endpoint, isFirstChoice: false };
      else session.close();
    }
    if (secondBest) return { ...secondBest, skipped: failures.map(reasonOf) };
    const errors = failures.map(([, error]) => error);
    if (endpoints.length === 1 && errors.length === 1 && errors[0] instanceof Error) throw errors[0];
    const reasons = failures.map(reasonOf);
    throw new ServerError(
      `unable to connect to source "${endpoints[0]?.sourceName}": ${reasons.join('; ')}`,
      {
        cause: new AggregateError(errors),
      },
    );
  }

  #inOrder(): PostgresEndpoint[] {
    const { endpoints, fallbacks = [], shuffled } = this.list;
    const ranked = endpoints.map((endpoint) => ({ endpoint, rank: shuffled ? Math.random() : 0 }));
    const all = [...ranked.sort((a, b) => a.rank - b.rank).map(({ endpoint }) => endpoint), ...fallbacks];
    const hasFailed = (endpoint: PostgresEndpoint): number =>
      Number(Date.now() - (this.#failedAt.get(endpoint) ?? 0) < RECHECK_MILLISECONDS);
    const isPrimary = (endpoint: PostgresEndpoint): number => Number(endpoint === this.#primary);
    return all.sort((a, b) => hasFailed(a) - hasFailed(b) || isPrimary(b) - isPrimary(a));
  }
}

function reasonOf([{ host, port }, error]: [PostgresEndpoint, unknown]): string {
  return `${host}:${port}: ${messageOf(error).replace(/^unable to connect to source ".*?": /, '')}`;
}

function kindOf({ isStandby, isReadOnly }: PostgresSession): string {
  return isStandby ? 'a standby' : isReadOnly ? 'a read-only primary' : 'a primary that takes writes';
}
