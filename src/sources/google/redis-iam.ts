import { Credentials } from './credentials.js';

const credentials = new Credentials();

/** The login for one new connection to Memorystore, under `useGCPIAM`. */
export async function redisIamLogin(): Promise<{ username: string; password: string }> {
  return { username: 'default', password: await credentials.token() };
}
