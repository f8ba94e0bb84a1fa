import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { findProgram } from './programs.js';
import { scratch } from './sluice.js';

export const openssl = findProgram('openssl', { debian: 'openssl' });

/** A key and its self-signed certificate, for a name such as `DNS:api.test` or `IP:127.0.0.1`. */
export function selfSigned(name) {
  using folder = scratch();
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=${name}`;
  execFileSync(openssl, request.split(' '), { cwd: folder.path, stdio: 'ignore' });
  return { key: readFileSync(folder.file('key')), cert: readFileSync(folder.file('cert')) };
}
