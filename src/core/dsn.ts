import { Secret } from './secret.js';

export interface Dsn {
  readonly scheme: string;
  readonly user: string | undefined;
  readonly password: string | undefined;
  readonly host: string | undefined;
  readonly port: string | undefined;
  /** Without its leading slash. */
  readonly path: string | undefined;
  readonly query: Record<string, string>;
}

/** The login ends at the last "@", so that a password pasted without escapes still works. */
const DSN =
  /^([\w+-]+):\/\/(?:([^:@/?]*)(?::(.*))?@)?(\[[^\]]*\]|[^:/?@]*)(?::(\d*))?(?:\/([^?@]*))?(?:\?(.*))?$/s;

function decoded(part: string | undefined): string | undefined {
  try {
    return part ? decodeURIComponent(part) : undefined;
  } catch {
    return part;
  }
}

/** Splits `scheme://user:password@host:port/path?query`. Its error never quotes the text. */
export function parseDsn(dsn: string): Dsn {
  const [, scheme, user, written, host, port, path, query] = DSN.exec(dsn.trim()) ?? [];
  if (!scheme) throw new Error('a DSN must look like scheme://user:password@host:port/database');
  const password = decoded(written);
  return {
    scheme: scheme.toLowerCase(),
    user: decoded(user),
    password: password && new Secret(password).reveal(),
    host: decoded(host)?.replace(/^\[|\]$/g, ''),
    port: port || undefined,
    path: decoded(path),
    query: Object.fromEntries(new URLSearchParams(query)),
  };
}
