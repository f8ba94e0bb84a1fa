import { bracketed } from '../core/host.js';
import type { HttpClient, HttpRequest, HttpResponse } from '../core/http-client.js';
import type { SqlStatement } from './database.js';
import type { Dialect } from './dialect.js';
import { replacePlaceholders } from './placeholders.js';

// For engines that take a statement as the body of an HTTP request.

const DROPPED = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'];

/** A kept connection may have died unnoticed, so a request that writes nothing gets a second one. */
export function requestOrReconnect(http: HttpClient, request: HttpRequest): Promise<HttpResponse> {
  return http.request(request).catch((error: Error) => {
    const code = (error.cause as NodeJS.ErrnoException | undefined)?.code ?? '';
    if (request.writes || !DROPPED.includes(code)) throw error;
    return http.request(request);
  });
}

export function originOf(host: string, port: number, secure: boolean | undefined): string {
  return `${secure ? 'https' : 'http'}://${bracketed(host)}:${port}`;
}

/** Writes each value in place of its mark, between spaces so that it joins no token beside it. */
export function withLiterals(
  { text, values }: SqlStatement,
  dialect: Dialect,
  literal: (value: unknown) => string,
): string {
  if (values.length === 0) return text;
  return replacePlaceholders(text, dialect, (_, index) => ` ${literal(values[index])} `);
}
