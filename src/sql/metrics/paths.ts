import {
  covers,
  type Dataset,
  type Graph,
  keysOf,
  ModelFault,
  plainColumnOf,
  type Relationship,
  takesPeriod,
} from './model.js';

/** One join. `forward` goes from a relationship's many side to its one side. */
export interface Step {
  readonly relationship: Relationship;
  readonly forward: boolean;
  readonly target: Dataset;
  /** Whether a row can match several. */
  readonly fansOut: boolean;
  /** Whether it goes down to a dataset that only pairs rows of others, as films with their categories. */
  readonly entersBridge?: boolean;
}

export type Path = readonly Step[];

/**
 * The kinds of path, the plainest first: along relationships; also back along those that are one-to-one; down to
 * a dataset's children before that; and also across a bridge. None goes to a parent and then to its other
 * children, which would pair rows that merely share that parent.
 */
const KINDS = ['forward', 'to-one', 'fan-out', 'bridge'] as const;
type Kind = (typeof KINDS)[number];

const MAX_CHOICES = 6;
const MAX_STEPS_TRIED = 50_000;

const stepsByGraph = new WeakMap<Graph['relationships'], Map<Dataset, Step[]>>();

/** The joins that can be made from a dataset. */
export function stepsFrom({ relationships }: Graph, dataset: Dataset): readonly Step[] {
  let steps = stepsByGraph.get(relationships);
  if (!steps) {
    steps = new Map();
    stepsByGraph.set(relationships, steps);
    for (const relationship of relationships.values()) {
      const { from, to, fromColumns } = relationship;
      const fansOut = !keysOf(from).some((key) => covers(fromColumns, key));
      steps.set(from, [
        ...(steps.get(from) ?? []),
        { relationship, forward: true, target: to, fansOut: false },
      ]);
      if (from !== to)
        steps.set(to, [
          ...(steps.get(to) ?? []),
          {
            relationship,
            forward: false,
            target: from,
            fansOut,
            entersBridge: fansOut && isBridge(from, relationships),
          },
        ]);
    }
  }
  return steps.get(dataset) ?? [];
}

/** Its key is made of the columns of two relationships or more, and it records nothing else but dates. */
function isBridge(dataset: Dataset, relationships: Graph['relationships']): boolean {
  const { primaryKey, fields } = dataset;
  if (!primaryKey || fields.size === 0) return false;
  const ends = [...relationships.values()].filter(
    ({ from, fromColumns }) => from === dataset && covers(primaryKey, fromColumns),
  );
  return (
    ends.length > 1 &&
    covers(
      ends.flatMap(({ fromColumns }) => fromColumns),
      primaryKey,
    ) &&
    [...fields.values()].every(
      (field) => takesPeriod(field) || covers(primaryKey, [plainColumnOf(field) ?? '']),
    )
  );
}

/** `climbed`: the path has already gone to a parent. */
function allows(kind: Kind, { forward, fansOut, entersBridge }: Step, climbed: boolean): boolean {
  if (forward || kind === 'forward') return forward;
  if (!fansOut || kind === 'to-one') return !fansOut;
  return !climbed || (kind === 'bridge' && entersBridge === true);
}

/** The datasets whose fields describe the rows of `start`, itself first. */
export function reachableFrom(
  graph: Graph,
  start: Dataset,
  kind: Kind = 'bridge',
  climbed = false,
): Set<Dataset> {
  const reached = new Set([start]);
  for (const hasClimbed of climbed ? [true] : [false, true])
    for (const dataset of reached)
      for (const step of stepsFrom(graph, dataset))
        if (allows(kind, step, hasClimbed) && (hasClimbed || !step.forward)) reached.add(step.target);
  return reached;
}

/** The paths of the plainest kind that take all of `via`. Several mean that the choice is ambiguous. */
export function pathsBetween(
  graph: Graph,
  start: Dataset,
  end: Dataset,
  via: readonly Relationship[],
): Path[] {
  let tried = 0;
  for (const kind of KINDS) {
    const found: Path[] = [];
    const extend = (path: Path, at: Dataset, climbed: boolean): void => {
      if (++tried > MAX_STEPS_TRIED)
        throw new ModelFault(`there are too many ways from ${start.name} to ${end.name} to compare`);
      const takes = (relationship: Relationship): boolean =>
        path.some((step) => step.relationship === relationship);
      if (at === end && via.every(takes)) return void found.push(path);
      if (!reachableFrom(graph, at, kind, climbed).has(end)) return;
      for (const step of stepsFrom(graph, at)) {
        const { relationship, target } = step;
        // A dataset is met twice, as an employee and as their manager, only where that is asked for.
        const isRevisit = target === start || path.some((earlier) => earlier.target === target);
        if (takes(relationship) || (isRevisit && !(step.forward && via.includes(relationship)))) continue;
        if (allows(kind, step, climbed) && found.length < MAX_CHOICES)
          extend([...path, step], target, climbed || step.forward);
      }
    };
    extend([], start, false);
    if (found.length > 0) return found;
  }
  return [];
}

/** For each path, how to name a field so that it is the one taken. */
export function choicesOf(paths: readonly Path[], field: string): string {
  const isShared = ({ relationship }: Step): boolean =>
    paths.every((path) => path.some((step) => step.relationship === relationship));
  return paths
    .map((path) => {
      const own = path.filter((step) => !isShared(step));
      const last = path.at(-1) as Step;
      const dataset = own.includes(last) && last.forward ? [] : [last.target.name];
      const name = [...own.map(({ relationship }) => relationship.name), ...dataset, field].join('.');
      const columns = own.map(
        ({ relationship: { from, fromColumns } }) => `${from.name}.${fromColumns.join('+')}`,
      );
      return `${name} (by ${columns.join(', ')})`;
    })
    .join(' or ');
}
