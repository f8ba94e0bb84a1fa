import type { Command } from 'commander';

export type CommandEntry = readonly [name: string, load: () => Promise<{ register(program: Command): void }>];

export const COMMANDS: readonly CommandEntry[] = [
  ['invoke', () => import('./invoke.js')],
  ['check', () => import('./check.js')],
  ['demo', () => import('./demo.js')],
  ['init', () => import('./init.js')],
  ['doctor', () => import('./doctor.js')],
  ['connect', () => import('./connect.js')],
  ['audit', () => import('./audit.js')],
  ['eval', () => import('./eval.js')],
  ['migrate', () => import('./migrate.js')],
  ['skills-generate', () => import('./skills-generate.js')],
  ['types', () => import('./types.js')],
  ['completion', () => import('./completion.js')],
];
