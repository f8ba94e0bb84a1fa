import type { Dialect } from '../../../sql/dialect.js';
import { POSTGRES_DIALECT } from '../../postgres/dialect.js';
import { GOOGLE_SQL, unbound } from '../dialects.js';

export function dialectOf(config: { readonly dialect?: unknown } | undefined): Dialect {
  return config?.dialect === 'postgresql' ? unbound(POSTGRES_DIALECT) : GOOGLE_SQL;
}
