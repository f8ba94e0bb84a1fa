import { capability, defineSource } from '../core/source.js';
import { workspaceFields } from './config.js';
import { Workspace } from './workspace.js';

export const WORKSPACE = capability<Workspace>('workspace');

export const workspace = defineSource({
  type: 'workspace',
  summary: 'Directories on this machine, and the person who works at it.',
  testedOn: 'Linux file systems, shells and Chromium. The macOS and Windows commands have not been run.',
  readOnlyBy: 'Tools that change files or start programs are refused.',
  provides: [WORKSPACE],
  config: workspaceFields,
  open: (config, context) => Workspace.open(config, context),
});
