import { promisify } from 'node:util';
import { Metadata, Server, ServerCredentials, status } from '@grpc/grpc-js';
import { protoRoot } from './google-definitions.js';

const SERVICES = [
  'google.spanner.v1.Spanner',
  'google.spanner.admin.database.v1.DatabaseAdmin',
  'google.longrunning.Operations',
];

/** An error to throw from a reply. `details` are messages, by the name of their type. */
export function grpcError(code, message, details = {}) {
  const root = protoRoot('spanner');
  const Status = root.lookupType('google.rpc.Status');
  const packed = Object.entries(details).map(([name, value]) => ({
    type_url: `type.googleapis.com/${name}`,
    value,
  }));
  const metadata = new Metadata();
  metadata.set('grpc-status-details-bin', Buffer.from(Status.encode({ message, details: packed }).finish()));
  return { code: status[code], details: message, metadata };
}

/**
 * A stand-in for Spanner's gRPC services, built from their protos. It runs no query.
 * `reply` gets each request, and gives its messages as an iterable. With `tls.clientCa`, a client needs a certificate.
 */
export async function startSpannerServer(reply, { port = 0, tls = undefined } = {}) {
  const server = new Server();
  for (const service of SERVICES)
    for (const method of protoRoot('spanner').lookupService(service).methodsArray) {
      const { name, resolvedRequestType: request, resolvedResponseType: response } = method;
      async function handle(call) {
        const sent = { name, body: call.request, headers: call.metadata.getMap(), ended: false };
        call.on('cancelled', () => Object.assign(sent, { ended: true }));
        try {
          for await (const message of reply(sent)) {
            await new Promise((resolve) => call.write(message, resolve));
            if (call.cancelled) return;
          }
          call.end();
        } catch (error) {
          call.emit('error', error);
        }
      }
      server.register(
        `/${service}/${name}`,
        handle,
        (message) => Buffer.from(response.encode(response.fromObject(message)).finish()),
        (bytes) => request.toObject(request.decode(bytes), { longs: String, enums: String, bytes: String }),
        'serverStream',
      );
    }
  const security = tls
    ? ServerCredentials.createSsl(
        tls.clientCa ?? null,
        [{ private_key: tls.key, cert_chain: tls.cert }],
        Boolean(tls.clientCa),
      )
    : ServerCredentials.createInsecure();
  const bound = await promisify(server.bindAsync).call(server, `127.0.0.1:${port}`, security);
  const stop = () => server.forceShutdown();
  return { port: bound, address: `127.0.0.1:${bound}`, stop, [Symbol.dispose]: stop };
}
