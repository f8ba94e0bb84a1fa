import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { toolsOfTypes, useGoogle } from '../support/google/google.js';
import {
  BIGTABLE_EMULATOR,
  FIRESTORE_EMULATOR,
  SPANNER_EMULATOR,
  startBigtable,
  startFirestore,
  startSpanner,
} from '../support/google/google-emulators.js';
import { parameter } from '../support/sluice.js';

const google = useGoogle();

const DIALECTS = [
  {
    dialect: 'googlesql',
    schema: [
      'CREATE TABLE users (id INT64 NOT NULL, `order` STRING(9), CONSTRAINT positive CHECK (id > 0)) PRIMARY KEY (id)',
      'CREATE TABLE sales (n INT64 NOT NULL, buyer INT64, total NUMERIC, CONSTRAINT fk FOREIGN KEY (buyer) REFERENCES users (id)) PRIMARY KEY (n)',
      'CREATE INDEX by_buyer ON sales (buyer DESC) STORING (total)',
      "CREATE SEQUENCE s OPTIONS (sequence_kind = 'bit_reversed_positive')",
    ],
    bound: 'SELECT @id AS id, @doc AS doc, @list AS list, @note AS note',
    next: 'SELECT GET_NEXT_SEQUENCE_VALUE(SEQUENCE s) AS n',
    values: [
      "SELECT CAST('nan' AS FLOAT64) a, CAST(0.1 AS FLOAT32) b, NUMERIC '12345678901234567890.5' c, ARRAY(SELECT AS STRUCT 1 x, 2 x, 3) d",
      '{"a":"NaN","b":0.1,"c":12345678901234567890.5,"d":[{"x":1,"x_2":2,"_3":3}]}',
    ],
  },
  {
    dialect: 'postgresql',
    schema: [
      'CREATE TABLE users (id bigint PRIMARY KEY, "order" text, CONSTRAINT positive CHECK (id > 0))',
      'CREATE TABLE sales (n bigint PRIMARY KEY, buyer bigint, total numeric, CONSTRAINT fk FOREIGN KEY (buyer) REFERENCES users (id))',
      'CREATE INDEX by_buyer ON sales (buyer DESC) INCLUDE (total)',
      'CREATE SEQUENCE s BIT_REVERSED_POSITIVE',
    ],
    bound: 'SELECT $1 AS id, $2 AS doc, $3 AS list, $4 AS note',
    next: "SELECT nextval('s') AS n",
    values: ["SELECT 'NaN'::numeric a, 1.10 b, ARRAY[1, NULL] c", '{"a":"NaN","b":1.10,"c":[1,null]}'],
  },
];

const SPANNER_CASES = ['rest', 'grpc'].flatMap((transport) =>
  DIALECTS.map((one) => ({ ...one, transport, database: `${one.dialect}_${transport}` })),
);

describe.skipIf(!SPANNER_EMULATOR)("Google's Spanner emulator", () => {
  let emulator;
  beforeAll(async () => {
    emulator = await startSpanner(SPANNER_CASES.map(({ database, dialect }) => [database, dialect]));
  });
  afterAll(() => emulator?.stop());

  describe.for(SPANNER_CASES)(
    '$dialect over $transport',
    ({ transport, database, dialect, schema, bound, next, values }) => {
      let app;
      const write = (sql, rest) => app.call('write', { sql, ...rest });
      const read = (sql) => app.call('sql-execute', { sql });

      beforeAll(async () => {
        const place = { project: 'acme', instance: 'main', database, dialect };
        const route =
          transport === 'rest'
            ? { ...google.fields, apiEndpoint: emulator.url }
            : { instanceType: 'omni', omniEndpoint: emulator.grpcAddress, omniUsePlainText: true };
        const fixed = (statement, rest) => ({
          kind: 'spanner-sql',
          source: 'db',
          description: 'Fixed.',
          statement,
          ...rest,
        });
        app = await google.serve({
          sources: {
            db: { kind: 'spanner', ...place, ...route, sqlCommenter: true },
          },
          tools: {
            ...toolsOfTypes('db', [
              'sql-execute',
              'sql-describe-table',
              'sql-explain-query',
              'spanner-list-tables',
            ]),
            write: { kind: 'sql-execute', source: 'db', writeMode: 'allowed' },
            twoReads: fixed('SELECT 1; SELECT 2 AS n', { readOnly: true }),
            hiddenWrite: fixed(`SELECT 1; ${next}`, { readOnly: true }),
            bound: fixed(bound, {
              parameters: [
                parameter('id', 'integer'),
                parameter('doc', 'map'),
                parameter('list', 'array', { items: parameter('item', 'float') }),
                parameter('note', 'string', { required: false }),
              ],
            }),
          },
        });
        for (const sql of schema) await write(sql);
      });

      test('keeps values exact both ways', async () => {
        const args = { id: 9007199254740993n, doc: { a: 1 }, list: [0.5] };
        expect(await app.call('bound', args)).toEqual([{ ...args, note: null }]);
        expect(await app.texts('sql-execute', { sql: values[0] })).toEqual([values[1]]);
      });

      test('commits a script whole or not at all, and undoes a dry run', async () => {
        const insert = (id) => `INSERT INTO users (id) VALUES (${id});`;
        expect(await write(insert(1) + insert(2))).toEqual([{ rowsAffected: 2 }]);
        await expect(write(insert(3) + insert(1))).rejects.toThrow('Nothing was written');
        expect(await write('DELETE FROM users WHERE true', { dry_run: true })).toMatchObject([
          { dryRun: true, rowsAffected: 2 },
        ]);
        expect(await read('SELECT id FROM users ORDER BY id')).toEqual([{ id: 1 }, { id: 2 }]);
      });

      test('takes a query that draws from a sequence for a write', async () => {
        await expect(read(next)).rejects.toThrow('writes are blocked');
        await expect(app.call('hiddenWrite')).rejects.toThrow('marked this tool as read-only');
        expect(await app.call('twoReads')).toEqual([{ n: 2 }]);
        expect(await write(next)).toEqual([{ n: expect.anything() }]);
      });

      test('reads the catalogue, and again after a change', async () => {
        const [sales, users] = (await app.call('spanner-list-tables')).map((row) => row.object_details);
        expect(sales.constraints.map((one) => one.constraint_definition).sort()).toEqual([
          'FOREIGN KEY (buyer) REFERENCES users (id)',
          'PRIMARY KEY (n)',
        ]);
        expect(sales.indexes.find((one) => one.index_name === 'by_buyer')).toMatchObject({
          is_unique: false,
          index_key_columns: [{ column_name: 'buyer', ordering: 'DESC' }],
          storing_columns: ['total'],
        });
        expect(users.constraints.map((one) => one.constraint_type).sort()).toEqual(['CHECK', 'PRIMARY KEY']);
        const described = async () => (await app.texts('sql-describe-table', { table: 'users' })).join('\n');
        expect(await described()).toMatch(
          /id \w+ primary key\n {2}[`"]order[`"].*\n {2}referenced by sales\(buyer\)/,
        );
        await write('ALTER TABLE users ADD COLUMN born DATE');
        expect(await described()).toContain('born');
        await expect(read('SELECT u.bron FROM users u')).rejects.toThrow('users.born');
      });

      test('commits each of several writes that come at once', async () => {
        const ids = [101, 102, 103, 104, 105, 106];
        await Promise.all(ids.map((id) => write(`INSERT INTO users (id) VALUES (${id})`)));
        expect(await read('SELECT id FROM users WHERE id > 100 ORDER BY id')).toEqual(
          ids.map((id) => ({ id })),
        );
      });

      test('explains', async () => {
        const plan = await app.texts('sql-explain-query', { sql: 'SELECT 1', analyze: true });
        expect(plan).toContain('rows_returned: 1');
      });
    },
  );
});

describe.skipIf(!BIGTABLE_EMULATOR)("Google's Bigtable emulator", () => {
  let emulator;
  let app;
  beforeAll(async () => {
    emulator = await startBigtable();
    const types = [
      'create-table',
      'get-table',
      'update-table',
      'delete-table',
      'list-tables',
      'list-schemas',
    ];
    app = await google.serve(
      {
        sources: {
          db: {
            kind: 'bigtable',
            project: 'acme',
            instance: 'main',
            credentialsFile: google.keyFile,
            writeMode: 'allowed',
          },
        },
        tools: {
          ...toolsOfTypes(
            'db',
            types.map((type) => `bigtable-${type}`),
          ),
        },
      },
      { env: { BIGTABLE_EMULATOR_HOST: emulator.address } },
    );
  });
  afterAll(() => emulator?.stop());

  test('makes, changes, lists and deletes a table', async () => {
    const call = (type, rest) => app.call(`bigtable-${type}`, { table_id: 'orders', ...rest });
    await call('create-table', { column_family: 'sums' });
    await expect(call('create-table')).rejects.toThrow('already exists');
    expect(await call('get-table')).toMatchObject([
      { name: 'projects/acme/instances/main/tables/orders', columnFamilies: { sums: {} } },
    ]);
    expect(await call('update-table', { disable_change_stream: false })).toMatchObject([
      { changeStreamConfig: { retentionPeriod: '86400s' } },
    ]);
    expect((await call('update-table'))[0]).not.toHaveProperty('changeStreamConfig');
    expect(await app.call('bigtable-list-schemas')).toMatchObject([{ tables: [{ table_name: 'orders' }] }]);
    expect(await app.call('bigtable-list-tables')).toEqual(['orders']);
    await call('delete-table');
    await expect(call('get-table')).rejects.toThrow('404');
    expect(await app.call('bigtable-list-tables')).toEqual([]);
  });
});

describe.skipIf(!FIRESTORE_EMULATOR)("Google's Firestore emulator", () => {
  let emulator;
  let app;
  const call = (name, args) => app.call(`firestore-${name}`, args);
  const update = async (documentPath, documentData, updateMask) =>
    (await call('update-document', { documentPath, documentData, updateMask, returnData: true }))[0]
      .documentData;

  beforeAll(async () => {
    emulator = await startFirestore();
    const names = [
      'list-collections',
      'get-documents',
      'add-documents',
      'update-document',
      'delete-documents',
      'query-collection',
    ];
    app = await google.serve(
      {
        sources: {
          db: {
            kind: 'firestore',
            project: 'acme',
            writeMode: 'allowed',
            credentialsFile: google.keyFile,
          },
        },
        tools: toolsOfTypes(
          'db',
          names.map((name) => `firestore-${name}`),
        ),
      },
      { env: { FIRESTORE_EMULATOR_HOST: emulator.address } },
    );
  });
  afterAll(() => emulator?.stop());

  test('stores, finds and deletes exact values', async () => {
    const plain = { big: 9223372036854775807n, half: 0.5, none: null, list: [], 'a.b': { 'c d': {} } };
    const at = '2024-02-29T13:05:00.123456Z';
    const documentData = { ...plain, at: { timestampValue: at }, by: { referenceValue: 'users/bob' } };
    const [{ documentPath }] = await call('add-documents', {
      collectionPath: 'users/ann/orders',
      documentData,
    });
    const filters = [
      '{"field": "none", "op": "==", "value": null}',
      '{"field": "half", "op": "in", "value": [0.5]}',
    ];
    const found = await call('query-collection', {
      collectionPath: 'users/ann/orders',
      filters,
      orderBy: '',
    });
    expect(found.map(({ path, data }) => [path, data])).toEqual([
      [documentPath, { ...plain, at, by: 'users/bob' }],
    ]);
    expect(await call('list-collections', { parentPath: 'users/ann' })).toMatchObject([{ id: 'orders' }]);
    await call('delete-documents', { documentPaths: [documentPath] });
    expect(await call('get-documents', { documentPaths: [documentPath] })).toEqual([
      { path: documentPath, exists: false },
    ]);
  });

  test('merges, or changes only the masked fields', async () => {
    const path = 'users/a b%2F?#é';
    const vector = { __type__: '__vector__', value: [1, 0.5] };
    await expect(update(path, { n: 1 }, ['n'])).rejects.toThrow('404');
    await update(path, { n: 1, m: { '`a.b': 1 } });
    expect(await update(path, { m: { vector } })).toEqual({ n: 1, m: { '`a.b': 1, vector } });
    expect(await update(path, { k: 2 }, ['k', 'm'])).toEqual({ n: 1, k: 2 });
  });
});
