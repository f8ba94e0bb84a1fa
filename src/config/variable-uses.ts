import { type ConfigFile, Problems } from './problems.js';
import { REFERENCE } from './variables.js';
import { parseYaml, type YamlNode } from './yaml-tree.js';

/** A `${NAME}` or `${NAME:default}` that a config reads. */
export interface VariableUse {
  readonly name: string;
  readonly hasDefault: boolean;
  /** The field whose value begins with it, if any. */
  readonly field: string | undefined;
}

/** The parser decides what is a comment, so a `#` in a string or a statement hides nothing. */
export function variableUses(files: readonly ConfigFile[]): VariableUse[] {
  return files.flatMap((file) => parseYaml(file, {}, new Problems())).flatMap((root) => usesIn(root));
}

function usesIn(node: YamlNode, field?: string): VariableUse[] {
  if (node.kind === 'list') return node.items.flatMap((item) => usesIn(item));
  if (node.kind === 'map')
    return [...node.entries].flatMap(([name, { key, value }]) => [...usesIn(key), ...usesIn(value, name)]);
  if (!node.variable) return [];
  return [...node.file.text.slice(node.offset, node.end).matchAll(REFERENCE)].map(
    ({ 1: name = '', 2: fallback, index }) => ({
      name,
      hasDefault: fallback !== undefined,
      field: index === 0 ? field : undefined,
    }),
  );
}
