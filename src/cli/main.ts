#!/usr/bin/env node
import { Command } from 'commander';
import { messageOf } from '../core/errors.js';
import { VERSION } from '../core/package.js';
import { runtime } from '../core/runtime.js';
import { redact } from '../core/secret.js';
import { COMMANDS } from './commands.js';
import { addSharedOptions, UsageError } from './options.js';
import { registerServe } from './serve.js';

runtime.ownsProcess = true;

const program = new Command('sluice')
  .description('An MCP server that gives AI agents safe, exact and fast tools over databases.')
  .version(`sluice version ${VERSION}`, '-v, --version')
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({
    outputError: (text, write) =>
      write(text.replace(/^error:/, 'Error:').replace(/(\/\/[^:/\s]*:)\S*@/g, '$1[redacted]@')),
  });
addSharedOptions(program);
registerServe(program);

// Only a command that is named is loaded, unless all must be listed.
const words = process.argv.slice(2);
const listsAll =
  words.some((word) => /^(-h|--help|help|completion)$/.test(word)) || /^[^-]/.test(words[0] ?? '-');
const named = COMMANDS.filter(([name]) => words.includes(name) && name !== 'completion');
const wanted = named.length > 0 || words[0] === 'serve' ? named : listsAll ? COMMANDS : [];
for (const { register } of await Promise.all(wanted.map(([, load]) => load()))) register(program);
// Set last, or the commands would inherit it. It lets a stray word be reported as an unknown command.
program.allowExcessArguments();

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(`Error: ${redact(messageOf(error))}\n`);
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
// A driver may hold a socket open. Exit once the output is written.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
