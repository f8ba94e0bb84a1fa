import { appendFileSync, cpSync, utimesSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startSqlite } from '../support/servers/sqlite.js';
import { configOf, scratch, startSluice } from '../support/sluice.js';
import { askConsole, button, CHROMIUM, field, goTo, linkOf, shows, useBrowser } from './browser.js';
import { auditLine, times } from './inputs.js';

const START = Date.parse('2024-05-01T00:00:00Z');
const CALLS = 12_000;
const fileOf = (worker, part) => `20240501T000000Z-${worker + 1}-0000000${worker}.00000${part}.jsonl`;
/** Two workers take turns, a call a minute. */
const callAt = (n) => ({
  time: new Date(START + n * 60_000).toISOString(),
  call: n,
  caller: `login:user${n % 3}`,
  arguments: { n, padding: 'é'.repeat(100) },
  ...(n % 100 === 1 && { outcome: 'error', code: 'sql-error', error: `no such column: totl at ${n}` }),
  ...(n % 1000 === 2 && { outcome: 'fault', code: 'unavailable' }),
  ...(n % 500 === 3 && { warnings: ['fan-out'] }),
});

let audit, database, app;
const tools = {
  sql: { kind: 'sqlite-execute-sql' },
  write: { kind: 'sqlite-execute-sql', writeMode: 'allowed' },
};

async function activity(filter = {}) {
  for (;;) {
    const answer = await askConsole(app, `calls?${new URLSearchParams(filter)}`);
    if (answer.progress === 1) return answer;
  }
}
const numbersIn = ({ calls }) => calls.map(({ argumentsText }) => JSON.parse(argumentsText).n);
const OLD = { until: '2024-12-31T00:00:00Z' };

beforeAll(async () => {
  audit = scratch();
  for (const worker of [0, 1]) {
    for (const part of [1, 2]) {
      const calls = times(CALLS / 4, (i) => callAt((part - 1) * (CALLS / 2) + 2 * i + worker));
      const ended = new Date(calls.at(-1).time);
      // A copy that went through Windows has other line ends.
      utimesSync(
        audit.write(
          fileOf(worker, part),
          calls
            .map(auditLine)
            .join('')
            .replaceAll('\n', worker ? '\r\n' : '\n'),
        ),
        ended,
        ended,
      );
    }
  }
  database = startSqlite(
    'CREATE TABLE orders (id INTEGER PRIMARY KEY); CREATE TABLE other (id INTEGER PRIMARY KEY)',
  );
  app = await startSluice(configOf(database.source, tools), { args: ['--ui', '--audit-log', audit.path] });
});
afterAll(async () => {
  await Promise.all([app?.stop(), database?.stop()]);
  audit.remove();
});

test("every worker's calls are counted once, and come newest first", async () => {
  const all = await activity(OLD);
  expect(all.counts).toEqual({ calls: CALLS, failed: 132, refused: 0, warned: 24 });
  expect(numbersIn(all)).toEqual(times(100, (i) => CALLS - 1 - i));
  expect(all.timeline.bars.reduce((sum, { calls }) => sum + calls, 0)).toBe(CALLS);
  expect(all.problems.map(({ kind, count }) => [kind, count])).toEqual([
    ['failed', 120],
    ['warned', 24],
    ['failed', 12],
  ]);
  expect(all.facets.caller).toEqual(['login:user0', 'login:user1', 'login:user2']);
});

test('filters combine', async () => {
  const period = { since: callAt(100).time, until: callAt(1002).time };
  expect(numbersIn(await activity({ ...period, outcome: 'failed', caller: 'login:user0' }))).toEqual([
    1002, 801, 501, 201,
  ]);
  expect(numbersIn(await activity({ search: '"n":4321,' }))).toEqual([4321]);
  const [, warned] = (await activity(OLD)).problems;
  expect((await activity({ problem: warned.key })).matching).toBe(24);
  await expect(activity({ since: 'yesterday' })).rejects.toThrow('not a time');
});

test('a write with no end is unknown until its end is whole', async () => {
  const write = { time: '2025-01-01T00:00:00.000Z', call: 1, tool: 'refund' };
  const outcomes = async () => (await activity({ tool: 'refund' })).calls.map(({ outcome }) => outcome);
  const end = auditLine(write);
  const file = audit.write(
    fileOf(2, 1),
    auditLine({ ...write, event: 'intent', outcome: undefined }) + end.slice(0, 50),
  );
  expect(await outcomes()).toEqual(['unknown']);
  appendFileSync(file, end.slice(50));
  expect(await outcomes()).toEqual(['ok']);
});

test('calls are found by a table that a later record names', async () => {
  const time = '2025-02-01T00:00:00.000Z';
  const lines = ['orders', 'other'].flatMap((table, call) => [
    { time, call, tool: 'sql', arguments: { sql: `SELECT * FROM ${table}` }, tablesPending: true },
    { time, call, event: 'tables', tool: undefined, tablesRead: [table] },
  ]);
  audit.write(fileOf(4, 1), lines.map(auditLine).join(''));
  const used = async () => (await activity({ tool: 'sql', table: 'orders' })).calls;
  await expect.poll(used).toMatchObject([{ argumentsText: '{"sql":"SELECT * FROM orders"}' }]);
  expect((await askConsole(app, `call?id=${(await used())[0].id}`)).tablesRead).toEqual(['orders']);
});

test('a table is one choice, whether or not a record has its schema', async () => {
  const time = '2025-02-02T00:00:00.000Z';
  const lines = ['public.parts', 'parts', 'old.parts'].map((table, call) =>
    auditLine({ time, call, tool: 'parts', tablesWritten: [table] }),
  );
  audit.write(fileOf(5, 1), lines.join(''));
  const found = () => activity({ tool: 'parts', table: 'public.parts' });
  await expect.poll(async () => (await found()).matching).toBe(2);
  const { facets } = await found();
  expect(facets.table.filter((name) => name.endsWith('parts'))).toEqual(['old.parts', 'public.parts']);
});

test('refusals that differ only in an id are one problem', async () => {
  const time = '2025-02-03T00:00:00.000Z';
  const lines = ['5b8927812763bcf9', '4ebfe0d5a2b65058'].map((id, call) =>
    auditLine({ time, call, tool: 'revert', outcome: 'refused', error: `the change ${id} was not undone` }),
  );
  audit.write(fileOf(6, 1), lines.join(''));
  await expect.poll(async () => (await activity({ tool: 'revert' })).problems).toMatchObject([{ count: 2 }]);
});

test('a log of the first release opens', async () => {
  cpSync(new URL('../fixtures/audit-v1', import.meta.url), audit.path, { recursive: true });
  const { calls } = await activity({ since: '2027-01-02T04:00:00Z', until: '2027-01-02T04:01:00Z' });
  expect(calls.length).toBeGreaterThan(1);
  expect(await askConsole(app, `call?id=${calls[0].id}`)).toEqual(calls[0]);
  await expect(askConsole(app, 'call?id=../tools.yaml:0')).rejects.toThrow('no longer in the log');
});

test('without a log, only the latest calls are kept', async () => {
  await using quiet = await startSluice(configOf(database.source, tools), {
    args: ['--ui', '--audit-log', 'off'],
  });
  for (let count = 0; count < 135; count++)
    await quiet.call('sql', { sql: `SELECT ${count} -- ${'x'.repeat(64_000)}` });
  const { calls, matching } = await askConsole(quiet, 'calls');
  expect(matching).toBeLessThan(135);
  expect((await askConsole(quiet, `call?id=${calls[0].id}`)).argumentsText).toMatch(/SELECT 134 -- x{64000}/);
});

describe.skipIf(!CHROMIUM)('in Chromium', () => {
  const open = useBrowser();

  test('a write is found by its table, and undone after a preview', async () => {
    await app.call('write', { sql: 'INSERT INTO other VALUES (1)' });
    await app.call('write', { sql: 'INSERT INTO orders VALUES (581)' });
    const page = await open((await linkOf(app)).replace('/ui#', '/ui/activity?tool=write#'));
    await field(page, 'Table').selectOption('orders');
    await expect.poll(() => page.locator('.calls tbody tr').count()).toBe(1);
    await button(page, 'Undo…').click();
    await shows(page.locator('.changes'), 'delete\t581');
    expect(await database.query('SELECT id FROM orders')).toHaveLength(1);
    await button(page, 'Restore these rows').click();
    await shows(page.getByRole('dialog'), 'The change was undone');
    expect(await database.query('SELECT id FROM orders')).toEqual([]);

    await button(page, 'Close').click();
    await shows(page.locator('.calls tbody'), 'undone');
    await page.locator('.calls tbody').getByRole('button', { name: 'write' }).click();
    await shows(page.getByRole('dialog'), 'The change was undone');
    expect(await button(page, 'Undo…').count()).toBe(0);
  });

  test('one click shows every failure, and an open call stays open under traffic', async () => {
    const page = await open(await linkOf(app), { timezoneId: 'Asia/Tokyo' });
    await goTo(page, 'Activity');
    await field(page, 'Caller').selectOption('login:user2');
    await page.getByRole('button', { name: /^Failed 44/ }).click();
    await expect
      .poll(() =>
        page
          .locator('.calls .badge')
          .allInnerTexts()
          .then((all) => [all.length, ...new Set(all)]),
      )
      .toEqual([44, 'Failed: bad call', 'Failed: server']);
    await page
      .getByRole('region', { name: 'What goes wrong most' })
      .getByRole('button', { name: 'unavailable' })
      .click();
    await expect.poll(() => page.locator('.calls tbody tr').count()).toBe(4);
    await page.locator('.calls button').last().click();
    await shows(page.getByRole('dialog'), '2024-05-01 09:02:00');
    await shows(page.locator('.calls'), '09:02:00\n2024-05-01');

    audit.write(
      fileOf(3, 1),
      times(150, (call) => auditLine({ ...callAt(2), call, time: new Date().toISOString() })).join(''),
    );
    await shows(page.locator('.figures'), '194');
    await shows(page.getByRole('dialog'), '2024-05-01 09:02:00');
    await page.keyboard.press('Escape');
    await button(page, 'Earlier calls').waitFor();
  });
});
