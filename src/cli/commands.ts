import type { Command } from 'commander';

export type CommandEntry = readonly [name: string, load: () => Promise<{ register(program: Command): void }>];

export const COMMANDS: readonly CommandEntry[] = [
  ['invoke', () => import('./invoke.js')],
  ['check', () => import('./check.js')],
  ['demo', () => import('./demo.js')],
];
