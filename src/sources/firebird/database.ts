import { FIXED_LIMITS } from '../../core/limits.js';
import type { SourceContext } from '../../core/source.js';
import { GuardedDatabase, type GuardedEngine } from '../../sql/guard/guarded-database.js';
import { call, first } from '../../sql/guard/patterns.js';
import { PlainReads } from '../../sql/plain-reads.js';
import { tokenize, unquoted } from '../../sql/text/tokens.js';
import { BoundedCache } from '../../util/bounded-cache.js';
import type { FirebirdConfig } from './config.js';
import { FirebirdConnection } from './connection.js';
import type { Description } from './description.js';
import { FIREBIRD_DIALECT, FIREBIRD_FEATURES } from './dialect.js';
import { attach, loadFirebird } from './driver.js';
import { FIREBIRD_RULES } from './rules.js';
import routineNames from './sql/routine-names.sql';

const MAX_DESCRIPTIONS = 500;

const FIREBIRD_ENGINE: GuardedEngine = {
  dialect: FIREBIRD_DIALECT,
  features: FIREBIRD_FEATURES,
  rules: FIREBIRD_RULES,
  pingSql: 'SELECT 1 FROM RDB$DATABASE',
  leavesState: [[first('SET')], [first('ALTER'), 'SESSION'], call('rdb$set_context')],
  noDryRun: [call('rdb$set_context gen_id')],
  queriesMayWrite: true,
  introspect: async (database) => (await import('./introspection.js')).introspect(database),
};

class FirebirdDatabase extends GuardedDatabase {
  readonly #plainReads = new PlainReads((text) => this.#examine(text));

  /**
   * A transaction that may write costs the server two writes to disk, so a query that names no routine runs
   * read-only. Should a view make it write after all, that is refused, and it is run again as a write.
   */
  isPlainRead(text: string): boolean {
    return this.#plainReads.has(text);
  }

  async #examine(text: string): Promise<boolean> {
    if (!this.readsOnly(text)) return false;
    const routines = await this.query<object>(routineNames);
    const names = new Set(routines.flatMap(Object.values));
    const callsOne = tokenize(text, this.dialect).some((token) => names.has(unquoted(token).toUpperCase()));
    return !callsOne && routines.length < FIXED_LIMITS.maxRows;
  }
}

export async function openFirebird(
  config: FirebirdConfig,
  { tunnel }: SourceContext,
): Promise<GuardedDatabase> {
  await loadFirebird();
  const { host, port, database, user, password, role } = config;
  const descriptions = new BoundedCache<string, Description>(MAX_DESCRIPTIONS);
  const open = async () => {
    const address = tunnel ? { host: '127.0.0.1', port: await tunnel.localPort(host, port) } : { host, port };
    const login = { ...address, database, user, password: password.reveal(), ...(role && { role }) };
    return new FirebirdConnection(await attach(login), descriptions);
  };
  return new FirebirdDatabase(FIREBIRD_ENGINE, open, config);
}
