import type { Call, Caller } from '../core/call.js';
import type { Limits } from '../core/limits.js';
import type { RowShape, Rows } from '../core/result.js';
import { capability, type Features, type Source } from '../core/source.js';
import type { Concealment } from './access/concealment.js';
import type { AccessEngine } from './access/engine.js';
import type { RunBatch } from './batch.js';
import type { ChangeTracking } from './changes/model.js';
import type { Dialect } from './dialect.js';
import type { Introspection } from './schema/model.js';
import type { SqlStatement } from './statement.js';

/** The part of a call that running a statement needs. Sluice's own queries have no caller. */
export type Work = Pick<Call, 'access' | 'limits' | 'shape' | 'cancellation' | 'plainRead'> &
  Partial<Pick<Call, 'caller' | 'restrictions'>>;

export interface RunStatement {
  /** Runs one statement of a transaction, within the call's limits unless it is given its own. A `shape` counts only with them. */
  (statement: SqlStatement, limits?: Limits, shape?: RowShape): Promise<Rows>;
  /** Set where the driver can send several in one round trip. */
  readonly batch?: RunBatch | undefined;
}

/** What an engine supplies. Tools go through `runSql`, which applies the guard. */
export interface SqlDatabase extends Source {
  readonly dialect: Dialect;
  readonly features?: Features;
  /** The query checks run where this is true. */
  readonly checks?: boolean;
  /** Whether Sluice may read samples of rows of its own accord. */
  readonly mayProfile?: boolean;
  /** Equal for callers who may see the same data. Without it, all may. */
  identityOf?(caller: Caller): string;
  /** Whether a claim chooses the role or a setting. */
  readonly callersDiffer?: boolean;
  /** The source's own restrictions. `concealmentOf` adds the policy's. */
  readonly concealment?: Concealment | undefined;
  /** Loads what enforcing them needs. Undefined on an engine that cannot. */
  accessEngine?(): Promise<AccessEngine>;
  /** Set where it sends the tags of `sqlCommenter` apart from the statement. */
  readonly sendsTags?: boolean;
  /** Loads the engine's catalogue queries. */
  introspection(): Promise<Introspection>;
  /**
   * Judges a statement that the operator did not wholly write, and returns what is to run in its place.
   * Throws `WriteRefused` for a write under read access, and `Refusal` for what no write mode permits.
   */
  guard(statement: SqlStatement, call: Call): SqlStatement | Promise<SqlStatement>;
  /** Runs one statement within `call.access` and `call.limits`, and leaves no state on the connection. */
  execute(statement: SqlStatement, call: Call): Promise<Rows>;
  /** Commits if `work` returns and rolls back if it throws. A `dryRun` waits only briefly for locks. */
  transaction?<T>(
    call: Call,
    work: (run: RunStatement) => Promise<T>,
    options?: { dryRun: boolean },
  ): Promise<T>;
  /** Whether a rollback undoes all that this statement does, so that it can have a dry run. */
  canDryRun?(statement: SqlStatement, call: Call): boolean | Promise<boolean>;
  /** Loads what previews of rows and undo need. Undefined on an engine that has neither. */
  changeTracking?(): Promise<ChangeTracking> | undefined;
  /** Loads what a preview of DDL needs. Undefined on an engine that can tell nothing of it. */
  ddlInspector?(): Promise<DdlInspector> | undefined;
  /** Whether these operator's statements are known only to read. It may answer false while it finds out. */
  isPlainRead?(text: string): boolean;
}

/** What an engine can tell of DDL before it runs, and of the locks that it waits for. */
export interface DdlInspector {
  /**
   * Checks guarded statements, and throws the error that they would give. Otherwise says, in sentences, what they
   * drop, rewrite and lock, and what it could not find out. It leaves nothing changed.
   */
  inspect(statements: readonly SqlStatement[], call: Call): Promise<string[]>;
  /** The engine's code for a wait for a lock that was given up. */
  readonly lockTimeoutCode: string;
  /** A clause for each session that may hold what the statements need. None quotes a query, which can hold data. */
  blockers(statements: readonly SqlStatement[], call: Call): Promise<string[]>;
}

/** Provided by every SQL source. */
export const SQL = capability<SqlDatabase>('sql');
