import { execFile } from 'node:child_process';
import { request as httpRequest } from 'node:http';
import { text } from 'node:stream/consumers';
import { toolboxBinary } from '../../bench/harness.js';
import { freePort, portIsOpen, startServer } from '../support/programs.js';
import { CLI, scratch } from '../support/sluice.js';

export const COMMANDS = {
  sluice: () => [process.execPath, CLI],
  toolbox: () => [toolboxBinary(), '--disable-version-check'],
};
const COMPARED_HEADERS = [
  'www-authenticate',
  'access-control-allow-origin',
  'access-control-allow-credentials',
];
const LOG_LINE = /^\d{4}-\S+ (INFO|WARN|DEBUG) .*\n/gm;

/** Starts one of the two programs on a case, in a folder of its own. Without `args` it only runs commands. */
export async function startSide(side, { config, files = {}, env = {}, args, prepare = (_folder) => {} }) {
  const folder = scratch({ ...files, ...(config && { 'tools.yaml': config }) });
  prepare(folder);
  const [program, ...flags] = COMMANDS[side]();
  const options = {
    cwd: folder.path,
    env: { ...process.env, XDG_STATE_HOME: folder.path, TZ: 'UTC', ...env },
  };
  const port = await freePort();
  const server =
    args &&
    (await startServer(
      program,
      [...flags, ...(config ? ['--config', 'tools.yaml'] : []), ...args, '-p', `${port}`],
      {
        ...options,
        ready: () => portIsOpen(port),
      },
    ));

  const run = ({ args: words, input = '' }) =>
    new Promise((resolve) => {
      const child = execFile(program, [...flags, ...words], options, (_error, stdout) =>
        resolve({ status: child.exitCode, text: stdout.replace(LOG_LINE, '') }),
      );
      child.stdin.end(input);
    });
  const ask = ({ method, path, headers, body }) =>
    new Promise((resolve, reject) => {
      const sent = httpRequest({ host: '127.0.0.1', port, method, path, headers }, async (response) => {
        const compared = COMPARED_HEADERS.filter((name) => response.headers[name]);
        resolve({
          status: response.statusCode,
          headers: Object.fromEntries(compared.map((name) => [name, response.headers[name]])),
          text: await text(response),
        });
      });
      sent.on('error', reject).end(body);
    });
  return {
    send: (request) => (request.args ? run(request) : ask(request)),
    async stop() {
      await server?.stop();
      folder.remove();
    },
  };
}
