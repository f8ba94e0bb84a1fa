import { Refusal } from '../../../core/errors.js';
import { othersRowsRefusal } from '../../../sql/access/refusals.js';
import type { FilledToken } from '../../../sql/guard/template-tokens.js';
import { overlaps, type SqlStatement } from '../../../sql/statement.js';
import { keyword, type Token, unquoted } from '../../../sql/text/tokens.js';
import { countsRows, leavesDatabase, reachOfAttribute, reachOfFunction, reachOfRelation } from './reach.js';
import { phrase } from './rules.js';
import { isSecretSetting } from './secret-settings.js';

const MAX_NAME_BYTES = 63;

/** The name that Postgres reads from a token. */
export function nameOf(token: Token): string {
  const name = token.quote ? unquoted(token) : token.text.replace(/[A-Z]+/g, (upper) => upper.toLowerCase());
  return Buffer.from(name)
    .toString('utf8', 0, MAX_NAME_BYTES)
    .replace(/\ufffd$/, '');
}

/** Whether the operator's statement runs one of its own strings as SQL. */
function runsStrings(tokens: readonly Token[]): boolean {
  return (
    keyword(tokens[0]) === 'DO' ||
    tokens.some((token, index) => {
      const name = keyword(tokens[index + 1]) === '(' ? nameOf(token) : '';
      return reachOfFunction(name) === 'sql' || name.startsWith('dblink');
    })
  );
}

/** The statement is the operator's. This checks only what its values name. */
export function checkTemplateValues(
  { text, valueSpans = [] }: SqlStatement,
  tokens: readonly FilledToken[],
  callersDiffer: boolean,
): void {
  const stringsAreCode = runsStrings(tokens);
  for (const [index, token] of tokens.entries()) {
    if (!token.filled) continue;
    if (namesSetting(tokens, index) && isSecretSetting(unquoted(token)))
      refuse(`the setting ${unquoted(token)} can hold credentials`);
    if (token.kind === 'word' || token.kind === 'name') {
      if (keyword(tokens[index - 1]) === '&' && keyword(tokens[index - 2]) === 'U')
        refuse('it stands in a name with Unicode escapes');
      checkName(nameOf(token), keyword(tokens[index - 1]) === '.');
      if (callersDiffer && tellsOfOthers(nameOf(token))) throw othersRowsRefusal(nameOf(token));
    } else if (stringsAreCode) {
      for (const { start, end } of valueSpans.filter((span) => overlaps(token, [span]))) {
        if (!/^\w*$/.test(text.slice(start, end)))
          refuse('a string here is run as SQL, so it may hold only letters, digits and underscores');
      }
      for (const { 0: word, index: offset } of token.text.matchAll(/\w+/g)) {
        const start = token.start + offset;
        if (overlaps({ start, end: start + word.length }, valueSpans)) checkName(word.toLowerCase(), true);
      }
    }
  }
}

function namesSetting(tokens: readonly Token[], index: number): boolean {
  return keyword(tokens[0]) === 'SHOW' || keyword(tokens[index - 2]) === 'CURRENT_SETTING';
}

function tellsOfOthers(name: string): boolean {
  return name === 'pg_class' || countsRows(name) || reachOfRelation(name) === 'values';
}

function checkName(name: string, canBeCall: boolean): void {
  const ofRelation = name === 'pg_stats' || name === 'pg_settings' ? 'credentials' : reachOfRelation(name);
  const reach = leavesDatabase(ofRelation) ? ofRelation : canBeCall && reachOfAttribute(name);
  if (reach && reach !== 'values') refuse(phrase({ name, reach }));
}

function refuse(reason: string): never {
  throw new Refusal(`a template value was refused: ${reason}.`, { code: 'template-value' });
}
