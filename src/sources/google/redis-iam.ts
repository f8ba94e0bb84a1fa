import { ServerError } from '../../core/errors.js';

/** The login for one new connection to Memorystore, under `useGCPIAM`. */
export async function redisIamLogin(): Promise<{ username: string; password: string }> {
  throw new ServerError('useGCPIAM is not served: give the source a password instead', {
    code: 'not-served',
  });
}
