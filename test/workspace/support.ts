import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { scratch, startStdio, textOf } from '../support/sluice.js';

export const ALL_GROUPS = 'file,multi,dir,search,user,exec,system';

/** The prebuilt's text with more fields on its source. */
export function workspaceConfig(fields = {}) {
  const added = Object.entries(fields).map(([name, value]) => `    ${name}: ${JSON.stringify(value)}\n`);
  return readFileSync(new URL('../../prebuilts/workspace.yaml', import.meta.url), 'utf8').replace(
    '    kind: workspace\n',
    (line) => line + added.join(''),
  );
}

/**
 * Serves a scratch root to the official client, which checks each result against its output schema.
 * `programs` are shell scripts put first on the PATH; the desktop's own are never started.
 */
export async function startWorkspace({
  fields = undefined,
  args = [],
  env = {},
  programs = {},
  ...settings
} = {}) {
  const outer = scratch();
  const root = outer.file('root');
  mkdirSync(root);
  const recorder = (name) => `printf '%s\\n' "$@" >> ${outer.file(`${name}.log`)}`;
  for (const [name, script] of Object.entries({
    'xdg-open': undefined,
    'notify-send': undefined,
    ...programs,
  }))
    chmodSync(outer.write(`bin/${name}`, `#!/bin/sh\n${script ?? recorder(name)}\n`), 0o755);
  const app = await startStdio(fields && workspaceConfig(fields), {
    args: [...(fields ? [] : ['--prebuilt', 'workspace']), ...args],
    env: {
      WORKSPACE_ROOTS: root,
      WORKSPACE_GROUPS: ALL_GROUPS,
      PATH: `${outer.file('bin')}:${process.env.PATH}`,
      DISPLAY: '',
      WAYLAND_DISPLAY: '',
      ...env,
    },
    ...settings,
  });
  await app.client.listTools();
  const result = (name, args = {}, options = {}) => app.client.callTool({ name, arguments: args }, options);
  async function succeeding(name, args) {
    const answer = await result(name, args);
    if (answer.isError) throw new Error(textOf(answer));
    return answer;
  }
  async function stop() {
    await app.stop();
    outer.remove();
  }
  return {
    client: app.client,
    outer,
    root,
    result,
    /** A call's structured result, or its text. Both throw the text of an error. */
    data: async (name, args = {}) => (await succeeding(name, args)).structuredContent,
    text: async (name, args = {}) => textOf(await succeeding(name, args)),
    path: (name) => join(root, name),
    read: (name, encoding = 'utf8') => readFileSync(join(root, name), encoding),
    put(files) {
      for (const [name, content] of Object.entries(files)) outer.write(`root/${name}`, content);
    },
    /** The arguments that a recording program was given, one a line. */
    recorded: (name) =>
      readFileSync(outer.file(`${name}.log`), 'utf8')
        .trimEnd()
        .split('\n'),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

/** Every entry below a directory, with a file's content or a link's target. */
export function snapshot(directory, prefix = '') {
  const entries = readdirSync(directory).flatMap((name) => {
    const [path, key] = [join(directory, name), prefix + name];
    const stats = lstatSync(path);
    if (stats.isDirectory()) return [[`${key}/`, ''], ...Object.entries(snapshot(path, `${key}/`))];
    return [[key, stats.isSymbolicLink() ? `-> ${readlinkSync(path)}` : readFileSync(path, 'utf8')]];
  });
  return Object.fromEntries(entries);
}

export const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
