import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { configOf, parameter } from '../support/sluice.js';

/** Serves a request listener on a free loopback port. */
export async function listen(listener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  function stop() {
    server.closeAllConnections();
    server.close();
  }
  return { url: `http://127.0.0.1:${server.address().port}`, stop, [Symbol.dispose]: stop };
}

/** Answers each request with the JSON that `answer(body, request, response)` gives. */
export const listenJson = (answer) =>
  listen(async (request, response) => {
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify(await answer(await text(request), request, response)));
  });

/** An OpenID issuer that signs a token for any subject. */
export async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('RS256');
  const keys = [{ ...(await exportJWK(publicKey)), kid: 'key', alg: 'RS256', use: 'sig' }];
  const server = await listenJson((_body, { url }) =>
    url === '/keys' ? { keys } : { issuer: server.url, jwks_uri: `${server.url}/keys` },
  );
  const token = (sub) =>
    new SignJWT({ sub, iss: server.url, aud: 'tests' })
      .setProtectedHeader({ alg: 'RS256', kid: 'key' })
      .setExpirationTime('1h')
      .sign(privateKey);
  return { ...server, token };
}

export const sql = (statement, parameters = [], rest = {}) => ({
  kind: 'sqlite-sql',
  statement,
  parameters,
  ...rest,
});

export const SETUP = `CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT);
  INSERT INTO notes VALUES (1, 'one'), (2, 'twö'), (3, 'three')`;

/** A config that Toolbox takes too, unless `more` adds tools that it does not. */
export function testConfig(source, issuer, more = {}) {
  const service = { kind: 'generic', audience: 'tests', authorizationServer: issuer.url };
  const tools = {
    echo: sql('SELECT ? AS word, ? AS times', [
      parameter('word'),
      parameter('times', 'integer', { default: 2 }),
    ]),
    notes: sql('SELECT id, body FROM notes WHERE id >= ? ORDER BY id', [parameter('first', 'integer')]),
    shapes: sql('SELECT 1 AS ran', [
      parameter('tags', 'array', { items: parameter('tag') }),
      parameter('scores', 'map', { valueType: 'integer', required: false }),
    ]),
    whoami: sql('SELECT ? AS user', [
      parameter('user', 'string', { authServices: [{ name: 'idp', field: 'sub' }] }),
    ]),
    guarded: sql('SELECT 1 AS ran', [], { authRequired: ['idp', 'other'] }),
    broken: sql('SELECT * FROM missing'),
    ...more,
  };
  return configOf(source, tools, {
    authServices: { idp: service, other: service },
    toolsets: { reading: ['notes', 'echo'] },
  });
}
