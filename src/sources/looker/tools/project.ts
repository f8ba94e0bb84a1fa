import type { Call } from '../../../core/call.js';
import type { Rows } from '../../../core/result.js';
import { MAX_REPLY_BYTES } from '../../../net/rest/api.js';
import { flag, name, optional, preset } from '../../../net/rest/parameters.js';
import { path, segmentWithSlashes } from '../../../net/rest/paths.js';
import { documentOf } from '../../../net/rest/results.js';
import type { LookerApi, LookerRequest } from '../api.js';
import { tool } from '../source.js';

// Looker's specification lacks the methods for files' contents, for directories and for generating views.

const project_id = name("The LookML project's ID.");
const file = { project_id, file_path: name('The path within the project, such as views/orders.view.lkml.') };
const fileWithContent = { ...file, file_content: name('The whole text of the file.') };
const directory = { project_id, directory_path: name('The path within the project.') };
const branch = { project_id, branch: name("The branch's name.") };
const file_id = optional('Only the tests in this file.');

const inProject = (args: { project_id: string }, rest: string): string =>
  path`/projects/${args.project_id}` + rest;
const each = (items: unknown[]): unknown[] => items;

/** For a change whose reply has no fixed form. */
const saying =
  (status: string) =>
  async (api: LookerApi, request: LookerRequest, call: Call): Promise<Rows> => {
    await api.send(request, call, (reply) => reply.discard());
    return documentOf({ status }, call);
  };

export const projectTools = [
  tool('looker-dev-mode', {
    description:
      "Enter or leave development mode, in which later calls see the user's own branch. Changing files or branches needs it.",
    parameters: { devMode: flag(true, 'True to enter it, and false to go back to production.') },
    async run({ api, args, call }) {
      const workspace = args.devMode ? 'dev' : 'production';
      await api.enter(workspace, call);
      return documentOf({ workspace_id: workspace }, call);
    },
  }),
  tool('looker-get-projects', {
    description: 'List the LookML projects.',
    parameters: {},
    request: () => ({ path: '/projects', query: { fields: 'id,name' } }),
    items: (projects: { id: string; name: string }[]) =>
      projects.map((project) => ({ project_id: project.id, project_name: project.name })),
  }),
  tool('looker-get-project-files', {
    description: "List a project's files.",
    parameters: { project_id },
    request: (args) => ({
      path: inProject(args, '/files'),
      query: { fields: 'id,path,title,type,extension,editable' },
    }),
    items: each,
  }),
  tool('looker-get-project-file', {
    description: "Read one of a project's files.",
    parameters: file,
    request: (args) => ({ path: inProject(args, '/file/content'), query: { file_path: args.file_path } }),
    answer: async (api, request, call) =>
      documentOf(
        { type: 'text', text: await api.send(request, call, (reply) => reply.text(MAX_REPLY_BYTES)) },
        call,
      ),
  }),
  tool('looker-create-project-file', {
    description: 'Add a file to a project, in development mode.',
    parameters: fileWithContent,
    writes: true,
    mayBeEmpty: ['file_content'],
    onlyAdds: true,
    request: (args) => ({
      path: inProject(args, '/files'),
      body: { path: args.file_path, content: args.file_content },
    }),
    answer: saying('created'),
  }),
  tool('looker-update-project-file', {
    description: "Replace the whole text of a project's file, in development mode.",
    parameters: fileWithContent,
    writes: true,
    mayBeEmpty: ['file_content'],
    request: (args) => ({
      method: 'PUT',
      path: inProject(args, '/files'),
      body: { path: args.file_path, content: args.file_content },
    }),
    answer: saying('updated'),
  }),
  tool('looker-delete-project-file', {
    description: "Delete a project's file, in development mode.",
    parameters: file,
    writes: true,
    request: (args) => ({
      method: 'DELETE',
      path: inProject(args, '/files'),
      query: { file_path: args.file_path },
    }),
    answer: saying('deleted'),
  }),
  tool('looker-get-project-directories', {
    description: "List a project's directories.",
    parameters: { project_id },
    request: (args) => ({ path: inProject(args, '/directories') }),
  }),
  tool('looker-create-project-directory', {
    description: 'Add a directory to a project, in development mode.',
    parameters: directory,
    writes: true,
    onlyAdds: true,
    request: (args) => ({ path: inProject(args, '/directories'), body: { path: args.directory_path } }),
    answer: saying('created'),
  }),
  tool('looker-delete-project-directory', {
    description: "Delete a project's directory, in development mode.",
    parameters: directory,
    writes: true,
    request: (args) => ({
      method: 'DELETE',
      path: inProject(args, '/directories'),
      query: { path: args.directory_path },
    }),
    answer: saying('deleted'),
  }),
  tool('looker-create-view-from-table', {
    description: 'Have Looker write a view file for each of some tables, in development mode.',
    parameters: {
      project_id,
      connection: name("The connection's name."),
      tables: {
        type: 'array',
        description: 'The tables.',
        items: {
          type: 'map',
          fields: {
            schema: name("The table's schema."),
            table_name: name("The table's name."),
            primary_key: optional('The column that identifies a row.'),
            base_view: {
              type: 'boolean',
              required: false,
              description: 'Whether an explore may start from it.',
            },
            columns: {
              type: 'array',
              required: false,
              description: 'Only these columns.',
              items: {
                type: 'map',
                shorthand: 'column_name',
                fields: { column_name: name("The column's name.") },
              },
            },
          },
        },
      },
      folder_name: preset('views', 'The directory for the files.'),
    },
    writes: true,
    request: ({ connection, folder_name, tables, ...args }) => ({
      path: inProject(args, '/generate'),
      query: { connection, folder_name, file_type_for_explores: 'none' },
      body: { tables },
    }),
    answer: saying('started'),
  }),
  tool('looker-validate-project', {
    description: "Check a project's LookML, and list its errors.",
    parameters: { project_id },
    request: (args) => ({ method: 'POST', path: inProject(args, '/validate') }),
    lists: ['errors'],
  }),
  tool('looker-get-lookml-tests', {
    description: "List a project's data tests.",
    parameters: { project_id, file_id },
    request: ({ file_id, ...args }) => ({
      path: inProject(args, '/lookml_tests'),
      query: { file_id: file_id || undefined },
    }),
    items: each,
  }),
  tool('looker-run-lookml-tests', {
    description: "Run a project's data tests, and give each one's outcome.",
    parameters: {
      project_id,
      file_id,
      test: optional('Only this test.'),
      model: optional("Only this model's tests."),
    },
    request: ({ file_id, test, model, ...args }) => ({
      path: inProject(args, '/lookml_tests/run'),
      query: { file_id: file_id || undefined, test: test || undefined, model: model || undefined },
    }),
    items: each,
  }),
  tool('looker-list-git-branches', {
    description: "List a project's Git branches.",
    parameters: { project_id },
    request: (args) => ({ path: inProject(args, '/git_branches') }),
    items: each,
  }),
  tool('looker-get-git-branch', {
    description: 'Show the Git branch that a project has checked out.',
    parameters: { project_id },
    request: (args) => ({ path: inProject(args, '/git_branch') }),
  }),
  tool('looker-create-git-branch', {
    description: 'Make a Git branch and check it out, in development mode.',
    parameters: {
      ...branch,
      ref: preset('', 'The branch, tag or commit to start from; the current commit if empty.'),
    },
    writes: true,
    onlyAdds: true,
    request: (args) => ({
      path: inProject(args, '/git_branch'),
      body: { name: args.branch, ref: args.ref || undefined },
    }),
  }),
  tool('looker-switch-git-branch', {
    description: 'Check out a Git branch, in development mode.',
    parameters: {
      ...branch,
      ref: preset(
        '',
        'Leave it empty to switch. Otherwise the branch is reset to this and force-pushed, which loses later commits.',
      ),
    },
    writes: true,
    request: (args) => ({
      method: 'PUT',
      path: inProject(args, '/git_branch'),
      body: { name: args.branch, ref: args.ref || undefined },
    }),
  }),
  tool('looker-delete-git-branch', {
    description: 'Delete a Git branch, in development mode.',
    parameters: branch,
    writes: true,
    request: (args) => ({
      method: 'DELETE',
      path: inProject(args, `/git_branch/${segmentWithSlashes(args.branch)}`),
    }),
    answer: saying('deleted'),
  }),
];
