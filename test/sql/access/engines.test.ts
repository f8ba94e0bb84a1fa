import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { lines } from '../../sources/postgres/guard-statements.js';
import { startDelayingProxy } from '../../support/delaying-proxy.js';
import { startIssuer } from '../../support/issuer.js';
import { configOf, parameter, runSluice, startSluice, textOf, warningsOf } from '../../support/sluice.js';
import { generatedQueries } from './generated-queries.js';
import { ENGINES, RESTRICTIONS, rowsOf, schemaOf } from './shop.js';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const hashOf = (text) => sha256(sha256('test key') + text).slice(0, 20);
const ADA = {
  id: 1,
  name: 'Ada',
  email: 'å***@example.com',
  phone: '[masked]',
  card: '****4241',
  tax_id: hashOf('T-1'),
  password_hash: '[masked]',
};

let issuer: Awaited<ReturnType<typeof startIssuer>>;
beforeAll(async () => {
  issuer = await startIssuer();
});
afterAll(() => issuer?.stop());

describe.for(ENGINES.filter(({ isAvailable }) => (isAvailable as () => unknown)()))(
  'restrictions on $name',
  (engine) => {
    let server;
    let app: Awaited<ReturnType<typeof startSluice>>;
    let admin: object;
    let west: object;
    const as = async (claims) => ({ headers: { staff_token: await issuer.sign(claims) } });
    const own = async (...statements) => {
      for (const sql of statements) await app.call('sql', { sql }, admin);
    };
    const rows = (sql, caller = west) => app.call('read', { sql }, caller);
    const values = async (sql, caller = west) => (await rows(sql, caller)).map((row) => Object.values(row));
    const fixed = (statement, rest = {}) => ({
      kind: `${engine.prefix}-sql`,
      statement,
      parameters: [parameter('x')],
      ...rest,
    });
    const configFor = (source) =>
      configOf(
        { ...source, fenceResults: false },
        {
          read: { kind: 'sql-execute' },
          sql: { kind: 'sql-execute', writeMode: 'allowed' },
          describe: { kind: 'sql-describe-table' },
          search: { kind: 'sql-search-schema' },
          explain: { kind: 'sql-explain-query' },
          byName: fixed(`SELECT * FROM customers WHERE name = ${engine.mark}`),
          byPhone: fixed(`SELECT id, card, upper(email) AS loud FROM customers WHERE phone = ${engine.mark}`),
          orders: fixed(`SELECT id FROM orders WHERE note <> ${engine.mark} ORDER BY id`),
          pay: fixed(`SELECT salary FROM payroll WHERE salary <> ${engine.mark}`),
          open: fixed(`SELECT phone FROM customers WHERE name = ${engine.mark}`, { unmasked: true }),
          cast: fixed(`SELECT ${engine.toInteger('phone')} AS n FROM customers WHERE name = ${engine.mark}`),
          ...(/DuckDB|ClickHouse/.test(String(engine.name)) && {
            byPattern: fixed(`SELECT COLUMNS('pho.*') FROM customers WHERE phone = ${engine.mark}`),
          }),
          raise: fixed(`UPDATE orders SET amount = amount WHERE note <> ${engine.mark} OR id > 0`),
        },
        {
          authServices: { staff: issuer.service },
          policies: {
            admin: { when: { authService: 'staff', claim: 'role', value: 'admin' } },
            lists: {
              when: { authService: 'staff', claim: 'role', value: 'lists' },
              sources: {
                db: {
                  rowFilters: {
                    orders:
                      'region IN (:claims.regions) AND customer_id IN (SELECT id FROM towns WHERE id <= :claims.exp)',
                  },
                },
              },
            },
            patterns: {
              when: { authService: 'staff', claim: 'role', value: 'patterns' },
              sources: { db: { mask: { '*.tax_id': 'hash', '*.card': 'last4', '*.email': 'email' } } },
            },
            misspelt: {
              when: { authService: 'staff', claim: 'role', value: 'misspelt' },
              sources: { db: { hide: ['pay_roll'] } },
            },
            broken: {
              when: { authService: 'staff', claim: 'role', value: 'broken' },
              sources: {
                db: {
                  mask: ['customers.fone'],
                  rowFilters: { orders: "area <> 'east'", filings: 'id = 1) OR (1 = 1' },
                },
              },
            },
            support: { sources: { db: RESTRICTIONS } },
          },
        },
      );

    beforeAll(async () => {
      server = await (engine.start as () => Promise<unknown>)();
      app = await startSluice(configFor(server.source), { env: { SLUICE_MASK_KEY: 'test key' } });
      [admin, west] = await Promise.all([as({ role: 'admin' }), as({ region: 'west' })]);
      await own(...schemaOf(engine), ...rowsOf(engine, 1));
    });
    afterAll(async () => {
      await app?.stop();
      await server?.stop();
    });

    test('each mask shows what it should, and NULL stays NULL', async () => {
      const [ada, , cy] = await rows('SELECT * FROM customers ORDER BY id');
      expect(ada).toEqual(ADA);
      expect(cy).toMatchObject({ email: null, phone: null, card: '[masked]', tax_id: ADA.tax_id });
    });

    test('ordinary SQL runs, and gives the right answer', async () => {
      for (const [sql, expected] of [
        ['WITH c AS (SELECT id, phone FROM customers) SELECT phone FROM c WHERE id = 1', [['[masked]']]],
        [`SELECT line FROM ${engine.schema}.contacts WHERE id = 2`, [['[masked]']]],
        ['SELECT count(*) AS a, count(line) AS b FROM contacts', [[3, 2]]],
        ['SELECT id FROM customers WHERE email IS NULL', [[3]]],
        ['SELECT count(*) FROM (SELECT phone FROM customers UNION ALL SELECT name FROM towns) t', [[5]]],
        ['SELECT count(DISTINCT tax_id) FROM customers', [[2]]],
        ['SELECT count(*) AS n FROM customers GROUP BY tax_id ORDER BY n', [[1], [2]]],
        ['SELECT c.name FROM customers c JOIN filings f ON f.tax_id = c.tax_id', [['Bo']]],
        [`SELECT name FROM customers WHERE tax_id = '${hashOf('T-2')}'`, [['Bo']]],
        ['SELECT sum(amount) + 0 AS orders FROM orders', [[expect.toBeOneOf([30, '30'])]]],
        [
          'SELECT id, line FROM sales ORDER BY id',
          [
            [1, '[masked]'],
            [2, '[masked]'],
          ],
        ],
        ['SELECT amount FROM orders WHERE id = 2', [[20]]],
        ['SELECT amount FROM orders WHERE id = 3', []],
        ['SELECT a.id AS x, b.id AS y FROM orders a, orders b WHERE a.id = 1 AND b.id = 2', [[1, 2]]],
        ['SELECT o.amount FROM towns t JOIN orders o ON o.customer_id = t.id WHERE t.id = 2', [[20]]],
        ['SELECT payroll FROM towns WHERE id = 1', [[7]]],
        [
          "SELECT coalesce(phone, 'none') AS line FROM customers WHERE id > 1 ORDER BY id",
          [['[masked]'], ['none']],
        ],
      ] as [string, unknown][])
        expect(await values(sql), sql).toEqual(expected);
    });

    test.runIf(['Postgres', 'MySQL', 'SQLite'].includes(String(engine.name)))(
      'grouping by a key lets other columns be listed',
      async () => {
        const sql =
          'SELECT c.name, c.phone, count(*) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.id ORDER BY c.id';
        expect((await values(sql))[0]).toEqual(['Ada', '[masked]', 1]);
      },
    );

    test('an answer that would come from the mask is refused', async () => {
      for (const sql of lines(`
      SELECT phone, count(*) FROM customers GROUP BY 1
      SELECT DISTINCT email FROM customers
      SELECT DISTINCT coalesce(phone, 'none') FROM customers
      SELECT coalesce(phone, 'none') AS line FROM customers ORDER BY line
      SELECT coalesce(phone, 'a') FROM customers UNION ${engine.name === 'ClickHouse' ? 'DISTINCT' : ''} SELECT 'b'
      SELECT id, phone FROM customers ORDER BY 2
      SELECT id FROM contacts WHERE line LIKE 'S%'
      SELECT max(tax_id) FROM customers
      SELECT phone, count(*) FROM customers GROUP BY ${/DuckDB|ClickHouse/.test(String(engine.name)) ? 'ALL' : 'phone'}
      SELECT phone FROM customers ORDER BY ${engine.name === 'DuckDB' ? 'ALL' : '1'}
      SELECT DISTINCT * FROM (SELECT phone, tax_id FROM customers) t
      SELECT count(*) FROM (SELECT tax_id FROM customers INTERSECT SELECT name FROM towns) t
      SELECT id FROM customers WHERE tax_id = 'T-1'
      SELECT tax_id FROM customers EXCEPT SELECT name FROM towns
      ${engine.name === 'Postgres' ? "SELECT to_jsonb(c)->>'phone' FROM customers c" : 'SELECT length(card) FROM customers'}`))
        await expect(rows(sql), sql).rejects.toThrow(/is masked/);
      for (const sql of ['SELECT * FROM payroll', 'SELECT * FROM costs'])
        await expect(rows(sql)).rejects.toThrow(/hidden/);
    });

    test('a view that computes on a masked column gives its other columns, and is named in a refusal', async () => {
      await own(
        'CREATE VIEW mailing AS SELECT id, lower(email) AS address FROM customers WHERE email IS NOT NULL',
        "CREATE VIEW locals AS SELECT id FROM customers WHERE email LIKE '%.com'",
      );
      expect(await values('SELECT count(*) FROM mailing')).toEqual([[2]]);
      expect(await values('SELECT id FROM mailing ORDER BY id')).toEqual([[1], [2]]);
      for (const sql of [
        'SELECT * FROM mailing',
        "SELECT id FROM mailing WHERE address = 'a'",
        'SELECT id FROM locals',
      ])
        await expect(rows(sql), sql).rejects.toThrow(
          /customers.email is masked, and the view (mailing|locals) /,
        );
    });

    test("a pattern that names a view's column and the one beneath it masks the value once", async () => {
      const caller = await as({ role: 'patterns' });
      const from = (name) => `FROM ${engine.schema}.${name}`;
      await own(
        `CREATE VIEW level0 AS SELECT * ${from('customers')}`,
        ...Array.from(
          { length: 12 },
          (_, at) => `CREATE VIEW level${at + 1} AS SELECT id, email, card, tax_id ${from(`level${at}`)}`,
        ),
        `CREATE VIEW swapped AS SELECT id, name AS tax_id, email AS card ${from('customers')}`,
        `CREATE VIEW mixed AS SELECT tax_id ${from('filings')} UNION ALL SELECT name ${from('towns')} WHERE id = 1`,
      );
      const listed = (name) => values(`SELECT email, card, tax_id FROM ${name} ORDER BY id`, caller);
      expect(await listed('level12')).toEqual(await listed('customers'));
      const joined = 'SELECT l.id FROM level1 l JOIN filings f ON f.tax_id = l.tax_id';
      expect(await values(joined, caller)).toEqual([[2]]);
      expect(await values('SELECT tax_id, card FROM swapped WHERE id = 1', caller)).toEqual([
        [hashOf('Ada'), '[masked]'],
      ]);
      expect(await values('SELECT * FROM mixed', caller)).toEqual([['[masked]'], ['[masked]']]);
      await expect(rows('SELECT count(DISTINCT tax_id) FROM mixed', caller)).rejects.toThrow(/is masked/);
    });

    test.runIf(engine.name === 'DuckDB')(
      'columns that are picked by pattern or position stay masked',
      async () => {
        for (const sql of lines(`
      SELECT max(COLUMNS(*)) FROM customers
      SELECT count(*) FROM customers WHERE COLUMNS('pho.*') LIKE 'S%'
      SELECT count(DISTINCT #4) FROM customers`))
          await expect(rows(sql), sql).rejects.toThrow(/is masked/);
      },
    );

    test.runIf(/DuckDB|ClickHouse/.test(String(engine.name)))("and so do a fixed tool's", async () => {
      expect(await app.call('byPattern', { x: 'SECRET-1' }, west)).toEqual([{ phone: '[masked]' }]);
    });

    test.runIf(engine.prefix === 'mysql')('a choice of partitions is refused, not ignored', async () => {
      await expect(rows('SELECT id FROM orders PARTITION (p0)')).rejects.toThrow(
        /PARTITION cannot be used on orders/,
      );
    });

    test('no reply, errors included, depends on what the caller may not see', async () => {
      const generated = generatedQueries(engine, Number(process.env.SLUICE_TEST_QUERIES ?? 40));
      const calls = [
        ...[...generated, ...lines(engine.attempts), 'SELECT id FROM customers'].map((sql) => [
          'read',
          { sql },
        ]),
        ...['orders', 'customers', 'sales', 'payroll'].map((table) => ['describe', { table }]),
        ...['', 'east north', 'SECRET-1'].map((query) => ['search', { query }]),
        ['explain', { sql: 'SELECT * FROM sales' }],
        ['orders', { x: 'x' }],
      ] as [string, { sql?: string }][];
      async function replies(some) {
        const found = new Map();
        for (const [tool, args] of some) {
          let result = await app.result(tool, args, west);
          while (/still being read/.test(textOf(result))) result = await app.result(tool, args, west);
          // The query checks give up when the machine is busy. Rows come in no set order.
          const text = textOf(result)
            .split('\n')
            .filter((line) => !/^Warning \((?!engine)|^<\/?untrusted/.test(line));
          found.set(JSON.stringify(args), {
            failed: result.isError,
            text: generated.includes(args.sql) ? text.sort() : text,
          });
        }
        return found;
      }
      async function onBothDatabases(some) {
        const first = await replies(some);
        await own(...rowsOf(engine, 2));
        return [first, await replies(some).finally(() => own(...rowsOf(engine, 1)))];
      }
      const [first, second] = await onBothDatabases(calls);
      // On a busy machine the schema tools answer before their sample is read. A leak would differ every time.
      for (const call of calls.filter(([tool]) => tool === 'describe' || tool === 'search')) {
        const key = JSON.stringify(call[1]);
        for (let again = 0; again < 10 && !isDeepStrictEqual(first.get(key), second.get(key)); again++) {
          const [one, other] = await onBothDatabases([call]);
          first.set(key, one.get(key));
          second.set(key, other.get(key));
        }
      }
      expect(second).toEqual(first);
      expect(
        [...first].filter(([args, { text }]) => /SECRET-\d/.test(text.join()) && !args.includes('SECRET')),
      ).toEqual([]);
      expect([...first.values()].filter(({ text }) => text.join().includes(sha256('test key')))).toEqual([]);
      expect([...first.values()].slice(0, 40).filter(({ failed }) => !failed).length).toBeGreaterThan(8);
    });

    test('a claim is a value, and without it no row is read', async () => {
      const count = 'SELECT count(*) FROM orders';
      expect(await values(count, await as({ region: 'east' }))).toEqual([[1]]);
      for (const region of ["x' OR '1' = '1", '\\', 0, false])
        expect(await values(count, await as({ region }))).toEqual([[0]]);
      await expect(rows(count, await as({}))).rejects.toThrow(/no "region" claim/);
      await expect(rows(count, await as({ region: ['west'] }))).rejects.toThrow(/not one value/);
      expect(await values(count, await as({ role: 'lists', regions: ['west', 'east'] }))).toEqual([[3]]);
      const none = await as({ role: 'lists', regions: [] });
      expect(await values(count, none)).toEqual([[0]]);
      const capture = 'WITH towns AS (SELECT 9 AS id) SELECT count(*) FROM orders';
      expect(await values(capture, await as({ role: 'lists', regions: ['west'] }))).toEqual([[2]]);
    });

    test("the model's writes neither touch filtered rows nor read masked values", async () => {
      for (const sql of lines(`
      DELETE FROM orders WHERE id = 3
      INSERT INTO orders VALUES (9, 1, 'east', 1, '')
      INSERT INTO filings SELECT id + 10, note FROM sales
      INSERT INTO towns SELECT id + 10, phone, 1 FROM customers
      INSERT INTO towns SELECT id + 10, line, 1 FROM contacts
      INSERT INTO payroll VALUES (5, 'x')
      CREATE VIEW spill AS SELECT phone FROM customers
      DROP TABLE orders`))
        await expect(app.call('sql', { sql }, west), sql).rejects.toThrow(/refused/);
      await app.call('sql', { sql: "INSERT INTO towns (id, name) VALUES (3, 'Rome')" }, west);
      expect(await values('SELECT count(*) FROM towns')).toEqual([[3]]);
    });

    test('fixed tools obey, and their conditions see real values', async () => {
      expect(await app.call('byName', { x: 'Ada' }, west)).toEqual([ADA]);
      expect(await app.call('byPhone', { x: 'SECRET-1' }, west)).toEqual([
        { id: 1, card: ADA.card, loud: '[masked]' },
      ]);
      expect(await app.call('orders', { x: '2' }, west)).toEqual([{ id: 1 }]);
      await expect(app.call('pay', { x: '' }, west)).rejects.toThrow(/payroll is hidden.*unmasked: true/);
      expect(await app.call('open', { x: 'Ada' }, west)).toEqual([{ phone: 'SECRET-1' }]);
      const cast = await app.result('cast', { x: 'Ada' }, west);
      expect(textOf(cast) + JSON.stringify(warningsOf(cast))).not.toContain('SECRET');
      if (engine.name !== 'ClickHouse')
        expect(await app.call('raise', { x: 'x' }, west)).toEqual([
          { rowsAffected: expect.toBeOneOf([0, 2]) },
        ]);
    });

    test('an error still says which name is unknown', async () => {
      await expect(rows('SELECT nme FROM customers')).rejects.toThrow(/does not exist \(at nme\)/);
      if (engine.name === 'ClickHouse') return;
      await expect(rows('SELECT c.name FROM customers c JOIN orders o ON id = customer_id')).rejects.toThrow(
        /ambiguous \(at id\)/,
      );
      await expect(rows('SELECT lowr(name) FROM customers')).rejects.toThrow(
        /no function .*\(at (shop.)?lowr\)/,
      );
    });

    test('what changes under the server is judged anew', async () => {
      await own('CREATE VIEW shifting AS SELECT name AS x FROM towns');
      const sql = 'SELECT x FROM shifting';
      for (let call = 0; call < 5; call++) expect(await values(sql)).toContainEqual(['Oslo']);
      await own('DROP VIEW shifting', 'CREATE VIEW shifting AS SELECT phone AS x FROM customers');
      expect(await values(sql)).toContainEqual(['[masked]']);
      await own(
        'DROP VIEW shifting',
        `ALTER TABLE towns ADD COLUMN password ${engine.text} DEFAULT 'SECRET'`,
      );
      expect(await values('SELECT password FROM towns WHERE id = 1')).toEqual([['[masked]']]);
    });

    test('a name that matches nothing, or a filter that is not valid, leaves nothing open', async () => {
      await expect(rows('SELECT * FROM payroll', await as({ role: 'misspelt' }))).rejects.toThrow(
        /"pay_roll" in hide matches no table/,
      );
      const broken = await as({ role: 'broken' });
      await expect(rows('SELECT * FROM contacts', broken)).rejects.toThrow(/"customers.fone" in mask/);
      await expect(
        rows("SELECT (SELECT count(*) FROM orders) FROM (SELECT 'x' AS area) t", broken),
      ).rejects.toThrow(/filter of orders is not valid/);
      await expect(rows('SELECT * FROM filings', broken)).rejects.toThrow(/must be one condition/);
      expect(await values('SELECT name FROM towns WHERE id = 1', broken)).toEqual([['Oslo']]);
      // Another process cannot see a database that is in memory.
      if (engine.name === 'DuckDB') return;
      const files = { 'tools.yaml': configFor(server.source) };
      const { status, stdout, stderr } = await runSluice(['check', '--connect', '--config', 'tools.yaml'], {
        files,
      });
      expect(status).toBe(1);
      for (const fault of ['pay_roll', 'customers.fone', 'filter of orders', 'filter of filings'])
        expect(stdout + stderr).toContain(fault);
    });

    test.runIf(!['SQLite', 'DuckDB'].includes(String(engine.name)))(
      'a policy adds no round trip',
      async () => {
        await using proxy = await startDelayingProxy(server.source.port, { delay: 40 });
        await using behind = await startSluice(
          configFor({ ...server.source, port: proxy.port, checks: false }),
        );
        const lookUp = (caller, id) =>
          behind.call('read', { sql: `SELECT amount FROM orders WHERE id = ${id}` }, caller);
        for (const id of [1, 2]) await lookUp(west, id);
        await proxy.settled();
        const without = await proxy.countRoundTrips(() => lookUp(admin, 1));
        await proxy.settled();
        expect(await proxy.countRoundTrips(() => lookUp(west, 1))).toBe(without);
      },
    );
  },
);
