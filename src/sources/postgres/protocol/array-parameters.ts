import type { SqlStatement } from '../../../sql/statement.js';
import { codeTokens, keyword } from '../../../sql/text/tokens.js';
import { BoundedCache } from '../../../util/bounded-cache.js';
import { POSTGRES_DIALECT } from '../dialect.js';

const arrayPlaceholders = new BoundedCache<string, ReadonlySet<string>>(1000);

/** Whether one of its values is an array whose parameter the text does not show to be of an array type. Sluice's own SQL takes none as JSON. */
export function hasArrayThatMayBeJson({ text, values, reusable, builtIn }: SqlStatement): boolean {
  if (builtIn || !values.some(Array.isArray)) return false;
  const known = reusable ? arrayPlaceholders.obtain(text, comparedAsArrays) : comparedAsArrays(text);
  return values.some((value, index) => Array.isArray(value) && !known.has(`$${index + 1}`));
}

/** The placeholders that stand alone in `ANY(…)` or `ALL(…)` after an operator, where nothing but an array can. */
function comparedAsArrays(text: string): Set<string> {
  const tokens = codeTokens(text, POSTGRES_DIALECT);
  const around = (at: number): string =>
    [at - 3, at - 2, at - 1, at + 1].map((index) => keyword(tokens[index])).join(' ');
  return new Set(
    tokens.flatMap((token, at) =>
      token.kind === 'placeholder' && /^(\S*[=<>~]|I?LIKE) (ANY|ALL) \( \)$/.test(around(at))
        ? token.text
        : [],
    ),
  );
}
