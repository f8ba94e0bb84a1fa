import { resolve } from 'node:path';
import * as v from 'valibot';
import { described, text } from '../../../core/fields.js';
import { defineConfiguredTool } from '../../../core/tool.js';

export const tools = [
  defineConfiguredTool({
    type: 'dataform-compile-local',
    summary: "Compiles a Dataform project with the dataform command, which runs the project's JavaScript.",
    description: 'Compile a local Dataform project, and return its graph of actions or its errors.',
    needs: undefined,
    config: {
      allowedDirectories: described(
        v.optional(v.array(text()), []),
        'The folders in which a project may be.',
      ),
    },
    create({ allowedDirectories }, context) {
      if (allowedDirectories.length === 0)
        context.warn('it compiles nothing until allowedDirectories names a folder');
      const roots = allowedDirectories.map((folder) => resolve(context.directory, folder));
      return {
        parameters: [{ name: 'project_dir', type: 'string', description: "The project's folder." }],
        writes: 'never',
        defaults: { queryTimeout: 300_000, fenceResults: true },
        run: async ({ args, call }) =>
          (await import('./compile.js')).compile(args.project_dir as string, roots, call),
      };
    },
  }),
];
