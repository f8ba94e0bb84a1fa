import type { Call } from '../../core/call.js';
import { Cancellation } from '../../core/cancellation.js';
import { FIXED_LIMITS } from '../../core/limits.js';
import type { Logger } from '../../core/log.js';
import type { Rows } from '../../core/result.js';
import { concealmentOf } from '../../sql/access/concealment.js';
import type { AccessEngine } from '../../sql/access/engine.js';
import type { ChangeTracking } from '../../sql/changes/model.js';
import type { DdlInspector, Work } from '../../sql/database.js';
import { type Effects, MAX_SESSION_AGE_MS } from '../../sql/engine.js';
import { SqlExecutor } from '../../sql/executor.js';
import { ownRead } from '../../sql/own-read.js';
import type { Introspection } from '../../sql/schema/model.js';
import { operatorStatement, type SqlStatement } from '../../sql/statement.js';
import { BoundedCache } from '../../util/bounded-cache.js';
import type { MysqlSource } from './capability.js';
import type { SessionConfig } from './config.js';
import { MYSQL_DIALECT } from './dialect.js';
import { MysqlConnection } from './driver/connection.js';
import type { MysqlServer } from './driver/sender.js';
import { type MysqlSession, sessionOpener } from './driver/session.js';
import { SharedReads } from './driver/shared-reads.js';
import type { MysqlEndpoint } from './endpoint.js';
import { FLAVORS, type Flavor } from './flavor.js';
import { Guard } from './guard.js';
import { type Ask, allowsDryRun, looksPlain } from './named-objects.js';
import { FILE_ACCESS, powersIn, SHOW_GRANTS, SUPERUSER } from './powers.js';
import { Channel } from './protocol/channel.js';
import { query } from './protocol/commands.js';
import { commitsImplicitly, firstWord, hasSteps } from './statement-kinds.js';

const CACHED_STATEMENTS = 2000;

/** A MySQL-compatible database, however it is reached. */
export class MysqlDatabase extends SqlExecutor<MysqlConnection> implements MysqlSource {
  readonly #guard: Guard;
  readonly #ask: Ask;
  readonly #location: string;
  readonly #plainReads = new BoundedCache<string, boolean>(CACHED_STATEMENTS);
  readonly #sharedReads = new SharedReads(this, (statement, work) => super.execute(statement, work));

  /** With a `log`, a login that can reach the server's host is warned of. */
  constructor(
    endpoint: MysqlEndpoint,
    config: SessionConfig,
    readonly flavor: Flavor = FLAVORS.mysql,
    log?: Logger,
  ) {
    const guard = new Guard(flavor, endpoint.database, config.allowHostAccess);
    const server = serverAt(endpoint, flavor);
    let reviewer = flavor.fullCatalogue ? log : undefined;
    super(
      {
        dialect: MYSQL_DIALECT,
        features: flavor.features,
        connectTimeout: 2 * endpoint.connectTimeout,
        async connect() {
          const connection = new MysqlConnection(await server.openSession(), server);
          const reviewing = reviewer && warnOfSuperuser(connection, endpoint, reviewer);
          reviewer = undefined;
          await reviewing?.catch(() => {});
          return connection;
        },
        maxConnectionAge: MAX_SESSION_AGE_MS,
        effectsOf(statement, { access }) {
          if (access === 'read') guard.requireRead(statement.text);
          return effectsOf(statement);
        },
      },
      config,
    );
    this.#guard = guard;
    this.#location = `${endpoint.host}:${'port' in config ? config.port : ''}/${endpoint.database ?? ''}`;
    this.#ask = flavor.fullCatalogue ? (text, values) => this.query(text, values) : undefined;
  }

  guard(statement: SqlStatement, call: Call): SqlStatement {
    return this.#guard.check(statement, call);
  }

  override execute(statement: SqlStatement, work: Work): Promise<Rows> {
    const mayShare = work.access === 'read' && this.flavor.fullCatalogue && concealmentOf(this, work).isEmpty;
    return mayShare ? this.#sharedReads.run(statement, work) : super.execute(statement, work);
  }

  compile(statement: SqlStatement, work: Work): Promise<void> {
    return this.withConnection(work, (connection) => connection.compile(statement, work), {
      leavesState: true,
    });
  }

  readAll(statements: readonly SqlStatement[], work: Work): Promise<Rows[]> {
    return this.#reading(work, (connection, reading) => connection.readAll(statements, reading));
  }

  async readEach(statements: readonly SqlStatement[], work: Work): Promise<(Rows | undefined)[]> {
    const results = await this.#reading(work, (connection, reading) =>
      connection.readEach(statements, reading),
    );
    return results.map((result) => result?.reader.finish(0));
  }

  #reading<T>(work: Work, read: (connection: MysqlConnection, work: Work) => Promise<T>): Promise<T> {
    const reading = { ...work, access: 'read' } as const;
    return this.withConnection(reading, (connection) => read(connection, reading), { leavesState: true });
  }

  canDryRun({ text }: SqlStatement): Promise<boolean> {
    return allowsDryRun(text, this.#ask);
  }

  /** Only a hint to run it read-only. If a function in it may write, the server refuses before it starts, and the call runs as a write. */
  isPlainRead(text: string): boolean {
    return this.flavor.fullCatalogue === true && this.#plainReads.obtain(text, () => looksPlain(text));
  }

  async accessEngine(): Promise<AccessEngine> {
    return (await import('./access/rules.js')).mysqlAccess(this, await this.isMariadb());
  }

  changeTracking(): Promise<ChangeTracking> | undefined {
    if (!this.flavor.fullCatalogue) return undefined;
    return import('./changes/tracking.js').then(({ mysqlTracking }) => mysqlTracking(this.#location));
  }

  ddlInspector(): Promise<DdlInspector> | undefined {
    return this.flavor.fullCatalogue
      ? import('./ddl/index.js').then(({ ddlInspector }) => ddlInspector(this))
      : undefined;
  }

  async introspection(): Promise<Introspection> {
    return (await import('./schema/introspection.js')).introspect(this);
  }

  async isMariadb(): Promise<boolean> {
    const work = {
      access: 'read',
      limits: FIXED_LIMITS,
      shape: 'object',
      cancellation: new Cancellation(),
    } as const;
    return this.withConnection(work, async ({ session }) => session.isMariadb);
  }
}

/** A view can call any function, so every statement may leave state. The driver brings a lone one's transaction. */
function effectsOf({ text, author }: SqlStatement): Effects {
  return {
    runsAlone: true,
    leavesState: true,
    mayCommit: hasSteps(text),
    commitsImplicitly: author === 'model' && commitsImplicitly(text) ? firstWord(text) : undefined,
  };
}

function serverAt(endpoint: MysqlEndpoint, flavor: Flavor): MysqlServer {
  const openSession = sessionOpener(endpoint, flavor);
  async function kill({ id, server }: MysqlSession): Promise<boolean> {
    if (!flavor.kill) return false;
    const killer = await openSession();
    const channel = new Channel(killer.stream);
    const timer = setTimeout(() => channel.close(), endpoint.connectTimeout);
    // Behind a load balancer, the same id on another server is someone else's.
    const [reply] = await channel.send(killer.server === server ? [query(`${flavor.kill} ${id}`)] : []);
    clearTimeout(timer);
    channel.close();
    return reply?.succeeded === true;
  }
  // If the server cannot be reached, closing the connection is all that is left to do.
  return { flavor, openSession, kill: (session) => kill(session).catch(() => false) };
}

async function warnOfSuperuser(
  connection: MysqlConnection,
  endpoint: MysqlEndpoint,
  log: Logger,
): Promise<void> {
  const grants = await ownRead<object>((work) => {
    work.cancellation.onCancel(() => connection.close());
    return connection.run(operatorStatement(SHOW_GRANTS), work);
  });
  if (!powersIn(grants).some((power) => power === SUPERUSER || power === FILE_ACCESS)) return;
  log.warn(
    `source "${endpoint.sourceName}" signs in as a superuser (SUPER or FILE). "sluice doctor" prints the SQL for a narrower login.`,
  );
}
