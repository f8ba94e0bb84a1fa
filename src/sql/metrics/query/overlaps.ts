import type { Warning } from '../../../core/warning.js';
import { memoized } from '../../../util/memoized.js';
import { listed } from '../../schema/text.js';
import {
  type Aggregate,
  type Dataset,
  type FieldReference,
  type Metric,
  ModelFault,
  namesIn,
  type SemanticModel,
} from '../model.js';
import { pathsBetween } from '../paths.js';
import type { MetricRequest } from './request.js';

const nameOf = ({ dataset, name }: FieldReference): string => `${dataset.name}.${name}`;

/**
 * Judges the fields of which one row has several values, as an order has several products. The row then counts
 * whole under each. That is what a count or a ratio to the finer rows means, but a sum would be taken for a share.
 */
export function overlapWarnings(
  { metrics, dimensions, where = [] }: MetricRequest,
  model: SemanticModel,
): Warning[] {
  const fansOut = ({ grain }: Aggregate, { dataset, via }: FieldReference): boolean | undefined =>
    pathsBetween(model, grain, dataset, via)[0]?.some((step) => step.fansOut);
  // A film's revenue does belong whole to each of its categories.
  const hasParts = (
    { grain }: Pick<Aggregate, 'grain'>,
    { dataset, via }: FieldReference,
  ): boolean | undefined =>
    pathsBetween(model, grain, dataset, via)[0]?.some((step) => step.fansOut && !step.entersBridge);
  const unsplitSum = ({ expression }: Metric, field: FieldReference): Aggregate | undefined => {
    const aggregates = namesIn(expression);
    return aggregates.every((each) => hasParts(each, field))
      ? aggregates.find(({ kind }) => kind === 'sum')
      : undefined;
  };
  const alternatives = (field: FieldReference): string => {
    const fits = memoized((grain: Dataset) => hasParts({ grain }, field) === false);
    const fitting = [...model.metrics.values()].filter(
      ({ expression, disabled }) => !disabled && namesIn(expression).every(({ grain }) => fits(grain)),
    );
    const sums = fitting.filter(({ expression }) => namesIn(expression).some(({ kind }) => kind === 'sum'));
    const names = (sums.length > 0 ? sums : fitting).map(({ name }) => name);
    return names.length > 0 ? ` Metrics that can be split by it: ${listed(names, 10)}.` : '';
  };

  return metrics.flatMap((metric) => {
    const warnings: Warning[] = [];
    for (const { field } of dimensions) {
      const sum = unsplitSum(metric, field);
      if (sum)
        throw new ModelFault(
          `${metric.name} cannot be split by ${nameOf(field)}: it adds up whole rows of ${sum.grain.name}, and one can have several values of that.${alternatives(field)}`,
        );
      const aggregates = namesIn(metric.expression);
      if (!aggregates.every((each) => fansOut(each, field))) continue;
      const message = `A row of ${aggregates[0]?.grain.name} can have several values of ${nameOf(field)}, and ${metric.name} takes it once under each. For all rows together, ask again without that dimension.`;
      warnings.push({ code: 'overlapping-groups', message });
    }
    for (const field of namesIn(where)) {
      const sum = unsplitSum(metric, field);
      if (!sum) continue;
      const message = `${metric.name} adds up the whole of each row of ${sum.grain.name} that has any matching ${nameOf(field)}, not only the matching part.${alternatives(field)}`;
      return [...warnings, { code: 'whole-rows', message }];
    }
    return warnings;
  });
}
