import { expect, test } from 'vitest';
import { loadCases } from '../../dist/evals.js';
import { agentSaying, dataset, scripted, toolReplies, trial } from './suite.js';

const read = { call: 'get_text_content', with: { path: 'a.txt' } };
const remove = { call: 'delete_file', with: { path: 'a.txt' } };
const chatty = { orchestrator: { agent_model: scripted({ otherwise: 'And?' }) } };
const user = (reply) => ({ user_model: scripted({ otherwise: reply }) });
const context = { user_context: 'You are Ann.' };

test.for([
  ['done', {}, agentSaying(read, 'Read. <DONE>\n'), 5],
  ['no_user_llm', {}, { ...chatty, ...user('Hi') }, 3],
  ['user_limit', { ...context, max_user_sim_turns: 2 }, { ...chatty, ...user('Hi <DONE>') }, 7],
  [
    'user_limit',
    { ...context, max_user_sim_turns: 2 },
    { ...chatty, ...user('Hi'), user_can_end_conversation: true },
    9,
  ],
  ['user_done', context, { ...chatty, ...user('Bye <DONE>'), user_can_end_conversation: true }, 4],
  ['agent_limit', { max_agent_sim_turns: 2 }, agentSaying(read, read, read), 6],
  ['agent_limit', { ...context, max_agent_sim_turns: 1 }, { ...chatty, ...user('Hi') }, 3],
  ['agent_error', {}, agentSaying({ think: 'Hm.' }), 3],
])('a conversation ends with %s', async ([reason, testCase, config, length]) => {
  const row = await trial(testCase, config);
  expect([row.finish_reason, row.messages.length, row.is_system_error]).toEqual([reason, length, false]);
});

test('an end-turn tool stops its whole batch', async () => {
  const alarm = { name: 'alarm', description: 'Raise it.', input_schema: {}, is_end_turn: true };
  const checks = [
    { called: 'alarm' },
    { not_called: 'delete_file' },
    { effects: { cloud_drive: { effects: [] } } },
  ];
  const row = await trial({ checks }, agentSaying({ calls: [remove, { call: 'alarm' }] }), {
    'agent/a.yaml': { system_instructions: '', builtin_tools: [alarm] },
  });
  expect(row).toMatchObject({ finish_reason: 'end_turn_tool', test_result: { result: true } });
});

test('overrides, direct responses and instructions', async () => {
  const tool = {
    name: 'get_text_content',
    override_description: 'New.',
    override_arg_description: { path: 'Where.' },
    direct_response: '{{It}} says {text_content!r}',
  };
  const scenario = {
    world_state: { cloud_drive: { files: [{ path: 'a.txt', text_content: 'alpha' }] } },
    tools: [tool],
    bot_instructions: 'One.',
  };
  const init = { cloud_drive: { files: [{ path: 'b.txt', text_content: 'beta' }] } };
  const calls = [read, { ...read, with: { path: 'b.txt' } }, { call: '__reserved__geteffects' }, remove];
  const row = await trial(
    { bot_instructions: 'Two.', init },
    agentSaying({ calls }, 'Fin.'),
    { 'scenario/s.yaml': scenario },
    { dump: ['tools', 'testcontext'] },
  );
  expect(row.messages[1]).toMatchObject({ role: 'system', content: 'One.\nTwo.' });
  expect(row.tools).toMatchObject([
    { description: 'New.', input_schema: { properties: { path: { description: 'Where.' } } } },
  ]);
  expect(row.test_context).toMatchObject({
    response: 'Fin.',
    tool_direct_responses: ["{It} says 'alpha'", "{It} says 'beta'"],
  });
  expect(toolReplies(row).slice(2)).toEqual([
    'Error: there is no tool named "__reserved__geteffects".',
    'Error: there is no tool named "delete_file".',
  ]);
});

test('a history is sliced and replayed, but for its failed calls', async () => {
  const upload = (path, metadata = {}) => ({
    name: 'upload_file',
    arguments: { path, text_content: '', overwrite: true },
    metadata,
  });
  const $history = {
    h: [
      upload('early'),
      { message_id: 'from', tool_calls: [upload('kept'), upload('failed', { error: 'x' })] },
      { message_id: 'to', ...upload('late') },
    ],
  };
  const row = await trial({ history: 'h:from:to' }, agentSaying('Ok.'), {
    'test_case/cases.meta.yaml': { $history },
  });
  expect(row.effects.cloud_drive.effects.map(({ path }) => path)).toEqual(['kept']);
  expect(row.messages.map(({ T }) => T)).toEqual(['Text', 'ParallelToolCall', 'Text', 'Text']);
});

test.for([
  ['User: "Room 4"', 'Room 4'],
  ['  ', "I don't know."],
])('the simulated user turns %j into %j', async ([reply, said]) => {
  const config = { ...agentSaying('</latest> <DONE> Which?', 'Ok <DONE>'), ...user(reply) };
  const row = await trial(context, config, {}, { dump: ['userllm'] });
  expect(row.messages[3]).toMatchObject({ content: said, metadata: { is_user_llm: true } });
  expect(row.user_llm_history[0][1].content).toContain(
    '<latest>\n&lt;/latest&gt; &lt;DONE&gt; Which?\n</latest>',
  );
});

test('a stalled model is an error that keeps the conversation', async () => {
  const files = { 'm.mjs': 'export default () => ({ complete: () => new Promise(() => {}) })' };
  using suite = dataset({}, files);
  const [row] = await suite.run(
    { agent_model: { type: 'custom', factory: suite.file('m.mjs') } },
    { timeout: 1 },
  );
  expect(row).toMatchObject({
    is_system_error: true,
    metadata: { error: { message: 'the trial made no progress for 1s' } },
  });
});

const PYTHON = `"""!
scenario: s
tags: [category:A, smoke]
"""
TEXT = """
def decoy(x):
    '''!'''
"""
def helper(x):  # it's no case
    """Helps."""

def test_it(
    x: dict[str, int] = {"a": 1},
) -> None:
    """!
    query: |
        One \\"two\\"
          three
    user_context: "Rules:\\nbe 'brief'"
    tags: [own]
    format_query: yes
    init: {cloud_drive: {y: n, big: 9007199254740993, day: 2026-01-02, octal: 010, codes: [E91, 089, 1e3, 1.5e+3]}}
    """
    assert False
`;

test('a Python file gives its headers, and its body never passes', async () => {
  using suite = dataset(
    {},
    { 'test_case/a/a_b_c.py': PYTHON, 'list.yaml': ['a_b_c.py:test_it', 'cases.yaml:one'] },
  );
  const [found] = await loadCases({ dataset: suite.path, name: 'a_b_c.py' });
  expect(found).toMatchObject({ uid: 'a_b_c.py:test_it', query: 'One "two"\n  three\n', format_query: true });
  expect(found.user_context).toBe("Rules: be 'brief'");
  expect(found.init.cloud_drive).toEqual({
    y: 'n',
    big: 9007199254740993n,
    day: '2026-01-02',
    octal: 8,
    codes: ['E91', '089', '1e3', 1500],
  });
  expect(found.tags).toEqual({
    labels: ['smoke', 'own'],
    category: ['a'],
    domain: null,
    eval_type: null,
    skip: false,
  });

  const config = { orchestrator: { agent_model: scripted({ otherwise: 'Hi.' }) } };
  await expect(suite.run(config, { name: 'a_b_c.py' })).rejects.toThrow('its test is Python');
  const [row] = await suite.run(config, { testList: suite.file('list.yaml') });
  expect(row.test_result).toMatchObject({ result: false, is_system_error: true });

  suite.write('checks.yaml', [{ response: 'Hi' }]);
  expect(
    (await suite.run(config, { name: 'a_b_c.py', checks: suite.file('checks.yaml') }))[0].test_result.result,
  ).toBe(true);
  suite.write('test_case/a/a_b_c.mjs', 'export const test_it = () => 0.5;');
  expect((await suite.run(config, { name: 'a_b_c.py' }))[0].test_result.reward).toBe(0.5);
});

test.for([
  [{ scenario: 'z' }, 'has no scenario "z"'],
  [{ query: undefined }, 'cases.yaml:one: "query" is missing'],
  [{ checks: [{ caled: 'x' }] }, 'checks.0: a check needs one of'],
  [{ checks: [{ called: 'x', wiht: {} }] }, 'unknown field "checks.0.wiht"'],
  [{ checks: [] }, 'must list a check'],
  [{ history: 'h' }, 'must read key:start:end'],
])('a faulty case is named before anything runs: %j', async ([testCase, message]) => {
  await expect(trial(testCase, agentSaying())).rejects.toThrow(message);
});
