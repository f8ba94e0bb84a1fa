import type { Declaration } from '../../config/declarations.js';
import type { YamlNode } from '../../config/yaml-tree.js';
import type { Caller } from '../../core/call.js';
import { AccessDenied } from '../../core/errors.js';
import { type ServedTool, sourcesOf } from '../../pipeline/served-tool.js';
import { memoized } from '../../util/memoized.js';
import { type Catalog, type Group, sound } from '../catalog.js';
import { filterGroup, type MemberKind } from '../groups.js';
import { matches, type Policy } from './compile.js';
import { ToolMentions } from './mentions.js';
import { narrowTool } from './narrow-tool.js';

type WholeCatalog = Omit<Catalog, 'viewFor' | 'views' | 'policy' | 'policyAuthServices'>;

/** What the config declares, whether or not `--toolset` and `--disable` leave it served. */
interface DeclaredMembers {
  readonly groups: readonly Group[];
  readonly declarations: readonly Declaration[];
}

/** Completes a catalogue with the narrower one that each policy's callers get. */
export function withPolicies(
  whole: WholeCatalog,
  policies: readonly Policy[],
  declared: DeclaredMembers,
): Catalog {
  const views = new Map<string, Catalog>();
  const services = new Set(policies.flatMap(authServicesOf));
  const policyAuthServices = [...services].filter((name) => name !== whole.auth.gate?.name);
  if (policies.length === 0) {
    const catalog: Catalog = { ...whole, views, policyAuthServices, viewFor: () => catalog };
    return catalog;
  }
  const viewFor = (caller: Pick<Caller, 'claims'>): Catalog => {
    const policy = policies.find((candidate) => matches(candidate, caller));
    return policy ? (views.get(policy.name) as Catalog) : nothing;
  };
  const shared = { ...whole, views, policyAuthServices, viewFor };
  const empty: Group = {
    ...filterGroup(whole.all, () => false),
    description: undefined,
    cacheScope: 'private',
  };
  const nothing: Catalog = {
    ...shared,
    ...served(new Map([['', empty]])),
    sources: new Map(),
    instructions: [],
  };
  for (const policy of policies) views.set(policy.name, { ...shared, ...narrow(whole, policy, declared) });

  // An interface that calls a tool of the whole catalogue still gets the caller's own.
  const checked = mapTools(whole.all, (tool) => ({
    ...tool,
    variantFor(caller) {
      const own = viewFor(caller).all.tools.get(tool.name);
      if (!own) throw new AccessDenied('no policy grants this tool to the caller', 403);
      return own.variantFor?.(caller) ?? own;
    },
  }));
  const groups = [...whole.groups.values()].map((group) =>
    mapTools(group, ({ name }) => checked.tools.get(name)),
  );
  return { ...shared, ...served(byName(groups)) };
}

/** The service that decides whether it applies, and those whose claims its row filters read. */
function authServicesOf({ when, restrictions }: Policy): string[] {
  const ofFilters = [...restrictions.values()].map(({ rowFilters, claimsFrom }) => rowFilters && claimsFrom);
  return [when?.authService, ...ofFilters].filter((name) => name !== undefined);
}

function narrow(
  whole: WholeCatalog,
  policy: Policy,
  declared: DeclaredMembers,
): Pick<Catalog, 'all' | 'groups' | 'sources' | 'instructions' | 'policy'> {
  const granted = mapTools(whole.all, (tool) => narrowTool(tool, policy)).tools;
  const mentions = new ToolMentions(
    new Set([...whole.all.tools.keys()].filter((name) => !granted.has(name))),
  );
  const { tools } = mapTools(whole.all, ({ name }) => withoutMentions(granted.get(name), mentions));
  const isGranted = ({ name }: Group): boolean => name === '' || (policy.grants?.groups.has(name) ?? true);
  const pages = new Set([...tools.values()].map(({ ui }) => ui?.resource));

  function keeps(kind: MemberKind, name: string): boolean {
    if (kind === 'tools') return tools.has(name);
    if (kind !== 'prompts' && whole.all[kind].get(name)?.ui) return pages.has(name);
    const holders = declared.groups.filter((group) => group.name !== '' && group[kind].has(name));
    return (
      (holders.length === 0 || holders.some(isGranted)) &&
      !mentions.occurIn(textsOf(declared).get(`${kind} ${name}`) ?? '')
    );
  }

  const groups = [...whole.groups.values()].flatMap((group): Group[] => {
    const members = filterGroup(
      mapTools(group, ({ name }) => tools.get(name)),
      keeps,
    );
    if (!isGranted(group) && members.tools.size === 0) return [];
    const prose = (text: string | undefined): string | undefined =>
      (text && isGranted(group) && mentions.removedFrom(text)) || undefined;
    const { description, instructions } = group;
    // A shared cache would hand one caller's list to another.
    return [
      {
        ...members,
        description: prose(description),
        instructions: prose(instructions),
        cacheScope: 'private',
      },
    ];
  });
  const used = new Set([...tools.values()].flatMap(sourceNamesOf));
  return {
    ...served(byName(groups)),
    sources: new Map([...whole.sources].filter(([name]) => used.has(name))),
    instructions: groups.flatMap(({ instructions }) => instructions ?? []),
    policy,
  };
}

const textsOf = memoized(
  ({ declarations }: DeclaredMembers) =>
    new Map(declarations.map(({ kind, name, fields }) => [`${kind}s ${name}`, textIn(fields)])),
);

function textIn(node: YamlNode): string {
  if (node.kind === 'scalar') return node.text;
  const children = node.kind === 'list' ? node.items : [...node.entries.values()].map(({ value }) => value);
  return children.map(textIn).join('\n');
}

function sourceNamesOf(tool: ServedTool): string[] {
  return (tool.variants ?? [tool]).flatMap(sourcesOf).map(({ name }) => name);
}

function withoutMentions(tool: ServedTool | undefined, mentions: ToolMentions): ServedTool | undefined {
  const instructions = tool?.behaviour.instructions;
  if (!tool || !instructions) return tool;
  return { ...tool, behaviour: { ...tool.behaviour, instructions: mentions.removedFrom(instructions) } };
}

function mapTools(group: Group, change: (tool: ServedTool) => ServedTool | undefined): Group {
  return { ...group, tools: sound(new Map([...group.tools].map(([name, tool]) => [name, change(tool)]))) };
}

function byName(groups: readonly Group[]): Map<string, Group> {
  return new Map(groups.map((group) => [group.name, group]));
}

function served(groups: ReadonlyMap<string, Group>): Pick<Catalog, 'all' | 'groups'> {
  return { groups, all: groups.get('') as Group };
}
