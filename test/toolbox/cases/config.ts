import { call, command, differs, rpc } from '../requests.js';

const SOURCE = 'kind: source\nname: db\ntype: sqlite\ndatabase: ":memory:"\n---\n';
const tool = (name, statement = 'SELECT 1 AS v', rest = '') =>
  `kind: tool\nname: ${name}\ntype: sqlite-sql\nsource: db\ndescription: A tool.\nstatement: ${statement}\n${rest}---\n`;
const variable = (text) => `$\{${text}}`;

const FAULTS = {
  field: tool('t', undefined, 'colour: red\n'),
  type: tool('t').replace('sqlite-sql', 'sqlite-nothing'),
  kind: `${tool('t')}kind: nothing\nname: n\n`,
  source: tool('t').replace('source: db', 'source: nothing'),
  description: tool('t').replace('description: A tool.\n', ''),
  repeat: tool('t') + tool('t'),
  name: tool('t') + tool('a b'),
  member: `${tool('t')}kind: toolset\nname: s\ntools: [nothing]\n`,
  variable: tool('t', variable('SLUICE_TEST_UNSET')),
  syntax: `${tool('t')}a: [\n`,
  parameter: tool('t', undefined, 'parameters: [{ name: p, type: date, description: A day. }]\n'),
};
const invoking = (...flags) => command('invoke', 't', ...flags);

export const configCases = {
  'both formats, with variables': {
    config:
      SOURCE +
      tool('set', `SELECT '${variable('WORD')}' AS v`) +
      tool('unset', `SELECT '${variable('SLUICE_TEST_UNSET:a:b')}' AS v # ${variable('IN_A_COMMENT')}`) +
      tool('empty', `SELECT 'x${variable('EMPTY:fallback')}' AS v`) +
      tool('cut', `SELECT 1 AS ${variable('NAME')}`) +
      `tools:\n  nested:\n    kind: sqlite-sql\n    source: db\n    description: >\n      Two\n      lines.\n` +
      `    statement: |\n      SELECT '#${variable('WORD')}' AS v\ntoolsets:\n  set: [nested]\n`,
    env: { WORD: 'hello', EMPTY: '', NAME: '"a #b"' },
    args: [],
    requests: [
      rpc('tools/list'),
      rpc('tools/list', {}, { path: '/mcp/set' }),
      ...['set', 'unset', 'empty', 'nested'].map((name) => call(name)),
      differs('Variables', call('cut'), 'a #b'),
    ],
  },
  'several files': {
    files: {
      'configs/a.yaml': SOURCE + tool('t'),
      'configs/b.yml': SOURCE + tool('u'),
      'configs/deeper/c.yaml': SOURCE + tool('t', 'SELECT 2 AS v'),
      'unknown.yaml': SOURCE + tool('t') + tool('u').replace('sqlite-sql', 'nothing'),
      'tools.yaml': SOURCE + tool('t'),
    },
    args: ['--config-folder', 'configs'],
    requests: [
      rpc('tools/list'),
      invoking('--configs', 'configs/a.yaml,configs/b.yml'),
      invoking('--configs', 'configs/a.yaml', '--configs', 'configs/deeper/c.yaml'),
      invoking('--config', 'configs/a.yaml', '--config-folder', 'configs'),
      invoking('--config', 'missing.yaml'),
      invoking('--config', 'configs/a.yaml', '--log-level', 'ERROR', '--logging-format', 'JSON'),
      invoking('--config', 'configs/a.yaml', '--log-level', 'loud'),
      invoking('--prebuilt', 'nothing'),
      invoking('--no-such-flag'),
      command('--config', 'unknown.yaml', '--stdio', '--ignore-unknown-tools'),
      command('--config', 'unknown.yaml', '--stdio'),
      differs('Default config', invoking(), /^$/),
      differs('Logs', invoking('--tools-file', 'tools.yaml'), /^\[/),
      differs('Name', command('--version'), 'sluice version'),
    ],
  },
  'faulty configs': {
    files: Object.fromEntries(Object.entries(FAULTS).map(([name, text]) => [`${name}.yaml`, SOURCE + text])),
    requests: Object.keys(FAULTS).map((name) => invoking('--config', `${name}.yaml`)),
  },
};
