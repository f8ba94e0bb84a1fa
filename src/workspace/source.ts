import { capability, defineSource } from '../core/source.js';
import { workspaceFields } from './config.js';
import { Workspace } from './workspace.js';

export const WORKSPACE = capability<Workspace>('workspace');

export const workspace = defineSource({
  type: 'workspace',
  singleProcess: true,
  summary: 'Directories on this machine, and the person who works at it.',
  testedOn: 'Linux file systems, shells and Chromium. The macOS and Windows commands have not been run.',
  readOnlyBy: 'Tools that change files or start programs are refused.',
  provides: [WORKSPACE],
  config: workspaceFields,
  check({ deny, protect }, report) {
    for (const [field, globs] of Object.entries({ deny, protect }))
      if (globs.some((glob) => /[\\/]/.test(glob)))
        report.error('a glob here is for one name, and cannot hold a slash', field);
  },
  open: (config, context) => Workspace.open(config, context),
});
