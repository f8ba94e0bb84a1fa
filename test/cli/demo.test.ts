import { expect, test } from 'vitest';
import { startServer } from '../support/programs.js';
import { CLI, rowTexts, runSluice, scratch, startStdio } from '../support/sluice.js';

test('shows a real call and how to connect, and ends cleanly', async () => {
  using state = scratch();
  const demo = await startServer(process.execPath, [CLI, 'demo', '--port', '0'], {
    env: { ...process.env, XDG_STATE_HOME: state.path },
    stopSignal: 'SIGINT',
    ready: (output) => expect(output).toContain('Ctrl-C'),
  });
  await demo.stop();
  expect(demo.output()).toMatch(
    /top_products.*"revenue":\d+.*claude mcp add --transport http shop http:\/\/127/s,
  );
  expect(demo.child.exitCode).toBe(0);
});

test('has tools that work together', async () => {
  await using demo = await startStdio(undefined, {
    args: ['demo'],
    elicit: () => ({ action: 'accept', content: { approve: true } }),
  });
  const [{ id }] = await demo.call('find_customers', { name: 'harbour' });
  const tracked = (await demo.call('customer_orders', { customer_id: id })).find(
    (order) => order.tracking_number,
  );
  expect(tracked.tracking_number).toBe(7301948265019384757n + BigInt(tracked.id) * 1000003n);
  expect(
    rowTexts(await demo.client.callTool({ name: 'cancel_order', arguments: { order_id: 600 } })),
  ).toEqual(['{"rowsAffected":1}']);
});

test('prints its version, and help that lists the commands', async () => {
  expect((await runSluice(['-v'])).stdout).toMatch(/^sluice version \d+\.\d+\.\d+\n$/);
  expect((await runSluice(['--help'])).stdout).toMatch(/serve.*invoke.*check.*demo/s);
  expect(await runSluice(['--max-rows', 'many'])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^Error: .*--max-rows/),
  });
  expect((await runSluice(['invok'])).stderr).toContain('did you mean "invoke"?');
});
