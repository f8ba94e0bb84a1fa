import { keyword, type Token, tokenize, unquoted, withoutComments } from '../../sql/tokens.js';
import { POSTGRES_DIALECT } from './dialect.js';

/** A statement that is called less often than this is not worth a look at the catalogue. */
const CALLS_BEFORE_PROOF = 3;
const RECHECK_MILLISECONDS = 5000;
const EXPIRY_MILLISECONDS = 15_000;
const WRITING_WORDS = new Set(['INSERT', 'UPDATE', 'DELETE', 'MERGE', 'INTO', 'SHARE', 'UESCAPE']);
/** Operators that SQL's own syntax can stand for, as IN and LIKE do. */
const IMPLIED_OPERATORS = ['=', '<>', '<', '<=', '>', '>=', '~~', '~~*', '!~~', '!~~*', '~', '!~'];

interface Verdict {
  calls: number;
  plain: boolean;
  checkedAt: number;
  checking: boolean;
}

/**
 * Learns which fixed statements only read, so that they can skip the session reset and the audit record
 * before the call. They then run read-only: if a view changes under a verdict, nothing is written unrecorded.
 */
export class PlainReads {
  readonly #verdicts = new Map<string, Verdict>();

  constructor(private readonly prove: (names: string[], operators: string[]) => Promise<boolean>) {}

  has(text: string): boolean {
    let verdict = this.#verdicts.get(text);
    if (!verdict) {
      verdict = { calls: 0, plain: false, checkedAt: 0, checking: false };
      this.#verdicts.set(text, verdict);
    }
    const age = Date.now() - verdict.checkedAt;
    if (age > RECHECK_MILLISECONDS && !verdict.checking && ++verdict.calls >= CALLS_BEFORE_PROOF) {
      void this.#check(text, verdict);
    }
    return verdict.plain && age < EXPIRY_MILLISECONDS;
  }

  async #check(text: string, verdict: Verdict): Promise<void> {
    verdict.checking = true;
    const tokens = withoutComments(tokenize(text, POSTGRES_DIALECT));
    const operators = [
      ...IMPLIED_OPERATORS,
      ...(text.match(/[-+*/<>=~!@#%^&|`?]+/g) ?? []).flatMap(readings),
    ];
    verdict.plain =
      isQuery(tokens) && (await this.prove(tokens.flatMap(nameOf), operators).catch(() => false));
    verdict.checkedAt = Date.now();
    verdict.checking = false;
  }
}

function isQuery(tokens: readonly Token[]): boolean {
  const words = tokens.map(keyword);
  const single = !words.slice(0, -1).includes(';') && !words.join(' ').includes('U &');
  return (
    single &&
    /^(SELECT|WITH|VALUES|TABLE|\()$/.test(words[0] ?? '') &&
    !words.some((word) => WRITING_WORDS.has(word))
  );
}

function nameOf(token: Token): string[] {
  if (token.kind === 'word') return [token.text.replace(/[A-Z]/g, (letter) => letter.toLowerCase())];
  return token.kind === 'name' ? [unquoted(token)] : [];
}

/** Postgres reads `=-` as two operators, unless the run holds a rarer character. */
function readings(run: string): string[] {
  return [run, run.replace(/[-+]+$/, ''), '-', '+'];
}
