import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';

/** A minimal token issuer on loopback, which can also sign the bad tokens that a real one would not. */
export async function startIssuer() {
  const opaque = new Map();
  let key;
  async function rotate() {
    const { privateKey, publicKey } = await generateKeyPair('RS256');
    key = { privateKey, jwk: { ...(await exportJWK(publicKey)), kid: randomUUID() } };
  }
  await rotate();
  const server = createServer(async (request, response) => {
    const bodies = {
      '/.well-known/openid-configuration': {
        issuer: url,
        jwks_uri: `${url}/keys`,
        introspection_endpoint: `${url}/introspect`,
      },
      '/keys': { keys: [key.jwk] },
      '/introspect': opaque.get(new URLSearchParams(await text(request)).get('token')) ?? { active: false },
    };
    response.setHeader('content-type', 'application/json').end(JSON.stringify(bodies[request.url]));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const stop = async () => void server.close().closeAllConnections();
  return {
    url,
    service: { kind: 'generic', audience: 'sluice', authorizationServer: url },
    /** Tokens for introspection, with their claims. */
    opaque,
    rotate,
    sign: (claims = {}) =>
      new SignJWT({ iss: url, aud: 'sluice', exp: Math.floor(Date.now() / 1000) + 3600, ...claims })
        .setProtectedHeader({ alg: 'RS256', kid: key.jwk.kid })
        .sign(key.privateKey),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
