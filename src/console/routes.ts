import type { Dispatcher } from '../mcp/dispatcher.js';
import type { Route } from '../server/http-io.js';

export interface Console {
  readonly routes: readonly Route[];
  /** The link for the operator, with their token. */
  link(serverUrl: string): string;
}

export function createConsole(
  _dispatcher: Dispatcher,
  _settings: { readonly launchArguments: readonly string[] },
): Console {
  return { routes: [], link: (serverUrl) => `${serverUrl}/ui` };
}
