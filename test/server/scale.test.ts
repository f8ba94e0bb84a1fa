import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findProgram, freePort, portIsOpen, startServer } from '../support/programs.js';
import { findPostgres, startPostgres } from '../support/servers/postgres.js';
import { redisProgram, startRedis } from '../support/servers/redis.js';
import { startSqlite } from '../support/servers/sqlite.js';
import { configOf, parameter, rowTexts, runSluice, scratch, startSluice, textOf } from '../support/sluice.js';
import { stateless } from '../support/stateless.js';

const YES = { action: 'accept', content: { approve: true } };
const TOOLS = {
  limited: { kind: 'sqlite-sql', statement: 'SELECT 1', rateLimit: '3/h' },
  add: { kind: 'sqlite-sql', statement: 'INSERT INTO t VALUES (1)', confirm: true },
};

/** A connection for each call, which the primary hands to its workers in turn. */
async function callAlone(url, name) {
  const request = http.request(`${url}/mcp`, {
    method: 'POST',
    agent: false,
    headers: { 'content-type': 'application/json' },
  });
  const [response] = await once(
    request.end(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name } })),
    'response',
  );
  return JSON.parse(await text(response)).result._meta['sluice/code'] ?? 'ok';
}

test('workers share a port, rate limits, approvals and metrics, and one that dies is replaced', async () => {
  using sqlite = startSqlite('CREATE TABLE t (n)');
  await using app = await startSluice(configOf(sqlite.source, TOOLS), {
    args: ['--workers', '2', '--metrics'],
  });
  await expect.poll(app.output).toContain('Serving with 2 workers');
  const outcomes = [];
  for (let call = 0; call < 6; call++) outcomes.push(await callAlone(app.url, 'limited'));
  expect(outcomes).toEqual(['ok', 'ok', 'ok', 'rate-limited', 'rate-limited', 'rate-limited']);
  expect(await (await fetch(`${app.url}/metrics`)).text()).toContain(
    'sluice_call_duration_seconds_count{tool="limited",outcome="ok"} 3',
  );

  for (const revision of ['2025-11-25', '2026-07-28']) {
    const client = await app.connect({ revision, elicit: () => YES, headers: { connection: 'close' } });
    for (let call = 0; call < 3; call++)
      expect(rowTexts(await client.callTool({ name: 'add' }))).toEqual(['{"rowsAffected":1}']);
  }
  expect((await runSluice(['audit', 'verify', app.auditDirectory])).stdout).toContain('in 2 chains');

  const workers = () =>
    execFileSync('pgrep', ['-P', String(app.child.pid)], { encoding: 'utf8' })
      .trim()
      .split('\n');
  const [first] = workers();
  process.kill(Number(first), 'SIGKILL');
  await expect.poll(() => workers().filter((pid) => pid !== first), { interval: 5 }).toHaveLength(2);
  // The new worker is still starting.
  expect((await fetch(`${app.url}/metrics`, { headers: { connection: 'close' } })).status).toBe(200);
  expect(await callAlone(app.url, 'limited')).toBe('rate-limited');
});

test('workers refuse a source that only one process can serve', async () => {
  const { status, stderr } = await runSluice(['--prebuilt', 'workspace', '--workers', '2'], {
    env: { WORKSPACE_ROOTS: '.' },
  });
  expect([status, stderr.match(/cannot be served with --workers/g).length]).toEqual([1, 1]);
});

test.skipIf(!redisProgram())(
  'replicas share rate limits and spent approvals through Redis, and fail closed without it',
  async () => {
    using sqlite = startSqlite('CREATE TABLE t (n)');
    const redis = await startRedis(redisProgram());
    const settings = {
      args: ['--shared-state', `redis://${redis.address}`],
      env: { SLUICE_APPROVAL_KEY: 'one-key-for-all' },
    };
    await using a = await startSluice(configOf(sqlite.source, TOOLS), settings);
    await using b = await startSluice(configOf(sqlite.source, TOOLS), settings);
    const outcomes = [];
    for (const app of [a, b, a, b]) outcomes.push(await callAlone(app.url, 'limited'));
    expect(outcomes).toEqual(['ok', 'ok', 'ok', 'rate-limited']);

    const add = async (app, more) =>
      (await stateless(app, 'tools/call', { name: 'add', ...more }, { capabilities: { elicitation: {} } }))
        .result;
    const answered = { requestState: (await add(a)).requestState, inputResponses: { answer: YES } };
    expect(textOf(await add(b, answered))).toBe('{"rowsAffected":1}');
    expect(textOf(await add(a, answered))).toContain('used already');
    await redis.stop();
    await expect(a.call('limited')).rejects.toThrow('shared state cannot be reached');
  },
);

test.skipIf(!redisProgram())('a call is counted once if the answer of the shared state is lost', async () => {
  using sqlite = startSqlite('CREATE TABLE t (n)');
  const redis = await startRedis(redisProgram());
  onTestFinished(() => redis.stop());
  let losesAnswer = false;
  await using relay = createServer((client) => {
    const upstream = connect(redis.port, '127.0.0.1');
    client.pipe(upstream);
    client.on('close', () => upstream.destroy());
    upstream.on('data', (answer) => {
      if (losesAnswer) client.resetAndDestroy();
      else client.write(answer);
      losesAnswer = false;
    });
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  await using app = await startSluice(configOf(sqlite.source, TOOLS), {
    args: ['--shared-state', `redis://127.0.0.1:${relay.address().port}`],
  });
  expect(await callAlone(app.url, 'limited')).toBe('ok');
  losesAnswer = true;
  await expect(app.call('limited')).rejects.toThrow('the call did not run');
  expect(await callAlone(app.url, 'limited')).toBe('ok');
  expect(await callAlone(app.url, 'limited')).toBe('rate-limited');
});

const haproxy = findProgram('haproxy', { debian: 'haproxy' });

describe.skipIf(!haproxy || !findPostgres())('three replicas behind HAProxy', () => {
  test('restart in turn under load with no failed call', async () => {
    const postgres = await startPostgres();
    const config = configOf(postgres.source, {
      echo: {
        kind: 'postgres-sql',
        statement: 'SELECT $1::int AS n',
        parameters: [parameter('n', 'integer')],
      },
    });
    const [front, ...ports] = [await freePort(), await freePort(), await freePort(), await freePort()];
    const start = (port) => startSluice(config, { port, args: ['--shutdown-delay', '1s'] });
    const replicas = await Promise.all(ports.map(start));
    const servers = ports
      .map((port) => `  server s${port} 127.0.0.1:${port} check inter 100ms fall 1 rise 1\n`)
      .join('');
    using folder = scratch({
      config: `defaults\n  mode http\n  timeout client 30s\n  timeout server 30s\n  timeout connect 5s\n  timeout check 10s\nlisten mcp\n  bind 127.0.0.1:${front}\n  option httpchk GET /readyz\n${servers}`,
    });
    const proxy = await startServer(haproxy, ['-f', folder.file('config')], {
      ready: () => portIsOpen(front),
    });
    const post = (body, { headers }) =>
      fetch(`http://127.0.0.1:${front}/mcp`, {
        method: 'POST',
        body: JSON.stringify(body),
        headers: { 'content-type': 'application/json', ...headers },
      });

    let [calls, running] = [0, true];
    const failures = [];
    async function client() {
      while (running) {
        const n = calls++;
        const reply = await stateless({ post }, 'tools/call', { name: 'echo', arguments: { n } }).catch(
          (error) => error,
        );
        if (reply.result?.content[0].text !== `{"n":${n}}`) failures.push(reply);
      }
    }
    const load = Promise.all(Array.from({ length: 8 }, client));
    for (const [index, port] of ports.entries()) {
      await replicas[index].stop();
      replicas[index] = await start(port);
    }
    running = false;
    await load;
    await Promise.all([proxy, ...replicas].map(({ stop }) => stop())).then(postgres.stop);
    expect(failures).toEqual([]);
    expect(calls).toBeGreaterThan(100);
  });
});
