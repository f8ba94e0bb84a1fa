// Adds an entry to a client's own config file, and leaves the rest of it as it was typed.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { applyEdits, modify, type ParseError, parse as parseJsonc, printParseErrorCode } from 'jsonc-parser';
import { parse as parseToml, TomlError } from 'smol-toml';
import { isRecord } from '../../../util/json.js';
import { backUp } from '../../backup.js';

const APPLICATION_DATA: Readonly<Partial<Record<NodeJS.Platform, string>>> = {
  darwin: join(homedir(), 'Library', 'Application Support'),
  win32: process.env.APPDATA ?? '',
};
const applicationData =
  APPLICATION_DATA[process.platform] ?? process.env.XDG_CONFIG_HOME ?? join(homedir(), '.config');

/** The project's file where the client has one, and otherwise the user's. */
export const CLIENT_FILES: Readonly<Record<string, string>> = {
  'claude-code': '.mcp.json',
  'claude-desktop': join(applicationData, 'Claude', 'claude_desktop_config.json'),
  cursor: join('.cursor', 'mcp.json'),
  vscode: join('.vscode', 'mcp.json'),
  'gemini-cli': join('.gemini', 'settings.json'),
  codex: join(process.env.CODEX_HOME ?? join(homedir(), '.codex'), 'config.toml'),
};

/** `entry` is a whole file that holds only the server `name`. Gives a sentence on what was done. */
export function writeEntry(file: string, name: string, entry: string): string {
  const exists = existsSync(file);
  const bytes = exists ? readFileSync(file) : Buffer.alloc(0);
  const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  const merge = entry.startsWith('{') ? withJsonEntry : withTomlEntry;
  const merged = text.trim() === '' ? `${entry}\n` : merge(text, name, entry, file);
  if (merged === text) return `${file} has this entry already.`;
  const backup = exists && backUp(file);
  mkdirSync(dirname(file), { recursive: true });
  // Writing in place keeps the file's owner, mode and links.
  writeFileSync(file, merged);
  return `Wrote "${name}" to ${file}${backup ? `; the original is ${backup}` : ''}.`;
}

function withJsonEntry(text: string, name: string, entry: string, file: string): string {
  const errors: ParseError[] = [];
  const config: unknown =
    parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  if (error)
    throw unreadable(file, text.slice(0, error.offset).split('\n').length, printParseErrorCode(error.error));
  const [[section, { [name]: server }]] = Object.entries(JSON.parse(entry)) as [
    [string, Record<string, Server>],
  ];
  const servers = isRecord(config) ? (config[section] ?? {}) : undefined;
  if (!isRecord(servers)) throw new Error(`${file} has no object at "${section}", so it is left as it is`);

  const earlier = servers[name] as Server | undefined;
  const value = withEarlierVariables(server as Server, earlier);
  if (JSON.stringify(value) === JSON.stringify(earlier)) return text;
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length };
  return applyEdits(text, modify(text, [section, name], value, { formattingOptions }));
}

interface Server {
  readonly command?: string;
  readonly env?: Readonly<Record<string, string>>;
}

/** A person may have filled in a password there, which is kept nowhere else. */
function withEarlierVariables(server: Server, earlier: Server | undefined): Server {
  return server.command && earlier?.env ? { ...server, env: { ...server.env, ...earlier.env } } : server;
}

function withTomlEntry(text: string, name: string, entry: string, file: string): string {
  const withoutServer = (toml: string): unknown => {
    try {
      const { mcp_servers: servers, ...rest } = parseToml(toml, { integersAsBigInt: 'asNeeded' });
      return [rest, Object.entries(servers ?? {}).filter(([key]) => key !== name)];
    } catch (error) {
      if (toml === text && error instanceof TomlError) throw unreadable(file, error.line, 'it is not TOML');
      return undefined;
    }
  };
  const before = withoutServer(text);
  const [header = ''] = entry.split('\n');
  // Its subtables, such as its variables, are tables of their own and stay.
  const tables = text.split(/^(?=[ \t]*\[)/m);
  const index = tables.findIndex((table) => table.trimStart().startsWith(header));
  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  const written = `${entry}\n`.replaceAll('\n', lineEnd);
  const trailingComments = /(?:^[ \t]*(?:#.*)?\r?\n)*(?![\s\S])/m.exec(tables[index] ?? '')?.[0] ?? '';
  const merged =
    index < 0
      ? text.trimEnd() + lineEnd + lineEnd + written
      : tables.with(index, written + trailingComments).join('');
  if (!isDeepStrictEqual(withoutServer(merged), before))
    throw new Error(
      `${file} declares its servers in a form that cannot be added to safely, so it is left as it is`,
    );
  return merged;
}

function unreadable(file: string, line: number, cause: string): Error {
  return new Error(`${file}:${line} cannot be read (${cause}), so it is left as it is`);
}
