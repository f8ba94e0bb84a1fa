import { ServerError } from '../../../core/errors.js';

/** `host:port`, where an IPv6 address has brackets. */
const HOST_AND_PORT = /^([\w.-]+|\[[\da-f:.]+\]):([1-9]\d{0,4})$/i;

/** A server that has one of Google's APIs over gRPC, outside Google Cloud. It gets no Google credentials. */
export interface GrpcEndpoint {
  /** What errors call it. */
  readonly name: string;
  /** `host:port`. */
  readonly address: string;
  /** The API's definitions, as paths in the package google-proto-files. */
  readonly protos: readonly string[];
  /** The paths of PEM files. Without it, the connection is plain text. */
  readonly tls?: Readonly<Record<'ca' | 'cert' | 'key', string | undefined>> | undefined;
  /** Sent with every request. */
  readonly headers?: Readonly<Record<string, string>>;
}

/** The emulator that a variable names, as it does for Google's own clients. The source's `apiEndpoint` outranks it. */
export function emulatorAt(
  variable: string,
  { apiEndpoint }: { readonly apiEndpoint?: string | undefined },
  protos: readonly string[],
): GrpcEndpoint | undefined {
  const address = process.env[variable]?.trim().replace(/^http:\/\/|\/$/g, '');
  if (!address || apiEndpoint) return undefined;
  if (!isHostAndPort(address))
    throw new ServerError(`${variable} must be a host and a port, such as localhost:9010`);
  return { name: `the emulator of ${variable}`, address, protos };
}

export function isHostAndPort(address: string): boolean {
  return HOST_AND_PORT.test(address) && URL.canParse(`http://${address}`);
}
