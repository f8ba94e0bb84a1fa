import { readFileSync } from 'node:fs';
import { type Command, Option } from 'commander';
import * as v from 'valibot';
import type { Catalog } from '../catalog/catalog.js';
import { Service } from '../catalog/service.js';
import { watchConfig } from '../catalog/watch.js';
import { suggest } from '../core/spelling.js';
import { Dispatcher } from '../mcp/dispatcher.js';
import { bindingFault } from '../server/bindings.js';
import { DEFAULT_MAX_REQUEST_BYTES } from '../server/options.js';
import { StdioServer } from '../server/stdio.js';
import { list, parsedBy, type SharedOptions, wholeNumber } from './options.js';
import { boundValues, loggerFor, selectConfig, serviceOptions, telemetryFor } from './setup.js';
import type { Telemetry } from './telemetry.js';

export interface ServeOptions extends SharedOptions {
  address: string;
  port: number;
  stdio?: boolean;
  ui?: boolean;
  enableApi?: boolean;
  allowedHosts?: string[];
  allowedOrigins?: string[];
  tlsCert?: string;
  tlsKey?: string;
  toolboxUrl?: string;
  mcpPrmFile?: string;
  httpMaxRequestBytes: number;
  disableExt?: string[];
  openaiAppsChallengeFile?: string;
  disableReload?: boolean;
  pollInterval?: number;
  listGroups?: boolean;
}

/** A transport that is serving. */
interface Running {
  /** Undefined on stdio. */
  readonly url?: string;
  /** Settles if the transport ends by itself. */
  readonly ended?: Promise<void>;
  close(): Promise<void>;
}

/** After a signal, calls in flight get this long before the process ends anyway. */
const SHUTDOWN_MS = 35_000;

export function registerServe(program: Command): void {
  program
    .optionsGroup('Server:')
    .option('--stdio', 'serve MCP on stdin and stdout, and open no port')
    .option('-a, --address <address>', 'the address to listen on', '127.0.0.1')
    .option('-p, --port <port>', 'the port to listen on', wholeNumber(0, 65535), 5000)
    .option('--ui', 'serve the console at /ui')
    .option('--enable-api', "serve Toolbox's /api routes")
    .option(
      '--allowed-hosts <hosts>',
      'Host headers to accept (default: local names while on loopback)',
      list,
    )
    .option('--allowed-origins <origins>', 'other origins that may call, with CORS (default: none)', list)
    .option('--tls-cert <file>', 'serve HTTPS with this certificate')
    .option('--tls-key <file>', "the certificate's key")
    .addOption(
      new Option('--toolbox-url <url>', 'the address that clients use')
        .env('TOOLBOX_URL')
        .argParser(parsedBy(v.pipe(v.string(), v.url('must be a URL')))),
    )
    .option('--mcp-prm-file <file>', 'JSON to serve as the protected-resource metadata')
    .option(
      '--http-max-request-bytes <bytes>',
      'the largest request',
      wholeNumber(1),
      DEFAULT_MAX_REQUEST_BYTES,
    )
    .option('--disable-ext <ids>', 'MCP extensions to turn off', list)
    .option('--openai-apps-challenge-file <file>', 'a token to serve at /.well-known/openai-apps-challenge')
    .option('--disable-reload', 'do not reload the config when it changes')
    .option(
      '--poll-interval <seconds>',
      'how often to compare the config, besides watching it (default: 5)',
      wholeNumber(0, 86_400),
    )
    .option('--list-groups', "print the config's groups and exit")
    // Every revision that Sluice knows is final, and sources always connect on first use.
    .addOption(new Option('--enable-draft-specs').hideHelp())
    .addOption(new Option('--defer-source-connect').hideHelp())
    .helpCommand(true)
    .action((options: ServeOptions) => {
      const [word] = program.args;
      if (word === undefined) return serve(options);
      if (word.includes(':')) throw new Error('a database URL goes after --dsn');
      throw new Error(
        `unknown command "${word}"${suggest(
          word,
          program.commands.map((command) => command.name()),
        )}`,
      );
    });
  program
    .command('serve')
    .description('serve the tools of a config (the default command)')
    .action(() => serve(program.opts(), { configOptional: true }));
}

export interface ServeHooks {
  readonly configOptional?: boolean;
  onReady?(service: Service, url: string | undefined): Promise<void>;
}

/** Serves until a signal or the end of stdin, then lets calls in flight finish. */
export async function serve(
  options: ServeOptions,
  { configOptional, onReady }: ServeHooks = {},
): Promise<void> {
  const log = loggerFor(options, !options.stdio && !options.listGroups);
  // A driver that prints must not corrupt the protocol stream.
  if (options.stdio) console.log = console.info = console.debug = console.error;
  const selection = await selectConfig(options, log, configOptional);
  const telemetry = await telemetryFor(options, log);
  const start = (): Promise<Service> => Service.start(serviceOptions(options, selection, log));
  const service = await (telemetry?.watch(start) ?? start());
  if (options.listGroups) return printGroups(service.catalog);
  const bound = boundValues(options);
  const fault = bound && bindingFault(service.catalog, bound.keys());
  if (fault) throw new Error(fault);
  logContents(service);

  const signalled = new Promise<void>((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, resolve);
  });
  const dispatcher = new Dispatcher(service, {
    disabledExtensions: options.disableExt,
    intercept: telemetry?.intercept,
  });
  const running: Running = options.stdio
    ? new StdioServer(dispatcher, { maxRequestBytes: options.httpMaxRequestBytes, bound })
    : await serveHttp(dispatcher, options, telemetry);
  const stopWatching = options.disableReload
    ? undefined
    : watchConfig(service, selection, options.pollInterval);
  log.info(`Server ready to serve!${running.url ? ` ${running.url}/mcp` : ''}`);
  await onReady?.(service, running.url);

  await Promise.race([signalled, running.ended ?? signalled]);
  stopWatching?.();
  const overdue = new Promise((resolve) => setTimeout(resolve, SHUTDOWN_MS));
  await Promise.race([running.close().then(() => service.close()), overdue]);
  service.audit?.flush();
  await telemetry?.close();
}

async function serveHttp(
  dispatcher: Dispatcher,
  options: ServeOptions,
  telemetry: Telemetry | undefined,
): Promise<Running> {
  const [{ createHandler }, { listen }, { isLoopback }] = await Promise.all([
    import('../server/handler.js'),
    import('../server/listen.js'),
    import('../server/origin-guard.js'),
  ]);
  const { allowedHosts, allowedOrigins, enableApi, mcpPrmFile, openaiAppsChallengeFile } = options;
  const ui = options.ui
    ? (await import('../console/routes.js')).createConsole(dispatcher, {
        launchArguments: process.argv.slice(2),
      })
    : undefined;
  const handler = createHandler(dispatcher, {
    routes: ui?.routes,
    ...{ allowedHosts, allowedOrigins, enableApi },
    loopback: isLoopback(options.address),
    publicUrl: options.toolboxUrl,
    maxRequestBytes: options.httpMaxRequestBytes,
    resourceMetadata: mcpPrmFile && JSON.parse(readFileSync(mcpPrmFile, 'utf8')),
    openaiAppsChallenge: openaiAppsChallengeFile && readFileSync(openaiAppsChallengeFile, 'utf8').trim(),
    bound: boundValues(options),
  });
  const listener = await listen(dispatcher.service, telemetry?.wrap(handler) ?? handler, options);
  // Printed at every log level, and kept out of the log, since the link holds the operator's token.
  if (ui) process.stderr.write(`Console: ${ui.link(listener.url)}\n`);
  return listener;
}

function logContents({ catalog, log }: Service): void {
  const { tools, prompts, resources } = catalog.all;
  const kinds = { sources: catalog.sources, tools, groups: catalog.groups, prompts, resources };
  for (const [kind, members] of Object.entries(kinds)) {
    const names = [...members.keys()].filter(Boolean);
    if (names.length > 0)
      log.info(
        `Initialized ${names.length} ${kind}: ${names.slice(0, 50).join(', ')}${names.length > 50 ? ', …' : ''}`,
      );
  }
}

function printGroups({ groups }: Catalog): void {
  for (const { name, tools, description } of groups.values()) {
    if (name) process.stdout.write(`${name}\t${tools.size} tools\t${description ?? ''}\n`);
  }
}
