import { existsSync, readFileSync } from 'node:fs';
import type { AnyAuthMethod, ParsedKey, utils } from 'ssh2';
import type { SshConfig } from '../../core/tunnel.js';
import type { Hop } from './route.js';

export interface Logins {
  readonly methods: AnyAuthMethod[];
  /** What to say if the server takes none of them. */
  readonly refusal: string;
}

type ParseKey = typeof utils.parseKey;

const OWN_KEY = 'ssh.privateKey';

/** The ways to sign in at a hop. A key of the SSH config that cannot be used is skipped: the agent may hold it. */
export function loginsAt(hop: Hop, config: SshConfig, parseKey: ParseKey): Logins {
  const { user: username } = hop;
  const logins = new Map<string, AnyAuthMethod>();
  const skipped: string[] = [];
  function add(name: string, text: string): void {
    const key = privateKeyOf(text, config.passphrase?.reveal(), parseKey);
    if (typeof key !== 'string') logins.set(name, { type: 'publickey', username, key });
    else if (name === OWN_KEY) throw new Error(`${name} ${key}`);
    else skipped.push(`${name} ${key}`);
  }
  if (config.privateKey) add(OWN_KEY, config.privateKey.reveal());
  if (!config.privateKey || hop.isJumpHost) {
    for (const file of hop.identityFiles) if (existsSync(file)) add(file, readFileSync(file, 'utf8'));
    if (hop.agent) logins.set("the agent's keys", { type: 'agent', username, agent: hop.agent });
  }
  if (logins.size === 0) {
    const advice = skipped.join('. ') || 'set ssh.privateKeyFile, or start an SSH agent';
    throw new Error(`there is no key to sign in with: ${advice}`);
  }
  const refused = `it did not admit the user "${username}" with ${[...logins.keys()].join(' or ')}`;
  return { methods: [...logins.values()], refusal: [refused, ...skipped].join('. ') };
}

/** The key, or why it cannot be used. */
function privateKeyOf(text: string, passphrase: string | undefined, parseKey: ParseKey): ParsedKey | string {
  const key = parseKey(text, passphrase);
  if (!(key instanceof Error)) return key.isPrivateKey() ? key : 'is a public key; give the private one';
  if (/-BEGIN (ENCRYPTED )?PRIVATE KEY-/.test(text))
    return 'is in PKCS #8 format; "ssh-keygen -p -f FILE" rewrites it in OpenSSH\'s';
  if (/passphrase/i.test(key.message))
    return passphrase
      ? 'is locked, and ssh.passphrase does not open it'
      : 'is locked; set ssh.passphrase, or leave the key to an SSH agent';
  return text.includes('\n') || text.includes('PRIVATE KEY')
    ? `cannot be read: ${key.message}`
    : 'is not a key; a path belongs in ssh.privateKeyFile';
}
