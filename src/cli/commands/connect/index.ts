import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import * as v from 'valibot';
import { readConfigFiles } from '../../../config/files.js';
import { variableUses } from '../../../config/variable-uses.js';
import { type Connection, MCP_CLIENTS } from '../../../mcp/client-entries.js';
import { hasCredentials } from '../../../net/dsn.js';
import { own } from '../../../util/json.js';
import { packageFile, VERSION } from '../../../util/package.js';
import { suggest } from '../../../util/spelling.js';
import { portableDsns, refuseCredential } from '../../credentials.js';
import { dsnSources } from '../../options/dsn.js';
import { list, parsedBy, type SharedOptions } from '../../options/shared.js';
import { loggerFor, selectConfig } from '../../setup.js';

interface ConnectOptions extends SharedOptions {
  name: string;
  url?: string;
  write?: boolean;
  file?: string;
}

const ALIASES = { claude: 'claude-code', gemini: 'gemini-cli', 'vs-code': 'vscode', code: 'vscode' };
const PATH_FLAG = /^--(config|tools)(s|-files?|-folder)?$|^--(audit-log|semantic-model)$/;
/** Those that the entry states in its own way, or that mean nothing on stdio. */
const LEFT_OUT = new Set(['--dsn', '--stdio', '--name', '--url', '--write', '--file', '--port', '--address']);

export function register(program: Command): void {
  program
    .command('connect')
    .description('print the entry that connects a client to Sluice, with the other flags that are given')
    .argument('<client>', Object.keys(MCP_CLIENTS).join(', '))
    .option('--name <name>', "the server's name in the client", 'sluice')
    .option('--write', "add the entry to the client's own config file, after a backup")
    .addOption(
      new Option('--file <path>', 'write to this file in place of the usual one').implies({ write: true }),
    )
    .addOption(
      new Option('--url <url>', 'connect to a running server, such as http://127.0.0.1:5000/mcp').argParser(
        parsedBy(v.pipe(v.string(), v.regex(/^https?:\/\/\S+$/, 'must be an http or https URL'))),
      ),
    )
    .action((client: string, _options, command: Command) =>
      connect(client.toLowerCase(), command.optsWithGlobals(), [...program.options, ...command.options]),
    );
}

async function connect(name: string, options: ConnectOptions, flags: readonly Option[]): Promise<void> {
  const key = own(ALIASES, name) ?? name;
  const client = own(MCP_CLIENTS, key);
  if (!client) throw new Error(`unknown client "${name}"${suggest(name, Object.keys(MCP_CLIENTS))}`);
  if (options.url) refuseCredential('--url', options.url);
  const connection = options.url ? { url: options.url } : await launchFor(options, flags);
  const entry = client.entry(options.name, connection);
  if (options.write) {
    const { CLIENT_FILES, writeEntry } = await import('./client-file.js');
    process.stdout.write(
      `${writeEntry(options.file ?? (CLIENT_FILES[key] as string), options.name, entry)}\n`,
    );
  } else {
    process.stderr.write(
      `For ${client.title}, add this to ${client.file}, or run this again with --write:\n`,
    );
    process.stdout.write(`${entry}\n`);
  }
  if ('url' in connection || connection.variables.length === 0) return;
  const variables = connection.variables.join(', ');
  const advice = client.forwardsVariables
    ? `Set ${variables} where ${client.title} starts.`
    : `Fill in ${variables}.`;
  process.stderr.write(
    `${advice}${/SLUICE_DSN/.test(variables) ? ' A SLUICE_DSN variable holds a whole URL.' : ''}\n`,
  );
}

async function launchFor(options: ConnectOptions, flags: readonly Option[]): Promise<Connection> {
  const selection = await selectConfig(options, loggerFor(options, false));
  const dsns = options.dsn ?? [];
  // An entry is of no use if its DSN is bad.
  await dsnSources(dsns, options);
  const portable = portableDsns(dsns);
  const { given, variables: ofFlags } = passedFlags(process.argv.slice(2), flags);
  // The user has agreed to the file in the working directory.
  if (selection.files && !given.some((word) => /^--(config|tools)/.test(word)))
    given.push('--configs', selection.files.map((file) => resolve(file)).join());

  const cli = packageFile('dist', 'cli.js');
  // npx may remove its copy at any time. Otherwise whole paths are best, since a desktop app has a bare PATH.
  const [command, ...start] = /[\\/]_npx[\\/]/.test(cli)
    ? ['npx', '-y', `sluice-mcp@${VERSION}`]
    : [process.execPath, cli];
  const ofConfig = variableUses(readConfigFiles(selection))
    .filter(({ name, hasDefault }) => !hasDefault || name in process.env)
    .map(({ name }) => name);
  const variables = [...ofConfig, ...portable.variables, ...ofFlags];
  return {
    command: command as string,
    args: [...start, '--stdio', ...given, ...portable.values.flatMap((value) => ['--dsn', value])],
    variables: [...new Set(variables)],
  };
}

/** The flags as they were typed, with whole paths, since a client starts Sluice in a folder of its own. */
function passedFlags(words: string[], flags: readonly Option[]): { given: string[]; variables: string[] } {
  const [given, variables]: [string[], string[]] = [[], []];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, name, attached] = /^([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    const { long, required, envVar } = flags.find((flag) => flag.long === name || flag.short === name) ?? {};
    const value = required ? (attached ?? words.shift()) : undefined;
    if (long === undefined || LEFT_OUT.has(long)) continue;
    if (value === undefined) given.push(long);
    else if (envVar && hasCredentials(value)) variables.push(envVar);
    else {
      refuseCredential(long, value);
      given.push(long, PATH_FLAG.test(long) ? wholePaths(long, value) : value);
    }
  }
  return { given, variables };
}

function wholePaths(flag: string, value: string): string {
  if (/^(off|stderr)$/.test(value)) return value;
  return (flag.endsWith('s') ? list(value) : [value]).map((path) => resolve(path)).join();
}
