import type { Call } from '../../core/call.js';
import { Refusal } from '../../core/errors.js';
import type { SqlStatement } from '../../sql/database.js';
import { tokenGuard } from '../../sql/token-guard.js';
import { keyword, type Token, tokenize, withoutComments } from '../../sql/tokens.js';
import { DUCKDB_DIALECT } from './dialect.js';

const READING_PRAGMAS =
  'table_info|show|show_tables|show_tables_expanded|show_databases|database_list|database_size|storage_info|version|platform|functions|collations';

export const GUARD = tokenGuard(DUCKDB_DIALECT, {
  reading: 'SELECT WITH FROM VALUES TABLE SHOW DESCRIBE DESC SUMMARIZE EXPLAIN PIVOT UNPIVOT PRAGMA',
  writes: 'INSERT|MERGE INTO|OR, DELETE FROM, checkpoint|force_checkpoint|nextval|setval (',
  never: {
    'it reaches beyond the database and its folders': `^DETACH|INSTALL|LOAD|FORCE|EXPORT|IMPORT|CONNECT,
      ATTACH, EXPORT|IMPORT DATABASE, CREATE|PERSISTENT|TEMPORARY|REPLACE SECRET, EXTERNAL RESOURCE,
      duckdb_secrets|which_secret|create_external_*|destroy_external_*|register_external_*|deregister_external_* (`,
    'it changes the engine for every caller': `^PRAGMA !${READING_PRAGMAS},
      enable_logging|disable_logging|enable_profiling|disable_profiling|truncate_duckdb_logs (`,
    'it runs SQL from a string': 'query|json_execute_serialized_sql (',
  },
});

const [findCopy, findTo] = [GUARD.finder('COPY'), GUARD.finder('TO')];
const findExplain = GUARD.finder('^EXPLAIN');
/** The engine turns these into spaces before it parses, and so would see other words and quotes than we do. */
const UNICODE_SPACE = /[\u00a0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]/;

/** The parser's time grows faster than the square of the depth, and it cannot be interrupted. */
const MOST_DEPTH = 100;
const BRACKETS = /[([{]/g;
const EXPLAIN_WORD = /^(EXPLAIN|ANALY[SZ]E|VERBOSE|\()$/;
/** Any other word after a bracket starts a list of options. */
const QUERY_START = /^(SELECT|WITH|FROM|VALUES|TABLE|PIVOT|UNPIVOT|SHOW|DESCRIBE|SUMMARIZE|\()$/;

const codeTokens = (text: string): Token[] => withoutComments(tokenize(text, DUCKDB_DIALECT));

function checkNesting(text: string): void {
  if ((text.match(BRACKETS)?.length ?? 0) <= MOST_DEPTH) return;
  let depth = 0;
  for (const token of codeTokens(text)) {
    if (/^[)\]}]$/.test(token.text)) depth--;
    else if (/^[([{]$/.test(token.text) && ++depth > MOST_DEPTH)
      throw new Refusal(`the statement's brackets are nested more than ${MOST_DEPTH} deep.`);
  }
}

/** EXPLAIN takes any statement, and with ANALYZE runs it: so that one is judged as if it stood alone. */
function guardExplained(statement: SqlStatement, call: Pick<Call, 'access'>): void {
  const tokens = codeTokens(statement.text);
  const words = tokens.map(keyword);
  let at = 0;
  for (; EXPLAIN_WORD.test(words[at] ?? ''); at++) {
    if (words[at] === '(' && !QUERY_START.test(words[at + 1] ?? ''))
      at = Math.max(at, words.indexOf(')', at));
  }
  const inner = tokens[at];
  if (!inner || QUERY_START.test(words[at] ?? '')) return;
  const runs = tokens.slice(0, at).some(({ text }) => /ANALY[SZ]E/i.test(text));
  GUARD.guard({ ...statement, text: statement.text.slice(inner.start) }, runs ? call : { access: 'write' });
}

export function guard(statement: SqlStatement, call: Pick<Call, 'access'>): SqlStatement {
  const { text, author } = statement;
  checkNesting(text);
  // To DuckDB, a folder that may be read may be written too.
  if (author === 'model' && findCopy(text) && findTo(text))
    throw new Refusal("COPY … TO is refused: the source's folders are for reading.");
  if (
    UNICODE_SPACE.test(text) &&
    tokenize(text, DUCKDB_DIALECT).some((token) => token.kind === 'word' && UNICODE_SPACE.test(token.text))
  )
    throw new Refusal('a Unicode space outside quotes is refused: write a plain space.');
  const checked = GUARD.guard(statement, call);
  if (author === 'model' && /explain/i.test(text) && findExplain(text)) guardExplained(statement, call);
  return checked;
}
