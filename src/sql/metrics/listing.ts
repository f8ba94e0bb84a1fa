import { listed, oneLine } from '../schema/text.js';
import { type Dataset, type SemanticModel, takesPeriod } from './model.js';
import { isKeyField } from './outline.js';

/** How much is said of each part, from the most to the least. */
const LEVELS = [
  { description: 200, instructions: 500, keys: true, fields: 100, metrics: 100 },
  { description: 120, instructions: 300, keys: false, fields: 100, metrics: 100 },
  { description: 60, instructions: 200, keys: false, fields: 12, metrics: 100 },
  { description: 0, instructions: 200, keys: false, fields: 8, metrics: 100 },
  ...[100, 50, 20, 5].map((metrics) => ({
    description: 0,
    instructions: 100,
    keys: false,
    fields: 0,
    metrics,
  })),
];

/** What a model offers, as fully as fits in so many bytes. */
export function listModel(model: SemanticModel, maxBytes: number): string {
  const more = 'Search the schema for metrics and fields, with their definitions.';
  for (const level of LEVELS) {
    const lines = level.description < 120 ? [more] : [];
    const own = linesWithin(linesAt(level, model), maxBytes - (lines.length > 0 ? more.length + 1 : 0));
    if (own) return [...own, ...lines].join('\n');
  }
  return `There are ${model.metrics.size} metrics. ${more}`;
}

/** Undefined once they pass the limit. The rest are never made, since each policy lists the model anew. */
function linesWithin(lines: Iterable<string>, maxBytes: number): string[] | undefined {
  const kept: string[] = [];
  let bytes = -1;
  for (const line of lines) {
    bytes += Buffer.byteLength(line) + 1;
    if (bytes > maxBytes) return undefined;
    kept.push(line);
  }
  return kept;
}

function* linesAt(level: (typeof LEVELS)[number], model: SemanticModel): Iterable<string> {
  const metrics = [...model.metrics.values()].filter(({ disabled }) => !disabled);
  const fieldsOf = (dataset: Dataset): string[] =>
    [...dataset.fields.values()]
      .filter((field) => !field.disabled && (level.keys || !isKeyField(field, dataset, model)))
      .sort((a, b) => Number(takesPeriod(b)) - Number(takesPeriod(a)))
      .map((field) => field.name + (takesPeriod(field) ? ' (date)' : ''));
  const names = (items: readonly { name: string }[], most: number): string =>
    listed(
      items.map(({ name }) => name),
      most,
    );

  if (model.instructions) yield oneLine(model.instructions, level.instructions);
  if (level.description === 0) yield `Metrics: ${names(metrics, level.metrics)}`;
  else {
    yield 'Metrics:';
    for (const { name, description, definition } of metrics)
      yield `- ${name}: ${oneLine(description || definition, level.description)}`;
  }
  if (level.fields === 0) return yield `Datasets: ${names([...model.datasets.values()], 20)}`;
  yield 'Fields, by dataset:';
  for (const dataset of model.datasets.values()) {
    const fields = dataset.fields.size === 0 ? ['its columns'] : fieldsOf(dataset);
    if (fields.length > 0) yield `- ${dataset.name}: ${listed(fields, level.fields)}`;
  }
  // No error would ever name these, since the path that does without them is not ambiguous.
  for (const { name, from, to, fromColumns } of model.relationships.values())
    if (from === to) yield `- ${name}: as ${to.name}, for the row that its ${fromColumns.join(', ')} names`;
}
