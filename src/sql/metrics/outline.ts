import {
  covers,
  type Dataset,
  type Field,
  type Metric,
  namesIn,
  plainColumnOf,
  type SemanticModel,
  takesPeriod,
} from './model.js';
import { reachableFrom, stepsFrom } from './paths.js';

/** What a person or an agent can choose from, as plain JSON. */
export interface ModelOutline {
  readonly name: string;
  readonly description: string | undefined;
  readonly metrics: readonly {
    readonly name: string;
    readonly description: string | undefined;
    readonly definition: string;
    /** Why it cannot be computed. */
    readonly disabled: string | undefined;
    /** Those by whose fields it can be grouped and filtered. */
    readonly datasets: readonly string[];
  }[];
  readonly fields: readonly {
    /** `orders.placed_on` */
    readonly name: string;
    readonly dataset: string;
    readonly description: string | undefined;
    /** Whether it takes a period, such as `:month`. */
    readonly isTime: boolean;
  }[];
}

/** Whether a field is only a key, by which people seldom group. */
export function isKeyField(field: Field, dataset: Dataset, model: SemanticModel): boolean {
  const foreign = stepsFrom(model, dataset).flatMap(({ forward, relationship }) =>
    forward ? relationship.fromColumns : [],
  );
  return (
    !takesPeriod(field) && covers([...(dataset.primaryKey ?? []), ...foreign], [plainColumnOf(field) ?? ''])
  );
}

/** The names of the datasets that each of a metric's aggregates can reach. */
export function datasetsFor({ expression }: Metric, model: SemanticModel): string[] {
  const grains = new Set(namesIn(expression).map(({ grain }) => grain));
  const [first = [], ...others] = [...grains].map((grain) => reachableFrom(model, grain));
  return [...first]
    .filter((dataset) => others.every((reached) => reached.has(dataset)))
    .map(({ name }) => name);
}

export function outlineOf(model: SemanticModel): ModelOutline {
  return {
    name: model.name,
    description: model.description,
    metrics: [...model.metrics.values()].map((metric) => {
      const { name, description, definition, disabled } = metric;
      return { name, description, definition, disabled, datasets: datasetsFor(metric, model) };
    }),
    fields: [...model.datasets.values()].flatMap(({ name: dataset, fields }) =>
      [...fields.values()]
        .filter(({ disabled }) => !disabled)
        .map((field) => ({
          name: `${dataset}.${field.name}`,
          dataset,
          description: field.description,
          isTime: takesPeriod(field),
        })),
    ),
  };
}
