import type { ConfigFile } from '../config/problems.js';
import { variableUses } from '../config/variable-uses.js';

/** The variables without a default, each with a value that its field admits, for commands that connect to nothing. */
export function requiredVariables(files: readonly ConfigFile[]): Record<string, string> {
  const uses = variableUses(files).filter(({ hasDefault }) => !hasDefault);
  const usesBolt = files.some(({ text }) => /neo4j|arcadedb/.test(text));
  const standIn = (field: string, name: string): string => {
    if (/port$|^max/i.test(field)) return '1';
    if (/timeout$/i.test(field)) return '1s';
    if (field === 'uri') return `${usesBolt && !/mongo/i.test(name) ? 'bolt' : 'mongodb'}://unset.invalid`;
    return /url$|endpoint$|Server$/i.test(field) ? 'https://unset.invalid' : `\${${name}}`;
  };
  return Object.fromEntries(uses.map(({ name, field = '' }) => [name, standIn(field, name)]));
}
