import type { AuthClient } from 'google-auth-library';
import { messageOf, ServerError, SluiceError } from '../../core/errors.js';
import type { ConfigReport } from '../../core/source.js';
import { billed, googleAuth, loadGoogleAuth, scope } from '../../net/google-auth.js';
import { tokenHeader } from '../../net/rest/caller-token.js';
import type { GoogleConfig } from './config.js';

/** The library has none, so a request that hangs would hold up every later one. */
const TIMEOUT_MS = 20_000;

/** Sluice's own identity. Nothing is looked up until a token is needed. */
export class Credentials {
  #client: Promise<AuthClient> | undefined;

  /** `iamRoot` is where impersonation is asked for. */
  constructor(
    private readonly config: GoogleConfig = {},
    private readonly iamRoot?: string,
  ) {}

  client(): Promise<AuthClient> {
    this.#client ??= this.#signIn().catch((cause: unknown) => {
      this.#client = undefined;
      throw signInFailed(cause);
    });
    return this.#client;
  }

  /** The library keeps the token, and renews it before it expires. */
  async token(): Promise<string> {
    const client = await this.client();
    const { token } = await new Promise<{ token?: string | null }>((resolve, reject) => {
      const timer = setTimeout(() => {
        // Some kinds of client go on waiting for their first request.
        this.#client = undefined;
        reject(new Error('no token came in time'));
      }, TIMEOUT_MS);
      client
        .getAccessToken()
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    }).catch((cause: unknown) => {
      throw signInFailed(cause);
    });
    if (!token) throw signInFailed('no access token was issued');
    return token;
  }

  async #signIn(): Promise<AuthClient> {
    const { credentials, impersonateServiceAccount: targetPrincipal, quotaProject } = this.config;
    const everything = [scope('cloud-platform')];
    const scopes = this.config.scopes?.length ? [...this.config.scopes] : everything;
    let client = await (
      await googleAuth(targetPrincipal ? everything : scopes, credentials?.reveal())
    ).getClient();
    if (targetPrincipal) {
      const { Impersonated } = await loadGoogleAuth();
      const endpoint = this.iamRoot ? { endpoint: this.iamRoot } : {};
      client = new Impersonated({
        sourceClient: billed(client, quotaProject),
        targetPrincipal,
        targetScopes: scopes,
        ...endpoint,
      });
    }
    client.transporter.defaults.timeout = TIMEOUT_MS;
    return billed(client, quotaProject);
  }
}

function signInFailed(cause: unknown): Error {
  if (cause instanceof SluiceError) return cause;
  return new ServerError(`unable to sign in to Google Cloud: ${messageOf(cause)}`, { code: 'sign-in' });
}

export function checkIdentity(config: GoogleConfig, report: ConfigReport): void {
  if (tokenHeader(config.useClientOAuth) && config.impersonateServiceAccount)
    report.error(
      '"impersonateServiceAccount" cannot be used with useClientOAuth',
      'impersonateServiceAccount',
    );
}
