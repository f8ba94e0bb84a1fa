import type { Call } from '../../core/call.js';
import type { SqlStatement } from '../database.js';

/** What an engine can tell about its own catalogue. */
export interface Introspection {
  /** Has the engine compile a statement without running it, and throws its error. */
  checkStatement?(statement: SqlStatement, call: Call): Promise<void>;
}
