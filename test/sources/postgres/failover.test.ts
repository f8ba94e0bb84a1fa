import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { createSluice } from '../../../src/index.js';
import { PROVISIONAL_MILLISECONDS } from '../../../src/sources/postgres/connect/connectors.js';
import { freePort } from '../../support/programs.js';
import { findPostgres, startPostgres, startStandby } from '../../support/servers/postgres.js';
import { configOf, parameter, runSluice, startSluice } from '../../support/sluice.js';

const WHERE = 'SELECT inet_server_port() AS port';
const TOOLS = {
  read: { kind: 'postgres-sql', statement: WHERE, annotations: { readOnlyHint: true } },
  mayWrite: { kind: 'postgres-sql', statement: WHERE },
  add: {
    kind: 'postgres-sql',
    statement: 'INSERT INTO entries VALUES ($1)',
    parameters: [parameter('n', 'integer')],
  },
};

describe.skipIf(!findPostgres())('a primary and its standby', () => {
  let primary: Awaited<ReturnType<typeof startPostgres>>;
  let standby: Awaited<ReturnType<typeof startStandby>>;
  beforeAll(async () => {
    primary = await startPostgres();
    await primary.query('CREATE TABLE entries (n int)');
    standby = await startStandby(primary);
  });
  afterAll(() => Promise.all([primary?.stop(), standby?.stop()]));

  const at = (...servers) => servers.map(({ login }) => `127.0.0.1:${login.port}`).join();
  const on = ({ login }) => [{ port: login.port }];
  const choosing = (target_session_attrs, ...servers) => ({
    ...primary.source,
    host: at(...servers),
    queryParams: { target_session_attrs },
  });
  /** A source and a reading tool of the same name for each entry. */
  const serving = (sources) => ({
    sources,
    tools: Object.fromEntries(
      Object.keys(sources).map((name) => [name, { ...TOOLS.read, source: name, description: name }]),
    ),
  });

  test('target_session_attrs chooses the server', async () => {
    const rows = [
      [choosing('any', standby, primary), standby],
      [choosing('read-write', standby, primary), primary],
      [choosing('primary', standby, primary), primary],
      [choosing('read-only', primary, standby), standby],
      [choosing('standby', primary, standby), standby],
      [choosing('prefer-standby', primary, standby), standby],
      [choosing('prefer-standby', primary), primary],
    ];
    await using sluice = await startSluice(
      serving(Object.fromEntries(rows.map(([source], index) => [`s${index}`, source]))),
    );
    for (const [index, [, server]] of rows.entries())
      expect(await sluice.call(`s${index}`)).toEqual(on(server));
  });

  test('readHost takes the calls that cannot write, and the primary does while it is down', async () => {
    const sluice = await createSluice({
      config: configOf({ ...primary.source, readHost: at(standby) }, TOOLS),
      auditLog: 'off',
    });
    const call = async (name) => (await sluice.loadTool(name)).rows();
    try {
      expect(await call('read')).toEqual(on(standby));
      for (let count = 0; count < 4; count++) expect(await call('mayWrite')).toEqual(on(primary));
      await standby.halt();
      expect(await call('read')).toEqual(on(primary));
      await standby.resume();
      vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 2 * PROVISIONAL_MILLISECONDS });
      expect(await call('read')).toEqual(on(standby));
    } finally {
      vi.useRealTimers();
      await sluice.close();
    }
  });

  test('check --connect does not take a replica for its primary', async () => {
    const source = { ...primary.source, port: await freePort(), readHost: at(standby) };
    const { stderr } = await runSluice(['check', '--connect', '--config', 't.yaml'], {
      files: { 't.yaml': configOf(source, {}) },
    });
    expect(stderr).toContain('ECONNREFUSED');
  });

  test('the log says why a readHost is not used', async () => {
    const port = await freePort();
    const { stderr } = await runSluice(['invoke', 'read', '--config', 't.yaml'], {
      files: { 't.yaml': configOf({ ...primary.source, readHost: `127.0.0.1:${port}` }, TOOLS) },
    });
    expect(stderr).toMatch(new RegExp(`reads from ${at(primary)} meanwhile.*ECONNREFUSED 127.0.0.1:${port}`));
  });

  test('a promotion under load loses no write and makes none twice', async () => {
    // A commit is then answered only once the standby has it.
    await primary.query("ALTER SYSTEM SET synchronous_standby_names = '*'");
    await primary.query('SELECT pg_reload_conf()');
    await vi.waitUntil(
      async () => (await primary.query("SELECT FROM pg_stat_replication WHERE sync_state = 'sync'")).length,
      20_000,
    );
    const config = configOf(choosing('read-write', primary, standby), TOOLS);
    const readers = serving({ onStandby: { ...choosing('standby', primary, standby), maxConnections: 1 } });
    await using sluice = await startSluice({
      sources: { ...config.sources, ...readers.sources },
      tools: { ...config.tools, ...readers.tools },
    });
    expect(await sluice.call('onStandby')).toEqual(on(standby));

    const [written, unknown, failed] = [[], [], []];
    let [next, running] = [0, true];
    const writers = Array.from({ length: 8 }, async () => {
      while (running) {
        const n = next++;
        await sluice.call('add', { n }).then(
          () => written.push(n),
          (error) => (/may or may not/.test(error.message) ? unknown : failed).push(n),
        );
      }
    });
    try {
      await vi.waitUntil(() => written.length > 100, 20_000);
      await primary.halt();
      await vi.waitUntil(() => failed.length > 0, 20_000);
      await standby.query('SELECT pg_promote()');
      const before = written.length;
      await vi.waitUntil(() => written.length > before + 100, 20_000);
    } finally {
      running = false;
      await Promise.all(writers);
    }

    const stored = (await standby.query('SELECT n FROM entries')).map(({ n }) => n);
    expect(new Set(stored).size).toBe(stored.length);
    expect(stored.filter((n) => !unknown.includes(n)).sort()).toEqual(written.sort());
    expect(unknown.length).toBeLessThanOrEqual(10);
    // The session learns of the promotion with its next answer, and is then given up.
    await sluice.call('onStandby').catch(() => {});
    await expect(sluice.call('onStandby')).rejects.toThrow('target_session_attrs is standby');
  });

  test('writes stay on the promoted server when the old primary comes back', async () => {
    const sluice = await createSluice({
      config: configOf(choosing('read-write', primary, standby), {
        slow: { kind: 'postgres-sql', statement: `${WHERE} FROM pg_sleep(0.1)` },
      }),
      auditLog: 'off',
    });
    try {
      const tool = await sluice.loadTool('slow');
      expect(await tool.rows()).toEqual(on(standby));
      await primary.resume();
      vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 2 * PROVISIONAL_MILLISECONDS });
      // Calls that overlap open new connections.
      const answers = await Promise.all([1, 2, 3, 4].map(() => tool.rows()));
      expect(answers).toEqual(Array(4).fill(on(standby)));
    } finally {
      vi.useRealTimers();
      await sluice.close();
    }
  });
});
