import type { Call } from '../../core/call.js';
import { Cancellation } from '../../core/cancellation.js';
import { Refusal } from '../../core/errors.js';
import type { Logger } from '../../core/log.js';
import { Pool } from '../../core/pool.js';
import type { Rows } from '../../core/result.js';
import {
  operatorStatement,
  type RunStatement,
  type SqlDatabase,
  type SqlStatement,
} from '../../sql/database.js';
import { PlainReads } from '../../sql/plain-reads.js';
import { giveUp, ownRead, Retry, type Work } from '../../sql/pooled-work.js';
import type { Introspection } from '../../sql/schema/model.js';
import { query } from './commands.js';
import type { SessionConfig } from './config.js';
import { MysqlConnection } from './connection.js';
import { MYSQL_DIALECT } from './dialect.js';
import type { MysqlEndpoint } from './endpoint.js';
import { notUndone } from './errors.js';
import { FLAVORS, type Flavor } from './flavor.js';
import { findSideEffect, Guard } from './guard.js';
import { Lease } from './lease.js';
import { FILE_ACCESS, powersIn, SHOW_GRANTS, SUPERUSER } from './powers.js';
import { type Session, signIn } from './sign-in.js';
import namedObjects from './sql/named-objects.sql';
import {
  changesRows,
  codeTokens,
  commitsImplicitly,
  firstWord,
  isQuery,
  nameList,
} from './statement-kinds.js';

/** A MySQL-compatible database, however it is reached. */
export class MysqlDatabase implements SqlDatabase {
  readonly dialect = MYSQL_DIALECT;
  /** Undefined on a server that has no transactions. */
  readonly transaction: SqlDatabase['transaction'];
  readonly #pool: Pool<MysqlConnection>;
  readonly #guard: Guard;
  readonly #plainReads = new PlainReads((text) => this.#provePlain(text));

  /** With a `log`, a login that can reach the server's host is warned of. */
  constructor(
    private readonly endpoint: MysqlEndpoint,
    { maxConnections, allowHostAccess }: SessionConfig,
    readonly flavor: Flavor = FLAVORS.mysql,
    log?: Logger,
  ) {
    this.#guard = new Guard(flavor, endpoint.database, allowHostAccess);
    this.transaction = flavor.readOnlyBy === 'guard' ? undefined : this.#transaction.bind(this);
    let reviewed = !flavor.fullCatalogue;
    this.#pool = new Pool(async () => {
      const connection = await this.#connect();
      if (log && !reviewed) {
        reviewed = true;
        await this.#warnOfSuperuser(connection, log).catch(() => {});
      }
      return connection;
    }, maxConnections);
  }

  guard(statement: SqlStatement, call: Call): SqlStatement {
    return this.#guard.check(statement, call);
  }

  async execute(statement: SqlStatement, call: Work & Pick<Call, 'plainRead'>): Promise<Rows> {
    if (call.access === 'read') this.#guard.requireRead(statement.text);
    const work = (lease: Lease): Promise<Rows> => lease.runAlone(statement, call.plainRead === true);
    try {
      return await this.#withLease(call, work);
    } catch (error) {
      if (!(error instanceof Retry))
        throw call.access === 'write' && (await this.#mayKeepChanges(statement.text, call))
          ? notUndone(error)
          : error;
      return this.#withLease(call, work).catch(giveUp);
    }
  }

  /** Has the server compile a statement without running it. */
  compile(statement: SqlStatement, call: Call): Promise<void> {
    return this.#withLease(call, (lease) => lease.compile(statement)).catch(giveUp);
  }

  async canTry({ text }: SqlStatement): Promise<boolean> {
    // With RETURNING, the server reports no count.
    if (!changesRows(text) || codeTokens(text).some((token) => /^RETURNING$/i.test(token.text))) return false;
    return (await this.#kindsNamedIn(text))?.length === 0;
  }

  isPlainRead(text: string): boolean {
    return this.#plainReads.has(text);
  }

  async introspection(): Promise<Introspection> {
    return (await import('./schema/introspection.js')).introspect(this);
  }

  /** Runs a read of Sluice's own, outside any call. */
  query<Row>(text: string, values: readonly unknown[] = []): Promise<Row[]> {
    return ownRead((work) =>
      this.execute(operatorStatement(text, values), { ...work, plainRead: this.flavor.fullCatalogue }),
    );
  }

  isMariadb(): Promise<boolean> {
    return this.#pool.use(new Cancellation(), async ({ session }) => session.isMariadb);
  }

  async ping(): Promise<void> {
    await this.query('SELECT 1');
  }

  close(): void {
    this.#pool.close();
  }

  #withLease<T>(work: Work, use: (lease: Lease) => Promise<T>): Promise<T> {
    return this.#pool.use(work.cancellation, (connection) => use(new Lease(connection, this.flavor, work)));
  }

  #transaction<T>(
    call: Call,
    work: (run: RunStatement) => Promise<T>,
    options?: { trial: boolean },
  ): Promise<T> {
    return this.#withLease(call, async (lease) => {
      lease.begin(options?.trial === true);
      let mayHaveCommitted = false;
      try {
        const result = await work(async (statement) => {
          if (call.access === 'read') this.#guard.requireRead(statement.text);
          if (statement.author === 'model' && commitsImplicitly(statement.text)) {
            throw new Refusal(
              `the statements were rolled back: ${firstWord(statement.text)} cannot share a transaction on this engine, so send it in a call of its own.`,
            );
          }
          mayHaveCommitted ||=
            call.access === 'write' &&
            (commitsImplicitly(statement.text) || firstWord(statement.text) === 'CALL');
          return lease.run(statement);
        });
        await lease.commit();
        return result;
      } catch (error) {
        const undone = await lease.rollBack();
        throw undone && !mayHaveCommitted ? error : notUndone(error);
      }
    }).catch(giveUp);
  }

  /** Whether a lone write that failed may have left some of its work behind. */
  async #mayKeepChanges(text: string, { cancellation }: Work): Promise<boolean> {
    if (firstWord(text) === 'CALL') return true;
    if (!cancellation.reason || !changesRows(text)) return false;
    const kinds = await this.#kindsNamedIn(text).catch(() => undefined);
    return kinds?.includes('no rollback') === true;
  }

  async #connect(): Promise<MysqlConnection> {
    return new MysqlConnection(await signIn(this.endpoint, this.flavor), (session) => this.#kill(session));
  }

  async #kill({ id, server }: Session): Promise<void> {
    const { kill, localIds } = this.flavor;
    if (!kill) return;
    const killer = await this.#connect();
    const timer = setTimeout(() => killer.session.stream.destroy(), this.endpoint.connectTimeout);
    // Behind a load balancer, the same id on another server is someone else's.
    if (!localIds || killer.session.server === server) await killer.send([query(`${kill} ${id}`)]);
    clearTimeout(timer);
    killer.close();
  }

  async #provePlain(text: string): Promise<boolean> {
    const tokens = codeTokens(text).slice(0, -1);
    const hasVariableOrMore = tokens.some((token) => token.text === '@' || token.text === ';');
    if (hasVariableOrMore || !isQuery(text) || findSideEffect(text)) return false;
    const kinds = await this.#kindsNamedIn(text);
    return kinds !== undefined && !kinds.includes('routine') && !kinds.includes('view');
  }

  /** Which routines, views, triggers and tables without rollback a statement may reach. Undefined if unknown. */
  async #kindsNamedIn(text: string): Promise<string[] | undefined> {
    const names = nameList(text);
    if (!this.flavor.fullCatalogue || names === undefined || /\/\*M?!/.test(text)) return undefined;
    const rows = await this.query<{ kind: string }>(namedObjects, Array(4).fill(names));
    return rows.map(({ kind }) => kind);
  }

  async #warnOfSuperuser(connection: MysqlConnection, log: Logger): Promise<void> {
    const grants = await ownRead<object>((work) =>
      new Lease(connection, this.flavor, work).runAlone(operatorStatement(SHOW_GRANTS), false),
    );
    if (!powersIn(grants).some((power) => power === SUPERUSER || power === FILE_ACCESS)) return;
    log.warn(
      `source "${this.endpoint.sourceName}" signs in as a superuser (SUPER or FILE). "sluice doctor" prints the SQL for a narrower login.`,
    );
  }
}
