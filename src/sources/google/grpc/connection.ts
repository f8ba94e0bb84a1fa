import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { Client, connectivityState, credentials } from '@grpc/grpc-js';
import type { Cancellation } from '../../../core/cancellation.js';
import { messageOf, ServerError } from '../../../core/errors.js';
import { bare } from '../../../net/host.js';
import { MAX_REPLY_BYTES } from '../../../net/rest/api.js';
import type { GrpcEndpoint } from '../endpoint.js';

export const CONNECT_TIMEOUT_MS = 10_000;
/** As Google's clients for Spanner have it. A server may hang up on pings that come more often. */
const KEEPALIVE_MS = 120_000;

function readPem(file: string | undefined): Buffer | null {
  if (!file) return null;
  let content: Buffer;
  try {
    content = readFileSync(file);
  } catch (cause) {
    throw new ServerError(`unable to read a file for TLS: ${messageOf(cause)}`, { code: 'sign-in', cause });
  }
  // Node would take any other file for an empty list of authorities.
  if (!content.includes('-----BEGIN ')) throw new ServerError(`${file} is not in PEM`, { code: 'sign-in' });
  return content;
}

/** It connects on first use, without a proxy, as the drivers of other databases do. Each one reads the certificates anew. */
export function createClient({ address, tls }: GrpcEndpoint, userAgent: string): Client {
  const host = bare(new URL(`http://${address}`).hostname);
  const security = tls
    ? credentials.createSsl(readPem(tls.ca), readPem(tls.key), readPem(tls.cert), {
        checkServerIdentity: (_name, certificate) => checkServerIdentity(host, certificate),
      })
    : credentials.createInsecure();
  return new Client(`dns:${address}`, security, {
    'grpc.primary_user_agent': userAgent,
    'grpc.max_receive_message_length': MAX_REPLY_BYTES,
    'grpc.keepalive_time_ms': KEEPALIVE_MS,
    'grpc.enable_http_proxy': 0,
    'grpc.service_config_disable_resolution': 1,
    // In the shared pool, a new client would inherit the pause after an earlier one's failure.
    'grpc.use_local_subchannel_pool': 1,
    // The library would send an address as the server's name, which TLS forbids.
    ...(tls && isIP(host) && { 'grpc.ssl_target_name_override': 'unnamed.invalid' }),
  });
}

/** Waits for a connection. After `failed`, a call ends at once with the cause, and sends nothing. */
export function connect(
  client: Client,
  cancellation?: Cancellation,
): Promise<'ready' | 'failed' | 'gave up'> {
  const channel = client.getChannel();
  const deadline = Date.now() + CONNECT_TIMEOUT_MS;
  return new Promise((resolve) => {
    const forget = cancellation?.onCancel(() => resolve('gave up'));
    function look(timedOut?: Error): void {
      const state = channel.getConnectivityState(true);
      const isUnderway = state === connectivityState.IDLE || state === connectivityState.CONNECTING;
      if (isUnderway && !timedOut) channel.watchConnectivityState(state, deadline, look);
      else {
        forget?.();
        if (state === connectivityState.READY) resolve('ready');
        else resolve(state === connectivityState.TRANSIENT_FAILURE ? 'failed' : 'gave up');
      }
    }
    look();
  });
}
