import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { status as CODE_NAMES } from '@grpc/grpc-js';
import { freePort, portIsOpen, startServer } from '../programs.js';

// Google's emulators come only with its SDK, so the tests that need one are skipped without it.

const SDK = process.env.CLOUDSDK_ROOT_DIR ?? '/usr/lib/google-cloud-sdk';
const installed = (path) => [join(SDK, path)].find(existsSync);

export const SPANNER_EMULATOR = installed('bin/cloud_spanner_emulator');
export const BIGTABLE_EMULATOR = installed('platform/bigtable-emulator/cbtemulator');
export const FIRESTORE_EMULATOR = installed('platform/cloud-firestore-emulator/cloud-firestore-emulator.jar');

export async function startBigtable() {
  const port = await freePort();
  const { stop } = await startServer(BIGTABLE_EMULATOR, ['-host=127.0.0.1', `-port=${port}`], {
    ready: () => portIsOpen(port),
  });
  return { address: `127.0.0.1:${port}`, stop };
}

export async function startFirestore() {
  const port = await freePort();
  const main = 'com.google.cloud.datastore.emulator.firestore.CloudFirestore';
  const args = [
    '-XX:TieredStopAtLevel=1',
    '-cp',
    FIRESTORE_EMULATOR,
    main,
    '--host=127.0.0.1',
    `--port=${port}`,
  ];
  const { stop } = await startServer('java', args, { ready: () => portIsOpen(port) });
  return { address: `127.0.0.1:${port}`, stop };
}

/** Passes requests on without their token, and reframes the replies. */
async function inFront(origin, stop) {
  const headers = { 'content-type': 'application/json' };
  const front = createServer(async (request, response) => {
    const { method, url } = request;
    // The emulator's gateway is older than this field, which only gives a retried transaction priority.
    const body = (await text(request)).replace(/"multiplexedSessionPreviousTransactionId":"[^"]*"/, '');
    const reply = await fetch(origin + url, { method, headers, body: body || undefined });
    response.writeHead(reply.status).end(reframed(url, reply.status, await reply.text()));
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${front.address().port}`,
    stop() {
      front.close().closeAllConnections();
      return stop();
    },
  };
}

/** The HTTP status of each gRPC code. */
const STATUSES = [200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];

/** The emulator frames streams and errors as a gRPC gateway does. This frames them as Google's front end does. */
function reframed(path, status, body) {
  const fault = ({ code, message }) => ({
    error: { code: STATUSES[code], status: CODE_NAMES[code], message },
  });
  if (!path.endsWith(':executeStreamingSql'))
    return status === 200 ? body : JSON.stringify(fault(JSON.parse(body)));
  const lines = body.trim().split('\n').map(JSON.parse);
  return JSON.stringify(lines.map((line) => line.result ?? fault(line.error ?? line)));
}

/** It has the instance `main` of the project `acme`, with these databases: each is a name and a dialect. */
export async function startSpanner(databases) {
  const [grpc, http] = [await freePort(), await freePort()];
  const gateway = `http://127.0.0.1:${http}`;
  const options = { hostname: '127.0.0.1', grpc_port: grpc, http_port: http, grpc_binary: './emulator_main' };
  const { child, stop } = await startServer(
    './gateway_main',
    Object.entries(options).map(([name, value]) => `--${name}=${value}`),
    { cwd: SPANNER_EMULATOR, detached: true, ready: () => portIsOpen(http) },
  );
  const post = async (path, body) => {
    const reply = await fetch(`${gateway}/v1/projects/acme/${path}`, {
      method: 'POST',
      body: JSON.stringify(body),
    });
    if (!reply.ok) throw new Error(await reply.text());
  };
  await post('instances', { instanceId: 'main', instance: { nodeCount: 1 } });
  for (const [name, dialect] of databases)
    await post('instances/main/databases', {
      createStatement: `CREATE DATABASE ${name}`,
      databaseDialect: dialect === 'postgresql' ? 'POSTGRESQL' : 'GOOGLE_STANDARD_SQL',
    });
  function stopBoth() {
    // The gateway would leave its child running.
    process.kill(-child.pid, 'SIGKILL');
    return stop();
  }
  return { ...(await inFront(gateway, stopBoth)), grpcAddress: `127.0.0.1:${grpc}` };
}
