import { ArgumentError } from '../core/errors.js';
import { isRequired } from '../core/parameters/parser.js';
import type { Arguments } from '../core/tool.js';
import { own } from '../util/json.js';
import { fold, nearest, suggest } from '../util/spelling.js';
import type { CallRequest } from './request.js';
import { DRY_RUN, offeredParameters, type Parameter } from './served-tool.js';

/** Keys that clients add to every call, and no model chose: n8n's, then CrewAI's, Cursor's and Gemini CLI's. */
const CLIENT_KEYS = new Set([
  ...['sessionId', 'action', 'chatInput', 'toolCallId', 'tool'],
  ...['security_context', 'random_string', 'wait_for_previous'],
]);

/**
 * An argument that a tool does not declare is usually a misspelling, and the call without it is not the one
 * that was meant. So this throws if the tool writes, or if the argument may stand for an optional one.
 * A fixed statement may turn out only to read: then the error is returned, to be thrown if it tries to write.
 */
export function checkUnknownArguments(request: CallRequest): ArgumentError | undefined {
  const { tool, caller, secureArguments } = request;
  const given = secureArguments ? { ...request.arguments, ...secureArguments } : request.arguments;
  const fixed = tool.behaviour.fixedArguments ?? {};
  const undeclared = Object.keys(given).filter(
    (key) => !tool.parameters.some(({ name }) => name === key) && !repeats(fixed, key, given[key]),
  );
  if (undeclared.length === 0) return undefined;

  const mayWrite = !tool.annotations.readOnlyHint;
  const offered = offeredParameters(tool, caller.bound).filter(({ authServices }) => !authServices?.length);
  const absent = offered.filter(({ name }) => own(given, name) == null);
  // Ignoring this one would make the very change that the caller wanted only to see.
  const dryRun = undeclared.find((key) => isDryRun(key) && (given[key] ?? false) !== false);
  if (mayWrite && dryRun !== undefined) {
    if (offered.some(({ name }) => isDryRun(name))) throw unknownArgument(dryRun, offered, absent);
    throw new ArgumentError(`this tool has no ${DRY_RUN}, and nothing ran. Without it, the call is real.`);
  }
  if (tool.ignoresUnknownArguments) return undefined;

  // A read would answer from another store or bucket than the one that was asked about.
  const overridden = undeclared.find((key) => Object.hasOwn(fixed, key));
  if (overridden !== undefined)
    throw new ArgumentError(
      `the call did not run, because the config fixes "${overridden}" at another value`,
    );

  const fromClient = undeclared.filter((key) => CLIENT_KEYS.has(key));
  // n8n's keys come together. A lone `sessionId` for a tool that takes `session_id` is the model's.
  const isMisspelt = (key: string): boolean =>
    fromClient.length === 1 && absent.some(({ name }) => fold(name) === fold(key));
  const unknown = undeclared.find((key) => (CLIENT_KEYS.has(key) ? isMisspelt(key) : key !== DRY_RUN));
  if (unknown === undefined) return undefined;

  const error = unknownArgument(unknown, offered, absent);
  if (absent.some((parameter) => !isRequired(parameter))) throw error;
  if (!mayWrite) return undefined;
  if (tool.behaviour.writes === 'always' || tool.behaviour.freeForm || tool.writeRule.confirmsEach)
    throw error;
  return error;
}

function repeats(fixed: Arguments, key: string, value: unknown): boolean {
  return Object.hasOwn(fixed, key) && (value ?? fixed[key]) === fixed[key];
}

function isDryRun(name: string): boolean {
  return name.length < 16 && fold(name) === fold(DRY_RUN);
}

function unknownArgument(key: string, offered: Parameter[], absent: Parameter[]): ArgumentError {
  const names = (parameters: Parameter[]): string[] => parameters.map(({ name }) => name);
  const candidates = nearest(key, names(absent)).length > 0 ? absent : offered;
  const advice = offered.length === 0 ? '; this tool takes none' : suggest(key, names(candidates));
  const shown = JSON.stringify(key.slice(0, 100));
  return new ArgumentError(`the call did not run, because of the unknown argument ${shown}${advice}`);
}
