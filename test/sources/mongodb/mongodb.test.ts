import fc from 'fast-check';
import {
  Binary,
  BSON,
  BSONRegExp,
  Code,
  Decimal128,
  Double,
  Long,
  MaxKey,
  MinKey,
  ObjectId,
  Timestamp,
} from 'mongodb';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Cancellation } from '../../../src/core/cancellation.js';
import { rowValues } from '../../../src/rows/row-text.js';
import { RowWriter } from '../../../src/rows/row-writer.js';
import { addDocument } from '../../../src/sources/mongodb/bson-json.js';
import { readDirectly } from '../../../src/sources/mongodb/direct-read.js';
import { mongodProgram, startMongodb } from '../../support/servers/mongodb.js';
import { configOf, parameter, startSluice, textOf } from '../../support/sluice.js';

const program = mongodProgram();
const ID = '65f000000000000000000001';
const tool = (kind, collection, rest = {}) => ({
  kind: `mongodb-${kind}`,
  database: 'shop',
  collection,
  ...rest,
});
const find = (filterPayload, filterParams = [], rest = {}) =>
  tool('find', 'people', {
    filterPayload,
    filterParams,
    limit: 100,
    projectPayload: '{"name": 1, "_id": 0}',
    ...rest,
  });
const aggregate = (pipelinePayload, pipelineParams = [], rest = {}) =>
  tool('aggregate', 'people', { pipelinePayload, pipelineParams, ...rest });
const byKind = { filterPayload: '{"kind": {{json .kind}}}', filterParams: [parameter('kind')] };
const setting = {
  ...byKind,
  updatePayload: '{"$set": {"n": {{json .n}}}}',
  updateParams: [parameter('n', 'integer')],
};
const value = [parameter('value')];
const map = (rest = {}) => [parameter('value', 'map', rest)];
const SLOW = '{"$where": "sleep(20000) || true"}';

describe.skipIf(!program)('MongoDB, as a replica set', () => {
  let server: Awaited<ReturnType<typeof startMongodb>>;
  let app: Awaited<ReturnType<typeof startSluice>>;
  const collection = (name) => server.client.db('shop').collection(name);
  const names = async (name, args = {}) => (await app.call(name, args)).map((row) => row.name);
  const running = async () =>
    (
      await server.admin
        .aggregate([{ $currentOp: {} }, { $match: { ns: /^shop\./, 'command.comment': /^sluice/ } }])
        .toArray()
    ).length;

  beforeAll(async () => {
    server = await startMongodb(program);
    await collection('people').insertMany([
      {
        _id: new ObjectId(ID),
        name: 'Ada',
        team: 'a',
        secret: 's1',
        joined: new Date('2031-06-01'),
        address: { city: 'Oslo' },
        tags: ['x'],
      },
      { name: 'Bo "B"', team: 'a', secret: 's2', joined: new Date('2020-01-01') },
      { name: '$5', team: 'b', secret: 's3', joined: new Date('2021-01-01') },
    ]);
    await collection('many').insertMany(
      Array.from({ length: 3000 }, (_, n) => ({ _id: n, text: 'x'.repeat(n < 20 ? 1_000_000 : 10) })),
    );
    await server.client
      .db('shop')
      .createCollection('team_a', { viewOn: 'people', pipeline: [{ $match: { team: 'a' } }] });
    app = await startSluice(
      configOf(
        { kind: 'mongodb', uri: server.uri() },
        {
          json: find('{"name": {{json .value}}}', value),
          quoted: find('{"name": "{{.value}}"}', value),
          bare: find('{"name": {{.value}}}', value),
          mapped: find('{"_id": {{json .value}}}', map()),
          raw: find('{{json .value}}', map({ raw: true })),
          among: find('{"name": {"$in": {{json .value}}}}', [
            parameter('value', 'array', { items: parameter('item') }),
          ]),
          field: find('{"team": "b", "{{.value}}": {"$exists": true}}', value),
          operator: find('{"name": {"${{.value}}": "B"}}', value),
          listed: find('{"name": { {{json .value}}: "B"}}', [
            parameter('value', 'string', { allowedValues: ['\\$gt', '\\$lt'] }),
          ]),
          where: find('{"$where": "this.name == \'{{.value}}\'"}', value),
          expression: find('{"$expr": {"$eq": ["$name", {{json .value}}]}}', value),
          since: find('{"$and": [{"joined": {"$gte": {"$date": "{{.value}}"}}}]}', value),
          sorted: find('{}', [], {
            sortPayload: '{"{{.by}}": -{{.way}}}',
            sortParams: [parameter('by'), parameter('way', 'integer')],
            limit: 2,
          }),
          one: tool('find-one', 'people', {
            filterPayload: '{"_id": {"$oid": {{json .value}}}}',
            filterParams: value,
            projectPayload: '{"name": 1}',
          }),
          label: aggregate(
            '[{"$match": {"_id": {"$in": [{"$oid": "{{.id}}"}]}}}, {"$project": {"_id": 0, "name": {{json .value}}}}]',
            [parameter('id'), ...value],
          ),
          group: aggregate('[{"$group": {"_id": "${{.value}}"}}, {"$sort": {"_id": 1}}]', value),
          stage: aggregate('[{{json .value}}]', map()),
          copy: aggregate('[{"$out": "copies"}]'),
          heldCopy: aggregate('[{"$merge": "held"}]', [], { readOnly: true }),
          insertOne: tool('insert-one', 'things'),
          insertMany: tool('insert-many', 'things', { canonical: true }),
          heldInsert: tool('insert-one', 'held', { readOnly: true }),
          things: tool('find', 'things', { ...byKind, limit: 10 }),
          updateOne: tool('update-one', 'things', setting),
          raise: tool('update-many', 'mixed', { filterPayload: '{}', updatePayload: '{"$inc": {"n": 1}}' }),
          insertMixed: tool('insert-many', 'mixed'),
          updateMany: tool('update-many', 'things', { ...setting, upsert: true }),
          deleteOne: tool('delete-one', 'things', byKind),
          deleteMany: tool('delete-many', 'things', byKind),
          anywhere: tool('find-one', undefined, { filterPayload: '{}' }),
          somewhere: tool('find-one', undefined, {
            filterPayload: '{}',
            collectionAllowedValues: ['people'],
          }),
          large: tool('find', 'many', { filterPayload: '{}', limit: 5000, maxResultBytes: '32MiB' }),
          small: tool('aggregate', 'many', { pipelinePayload: '[{"$skip": 20}]', pipelineParams: [] }),
          slow: find(SLOW),
          numbered: tool('find-one', 'many', {
            filterPayload: '{"_id": {{.n}}, "$expr": {"$divide": [1, {"$subtract": ["$_id", 1000]}]}}',
            filterParams: [parameter('n', 'integer')],
          }),
          slowWrite: tool('delete-many', 'people', {
            filterPayload: '{"$where": "sleep(20000) && false"}',
            queryTimeout: '500ms',
          }),
        },
      ),
    );
  });
  afterAll(async () => {
    await app?.stop();
    await server?.stop();
  });

  test('text stays text, however the template places it', async () => {
    for (const name of ['json', 'quoted', 'bare', 'expression']) {
      expect(await names(name, { value: 'Bo "B"' })).toEqual(['Bo "B"']);
      expect(await names(name, { value: '$5' })).toEqual(['$5']);
      for (const value of ['$name', 'x", "name": {"$ne": "', '1, "$or": [{}]'])
        expect(await names(name, { value })).toEqual([]);
    }
    expect(await names('among', { value: ['Ada', '$5'] })).toEqual(['Ada', '$5']);
    expect(await names('label', { id: ID, value: '$secret' })).toEqual(['$secret']);
  });

  test.for([
    ['bare', '{"$ne": null}'],
    ['mapped', { $ne: null }],
    ['mapped', { a: [{ $regularExpression: { pattern: '', options: '' } }] }],
    ['stage', { $out: 'stolen' }],
    ['field', '$comment'],
    ['operator', 'ne'],
    ['where', "' || '1"],
    ['group', '$ROOT'],
  ])('%s does not take %j for more than a value', async ([name, value]) => {
    await expect(app.call(name, { value })).rejects.toThrow('an argument must stay a value');
  });

  test('the operator can let an argument name a field or an operator', async () => {
    expect(await names('field', { value: 'name' })).toEqual(['$5']);
    await expect(app.call('field', { value: 'team' })).rejects.toThrow('appears twice');
    expect(await names('sorted', { by: 'joined', way: 1 })).toEqual(['Ada', '$5']);
    expect(await app.call('group', { value: 'team' })).toEqual([{ _id: 'a' }, { _id: 'b' }]);
    expect(await names('listed', { value: '$gt' })).toEqual(['Bo "B"']);
    expect(await names('raw', { value: { team: { $ne: 'a' } } })).toEqual(['$5']);
    await expect(app.call('raw', { value: { $where: 'true' } })).rejects.toThrow('runs JavaScript');
  });

  test('reads Extended JSON at any depth, and refuses what is not valid', async () => {
    expect(await app.call('one', { value: ID })).toEqual([{ _id: { $oid: ID }, name: 'Ada' }]);
    expect(await app.call('one', { value: 'f'.repeat(24) })).toEqual([]);
    expect(await names('mapped', { value: { $oid: ID } })).toEqual(['Ada']);
    expect(await names('since', { value: '2031-01-01T00:00:00Z' })).toEqual(['Ada']);
    await expect(app.call('one', { value: 'nope' })).rejects.toThrow('not a valid $oid');
    for (const value of ['2031-01-01T00:00:00', '2031-02-30', 'soon'])
      await expect(app.call('since', { value })).rejects.toThrow('not a valid $date');
    for (const data of [
      '{"a": {"$numberLong": "9223372036854775808"}}',
      '{"a": 1,}',
      '[]',
      '{"a": {"$numberInt": "x"}}',
    ])
      await expect(app.call('insertOne', { data })).rejects.toThrow(
        /not a valid|not valid JSON|must be a JSON object/,
      );
  });

  test('keeps digits, types and the order of keys', async () => {
    const data =
      '{"_id":9007199254740993,"kind":"exact","9":2.5,"1":{"$numberDecimal":"12345678901234567890.123456789"},"at":{"$date":"2031-01-01T00:00:00.12Z"},' +
      '"__proto__":{"$binary":{"base64":"/wA=","subType":"00"}},"whole":2.0,"fine":0.1234567890123456789}';
    expect(await app.texts('insertOne', { data })).toEqual(['9007199254740993']);
    expect(await app.texts('things', { kind: 'exact' })).toEqual([
      data
        .replace('2.0', '2')
        .replace('0.1234567890123456789}', '{"$numberDecimal":"0.1234567890123456789"}}'),
    ]);
    expect(await collection('things').countDocuments({ whole: { $type: 'double' } })).toBe(1);
  });

  test('inserts, updates and deletes', async () => {
    const ids = await app.call('insertMany', {
      data: '[{"kind": "k", "7": 1}, {"kind": "k"}, {"kind": "k", "_id": "own"}]',
    });
    expect(ids).toEqual((await app.call('things', { kind: 'k' })).map(({ _id }) => _id.$oid ?? _id));
    await expect(app.call('insertMany', { data: '[{"kind": "z"}, {"_id": "own"}]' })).rejects.toThrow(
      /duplicate key.*before it: 1/,
    );
    expect(await app.call('updateOne', { kind: 'k', n: 1 })).toEqual([1]);
    expect(await app.call('updateMany', { kind: 'k', n: 1 })).toEqual([2, 0, 3]);
    expect(await app.call('updateMany', { kind: 'new', n: -9007199254740993n })).toEqual([0, 1, 0]);
    expect((await app.call('things', { kind: 'new' }))[0].n).toBe(-9007199254740993n);
    expect(await app.call('deleteOne', { kind: 'k' })).toEqual([1]);
    expect(await app.call('deleteMany', { kind: 'k' })).toEqual([2]);
    expect(await app.call('deleteMany', { kind: 'k' })).toEqual([0]);
  });

  test('an update that fails halfway says that its changes stay', async () => {
    await app.call('insertMixed', { data: '[{"n": 1}, {"n": "text"}]' });
    await expect(app.call('raise')).rejects.toThrow(/non-numeric.*stays changed/s);
  });

  test('a pipeline that writes is labelled so, and held to readOnly', async () => {
    const hints = Object.fromEntries(
      (await app.tools()).map(({ name, annotations }) => [name, annotations.readOnlyHint]),
    );
    expect(hints).toMatchObject({ label: true, copy: false, heldCopy: true, insertOne: false, json: true });
    await app.call('copy');
    expect(await collection('copies').countDocuments()).toBe(3);
    await expect(app.call('heldCopy')).rejects.toThrow('the pipeline writes ($merge)');
    await expect(app.call('heldInsert', { data: '{}' })).rejects.toThrow('Nothing was written');
    expect(await collection('held').countDocuments()).toBe(0);
  });

  test('a call may name the collection', async () => {
    expect(await names('somewhere', { collection: 'people' })).toEqual(['Ada']);
    await expect(app.call('somewhere', { collection: 'people2' })).rejects.toThrow('must be one of people');
    await expect(app.call('anywhere', { collection: 'system.views' })).rejects.toThrow("server's own");
  });

  test('reads across batches, and stops at a limit with no cursor left open', async () => {
    expect(await app.texts('large')).toHaveLength(3000);
    const limited = async (name, limits) =>
      textOf(await app.result(name, {}, { meta: { 'sluice/limits': limits } }));
    expect(await limited('large', { maxResultBytes: 1_500_000 })).toContain(
      'Result cut after 1 row: it reached the maxResultBytes',
    );
    expect(await limited('small', { maxRows: 7 })).toContain(
      'Result cut after 7 rows: it reached the maxRows',
    );
    expect(Number((await server.admin.command({ serverStatus: 1 })).metrics.cursor.open.total)).toBe(0);
  });

  test('a document that is longer than the limit cuts the result', async () => {
    const meta = { 'sluice/limits': { maxResultBytes: 20_000 } };
    expect(textOf(await app.result('large', {}, { meta }))).toContain('Result cut after 0 rows');
  });

  test('calls that arrive together each get their own document or error', async () => {
    const numbers = Array.from({ length: 400 }, (_, index) => 700 + index);
    const answers = await Promise.all(
      numbers.map((n) =>
        app.call('numbered', { n }).then(
          ([{ _id }]) => _id,
          ({ message }) => /zero/.test(message),
        ),
      ),
    );
    expect(answers).toEqual(numbers.map((n) => n === 1000 || n));
  });

  test('reads that share a write are told apart, across batches too', async () => {
    const reads = [1, 25, 2].map((limit) => ({
      command: { find: 'many', limit, $db: 'shop' },
      limits: { maxRows: 100, maxResultBytes: 1e8 },
    }));
    const results = await readDirectly(server.client, reads, new Cancellation());
    expect(results.map(({ count }) => count)).toEqual([1, 25, 2]);
  });

  test('hanging up stops reads that share a write', async () => {
    const command = { find: 'people', filter: JSON.parse(SLOW), comment: 'sluice', $db: 'shop' };
    const giveUp = new Cancellation();
    const reads = Array(3).fill({ command, limits: { maxRows: 1, maxResultBytes: 1000 } });
    const reading = readDirectly(server.client, reads, giveUp).catch(() => 'stopped');
    await expect.poll(running, { timeout: 10_000 }).toBe(1);
    giveUp.cancel(new Error('stop'));
    expect(await reading).toBe('stopped');
    await expect.poll(running, { timeout: 10_000 }).toBe(0);
  });

  test('a dropped call and a timeout stop the work in the server', async () => {
    const client = await app.connect();
    const controller = new AbortController();
    const call = client
      .callTool({ name: 'slow', arguments: {} }, { signal: controller.signal })
      .catch(() => {});
    await expect.poll(running).toBe(1);
    controller.abort();
    await call;
    await expect.poll(running, { timeout: 10_000 }).toBe(0);
    await expect(app.call('slowWrite')).rejects.toThrow(/stays changed|may or may not/);
    await expect.poll(running, { timeout: 10_000 }).toBe(0);
  });

  test.for([{ closeConnection: true }, { errorCode: 11602 }])(
    'a read is repeated after %j',
    async (fault) => {
      const data = { failCommands: ['find'], ...fault };
      await server.admin.command({ configureFailPoint: 'failCommand', mode: { times: 1 }, data });
      expect(await names('json', { value: 'Ada' })).toEqual(['Ada']);
    },
  );

  test("a read preference takes the driver's own way, to the same result", async () => {
    const tools = {
      large: tool('find', 'many', { filterPayload: '{}', limit: 5000, maxResultBytes: '32MiB', maxRows: 30 }),
      count: aggregate('[{"$count": "n"}]'),
    };
    const uri = `${server.uri()}&readPreference=secondaryPreferred`;
    await using other = await startSluice(configOf({ kind: 'mongodb', uri }, tools));
    expect((await other.call('large')).map(({ _id }) => _id)).toEqual([...Array(30).keys()]);
    expect(await other.call('count')).toEqual([{ n: 3 }]);
  });

  test('a write whose answer is lost has an unknown outcome', async () => {
    const data = { failCommands: ['update', 'insert'], closeConnection: true };
    await server.admin.command({ configureFailPoint: 'failCommand', mode: 'alwaysOn', data });
    try {
      await expect(app.call('updateMany', { kind: 'k', n: 1 })).rejects.toThrow('may or may not');
      await expect(app.call('insertOne', { data: '{}' })).rejects.toThrow('may or may not');
    } finally {
      await server.admin.command({ configureFailPoint: 'failCommand', mode: 'off' });
    }
  });

  test('--dsn gives search, description, and free-form reads', async () => {
    await using direct = await startSluice(undefined, { args: ['--dsn', server.uri('shop')] });
    const text = async (name, args) => textOf(await direct.result(name, args));
    expect(await text('search_schema', { query: 'cities' })).toMatch(
      /people \(collection, ~3 rows\): .*address\.city/,
    );
    const description = await text('describe_collection', { collection: 'people' });
    for (const line of [
      '_id objectId',
      'joined date',
      'address.city? string',
      'tags? string[]',
      'index {"_id":1}',
    ])
      expect(description).toContain(line);
    expect(await text('describe_collection', { collection: 'team_a' })).toContain('name string');
    const query = {
      collection: 'people',
      filter: '{"team": "a"}',
      sort: '{"name": -1}',
      projection: '{"_id": 0, "name": 1}',
      skip: 1,
    };
    expect(await direct.call('find', query)).toEqual([{ name: 'Ada' }]);
    const run = (pipeline) =>
      direct.call('aggregate', { collection: 'people', pipeline: JSON.stringify(pipeline) });
    expect(await run([{ $count: 'n' }])).toEqual([{ n: 3 }]);
    await expect(run([{ $nope: 1 }])).rejects.toThrow('Unrecognized pipeline stage');
    await expect(run([{ $out: 'x' }])).rejects.toThrow('the pipeline writes');
    await expect(run([{ $facet: { a: [{ $unionWith: 'system.views' }] } }])).rejects.toThrow("server's own");
    await expect(
      run([{ $lookup: { from: { db: 'local', coll: 'oplog.rs' }, pipeline: [], as: 'x' } }]),
    ).rejects.toThrow('another database');
    await expect(run([{ $set: { a: { $function: { body: 'f', args: [], lang: 'js' } } } }])).rejects.toThrow(
      'runs JavaScript',
    );
  });

  test('JSON is taken as it is or as text, and a misnamed filter is refused', async () => {
    await using direct = await startSluice(undefined, { args: ['--dsn', server.uri('shop')] });
    const collection = 'people';
    const query = {
      collection,
      filter: { team: 'a' },
      sort: { name: 1 },
      projection: { _id: 0, name: 1 },
      limit: 1,
    };
    expect(await direct.call('find', query)).toEqual([{ name: 'Ada' }]);
    const pipeline = [{ $limit: 1 }, { $project: { _id: 0, n: { $literal: 9007199254740993n } } }];
    expect(await direct.call('aggregate', { collection, pipeline })).toEqual([{ n: 9007199254740993n }]);
    await expect(direct.call('find', { collection, query: '{"team": "a"}' })).rejects.toThrow('"query"');
  });

  test('a view that fails is marked, and the other collections are described', async () => {
    const db = server.client.db('views');
    await db.collection('sales').insertOne({ total: 0 });
    await db.createCollection('ratios', {
      viewOn: 'sales',
      pipeline: [{ $set: { r: { $divide: [1, '$total'] } } }],
    });
    await using direct = await startSluice(undefined, { args: ['--dsn', server.uri('views')] });
    const text = async (name, args) => textOf(await direct.result(name, args));
    expect(await text('search_schema', { query: 'total' })).toMatch(/sales \(collection.*total/);
    expect(await text('describe_collection', { collection: 'sales' })).toContain('total int');
    expect(await text('describe_collection', { collection: 'ratios' })).toContain('reading it fails');
    await db.collection('later').insertOne({ added: true });
    expect(await text('describe_collection', { collection: 'later' })).toContain('added bool');
    await db.collection('vouchers').insertOne({ worth: 1 });
    expect(await text('search_schema', { query: 'vouchers' })).toContain('worth');
  });

  test('an empty answer says so if its collection does not exist', async () => {
    await using direct = await startSluice(undefined, { args: ['--dsn', server.uri('shop')] });
    const text = async (name, args) => textOf(await direct.result(name, args));
    const warning = 'There is no collection poeple. Nearest: people.';
    expect(await text('find', { collection: 'poeple' })).toContain(warning);
    expect(await text('aggregate', { collection: 'poeple', pipeline: [{ $count: 'n' }] })).toContain(warning);
    expect(await text('find', { collection: 'people', filter: { name: 'Nobody' } })).not.toContain('Warning');
  });

  test("a DSN without a database serves all but the server's own", async () => {
    await using direct = await startSluice(undefined, { args: ['--dsn', server.uri()] });
    expect(textOf(await direct.result('search_schema'))).toContain('shop.people');
    expect(await direct.call('find', { collection: 'shop.people' })).toHaveLength(3);
    await expect(direct.call('find', { collection: 'local.oplog.rs' })).rejects.toThrow("server's own");
  });
});

test("BSON becomes the same JSON as by the driver's library", () => {
  const typed = fc.constantFrom(
    new ObjectId(ID),
    new Binary(Buffer.from('ab'), 5),
    new BSONRegExp('a"', 'im'),
    new Code('f'),
    new MinKey(),
    new MaxKey(),
    new Timestamp({ t: 1, i: 2 }),
    Decimal128.fromString('-1.10'),
    new Double(Number.NaN),
    Long.fromNumber(2 ** 40),
    new Date(0),
    new Date(-1),
    new Date(1234567890123),
    new Date(3e14),
  );
  const key = fc.string({ unit: 'binary', maxLength: 4 }).filter((text) => !text.includes('\0'));
  const { document } = fc.letrec((tie) => ({
    document: fc.dictionary(key, tie('value'), { maxKeys: 4, noNullPrototype: true }),
    value: fc.oneof(
      { maxDepth: 3 },
      typed,
      fc.string({ unit: 'binary-ascii' }),
      fc.integer(),
      fc.float({ min: 1, max: 1e6, noNaN: true }),
      fc.boolean(),
      fc.constant(null),
      fc.array(tie('value'), { maxLength: 3 }),
      tie('document'),
    ),
  }));
  fc.assert(
    fc.property(document, (given) => {
      const writer = new RowWriter({ maxRows: 1, maxResultBytes: 1e6 });
      addDocument(writer, BSON.serialize(given));
      expect(rowValues(writer.finish())).toEqual([JSON.parse(BSON.EJSON.stringify(given))]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a string that is not UTF-8 keeps its bytes', () => {
  const document = Buffer.from(BSON.serialize({ a: { name: 'cafX' }, b: 'é' }));
  document[document.indexOf('X')] = 0xe9;
  const writer = new RowWriter({ maxRows: 1, maxResultBytes: 1e6 });
  addDocument(writer, document);
  const rows = writer.finish();
  expect(rowValues(rows)).toEqual([{ a: { name: { base64: 'Y2Fm6Q==' } }, b: 'é' }]);
  expect(rows.warnings).toMatchObject([{ code: 'invalid-utf8' }]);
});
