import { execFileSync } from 'node:child_process';
import { copyFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findProgram } from '../../support/programs.js';
import { configOf, parameter, scratch, startSluice } from '../../support/sluice.js';

const TOOLS = {
  read: { kind: 'sqlite-execute-sql' },
  lookup: { kind: 'sqlite-sql', statement: 'SELECT * FROM t WHERE id = 1' },
  add: { kind: 'sqlite-sql', statement: 'INSERT INTO t (v) VALUES (?)', parameters: [parameter('v')] },
};

const sqlite3 = (path, sql) =>
  execFileSync(findProgram('sqlite3', { debian: 'sqlite3' }), ['-json', path, sql], { encoding: 'utf8' });
const rowsIn = (path, sql) => JSON.parse(sqlite3(path, sql));

test.for(['DELETE', 'WAL'])('follows whatever is done to the file, in journal mode %s', async (journal) => {
  using folder = scratch();
  const live = folder.file('live.db');
  let files = 0;
  const make = (path = folder.file(`${files}.db`)) => {
    files++;
    sqlite3(
      path,
      `PRAGMA journal_mode = ${journal}; CREATE TABLE t (id INTEGER PRIMARY KEY, v, c${files});
       INSERT INTO t (v) VALUES ('file ${files}')`,
    );
    return path;
  };
  const changes = {
    rename: () => renameSync(make(), live),
    remake() {
      for (const suffix of ['', '-wal', '-shm']) rmSync(live + suffix, { force: true });
      make(live);
    },
    link() {
      symlinkSync(make(), folder.file('link'));
      renameSync(folder.file('link'), live);
    },
    alter: () => sqlite3(live, `ALTER TABLE t ADD added${files++} DEFAULT 7`),
    // Copying over a file that has a live write-ahead log corrupts it for every reader.
    ...(journal === 'DELETE' && { overwrite: () => copyFileSync(make(), live) }),
  };
  make(live);
  await using app = await startSluice(configOf({ kind: 'sqlite', checks: false, database: live }, TOOLS));
  const kinds = Object.keys(changes);
  let seed = 7;
  const drawn = Array.from({ length: 3 }, () => {
    seed = (seed * 48271) % 2147483647;
    return kinds[seed % kinds.length];
  });
  for (const kind of ['rename', ...kinds, ...drawn, kinds.at(-1)]) {
    changes[kind]();
    const [first] = await app.call('lookup');
    if (kind !== 'alter') expect(first.v, kind).toBe(`file ${files}`);
    for (let repeat = 0; repeat < 3; repeat++)
      expect(await app.call('lookup'), kind).toEqual(rowsIn(live, TOOLS.lookup.statement));
    await app.call('add', { v: kind });
    const stored = rowsIn(live, 'SELECT * FROM t');
    expect(stored.at(-1).v).toBe(kind);
    expect(await app.call('read', { sql: 'SELECT * FROM t' }), kind).toEqual(stored);
  }
  rmSync(live);
  await expect(app.call('lookup')).rejects.toThrow('the file does not exist');
});

test('sees a file copied over it whose counters of changes are the same', async () => {
  using folder = scratch();
  const [live, other] = ['a', 'b'].map((name) => {
    sqlite3(
      folder.file(name),
      `CREATE TABLE t (id INTEGER PRIMARY KEY, ${name}); INSERT INTO t VALUES (1, '${name}')`,
    );
    return folder.file(name);
  });
  await using app = await startSluice(configOf({ kind: 'sqlite', database: live }, TOOLS));
  expect(await app.call('lookup')).toEqual([{ id: 1, a: 'a' }]);
  copyFileSync(other, live);
  expect(await app.call('lookup')).toEqual([{ id: 1, b: 'b' }]);
});

test('under load, no call that starts after the file was replaced reads the old one', async () => {
  using folder = scratch();
  const live = folder.file('live.db');
  let current = 0;
  function replace() {
    const next = folder.file('next.db');
    sqlite3(next, `CREATE TABLE t (id INTEGER PRIMARY KEY, v); INSERT INTO t VALUES (1, ${current + 1})`);
    renameSync(next, live);
    current++;
  }
  replace();
  await using app = await startSluice(configOf({ kind: 'sqlite', checks: false, database: live }, TOOLS));
  const client = async (_, index) => {
    for (let call = 1; call <= 30; call++) {
      if (index === 0 && call % 8 === 0) replace();
      const atStart = current;
      const [{ v }] = await app.call('lookup');
      expect(v).toBeGreaterThanOrEqual(atStart);
    }
  };
  await Promise.all(Array.from({ length: 8 }, client));
});
