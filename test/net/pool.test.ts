import { expect, onTestFinished, test, vi } from 'vitest';
import { Cancellation } from '../../src/core/cancellation.js';
import { Pool } from '../../src/net/pool.js';

const connection = () => ({ usable: true, close() {} });

test('callers take turns for connections', async () => {
  const pool = new Pool(async () => connection(), 1);
  const served = [];
  const callers = ['a', 'a', 'a', 'a', 'b', 'b', 'c'];
  await Promise.all(
    callers.map((caller) => pool.use(new Cancellation(), async () => served.push(caller), caller)),
  );
  expect(served.join('')).toBe('abcabaa');
  pool.close();
});

test('connects alone after sign-ins that came together were all refused, and then gives up', async () => {
  let [attempts, refusals] = [0, 3];
  const pool = new Pool(
    async () => (++attempts <= refusals ? Promise.reject(new Error('refused')) : connection()),
    3,
  );
  const burst = () => Promise.allSettled([1, 2, 3].map((n) => pool.use(new Cancellation(), async () => n)));
  expect((await burst()).map(({ value }) => value)).toEqual([1, 2, 3]);
  pool.closeIdle();
  refusals = Number.POSITIVE_INFINITY;
  expect((await burst()).map(({ reason }) => reason.message)).toEqual(Array(3).fill('refused'));
  pool.close();
});

test('closes idle connections within two minutes, and the last one after half an hour', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let closed = 0;
  const pool = new Pool(async () => ({ usable: true, close: () => closed++ }));
  const call = () => pool.use(new Cancellation(), async () => {});
  const closedAfter = (minutes) => vi.advanceTimersByTime(minutes * 60_000) && closed;
  vi.advanceTimersByTime(60 * 60_000);
  await Promise.all([call(), call(), call()]);
  expect([closedAfter(2), closedAfter(25)]).toEqual([2, 2]);
  await call();
  expect([closedAfter(25), closedAfter(7)]).toEqual([2, 3]);
  pool.close();
});

test('replaces an old connection after its call, without waiting for the next', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let opened = 0;
  const pool = new Pool(async () => ({ ...connection(), number: ++opened }), 2, 1000);
  const call = () => pool.use(new Cancellation(), async ({ number }) => number);
  expect([await call(), await call()]).toEqual([1, 1]);
  vi.advanceTimersByTime(1001);
  expect([await call(), opened]).toEqual([1, 2]);
  expect([await call(), opened]).toEqual([2, 2]);
  pool.close();
});
