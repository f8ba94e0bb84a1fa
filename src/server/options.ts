import type { Route } from './http-io.js';

export const DEFAULT_MAX_REQUEST_BYTES = 10 * 1024 * 1024;

/** Carries a client's answer or cancellation, as JSON, to the worker that runs its request. */
export interface Relay {
  pass(sessionId: string, message: string): void;
  listen(receive: (sessionId: string, message: string) => void): void;
}

export interface HttpOptions {
  /** Set where several workers share the port. */
  readonly relay?: Relay | undefined;
  /** Whether only this machine can connect, in which case a foreign Host means DNS rebinding. */
  readonly loopback: boolean;
  readonly allowedHosts?: readonly string[] | undefined;
  readonly allowedOrigins?: readonly string[] | undefined;
  /** The address at which clients reach the server. */
  readonly publicUrl?: string | undefined;
  readonly maxRequestBytes: number;
  readonly enableApi?: boolean | undefined;
  /** Served in place of the generated protected-resource metadata. */
  readonly resourceMetadata?: unknown;
  readonly openaiAppsChallenge?: string | undefined;
  /** Further routes, such as the console's. They come after the Host and Origin checks. */
  readonly routes?: readonly Route[] | undefined;
}
