import type { Call, Caller } from '../../core/call.js';
import type { Logger } from '../../core/log.js';
import type { Rows } from '../../core/result.js';
import type { AccessEngine } from '../../sql/access/engine.js';
import type { ChangeTracking } from '../../sql/changes/model.js';
import type { DdlInspector, Work } from '../../sql/database.js';
import { type Effects, MAX_SESSION_AGE_MS } from '../../sql/engine.js';
import { SqlExecutor } from '../../sql/executor.js';
import { ownRead } from '../../sql/own-read.js';
import type { Introspection } from '../../sql/schema/model.js';
import type { SqlStatement } from '../../sql/statement.js';
import { operatorStatement } from '../../sql/statement.js';
import { type AccessConfig, confinedBy, type SessionConfig } from './config.js';
import { connectors } from './connect/connectors.js';
import type { PostgresConnection } from './connection.js';
import { POSTGRES_DIALECT } from './dialect.js';
import type { PostgresEndpoint } from './endpoint.js';
import { Guard, type GuardedStatement } from './guard/guard.js';
import { Identity } from './guard/identity.js';
import { PlainReadRunner } from './plain-reads.js';
import { LOOK_UP_SETTINGS } from './transaction-steps.js';

const IN_ONE_WRITE: Effects = { runsAlone: true };

/** A Postgres-compatible database, however it is reached. */
export class PostgresDatabase extends SqlExecutor<PostgresConnection> {
  readonly callersDiffer: boolean;
  readonly #guard: Guard;
  readonly #location: string;
  readonly #identity: Identity;
  readonly #hasReadHost: boolean;
  readonly #plainReads: PlainReadRunner | undefined;

  /** With a `log`, a login that is a superuser is warned of. */
  constructor(endpoint: PostgresEndpoint, config: SessionConfig & AccessConfig, log?: Logger) {
    const { readUser, queryExecMode = 'cache_statement', allowHostAccess = false } = config;
    const identity = new Identity(config);
    const options = {
      identity,
      prepares: queryExecMode === 'cache_statement',
    };
    super(
      {
        dialect: POSTGRES_DIALECT,
        ...connectors(endpoint, config, options, log),
        maxConnectionAge: MAX_SESSION_AGE_MS,
        effectsOf: (statement, work) => this.effectsOf(statement, work),
      },
      config,
    );
    this.#identity = identity;
    this.#hasReadHost = endpoint.readHosts !== undefined;
    this.callersDiffer = identity.fromClaims;
    this.#location = `${endpoint.host}:${'port' in config ? config.port : ''}/${endpoint.database}`;
    // A plain read is given read access, which would change its login or its server between one call and the next.
    if (!readUser && !endpoint.readHosts && options.prepares && !identity.variesNames && !config.sqlCommenter)
      this.#plainReads = new PlainReadRunner(this, !identity.fromClaims);
    this.#guard = new Guard(
      { allowHostAccess, confinedBy: confinedBy(config), callersDiffer: identity.fromClaims },
      (lookUp, call) => super.execute({ ...lookUp, settings: LOOK_UP_SETTINGS } as GuardedStatement, call),
    );
  }

  guard(statement: SqlStatement, call: Call): SqlStatement | Promise<SqlStatement> {
    return this.#guard.check(statement, call);
  }

  canDryRun(statement: SqlStatement, call: Call): Promise<boolean> {
    return this.#guard.canDryRun(statement, call);
  }

  override execute(statement: GuardedStatement, work: Work): Promise<Rows> {
    if (!work.plainRead || !this.#plainReads || statement.builtIn) return super.execute(statement, work);
    return this.withheld(this.#plainReads.run(statement, work), work, statement);
  }

  /** A replica that answers says nothing of its primary. */
  override async ping(): Promise<void> {
    await super.ping();
    if (this.#hasReadHost)
      await ownRead((work) => super.execute(operatorStatement('SELECT 1'), { ...work, access: 'write' }));
  }

  isPlainRead(text: string): boolean {
    return this.#plainReads?.accepts(text) === true;
  }

  identityOf(caller: Caller): string {
    const settings = this.#identity.of(caller);
    return settings ? JSON.stringify(settings) : '{}';
  }

  async accessEngine(): Promise<AccessEngine> {
    return (await import('./access/rules.js')).postgresAccess(this);
  }

  changeTracking(): Promise<ChangeTracking> | undefined {
    return import('./changes/tracking.js').then(({ postgresTracking }) => postgresTracking(this.#location));
  }

  ddlInspector(): Promise<DdlInspector> | undefined {
    return import('./ddl/index.js').then(({ ddlInspector }) => ddlInspector(this));
  }

  async introspection(): Promise<Introspection> {
    return (await import('./schema/introspection.js')).introspect(this);
  }

  protected effectsOf(_statement: SqlStatement, _work: Work): Effects {
    return IN_ONE_WRITE;
  }
}
