import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { startIssuer } from '../support/issuer.js';
import { redisProgram, startRedis } from '../support/servers/redis.js';
import { startSqlite } from '../support/servers/sqlite.js';
import { configOf, parameter, rowTexts, runSluice, startSluice, textOf } from '../support/sluice.js';
import { stateless } from '../support/stateless.js';
import { approvalsPage, auditRecords, codeOf, operatorOf, pageOf, pagesIn, SETUP, visit } from './fixture.js';

const DELETE = { sql: "DELETE FROM bins WHERE label = 'bolts'" };
const approvers = { authService: 'staff', claim: 'groups', value: 'dba' };

let database, issuer, webhook, config, app, operator;
const posted = [];
const left = async () => (await database.query('SELECT id FROM bins')).length;
const signedIn = async (claims) => ({ staff_token: await issuer.sign(claims) });

beforeAll(async () => {
  database = startSqlite();
  issuer = await startIssuer();
  webhook = createServer(async (request, response) => response.end(void posted.push(await json(request))));
  await once(webhook.listen(0, '127.0.0.1'), 'listening');
  const tools = {
    ask: { kind: 'sqlite-execute-sql', writeMode: 'confirm' },
    remove: {
      kind: 'sqlite-sql',
      statement: 'DELETE FROM bins WHERE label = ?',
      parameters: [parameter('label')],
      approvers,
      approvalWebhook: `http://127.0.0.1:${webhook.address().port}/hook`,
    },
  };
  config = configOf(database.source, tools, { authServices: { staff: issuer.service } });
  app = await startSluice(config, { args: ['--ui'] });
  operator = approvalsPage(app, operatorOf(app));
});
beforeEach(() => database.query(SETUP));
afterAll(async () => {
  await app.stop();
  webhook.close();
  await Promise.all([issuer.stop(), database.stop()]);
});

test("is decided with the operator's token, for that caller alone", async () => {
  const [ada, bo] = [await signedIn({ sub: 'ada' }), await signedIn({ sub: 'bo', groups: ['dba'] })];
  const call = (headers) => app.result('ask', DELETE, { headers });
  const answer = await call(ada);
  expect(textOf(answer)).toContain(`${app.url}/ui/approvals`);
  expect(JSON.stringify(answer)).not.toContain(Object.values(operatorOf(app))[0]);
  expect(pagesIn(app.output())).toEqual([]);
  const [{ id, ...shown }] = await operator.list();
  expect(shown).toMatchObject({
    tool: 'ask',
    caller: 'staff:ada',
    details: expect.stringContaining(DELETE.sql),
  });

  expect((await approvalsPage(app, {}).get()).status).toBe(401);
  expect(await approvalsPage(app, bo).list()).toEqual([]);
  for (const [headers, status] of [
    [{}, 401],
    [ada, 403],
    [bo, 403],
  ])
    expect(await approvalsPage(app, headers).decide(id, true)).toBe(status);
  expect([await operator.decide(id, true), await operator.decide(id, false)]).toEqual([200, 409]);

  expect(codeOf(await call(bo))).toBe('approval-pending');
  expect(rowTexts(await call(ada))).toEqual(['{"rowsAffected":1}']);
  await operator.decide((await operator.list())[0].id, false);
  expect(codeOf(await call(bo))).toBe('approval-declined');
});

test('needs a second person where the tool has approvers, and tells the webhook', async () => {
  const ada = await signedIn({ sub: 'ada', email: 'ada@example.com', groups: ['dba'] });
  const client = await app.connect({
    headers: ada,
    elicit: () => ({ action: 'accept', content: { approve: true } }),
  });
  const call = () => client.callTool({ name: 'remove', arguments: { label: 'bolts' } });
  await expect(app.call('remove', { label: 'bolts' })).rejects.toThrow(
    'says who is calling, such as one of "staff"',
  );
  expect(codeOf(await call())).toBe('approval-pending');
  expect(codeOf(await call())).toBe('approval-pending');

  const [{ id, whyNot }] = await approvalsPage(app, ada).list();
  expect(whyNot).toContain('a second person');
  await expect
    .poll(() => posted)
    .toMatchObject([{ tool: 'remove', url: `${app.url}/ui/approvals?id=${id}` }]);
  expect(JSON.stringify(posted)).not.toContain('bolts');
  const others = [
    ada,
    { ...ada, ...operatorOf(app) },
    operatorOf(app),
    await signedIn({ sub: 'ada-2', email: 'Ada@example.com', groups: ['dba'] }),
    await signedIn({ sub: 'cy', groups: ['sales'] }),
    await signedIn({ groups: ['dba'] }),
  ];
  for (const headers of others) expect(await approvalsPage(app, headers).decide(id, true)).toBe(403);
  expect(await left()).toBe(3);

  expect(await approvalsPage(app, await signedIn({ sub: 'bo', groups: ['dba'] })).decide(id, true)).toBe(200);
  expect(rowTexts(await call())).toEqual(['{"rowsAffected":1}']);
  await expect
    .poll(() => auditRecords(app).findLast(({ event }) => event === 'call'))
    .toMatchObject({ caller: 'staff:ada', approvedBy: 'staff:bo' });
});

test("is a task for the official client, which says where to decide and needs the caller's token", async () => {
  const headers = await signedIn({ sub: 'ada' });
  const tasks = new TasksClientExtension();
  const client = new Client(
    { name: 'test', version: '1' },
    { extensions: [tasks], versionNegotiation: { mode: 'auto' } },
  );
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`${app.url}/mcp`), { requestInit: { headers } }),
  );
  onTestFinished(() => client.close());
  const { task } = await tasks.callTool({ name: 'remove', arguments: { label: 'bolts' } });
  expect(task.statusMessage).toContain(`${app.url}/ui/approvals`);

  Object.assign(headers, await signedIn({ sub: 'ada', exp: 1 }));
  await expect(tasks.get(task.taskId)).rejects.toThrow('this request has no valid token');
  Object.assign(headers, await signedIn({ sub: 'ada' }));
  await approvalsPage(app, await signedIn({ sub: 'bo', groups: ['dba'] })).decide(task.taskId, true);
  expect(rowTexts((await tasks.waitFor(task.taskId)).result)).toEqual(['{"rowsAffected":1}']);
});

test('reports a mistake in these settings', async () => {
  const tools = {
    a: { kind: 'sqlite-sql', statement: 'SELECT 1', approvers: { ...approvers, authService: 'staf' } },
    b: { kind: 'sqlite-sql', statement: 'SELECT 1', approvalWebhook: 'example.com/hook' },
    c: { kind: 'sqlite-sql', statement: 'SELECT 1', confirm: 'Run {{.id?' },
    d: { kind: 'sqlite-sql', statement: 'SELECT 1', confirm: 'no' },
  };
  const files = { 'tools.yaml': configOf(database.source, tools, { authServices: config.authServices }) };
  const { status, stdout, stderr } = await runSluice(['check', '--config', 'tools.yaml'], { files });
  expect(status).toBe(1);
  for (const fault of [
    'did you mean "staff"',
    'http:// or https://',
    'invalid template',
    'true, false or a question',
  ])
    expect(stdout + stderr).toContain(fault);
});

test('is shared among workers', async () => {
  await using workers = await startSluice(config, { args: ['--workers', '2'] });
  await expect.poll(workers.output, { timeout: 30_000 }).toContain('Serving with 2 workers');
  const call = () => workers.result('ask', DELETE, { headers: { connection: 'close' } });
  for (let turn = 0; turn < 3; turn++) expect(codeOf(await call())).toBe('approval-pending');
  await (await visit(await pageOf(workers, 1))).submit({ decision: 'approve' });
  expect(pagesIn(workers.output())).toHaveLength(1);
  const results = await Promise.all([call(), call(), call(), call()]);
  expect(results.filter(({ isError }) => !isError)).toHaveLength(1);
  expect(await left()).toBe(2);
});

test.skipIf(!redisProgram())(
  'stays out of the shared state without a key, while rate limits use it',
  async () => {
    await using redis = await startRedis(redisProgram());
    const limited = { ...config.tools.ask, rateLimit: '100/h' };
    await using keyless = await startSluice(
      { ...config, tools: { ...config.tools, limited } },
      { args: ['--shared-state', `redis://${redis.address}`] },
    );
    expect(codeOf(await keyless.result('limited', DELETE))).toBe('approval-pending');
    await expect.poll(keyless.output).toMatch(/WARN.*SLUICE_APPROVAL_KEY/);
    expect(await redis.client.keys('*')).toEqual([expect.not.stringMatching(/approvals|tasks/)]);

    const refused = await keyless.result(
      'remove',
      { label: 'bolts' },
      { headers: await signedIn({ sub: 'cy' }) },
    );
    expect(codeOf(refused)).toBe('approval-unavailable');
    expect(textOf(refused)).toContain('SLUICE_APPROVAL_KEY');
  },
);

test.skipIf(!redisProgram())('is shared among replicas, encrypted, and expires', async () => {
  await using redis = await startRedis(redisProgram());
  const settings = (...args) => ({
    args: ['--shared-state', `redis://${redis.address}`, ...args],
    env: { SLUICE_APPROVAL_KEY: 'a key that replicas share' },
  });
  await using one = await startSluice(config, settings('--ui'));
  await using other = await startSluice(config, settings());
  const page = approvalsPage(one, operatorOf(one));
  const capabilities = { extensions: { 'io.modelcontextprotocol/tasks': {} } };
  const { taskId } = (
    await stateless(other, 'tools/call', { name: 'ask', arguments: DELETE }, { capabilities })
  ).result;
  const poll = (replica, headers = {}) =>
    stateless(
      replica,
      'tasks/get',
      { taskId },
      { capabilities, headers: { 'mcp-name': taskId, ...headers } },
    );
  const stored = Object.values({
    ...(await redis.client.hgetall('sluice:approvals')),
    ...(await redis.client.hgetall('sluice:tasks')),
  });
  expect(stored).toHaveLength(2);
  for (const text of stored)
    expect(text + Buffer.from(text.split('.')[1], 'base64url')).not.toContain('bolts');
  expect(await redis.client.ttl('sluice:approvals')).toBeGreaterThan(0);

  await page.decide((await page.list())[0].id, true);
  expect((await poll(one, await signedIn({ sub: 'cy' }))).error.code).toBe(-32602);
  expect(rowTexts((await poll(one)).result.result)).toEqual(['{"rowsAffected":1}']);
  expect((await poll(other)).result.status).toBe('completed');

  await other.result('ask', { sql: 'DELETE FROM bins' });
  const [{ id }] = await page.list();
  const [[key, text]] = Object.entries(await redis.client.hgetall('sluice:approvals'));
  await redis.client.hset('sluice:approvals', key, text.replace(/^\d+/, '1'));
  expect(await page.decide(id, true)).toBe(409);
  expect(await redis.client.hlen('sluice:approvals')).toBe(0);
});
