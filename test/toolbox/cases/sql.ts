import { DatabaseSync } from '@photostructure/sqlite';
import { configOf, parameter } from '../../support/sluice.js';
import { call, command, differs, http, invoke, rpc, STATELESS } from '../requests.js';

export const SHOP = `CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, price DOUBLE PRECISION, note TEXT);
  INSERT INTO items VALUES (1, 'tea', 2.5, NULL), (2, 'café <b>&', 4, 'say "hi"'), (3, 'milk', 0.1, 'two
lines')`;

export const SQLITE = { kind: 'sqlite', database: 'shop.db' };
export const sqlite = (statement, parameters = undefined, rest = {}) => ({
  kind: 'sqlite-sql',
  statement,
  parameters,
  ...rest,
});

/** A case on the SQLite shop. */
export const onShop = (tools, requests, { sections = {}, ...rest } = {}) => ({
  config: configOf(SQLITE, tools, sections),
  args: ['--enable-api'],
  prepare(folder) {
    const database = new DatabaseSync(folder.file('shop.db'));
    database.exec(SHOP);
    database.close();
  },
  requests,
  ...rest,
});

const selecting = (kind, expressions) => ({
  tools: Object.fromEntries(
    expressions.map(([sql], index) => [`v${index}`, { kind, statement: `SELECT ${sql} AS v` }]),
  ),
  requests: expressions.map(([sql, row, ours], index) => {
    const request = { ...call(`v${index}`), title: sql };
    return row ? differs(row, request, ours) : request;
  }),
});

function statements(engine, mark) {
  const fixed = (statement, ...parameters) => ({ kind: `${engine}-sql`, statement, parameters });
  const id = parameter('id', 'integer');
  const tools = {
    all: fixed('SELECT * FROM items ORDER BY id'),
    one: fixed(`SELECT name, id FROM items WHERE id = ${mark(1)}`, id),
    add: fixed(
      `INSERT INTO items (id, name) VALUES (${mark(1)}, ${mark(2)}) RETURNING id, name`,
      id,
      parameter('name'),
    ),
    rename: fixed(`UPDATE items SET name = 'x' WHERE id = ${mark(1)}`, id),
    big: fixed(`SELECT CAST(${mark(1)} AS BIGINT) AS id`, id),
    twice: fixed('SELECT 1 AS a, 2 AS a'),
    many: fixed(
      'WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 10001) SELECT n FROM c',
    ),
    sql: { kind: `${engine}-execute-sql` },
  };
  const requests = [
    { ...rpc('tools/list'), readers: true },
    call('all'),
    invoke('all'),
    call('one', { id: 2 }),
    invoke('one', { id: 2 }),
    invoke('one', { id: 9 }),
    differs('Empty results', call('one', { id: 9 }), '"text":"[]"'),
    call('add', { id: 4, name: "it's; -- fine" }),
    call('add', { id: 4, name: 'again' }),
    differs('Empty results', call('rename', { id: 4 }), 'rowsAffected'),
    call('one', { id: 4 }),
    differs('Large integers', call('big', { id: 9007199254740993n }), '9007199254740993'),
    invoke('big', { id: 9007199254740993n }),
    differs('Repeated column names', call('twice'), 'a_2'),
    differs('Limits', call('many'), 'Result cut after 10000 rows'),
    differs('Fenced rows', call('sql', { sql: 'SELECT 1 AS a' }), '<untrusted-'),
    invoke('sql', { sql: 'SELECT name FROM items ORDER BY id' }),
    call('sql', { sql: 'SELEC 1' }),
    call('sql', {}),
    differs('Free-form writes', call('sql', { sql: 'DELETE FROM items RETURNING id' }), 'writes are blocked'),
  ];
  return { tools, requests };
}

const echo = (type, rest = {}) => sqlite('SELECT ? AS v', [parameter('v', type, rest)]);
const withEach = (name, ...values) => values.map((v) => call(name, { v }));
const template = (statement, ...templateParameters) => sqlite(statement, undefined, { templateParameters });

const prebuiltRequests = (...groups) => [
  ...groups.map((group) => ({
    ...rpc('tools/list', {}, { path: `/mcp/${group}` }),
    prebuilt: true,
    readers: true,
  })),
  invoke('execute_sql', { sql: 'SELECT * FROM items ORDER BY id' }),
  invoke('list_tables', { table_names: 'items', output_format: 'simple' }),
];

export function sqlCases({ postgresSource }) {
  const onPostgres =
    ({ tools, requests }, rest = {}) =>
    async (side) => ({
      config: configOf(await postgresSource(SHOP), tools),
      args: ['--enable-api', ...(side === 'sluice' ? (rest.restoring ?? []) : [])],
      requests,
    });
  const onSqlite = ({ tools, requests }) => onShop(tools, requests);
  return {
    'SQLite statements': onSqlite(statements('sqlite', () => '?')),
    'Postgres statements': onPostgres(statements('postgres', (n) => `$${n}`)),
    'SQLite values': onSqlite(
      selecting('sqlite-sql', [
        ...['NULL', '9223372036854775807', '-1.5', '1.0', '1e21', "'é😀'", "''", "x'00ff'", 'true'].map(
          (sql) => [sql],
        ),
        [`'{"a":1}'`, 'SQLite text', '{\\\\\\"a'],
        ["'123'", 'SQLite text', '\\"123\\"'],
        ["x''", 'Exact values', '\\"\\"'],
        ['1e999', 'Exact values', 'Infinity'],
      ]),
    ),
    'Postgres values': onPostgres(
      selecting('postgres-sql', [
        ...`NULL | true | 'é😀' | 'a'::char(3) | 9223372036854775807 | 1.1230 | 'NaN'::numeric | 1.1::float4 | 1e21::float8
          | 12::oid | '00000000-0000-0000-0000-000000000001'::uuid | 1.5::money | '10.0.0.0/8'::cidr | point(1, 2)
          | '\\x00ff'::bytea | '{"b":[1,null],"a":"x"}'::jsonb | '"s"'::json | '2024-02-29 13:05:05.12+02'::timestamptz
          | ARRAY[1, NULL] | ARRAY['a,b', '"'] | '{}'::int[] | 'items'::regclass | '12:00+02'::timetz | pg_sleep(0)`
          .split(/\s+\| /)
          .map((sql) => [sql]),
        ["'2024-02-29'::date", 'Dates and times', '2024-02-29\\"'],
        ["'2024-02-29 13:05'::timestamp", 'Dates and times', 'T13:05:00\\"'],
        ["'13:05'::time", 'Dates and times', '13:05:00'],
        ["'1 day'::interval", 'Dates and times', '1 day'],
        ["'Infinity'::numeric", 'Exact values', 'Infinity'],
        ["'NaN'::float8", 'Exact values', 'NaN'],
        ["'[9007199254740993]'::jsonb", 'Large integers', '9007199254740993'],
        ['ARRAY[[1], [2]]', 'Exact values', '[[1],[2]]'],
        ['int4range(1, 3)', 'Exact values', '[1,3)'],
        ["'10.0.0.1'::inet", 'Exact values', '10.0.0.1\\"'],
        ["ROW(1, 'a')", 'Exact values', '(1,a)'],
        ["'08:00:2b:01:02:03'::macaddr", 'Exact values', '08:00:2b'],
      ]),
    ),
    "Postgres with Toolbox's behaviour restored": onPostgres(
      {
        tools: statements('postgres', (n) => `$${n}`).tools,
        requests: [
          call('sql', { sql: 'SELECT * FROM items ORDER BY id' }),
          call('sql', { sql: 'DELETE FROM items WHERE id = 1 RETURNING name' }),
          call('all'),
          call('many'),
        ],
      },
      { restoring: ['--write-mode', 'allowed', '--fence-results', 'false', '--max-rows', '20000'] },
    ),
    'Postgres parameters': onPostgres({
      tools: Object.fromEntries(
        Object.entries({
          texts: ['text[]', 'array', { items: parameter('item') }],
          numbers: ['int[]', 'array', { items: parameter('item', 'integer') }],
          map: ['jsonb', 'map'],
          flag: ['bool', 'boolean'],
          optional: ['text', 'string', { required: false }],
          instant: ['timestamptz', 'string'],
        }).map(([name, [cast, type, rest]]) => [
          name,
          {
            kind: 'postgres-sql',
            statement: `SELECT $1::${cast} AS v`,
            parameters: [parameter('v', type, rest)],
          },
        ]),
      ),
      requests: [
        rpc('tools/list'),
        http('GET', '/api/toolset'),
        ...withEach('texts', ['a', '"{,}\\', 'NULL'], [], 'a'),
        differs('Converted arguments', call('texts', { v: [1] }), '[\\"1\\"]'),
        ...withEach('numbers', [1, -2], [1.5]),
        ...withEach('map', { a: [1, { b: null }] }, {}, []),
        ...withEach('flag', true, false),
        ...withEach('optional', undefined, null, ''),
        ...withEach('instant', '2024-02-29T13:05:00+02:00', 'soon'),
      ],
    }),
    'parameter rules': onShop(
      {
        string: echo('string'),
        integer: echo('integer', { minValue: 1, maxValue: 10 }),
        float: echo('float', { minValue: 0.5 }),
        boolean: echo('boolean'),
        fallback: echo('integer', { default: 7 }),
        listed: echo('string', { allowedValues: ['red', '^b.*$'], excludedValues: ['bad'] }),
        numbered: echo('integer', { allowedValues: [1, 2] }),
        escaped: echo('string', { escape: 'single-quotes' }),
        typed: sqlite('SELECT 1 AS v', undefined, {
          templateParameters: [parameter('v', 'map', { valueType: 'integer' })],
        }),
        copied: sqlite('SELECT ? AS v, ? AS w', [
          parameter('v'),
          parameter('w', 'string', { valueFromParam: 'v' }),
        ]),
      },
      [
        rpc('tools/list'),
        http('GET', '/api/toolset'),
        ...withEach('string', 'a', ['a'], null, undefined),
        differs('Converted arguments', call('string', { v: 1 }), '\\"1\\"'),
        call('string', { v: 'a', unknown: 1 }),
        ...withEach('integer', 1, 10, 0, 11, 1.5, 'five'),
        differs('Converted arguments', call('integer', { v: '5' }), '\\"v\\":5'),
        ...withEach('float', 2, 0.75, 0.1, 'x'),
        ...withEach('boolean', true, 1),
        ...withEach('fallback', undefined, null, 3),
        ...withEach('listed', 'red', 'blue', 'green', 'bad'),
        differs('Allowed values', call('listed', { v: 'x red y' }), 'not an allowed value'),
        differs('Allowed values', call('numbered', { v: 2 }), '\\"v\\":2'),
        ...withEach('numbered', 3),
        ...withEach('escaped', "it's"),
        ...withEach('typed', { a: 1 }, { a: 'x' }),
        call('copied', { v: 'a', w: 'ignored' }),
        invoke('integer', { v: 0 }),
        invoke('integer', {}),
      ],
    ),
    'SQL templates': onShop(
      {
        table: template('SELECT id FROM {{.v}} ORDER BY id', parameter('v')),
        columns: template(
          'SELECT {{array .v}} FROM items ORDER BY 1',
          parameter('v', 'array', { items: parameter('item') }),
        ),
        quoted: template(
          'SELECT {{.v}} FROM items ORDER BY id',
          parameter('v', 'string', { escape: 'double-quotes' }),
        ),
        literal: template("SELECT '{{.v}}' AS v", parameter('v')),
        order: template(
          'SELECT id FROM items ORDER BY id {{if .v}}DESC{{else}}ASC{{end}}',
          parameter('v', 'boolean'),
        ),
        limit: template('SELECT id FROM items ORDER BY id LIMIT {{.v}}', parameter('v', 'integer')),
        each: template(
          'SELECT {{len .v}} AS n {{- range $i, $x := .v}}, {{$x}} AS c{{$i}}{{end}}',
          parameter('v', 'array', { items: parameter('item', 'integer') }),
        ),
        printed: template("SELECT 'n={{.v}}' AS v", parameter('v', 'float')),
      },
      [
        ...withEach('table', 'items', 'main.items', 'nothing'),
        differs('SQL templates', call('table', { v: 'items WHERE id = 2' }), '"isError":true'),
        ...withEach('columns', ['id', 'name'], ['*']),
        ...withEach('quoted', 'name'),
        ...withEach('literal', 'a b'),
        differs('SQL templates', call('literal', { v: "a' || 'b" }), "a' || 'b"),
        ...withEach('order', true, false),
        ...withEach('limit', 2),
        ...withEach('each', [5, 6]),
        ...withEach('printed', 1.5),
        differs('Printing in templates', call('printed', { v: 1234567 }), 'n=1234567'),
      ],
    ),
    'the sqlite prebuilt': onShop({}, prebuiltRequests('sqlite_database_tools'), {
      config: undefined,
      args: ['--enable-api', '--prebuilt', 'sqlite'],
      env: { SQLITE_DATABASE: 'shop.db' },
    }),
    'the postgres prebuilt': async () => {
      const { kind, ...login } = await postgresSource(SHOP);
      const variables = Object.entries(login).map(([key, value]) => [
        `POSTGRES_${key.toUpperCase()}`,
        `${value}`,
      ]);
      return {
        args: ['--enable-api', '--prebuilt', 'postgres'],
        env: Object.fromEntries(variables),
        requests: prebuiltRequests('data', 'monitor', 'health', 'view-config', 'replication'),
      };
    },
    stdio: onShop(
      statements('sqlite', () => '?').tools,
      [
        rpc('ping'),
        call('all'),
        call('one'),
        call('nothing'),
        rpc('no/such'),
        call('all', {}, { revision: STATELESS }),
      ].map(({ title, body }) => ({
        ...command('--config', 'tools.yaml', '--stdio'),
        title,
        input: `${body}\n`,
      })),
      { args: undefined },
    ),
    'the invoke command': onShop(
      statements('sqlite', () => '?').tools,
      [['all'], ['one', '{"id":1}'], ['one', '{"id":9}'], ['one', '{}'], ['one', '{'], ['nothing']].map(
        (words) => command('--config', 'tools.yaml', 'invoke', ...words),
      ),
      { args: undefined },
    ),
  };
}
