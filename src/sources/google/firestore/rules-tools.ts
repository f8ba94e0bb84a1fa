import { defineTool } from '../../../core/tool.js';
import { path } from '../paths.js';
import { documentOf } from '../results.js';
import { FIRESTORE } from './source.js';

const service = 'firebaserules';

export const rulesTools = [
  defineTool({
    type: 'firestore-get-rules',
    description: 'Get the security rules that are in force.',
    needs: FIRESTORE,
    writes: 'never',
    async run({ source: { api, project, database }, call }) {
      const release =
        path`/v1/projects/${project}/releases/cloud.firestore` +
        (database === '(default)' ? '' : path`/${database}`);
      const { rulesetName } = await api.json<{ rulesetName: string }>({ service, path: release }, call);
      return documentOf(await api.json({ service, path: `/v1/${rulesetName}` }, call), call);
    },
  }),
  defineTool({
    type: 'firestore-validate-rules',
    description: 'Check the text of security rules, without putting them in force.',
    needs: FIRESTORE,
    parameters: { source: { type: 'string', description: 'The text of the rules.' } },
    writes: 'never',
    async run({ source: { api, project }, args, call }) {
      const body = { source: { files: [{ name: 'firestore.rules', content: args.source }] } };
      const { issues = [] } = await api.json<{ issues?: { severity: string }[] }>(
        { service, path: path`/v1/projects/${project}:test`, body },
        call,
      );
      const valid = issues.every(({ severity }) => severity !== 'ERROR');
      return documentOf({ valid, issueCount: issues.length, rawIssues: issues }, call);
    },
  }),
];
