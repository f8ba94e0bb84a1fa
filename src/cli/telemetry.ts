import type { Service } from '../catalog/service.js';
import type { Logger } from '../core/log.js';
import type { Interceptor } from '../mcp/dispatcher.js';
import type { HttpHandler } from '../server/handler.js';
import type { SharedOptions } from './options.js';

export interface Telemetry {
  /** Runs the start-up, and watches the service that it gives. */
  watch(start: () => Promise<Service>): Promise<Service>;
  readonly intercept: Interceptor;
  wrap(handler: HttpHandler): HttpHandler;
  /** Sends what is pending. */
  close(): Promise<void>;
}

export async function startTelemetry(
  _options: SharedOptions & { stdio?: boolean },
  _log: Logger,
): Promise<Telemetry> {
  throw new Error('telemetry is not served yet');
}
