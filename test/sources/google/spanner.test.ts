import { beforeAll, expect, test } from 'vitest';
import {
  bearer,
  broken,
  DROP,
  failure,
  HANG,
  inTurn,
  toolsOfTypes,
  useGoogle,
} from '../../support/google/google.js';
import { parameter, runSluice, textOf } from '../../support/sluice.js';

const metadata = (types) => ({
  rowType: {
    fields: Object.entries(types).map(([name, type]) => ({
      name,
      type: typeof type === 'string' ? { code: type } : type,
    })),
  },
});
const arrayOf = (arrayElementType) => ({ code: 'ARRAY', arrayElementType });
const ONE = [{ metadata: metadata({ n: 'INT64' }), values: ['1'] }];
const CHANGED = [{ metadata: { rowType: {} }, stats: { rowCountExact: '2' } }];

let sessions = 0;
const google = useGoogle({
  CreateSession: ({ path }) => ({ name: `${path.slice(4)}/s${++sessions}` }),
  ExecuteStreamingSql: ONE,
  BeginTransaction: { id: 'dHg=' },
  Commit: {},
  Rollback: {},
});
let app;

beforeAll(async () => {
  const source = (rest) => ({
    kind: 'spanner',
    project: 'acme',
    instance: 'main',
    database: 'shop',
    ...google.fields,
    ...rest,
  });
  const free = (source, rest) => ({ kind: 'spanner-execute-sql', source, ...rest });
  const parameters = [parameter('id', 'integer'), parameter('doc', 'map', { required: false })];
  app = await google.serve({
    sources: { db: source(), pg: source({ dialect: 'postgresql' }), own: source({ useClientOAuth: true }) },
    tools: {
      ...toolsOfTypes('db', [
        'spanner-list-tables',
        'spanner-list-graphs',
        'spanner-search-catalog',
        'sql-describe-table',
        'sql-explain-query',
      ]),
      ask: free('db', { writeMode: 'confirm' }),
      read: free('db', { maxRows: 2 }),
      write: free('db', { writeMode: 'allowed' }),
      own: free('own'),
      pg: free('pg'),
      pgPlan: { kind: 'sql-explain-query', source: 'pg' },
      ...Object.fromEntries(
        Object.entries({ twoReads: 'SELECT 1; SELECT 2', hiddenWrite: 'SELECT 1; DELETE t WHERE true' }).map(
          ([name, statement]) => [
            name,
            { kind: 'spanner-sql', source: 'db', description: 'Fixed.', readOnly: true, statement },
          ],
        ),
      ),
      named: {
        kind: 'spanner-sql',
        source: 'db',
        description: 'Fixed.',
        statement: 'SELECT @id, @doc',
        parameters,
      },
      numbered: {
        kind: 'spanner-sql',
        source: 'pg',
        description: 'Fixed.',
        statement: 'SELECT $1, $2',
        parameters,
      },
    },
  });
});

test('reads exact values in a read-only transaction, however the stream splits them', async () => {
  const struct = { code: 'STRUCT', structType: metadata({ a: 'NUMERIC', b: 'STRING' }).rowType };
  google.answer({
    ExecuteStreamingSql: [
      {
        metadata: metadata({
          id: 'INT64',
          f: 'FLOAT32',
          j: 'JSON',
          list: arrayOf(struct),
          d: arrayOf({ code: 'FLOAT64' }),
        }),
        values: ['92233720'],
        chunkedValue: true,
      },
      { values: ['36854775807', Math.fround(0.1), '{"a": 1.10}', [['1.50', 'he']]], chunkedValue: true },
      { resumeToken: 'YQ==' },
      { values: [[['llo'], [null, 'x']], [1.5]], chunkedValue: true },
      { values: [['', 'NaN']] },
    ],
  });
  expect(await app.texts('read', { sql: 'SELECT 1' })).toEqual([
    '{"id":9223372036854775807,"f":0.1,"j":{"a":1.10},"list":[{"a":1.50,"b":"hello"},{"a":null,"b":"x"}],"d":[1.5,"NaN"]}',
  ]);
  expect(google.requests.at(-1).body.transaction).toEqual({ singleUse: { readOnly: { strong: true } } });
});

test('takes every spelling of a NUMERIC', async () => {
  google.answer({
    ExecuteStreamingSql: [
      { metadata: metadata({ n: 'NUMERIC' }), values: ['+1', '+.5', '1.', '1.e3', '-007', '0.10'] },
    ],
  });
  expect((await app.texts('named', { id: 1 })).map((row) => row.slice(5, -1))).toEqual([
    '1',
    '0.5',
    '1',
    '1e3',
    '-7',
    '0.10',
  ]);
});

test('gives up when Google asks for a long pause', async () => {
  const busy = failure(429, 'Busy');
  busy.error.details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '60s' }];
  google.answer({ ExecuteStreamingSql: busy });
  await expect(app.call('read', { sql: 'SELECT 1' })).rejects.toThrow('429: Busy');
  expect(google.sent('ExecuteStreamingSql')).toHaveLength(1);
});

test('keeps the sign of zero', async () => {
  google.answer({
    ExecuteStreamingSql: [{ metadata: metadata({ d: 'FLOAT64', f: 'FLOAT32' }), values: [-0, -0] }],
  });
  expect(await app.texts('read', { sql: 'SELECT 1' })).toEqual(['{"d":-0,"f":-0}']);
});

test.for([404, 409])(
  'neither repeats an export that fails with %i, nor says that it wrote nothing',
  async (status) => {
    google.answer({ ExecuteStreamingSql: failure(status, 'Oops') });
    await expect(app.call('write', { sql: 'EXPORT DATA OPTIONS () AS SELECT 1' })).rejects.toThrow(
      /Oops\nAn export keeps/,
    );
    expect(google.sent('ExecuteStreamingSql')).toHaveLength(1);
  },
);

test("keeps a struct's empty text where a split follows a float", async () => {
  const struct = { code: 'STRUCT', structType: metadata({ f: 'FLOAT64', s: 'STRING', t: 'STRING' }).rowType };
  google.answer({
    ExecuteStreamingSql: [
      { metadata: metadata({ a: arrayOf(struct) }), values: [[[1.5]]], chunkedValue: true },
      { values: [[['', 'x']]] },
    ],
  });
  expect(await app.call('read', { sql: 'SELECT 1' })).toEqual([{ a: [{ f: 1.5, s: '', t: 'x' }] }]);
});

test('answers an empty, a long, a throttled and a broken stream', async () => {
  const replies = [
    [{ metadata: ONE[0].metadata }],
    [...ONE, { values: ['2', '3'] }],
    failure(429, 'Busy'),
    ONE,
    [...ONE, { error: { code: 400, message: 'division by zero' } }],
    [{ ...ONE[0], chunkedValue: true }],
  ];
  google.answer({ ExecuteStreamingSql: inTurn(...replies) });
  const read = () => app.call('read', { sql: 'SELECT 1' });
  expect(await read()).toEqual([]);
  expect(await read()).toEqual([{ n: 1 }, { n: 2 }]);
  expect(await read()).toEqual([{ n: 1 }]);
  await expect(read()).rejects.toThrow('division by zero');
  await expect(read()).rejects.toThrow('ended inside a row');
});

test('starts a stream anew that breaks, and repeats no row', async () => {
  const unavailable = [...ONE, { error: { code: 503, message: 'Unavailable' } }];
  google.answer({ ExecuteStreamingSql: inTurn(broken([...ONE, { values: ['2'] }]), unavailable, ONE) });
  expect(await app.call('read', { sql: 'SELECT 1' })).toEqual([{ n: 1 }]);
});

test('replaces a session that has ended, and keeps one for each caller', async () => {
  google.answer({ ExecuteStreamingSql: inTurn(failure(404, 'In other words'), ONE) });
  for (const token of ['token-of-ann', 'token-of-bob', 'token-of-ann'])
    await app.call('own', { sql: 'SELECT 1' }, bearer(token));
  expect(google.sent('CreateSession').map(({ token }) => token)).toEqual([
    'token-of-ann',
    'token-of-ann',
    'token-of-bob',
  ]);
});

test('is checked without a session, since a multiplexed one cannot be deleted', async () => {
  google.answer({ ListSessions: {} });
  const db = { kind: 'spanner', project: 'acme', instance: 'main', database: 'shop', ...google.fields };
  const settings = { files: { 'c.yaml': { sources: { db } } }, env: google.env };
  const { status } = await runSluice(['check', '--connect', '--config', 'c.yaml'], settings);
  expect([status, google.names()]).toEqual([0, ['ListSessions']]);
});

test("checks an operator's queries by their plans, and says what it left out", async () => {
  google.answer({ ListSessions: {}, ExecuteStreamingSql: failure(400, 'Table not found: nope') });
  const db = { kind: 'spanner', project: 'acme', instance: 'main', database: 'shop', ...google.fields };
  const tool = (statement, rest) => ({
    kind: 'spanner-sql',
    source: 'db',
    description: 'Fixed.',
    statement,
    ...rest,
  });
  const templateParameters = [parameter('table', 'string', { default: 'nope' })];
  const tools = {
    read: tool('SELECT * FROM {{.table}}', { templateParameters }),
    write: tool('DELETE t WHERE true'),
  };
  const settings = { files: { 'c.yaml': { sources: { db }, tools } }, env: google.env };
  const { status, stdout, stderr } = await runSluice(['check', '--connect', '--config', 'c.yaml'], settings);
  expect([status, stdout + stderr]).toEqual([
    1,
    expect.stringMatching(/Table not found: nope.*not checked/s),
  ]);
  expect(google.sent('ExecuteStreamingSql')).toMatchObject([
    { body: { sql: 'SELECT * FROM nope', queryMode: 'PLAN' } },
  ]);
});

test('binds typed values in both dialects', async () => {
  await app.call('named', { id: 9007199254740993n });
  await app.call('numbered', { id: 1, doc: { a: 1 } });
  expect(google.sent('ExecuteStreamingSql').map(({ body }) => body)).toMatchObject([
    {
      params: { id: '9007199254740993', doc: null },
      paramTypes: { id: { code: 'INT64' }, doc: { code: 'JSON' } },
    },
    {
      sql: 'SELECT $1, $2',
      params: { p1: '1', p2: '{"a":1}' },
      paramTypes: { p2: { typeAnnotation: 'PG_JSONB' } },
    },
  ]);
});

test('blocks writes by default', async () => {
  for (const sql of ['DROP TABLE t', "CALL cancel_query('1')", 'SELECT 1; SELECT 2'])
    await expect(app.call('read', { sql })).rejects.toThrow('writes are blocked');
  await expect(app.call('read', { sql: '@{a=b} delete t WHERE true' })).rejects.toThrow('writes are blocked');
  google.answer({
    ExecuteStreamingSql: failure(400, 'DML statements can only be performed in a read-write transaction.'),
  });
  await expect(app.call('read', { sql: 'WITH a AS (SELECT 1) DELETE t' })).rejects.toThrow(
    'writes are blocked',
  );
  expect(google.names()).not.toContain('BeginTransaction');
});

test.for([
  "\bCALL cancel_query('1')",
  "CALL\u00a0cancel_query('1')",
  '\u2003EXPORT DATA OPTIONS () AS SELECT 1',
  "@{a.b=STRUCT{x:1}} CALL cancel_query('1')",
  "@5 CALL cancel_query('1')",
  "@0x5 @{a.b=1} CALL cancel_query('1')",
  ";CALL cancel_query('1')",
])('blocks %j, whatever hides its first word', async (sql) => {
  await expect(app.call('read', { sql })).rejects.toThrow('writes are blocked');
  expect(google.requests).toEqual([]);
});

test.for([
  "/*@ x.y='*/' */ CALL spanner.compact_all()",
  '/*@ a=b -- /*\n*/ CALL spanner.compact_all() -- */',
  '/*@ a=$$*/ SELECT $$ */ CALL p()',
])('refuses the PostgreSQL hint in %j, which may end elsewhere', async (sql) => {
  for (const tool of ['pg', 'pgPlan'])
    await expect(app.call(tool, { sql })).rejects.toThrow('a hint may hold only');
  expect(google.requests).toEqual([]);
});

test('takes a plain hint, reads again when aborted, and not after an internal error', async () => {
  google.answer({
    ExecuteStreamingSql: inTurn(failure(409, 'Aborted', 'ABORTED'), ONE, failure(500, 'Oops', 'INTERNAL')),
  });
  const read = () =>
    app.call('pg', { sql: "/*@ statement_tag='a-1' */ SELECT n FROM t /*@ FORCE_INDEX=i */" });
  expect(await read()).toEqual([{ n: 1 }]);
  await expect(read()).rejects.toThrow('Oops');
  expect(google.sent('ExecuteStreamingSql')).toHaveLength(3);
});

test("holds an operator's script to readOnly", async () => {
  expect(await app.call('twoReads')).toEqual([{ n: 1 }]);
  await expect(app.call('hiddenWrite')).rejects.toThrow('read-only');
  expect(google.sent('BeginTransaction').map(({ body }) => body.options)).toEqual(
    Array(2).fill({ readOnly: { strong: true } }),
  );
  expect(
    google
      .sent('ExecuteStreamingSql')
      .map(({ body }) => body.sql)
      .join(),
  ).not.toContain('DELETE');
  expect(google.names().join()).not.toMatch(/Commit|Rollback/);
});

test.for(['CALL compact_all()', 'EXPORT DATA OPTIONS () AS SELECT 1'])(
  'sends %s once, and alone',
  async (sql) => {
    google.answer({ ExecuteStreamingSql: inTurn(failure(504, 'Deadline'), broken(ONE), HANG) });
    for (const queryTimeoutMs of [9000, 9000, 500])
      await expect(
        app.call('write', { sql }, { meta: { 'sluice/limits': { queryTimeoutMs } } }),
      ).rejects.toThrow('may or may not');
    await expect(app.call('write', { sql: `${sql}; SELECT 1` })).rejects.toThrow('send that statement alone');
    expect(google.sent('ExecuteStreamingSql')).toHaveLength(3);
    expect(google.sent('Rollback')).toHaveLength(1);
  },
);

test('tells the model of SQL that Spanner does not support', async () => {
  google.answer({ ExecuteStreamingSql: failure(501, 'Statements with ROW MARK clauses are not supported') });
  expect(await app.result('read', { sql: 'SELECT 1' })).toMatchObject({ isError: true });
});

test('explains a query, with its times if it is to run', async () => {
  const planNodes = [
    {
      kind: 'RELATIONAL',
      displayName: 'Filter',
      childLinks: [{ childIndex: 1 }, { childIndex: 2, type: 'Condition' }],
    },
    {
      kind: 'RELATIONAL',
      displayName: 'Scan',
      metadata: { scan_target: 't' },
      executionStats: { rows: { total: '7', unit: 'rows' } },
    },
    { kind: 'SCALAR', displayName: 'Function', shortRepresentation: { description: '($a > 1)' } },
  ];
  google.answer({
    ExecuteStreamingSql: [
      ...ONE,
      { stats: { queryPlan: { planNodes }, queryStats: { cpu_time: '2 msecs' } } },
    ],
  });
  const explain = (analyze) => app.texts('sql-explain-query', { sql: 'SELECT 1', analyze });
  await explain(false);
  expect((await explain(true)).filter(Boolean)).toEqual([
    'cpu_time: 2 msecs',
    'Filter (Condition: ($a > 1))',
    '  Scan (scan_target: t, 7 rows)',
  ]);
  expect(google.sent('ExecuteStreamingSql').map(({ body }) => body.queryMode)).toEqual(['PLAN', 'PROFILE']);
});

test.for([
  ['commits a write', { ExecuteStreamingSql: CHANGED }, '"rowsAffected\\\\":2', ['Commit']],
  [
    'rolls back a failed write',
    { ExecuteStreamingSql: failure(409, 'Row already exists') },
    'Nothing was written',
    ['Rollback'],
  ],
  [
    'never repeats a commit',
    { ExecuteStreamingSql: CHANGED, Commit: DROP },
    'may or may not',
    ['Commit', 'Rollback'],
  ],
  [
    'knows nothing of a cancelled commit',
    { ExecuteStreamingSql: CHANGED, Commit: failure(499, 'Cancelled') },
    'may or may not',
    ['Commit', 'Rollback'],
  ],
])('%s', async ([, replies, outcome, ending]) => {
  google.answer(replies);
  expect(
    JSON.stringify(await app.rpc('tools/call', { name: 'write', arguments: { sql: 'DELETE t WHERE true' } })),
  ).toMatch(new RegExp(outcome));
  expect(google.names().filter((name) => name !== 'CreateSession')).toEqual([
    'BeginTransaction',
    'ExecuteStreamingSql',
    ...ending,
  ]);
});

test('runs an aborted transaction again in its session, until its time is up', async () => {
  const aborted = failure(409, 'Transaction was aborted.', 'ABORTED');
  const write = (meta) => app.call('write', { sql: 'DELETE a WHERE true; DELETE b WHERE true' }, { meta });
  google.answer({ ExecuteStreamingSql: inTurn(CHANGED, aborted, CHANGED), Commit: inTurn(aborted, {}) });
  expect(await write()).toEqual([{ rowsAffected: 4 }]);
  expect(
    google
      .sent('ExecuteStreamingSql')
      .map(({ body }) => body.seqno)
      .join(''),
  ).toBe('121212');
  expect(new Set(google.sent('BeginTransaction').map(({ path }) => path)).size).toBe(1);
  google.answer({ ExecuteStreamingSql: aborted });
  await expect(write({ 'sluice/limits': { queryTimeoutMs: 500 } })).rejects.toThrow('500ms');
  expect(google.sent('Commit')).toHaveLength(2);
});

test('runs a script in one transaction, and takes a locking read for a write', async () => {
  google.answer({ ExecuteStreamingSql: CHANGED });
  expect(await app.call('write', { sql: 'BEGIN; DELETE a WHERE true; DELETE b WHERE true; COMMIT' })).toEqual(
    [{ rowsAffected: 4 }],
  );
  expect(google.sent('ExecuteStreamingSql').map(({ body }) => body.seqno)).toEqual(['1', '2']);
  await expect(app.call('write', { sql: 'DELETE a WHERE true; DROP TABLE a' })).rejects.toThrow(
    'send that statement alone',
  );
  google.answer({
    ExecuteStreamingSql: inTurn(
      failure(400, 'FOR UPDATE is not supported in this transaction type.'),
      ONE,
      failure(
        400,
        'The following functions can only be used in a read-write or partitioned-dml transaction.',
      ),
      ONE,
    ),
  });
  for (const sql of ['SELECT n FROM t FOR UPDATE', 'SELECT GET_NEXT_SEQUENCE_VALUE(SEQUENCE s)'])
    expect(await app.call('write', { sql })).toEqual([{ n: 1 }]);
  expect(google.names().filter((name) => /Commit|Rollback/.test(name))).toEqual([
    'Commit',
    'Rollback',
    'Commit',
    'Commit',
  ]);
});

test('shows a person what a dry run changed, and rolls back a change that has grown', async () => {
  google.answer({ ExecuteStreamingSql: inTurn(CHANGED, [{ stats: { rowCountExact: '3' } }]) });
  const questions = [];
  const client = await app.connect({
    elicit({ message, requestedSchema }) {
      questions.push(message);
      return { action: 'accept', content: { [Object.keys(requestedSchema.properties)[0]]: true } };
    },
  });
  const result = await client.callTool({ name: 'ask', arguments: { sql: 'DELETE t WHERE true' } });
  expect(questions).toEqual([expect.stringMatching(/2 rows/)]);
  expect(textOf(result)).toContain('now affects 3 rows');
  expect(google.sent('Rollback')).toHaveLength(2);
  expect(google.names()).not.toContain('Commit');
});

test('changes the schema, waits for that, and cancels it on a timeout', async () => {
  const name = 'projects/acme/instances/main/databases/shop/operations/op';
  const failed = { name, done: true, error: { message: 'Found uniqueness violation' } };
  google.answer({
    UpdateDatabaseDdl: { name },
    GetOperation: inTurn({}, { done: true }, failed, HANG),
    CancelOperation: {},
  });
  const change = (meta) =>
    app.call('write', { sql: '/* why */ CREATE UNIQUE INDEX i ON t (a) -- how\n;' }, { meta });
  expect(await change()).toEqual([{ rowsAffected: 0 }]);
  expect(google.requests[0].body).toEqual({ statements: ['CREATE UNIQUE INDEX i ON t (a)'] });
  await expect(change()).rejects.toThrow('uniqueness violation');
  await expect(change({ 'sluice/limits': { queryTimeoutMs: 500 } })).rejects.toThrow('may or may not');
  await expect.poll(() => google.sent('CancelOperation')).toHaveLength(1);
});

test('does not cancel a schema change because looks at it fail', async () => {
  google.answer({
    UpdateDatabaseDdl: { name: 'projects/acme/instances/main/databases/shop/operations/op' },
    GetOperation: inTurn(
      ...Array(4).fill(failure(429, 'Busy')),
      { done: true },
      failure(403, 'No permission'),
    ),
  });
  const change = () => app.call('write', { sql: 'CREATE INDEX i ON t (a)' });
  expect(await change()).toEqual([{ rowsAffected: 0 }]);
  await expect(change()).rejects.toThrow('may or may not');
  expect(google.names()).not.toContain('CancelOperation');
});

test('lists and describes tables and graphs, and searches the catalog', async () => {
  const stream = (...rows) => [
    {
      metadata: metadata(
        Object.fromEntries(
          Object.keys(rows[0]).map((name) => [
            name,
            name.endsWith('json') ? 'JSON' : name === 'required' ? 'BOOL' : 'STRING',
          ]),
        ),
      ),
      values: rows.flatMap(Object.values),
    },
  ];
  const orders = { table_schema: '', table_name: 'orders' };
  const who = { ...orders, column_name: 'who' };
  const index = { ...orders, index_name: 'by_day', is_unique: 'YES' };
  const views = {
    tables: stream(
      ...[
        ['orders', 'BASE TABLE'],
        ['users', 'BASE TABLE', 'crm'],
        ['recent', 'VIEW'],
      ].map(([table_name, kind, table_schema = '']) => ({ table_schema, table_name, kind })),
    ),
    columns: stream({ ...orders, column_name: 'who', data_type: 'INT64', required: true }),
    table_constraints: stream(
      {
        ...who,
        key_name: 'fk',
        kind: 'FOREIGN KEY',
        target_schema: 'crm',
        target_table: 'users',
        target_column: 'id',
      },
      {
        ...who,
        key_name: 'place',
        kind: 'PLACEMENT KEY',
        target_schema: null,
        target_table: null,
        target_column: null,
      },
    ),
    indexes: stream(
      { ...index, column_name: 'total', ordinal_position: null, column_ordering: null },
      { ...index, column_name: 'day', ordinal_position: '1', column_ordering: 'DESC' },
    ),
    property_graphs: stream({
      property_graph_schema: '',
      property_graph_name: 'g',
      property_graph_metadata_json: '{"nodeTables":[{"name":"n"}]}',
    }),
  };
  google.answer({
    ExecuteStreamingSql: ({ body }) => views[/FROM information_schema\.(\w+)/.exec(body.sql)[1]],
    SearchEntries: { results: [{ dataplexEntry: { entryType: 'entryTypes/cloud-spanner-instance' } }] },
  });
  expect(await app.call('spanner-list-tables', { output_format: 'simple' })).toMatchObject([
    { object_name: 'orders' },
    { object_details: { name: 'users' } },
  ]);
  expect(await app.call('spanner-list-tables', { table_names: 'orders, nope' })).toMatchObject([
    {
      object_details: {
        columns: [{ column_name: 'who', is_not_nullable: true }],
        constraints: [
          {
            constraint_definition: 'FOREIGN KEY (who) REFERENCES crm.users (id)',
            constraint_columns: ['who'],
            foreign_key_referenced_columns: ['id'],
          },
          { constraint_definition: 'PLACEMENT KEY (who)' },
        ],
        indexes: [
          {
            is_unique: true,
            is_null_filtered: false,
            index_key_columns: [{ column_name: 'day', ordering: 'DESC' }],
            storing_columns: ['total'],
          },
        ],
      },
    },
  ]);
  expect(await app.call('spanner-list-graphs')).toMatchObject([
    { schema_name: '', object_name: 'g', object_details: { node_tables: [{ name: 'n' }], edge_tables: [] } },
  ]);
  expect(await app.texts('sql-describe-table', { table: 'orders' })).toEqual([
    'orders',
    '  who INT64 not null -> crm.users(id)',
    '  index by_day unique (day)',
  ]);
  expect(await app.call('spanner-search-catalog', { prompt: 'orders' })).toMatchObject([{ Type: 'SERVICE' }]);
});
