import { Refusal, WriteRefused } from '../../core/errors.js';
import type { CommandFacts } from './command-table.js';
import type { Isolation } from './node.js';

const words = (text: string): Set<string> => new Set(text.split(' '));

/** These touch no key, so the server flags them neither way. */
const HARMLESS = words('ping echo time info');
const CONNECTION_STATE = words('multi exec discard watch unwatch select');
/** These answer more than once, or in another protocol. */
const UNENDING = words(
  'subscribe psubscribe ssubscribe unsubscribe punsubscribe sunsubscribe monitor sync psync client|reply',
);
/** The word after these is code, or names some. */
const RUNS_CODE = words('eval eval_ro evalsha evalsha_ro fcall fcall_ro');
/** A server that cannot describe its commands does not say that these have subcommands. */
const CONTAINERS = words('acl client cluster config debug function module script');

/** Who wrote a word of a command: `argument` is a value that nobody vouched for, and `raw` the model's free choice. */
export type Author = 'operator' | 'argument' | 'raw';

export function onlyReads({ name, traits }: CommandFacts): boolean {
  return (traits.has('readonly') && !traits.has('write')) || HARMLESS.has(name) || CONNECTION_STATE.has(name);
}

export function checkCommand(facts: CommandFacts, authors: readonly Author[], mayWrite: boolean): void {
  const { name, traits, subcommands, undescribed } = facts;
  const refuse = (why: string): never => {
    throw new Refusal(`${shown(name)} is refused: ${why}.`);
  };
  if (UNENDING.has(name)) refuse('it does not give one reply');
  const secondChooses =
    name.includes('|') || subcommands.size > 0 || CONTAINERS.has(name) || RUNS_CODE.has(name);
  if (secondChooses && authors[1] === 'argument') refuse(chosenByArgument('its subcommand or script'));
  if (!mayWrite && !onlyReads(facts)) {
    const why = undescribed ? `is not known to read (${undescribed})` : 'is not a read-only command';
    throw new WriteRefused(`${shown(name)} ${why}`);
  }
  if (authors[0] === 'raw' || (secondChooses && authors[1] === 'raw')) {
    if (undescribed) refuse(`it is not known to be safe (${undescribed})`);
    if (traits.has('admin') || name === 'migrate')
      refuse('it administers the server or reaches another host');
  }
}

export function chosenByArgument(what: string): string {
  return `an argument may not choose ${what}. The operator can admit that with allowedValues or raw: true`;
}

/** Whether the commands rely on running on one connection. */
export function belongTogether(all: readonly CommandFacts[]): boolean {
  return all.some(({ name }) => CONNECTION_STATE.has(name));
}

export function isolationFor(all: readonly CommandFacts[]): Isolation {
  const endsTransaction = all.at(-1)?.name === 'exec';
  let isolation: Isolation = 'shared';
  for (const { name, traits } of all) {
    if (traits.has('@blocking') || traits.has('blocking') || traits.has('@scripting')) isolation = 'own';
    else if (endsTransaction && (name === 'multi' || name === 'exec')) isolation = 'own';
    else if (!traits.has('readonly') && !traits.has('write') && !HARMLESS.has(name)) return 'spent';
  }
  return isolation;
}

function shown(name: string): string {
  return name.slice(0, 80).toWellFormed().replace('|', ' ').toUpperCase();
}
