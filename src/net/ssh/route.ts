import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import type { SshConfig } from '../../core/tunnel.js';
import { expandHome } from '../../util/home.js';
import { splitHosts } from '../host.js';

/** One SSH server on the way. */
export interface Hop {
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly isJumpHost: boolean;
  readonly identityFiles: readonly string[];
  readonly agent: string | undefined;
  readonly hostKey: string | undefined;
  /** The name that its keys have in known_hosts, where that is not its own. */
  readonly hostKeyAlias: string | undefined;
  readonly knownHostsFiles: readonly string[];
}

const MAX_HOPS = 10;
/** Those that `ssh` tries where no config names any. */
const DEFAULT_KEYS = ['~/.ssh/id_rsa', '~/.ssh/id_ecdsa', '~/.ssh/id_ed25519'];

/** The jump hosts in order, and then the server itself. As with `ssh`, what the source says outranks the SSH config. */
export async function routeOf(config: SshConfig, directory: string): Promise<Hop[]> {
  const located = (file: string): string => resolve(directory, expandHome(file));
  const hops: Hop[] = [];
  const names = [config.host];
  while (names.length > 0) {
    if (hops.length === MAX_HOPS) throw new Error('its jump hosts lead in a circle');
    const own = hops.length === 0 ? config : undefined;
    const [, named, address = ''] = /^(?:ssh:\/\/)?(?:(.*)@)?(.*)$/s.exec(names.pop()?.trim() ?? '') ?? [];
    const [{ host: alias, port: written } = { host: '', port: undefined }] = splitHosts(address);
    const given = { user: own?.user ?? named, port: own?.port?.toString() ?? written };
    const settings = await settingsOf(alias, given, config.configFile, located);
    const first = (name: string): string | undefined => settings.get(name)?.[0];
    // Only the first of a list of jump hosts is reached by its own settings.
    if (names.length === 0) {
      const jump = own?.jump ?? first('proxyjump');
      if (jump === undefined && first('proxycommand'))
        throw new Error(
          `the SSH config has a ProxyCommand for ${alias}, which Sluice does not run. Use ProxyJump`,
        );
      if (jump && jump !== 'none') names.push(...jump.split(','));
    }
    const host = first('hostname') ?? alias;
    const user = given.user ?? first('user') ?? userInfo().username;
    const port = Number(given.port ?? first('port') ?? 22);
    const tokens: Record<string, string> = {
      '%d': homedir(),
      '%h': host,
      '%n': alias,
      '%r': user,
      '%p': String(port),
      '%%': '%',
    };
    const path = (text: string): string => expandHome(text).replace(/%./g, (token) => tokens[token] ?? token);
    const knownHosts = first('userknownhostsfile')?.split(/ (?=[~/]|\w:)/) ?? ['~/.ssh/known_hosts'];
    hops.unshift({
      host,
      port,
      user,
      isJumpHost: !own,
      identityFiles: (settings.get('identityfile') ?? DEFAULT_KEYS).map(path),
      agent: config.agent ? expandHome(config.agent) : agentOf(first('identityagent'), path),
      hostKey: own?.hostKey,
      hostKeyAlias: first('hostkeyalias'),
      knownHostsFiles: config.knownHosts
        ? [located(config.knownHosts)]
        : knownHosts.map(path).filter((file) => existsSync(file)),
    });
  }
  return hops;
}

function agentOf(setting = 'SSH_AUTH_SOCK', path: (text: string) => string): string | undefined {
  const variable = /^(?:\$|(?=SSH_AUTH_SOCK$))(\w+)$/.exec(setting)?.[1];
  return variable ? process.env[variable] : setting === 'none' ? undefined : path(setting);
}

/** What OpenSSH makes of its config for a host, with every Include and Match. `ssh -G` does not connect. */
async function settingsOf(
  alias: string,
  { user, port }: Record<'user' | 'port', string | undefined>,
  configFile: string | undefined,
  located: (file: string) => string,
): Promise<Map<string, string[]>> {
  const settings = new Map<string, string[]>();
  const file = located(configFile ?? '~/.ssh/config');
  if (configFile === 'none' || (!configFile && !existsSync(file))) return settings;
  const args = ['-G', '-F', file, ...(user ? ['-l', user] : []), ...(port ? ['-p', port] : []), '--', alias];
  const { stdout } = await promisify(execFile)('ssh', args, { timeout: 10_000, windowsHide: true }).catch(
    (error) => {
      const reason = error.code === 'ENOENT' ? 'the ssh program is not installed' : error.stderr.trim();
      throw new Error(`${file} cannot be read: ${reason}. ssh.configFile: none does without it`);
    },
  );
  for (const [, name = '', value = ''] of stdout.matchAll(/^(\w+) (.*)$/gm))
    settings.set(name, [...(settings.get(name) ?? []), value]);
  return settings;
}
