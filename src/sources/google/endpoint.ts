import { ServerError } from '../../core/errors.js';
import type { ConfigReport } from '../../core/source.js';
import type { GoogleConfig } from './config.js';

/** `host:port`, where an IPv6 address has brackets. */
const HOST_AND_PORT = /^([\w.-]+|\[[\da-f:.]+\]):([1-9]\d{0,4})$/i;

interface Server {
  /** What errors call it. */
  readonly name: string;
  /** Sent with every request. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
}

export interface GrpcEndpoint extends Server {
  /** `host:port`. */
  readonly address: string;
  /** The API's definitions, as paths in the package google-proto-files. */
  readonly protos: readonly string[];
  /** The paths of PEM files. Without it, the connection is plain text. */
  readonly tls?: Readonly<Record<'ca' | 'cert' | 'key', string | undefined>> | undefined;
}

interface RestEndpoint extends Server {
  readonly origin: string;
}

/** A server that has one of Google's APIs outside Google Cloud. It gets no Google credentials. */
export type Endpoint = GrpcEndpoint | RestEndpoint;

/** How Google's own clients find a service's emulator. */
export interface Emulator extends Pick<Server, 'headers'> {
  /** The environment variable that holds its address. */
  readonly variable: string;
  /** Its usual port, as an example for errors. */
  readonly port: number;
  /** Given where it is reached over gRPC. Otherwise it is reached over REST. */
  readonly protos?: readonly string[];
}

/** The emulator that the environment names. An `apiEndpoint` that is somewhere else outranks it. */
export function emulatorAt(emulator: Emulator, { apiEndpoint }: GoogleConfig): Endpoint | undefined {
  const { variable, port, protos, headers } = emulator;
  const value = process.env[variable]?.trim();
  if (!value || (apiEndpoint && addressIn(apiEndpoint) !== addressIn(value))) return undefined;
  const server = { name: `the emulator of ${variable}`, headers };
  const address = addressIn(value);
  if (!protos && /^https?:\/\//.test(value) && URL.canParse(value))
    return { ...server, origin: new URL(value).origin };
  if (!isHostAndPort(address))
    throw new ServerError(`${variable} must be a host and a port, such as localhost:${port}`);
  return protos ? { ...server, address, protos } : { ...server, origin: `http://${address}` };
}

/** So that `check` and start-up find a mistake in the variable, and not only the first call. */
export function checkEmulator(emulator: Emulator, config: GoogleConfig, report: ConfigReport): void {
  try {
    emulatorAt(emulator, config);
  } catch (error) {
    report.error((error as ServerError).message);
  }
}

export function isHostAndPort(address: string): boolean {
  return HOST_AND_PORT.test(address) && URL.canParse(`http://${address}`);
}

/** Without a scheme or a path. */
const addressIn = (url: string): string => url.replace(/^\w+:\/\/+/, '').replace(/\/.*/, '');
