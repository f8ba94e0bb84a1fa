import { once } from 'node:events';
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from '@modelcontextprotocol/client';
import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../support/programs.js';
import { configOf, parameter, rowTexts, startSluice } from '../support/sluice.js';

const REDIRECT = 'http://127.0.0.1/callback';

/** Plays the person in the browser: signs in, consents, and stops at the redirect back to the client. */
async function signIn(start) {
  const cookies = new Map();
  let [url, body] = [String(start), undefined];
  while (!url.startsWith(REDIRECT)) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const response = await fetch(url, { method: body ? 'POST' : 'GET', body, headers, redirect: 'manual' });
    for (const cookie of response.headers.getSetCookie())
      cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    const location = response.headers.get('location');
    const prompt = location ? undefined : /name="prompt" value="(\w+)"/.exec(await response.text())[1];
    [url, body] = [
      new URL(location ?? url, url).href,
      prompt && new URLSearchParams({ prompt, login: 'user-7', password: 'any' }),
    ];
  }
  return new URL(url).searchParams;
}

test.for(['jwt', 'opaque'])(
  'the official client signs in at a real OpenID provider, with %s tokens',
  async (accessTokenFormat) => {
    const [issuer, port] = [`http://127.0.0.1:${await freePort()}`, await freePort()];
    const resource = `http://127.0.0.1:${port}/mcp`;
    const { privateKey } = await generateKeyPair('RS256', { extractable: true });
    const provider = new Provider(issuer, {
      jwks: { keys: [await exportJWK(privateKey)] },
      scopes: ['openid', 'mcp'],
      clients: [
        {
          client_id: 'sluice',
          client_secret: 'sluice-secret',
          redirect_uris: [],
          response_types: [],
          grant_types: [],
        },
      ],
      features: {
        registration: { enabled: true },
        introspection: { enabled: true, allowedPolicy: () => true },
        resourceIndicators: {
          getResourceServerInfo: () => ({ scope: 'mcp', audience: resource, accessTokenFormat }),
        },
      },
    }).listen(new URL(issuer).port, '127.0.0.1');
    await once(provider, 'listening');
    onTestFinished(() => provider.close().closeAllConnections());

    const idp = {
      kind: 'generic',
      audience: resource,
      authorizationServer: issuer,
      mcpEnabled: true,
      scopesRequired: ['mcp'],
      introspectionClientId: 'sluice',
      introspectionClientSecret: 'sluice-secret',
    };
    const whoami = {
      kind: 'sqlite-sql',
      statement: 'SELECT ? AS me',
      parameters: [parameter('me', 'string', { authServices: [{ name: 'idp', field: 'sub' }] })],
    };
    await using _app = await startSluice(
      configOf({ kind: 'sqlite', database: ':memory:' }, { whoami }, { authServices: { idp } }),
      { port, args: ['--toolbox-url', resource] },
    );

    const saved = {};
    const save = (name) => (value) => void Object.assign(saved, { [name]: value });
    const authProvider = {
      redirectUrl: REDIRECT,
      clientMetadata: {
        redirect_uris: [REDIRECT],
        token_endpoint_auth_method: 'none',
        grant_types: ['authorization_code'],
      },
      clientInformation: () => saved.client,
      saveClientInformation: save('client'),
      tokens: () => saved.tokens,
      saveTokens: save('tokens'),
      codeVerifier: () => saved.verifier,
      saveCodeVerifier: save('verifier'),
      redirectToAuthorization: save('url'),
    };
    const transport = () => new StreamableHTTPClientTransport(new URL(resource), { authProvider });
    const first = transport();
    await expect(new Client({ name: 'test', version: '1' }).connect(first)).rejects.toThrow(
      UnauthorizedError,
    );
    await first.finishAuth(await signIn(saved.url));

    const client = new Client({ name: 'test', version: '1' });
    await client.connect(transport());
    expect(rowTexts(await client.callTool({ name: 'whoami', arguments: {} }))).toEqual(['{"me":"user-7"}']);
    await client.close();
  },
);
