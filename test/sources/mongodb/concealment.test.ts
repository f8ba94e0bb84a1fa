import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { mongodProgram, startMongodb } from '../../support/servers/mongodb.js';
import { configOf, parameter, runSluice, startSluice, textOf } from '../../support/sluice.js';

const program = mongodProgram();
const MASK = {
  'people.email': 'email',
  'people.card.number': 'last4',
  'people.keys': 'full',
  'people.tax': 'hash',
  'orders.tax': 'hash',
  'logins.password*': 'full',
};

/** Two databases that differ only in what is concealed. */
async function fill(db, secret, order) {
  const people = ['ann', 'bo', 'cy'].map((name, index) => ({
    _id: index + 1,
    name,
    boss: index,
    email: `${name[0]}${secret}${order[index]}@x.org`,
    card: [{ number: `${order[index]}${secret}000${index}`, kind: 'visa' }],
    keys: { [secret]: order[index] },
  }));
  await db.collection('people').insertMany([...people, { _id: 4, name: 'di', email: null, tax: 't1' }]);
  await db.collection('people').createIndex({ name: 1, email: 1 });
  await db
    .collection('orders')
    .insertOne({ _id: 1, person: 1, tax: 't1', guess: { password: 'secretA', n: 1 } });
  await db.collection('logins').insertMany(
    order.map((rank, _id) => ({
      _id,
      auth: { password: secret, n: 1 },
      old: [[{ PasswordHash: secret + rank }]],
    })),
  );
  await db.collection('payroll').insertOne({ _id: 1, pay: secret });
  await db.collection('plain').insertOne({ _id: 1, items: [1, 2, 3] });
  const view = (name, viewOn, pipeline) => db.createCollection(name, { viewOn, pipeline });
  await view('contacts', 'people', [
    { $match: { email: /^a/ } },
    { $project: { contact: '$email', ring: '$keys' } },
  ]);
  await view('all_contacts', 'contacts', []);
  await view('wages', 'plain', [{ $unionWith: 'payroll' }]);
}

describe.skipIf(!program)('masks and hidden collections on MongoDB', () => {
  let server;
  let app;
  let config;
  const aggregate = (collection, ...pipeline) =>
    app.call('aggregate', { collection: `a.${collection}`, pipeline });
  const find = (collection, rest = {}) => app.call('find', { collection: `a.${collection}`, ...rest });

  beforeAll(async () => {
    server = await startMongodb(program);
    await fill(server.client.db('a'), 'secretA', [1, 2, 3]);
    await fill(server.client.db('b'), 'secretB', [3, 1, 2]);
    const fixed = (kind, collection, rest) => ({
      kind: `mongodb-${kind}`,
      database: 'a',
      collection,
      ...rest,
    });
    const byEmail = { filterPayload: '{"email": {{json .email}}}', filterParams: [parameter('email')] };
    config = configOf(
      { kind: 'mongodb', uri: server.uri(), mask: MASK, writeMode: 'allowed' },
      {
        find: { kind: 'mongodb-execute-find' },
        aggregate: { kind: 'mongodb-execute-aggregate' },
        search: { kind: 'mongodb-search-schema', database: 'a' },
        describe: { kind: 'mongodb-describe-collection', database: 'a' },
        by_email: fixed('find-one', 'people', byEmail),
        real: fixed('find-one', 'people', { ...byEmail, unmasked: true }),
        convert: fixed('find-one', 'people', { filterPayload: '{"$expr": {"$toInt": "$email"}}' }),
        any: fixed('find-one', undefined, { filterPayload: '{}' }),
        add: fixed('insert-one', undefined),
        copy: fixed('aggregate', 'people', { pipelinePayload: '[{"$out": "copy"}]' }),
        remove: fixed('delete-many', 'people', {
          filterPayload: '{{json .filter}}',
          filterParams: [parameter('filter', 'map', { raw: true })],
        }),
      },
      { policies: { all: { sources: { db: { hide: ['payroll'] } } } } },
    );
    app = await startSluice(config);
  });
  afterAll(async () => {
    await app?.stop();
    await server?.stop();
  });

  test('each kind of mask, in arrays and at any depth', async () => {
    expect(await find('people', { filter: { name: { $in: ['ann', 'di'] } }, sort: { _id: 1 } })).toEqual([
      {
        _id: 1,
        name: 'ann',
        boss: 0,
        email: 'a***@x.org',
        card: [{ number: '****0000', kind: 'visa' }],
        keys: '[masked]',
      },
      { _id: 4, name: 'di', email: null, tax: expect.stringMatching(/^-?\d+$/) },
    ]);
    expect(await find('logins', { limit: 1 })).toEqual([
      { _id: 0, auth: { password: '[masked]', n: 1 }, old: [[{ PasswordHash: '[masked]' }]] },
    ]);
    expect(await find('plain', { projection: { items: { $slice: 1 } } })).toEqual([{ _id: 1, items: [1] }]);
  });

  test('through $lookup, $unionWith, $graphLookup, $facet and views', async () => {
    const emails = { $project: { _id: 0, emails: '$found.email' } };
    const lookup = { from: 'people', localField: 'person', foreignField: '_id', as: 'found' };
    expect(await aggregate('orders', { $lookup: lookup }, emails)).toEqual([{ emails: ['a***@x.org'] }]);
    const graph = {
      from: 'people',
      startWith: 2,
      connectFromField: 'boss',
      connectToField: '_id',
      as: 'found',
    };
    const [found] = await aggregate('plain', { $graphLookup: graph }, emails);
    expect(found.emails.sort()).toEqual(['a***@x.org', 'b***@x.org']);
    const [{ all }] = await aggregate('plain', { $facet: { all: [{ $unionWith: 'all_contacts' }] } });
    expect(all[1]).toEqual({ _id: 1, contact: 'a***@x.org', ring: '[masked]' });
    const throughView = { from: 'contacts', localField: 'person', foreignField: '_id', as: 'found' };
    expect((await aggregate('orders', { $lookup: throughView }))[0].found).toEqual([all[1]]);
    await server.client.db('a').createCollection('fresh', { viewOn: 'people', pipeline: [] });
    expect((await find('fresh'))[0].email).toBe('a***@x.org');
  });

  test('a masked field can be tested for null, and a hashed one grouped and joined on', async () => {
    expect(await aggregate('people', { $match: { email: { $ne: null } } }, { $count: 'n' })).toEqual([
      { n: 3 },
    ]);
    expect(await aggregate('people', { $group: { _id: '$tax' } })).toHaveLength(2);
    const lookup = { from: 'people', localField: 'tax', foreignField: 'tax', as: 'found' };
    expect((await aggregate('orders', { $lookup: lookup }))[0].found).toMatchObject([{ name: 'di' }]);
  });

  test.for([
    ['people', [{ $match: { email: /^a/ } }]],
    ['people', [{ $match: { card: { $elemMatch: { number: '1' } } } }]],
    ['people', [{ $sort: { 'card.0.number': 1 } }]],
    ['people', [{ $project: { e: '$email' } }, { $group: { _id: '$e' } }]],
    ['people', [{ $set: { n: { $strLenCP: '$$ROOT.email' } } }]],
    ['people', [{ $match: { name: 'ann' } }, { $set: { key: { $meta: 'indexKey' } } }]],
    ['contacts', [{ $sort: { contact: 1 } }]],
    ['orders', [{ $lookup: { from: 'people', localField: 'person', foreignField: 'email', as: 'p' } }]],
    ['payroll', []],
    ['wages', []],
    ['plain', [{ $lookup: { from: 'plain', pipeline: [{ $unionWith: 'payroll' }], as: 'p' } }]],
    [
      'plain',
      [
        {
          $graphLookup: {
            from: 'payroll',
            startWith: 1,
            connectFromField: 'a',
            connectToField: '_id',
            as: 'p',
          },
        },
      ],
    ],
    ['people', [{ $collStats: { count: {} } }]],
  ])('refuses on %s %j', async ([collection, pipeline]) => {
    const result = await app.result('aggregate', { collection: `a.${collection}`, pipeline });
    expect(result._meta['sluice/code']).toBe('concealed');
  });

  test('a condition on an open field keeps its index', async () => {
    const uses = async () => {
      const stats = server.client
        .db('a')
        .collection('people')
        .aggregate([{ $indexStats: {} }]);
      return Number((await stats.toArray()).find(({ name }) => name !== '_id_').accesses.ops);
    };
    const before = await uses();
    expect(await find('people', { filter: { name: 'bo', email: { $exists: true } } })).toHaveLength(1);
    expect(await uses()).toBe(before + 1);
  });

  test('fixed tools compare real values, and return masked ones', async () => {
    const email = 'asecretA1@x.org';
    expect(await app.call('by_email', { email })).toMatchObject([{ name: 'ann', email: 'a***@x.org' }]);
    expect(await app.call('real', { email })).toMatchObject([{ email }]);
    expect(textOf(await app.result('convert'))).toMatch(
      /error 241 \(ConversionFailure\)\. Its message is withheld/,
    );
    await expect(app.call('any', { collection: 'payroll' })).rejects.toThrow('hidden');
    await expect(app.call('add', { collection: 'payroll', data: '{}' })).rejects.toThrow('hidden');
    await expect(app.call('copy')).rejects.toThrow('masked');
    await expect(app.call('remove', { filter: { email } })).rejects.toThrow('masked');
  });

  test('the schema tools show no hidden collection, and no key of a masked document', async () => {
    expect(textOf(await app.result('search'))).not.toMatch(/payroll|wages/);
    expect(textOf(await app.result('find', { collection: 'a.payrol' }))).toMatch(
      /no collection a.payrol\.$/m,
    );
    expect(textOf(await app.result('describe', { collection: 'payroll' }))).toContain('No one collection');
    for (const collection of ['people', 'contacts']) {
      const text = textOf(await app.result('describe', { collection }));
      expect(text).toMatch(/(keys|ring)\?? masked/);
      expect(text).not.toContain('secret');
    }
  });

  test('check fails for a tool on a hidden collection, and for names that match nothing', async () => {
    const pay = { ...config.tools.any, collection: 'payroll' };
    const policies = { all: { sources: { db: { hide: ['payroll', 'payrol'], mask: ['people.emial'] } } } };
    const files = { 'c.yaml': { ...config, tools: { pay }, policies } };
    const { status, stderr } = await runSluice(['check', '--connect', '--config', 'c.yaml'], { files });
    expect(status).toBe(1);
    expect(stderr).toMatch(/grants the tool "pay", and hides the table "payroll"/);
    expect(stderr).toMatch(/"payrol" matches no collection/);
    expect(stderr).toMatch(/"people.emial" matches no field/);
  });

  test('doctor finds fields by their values', async () => {
    await server.client
      .db('crm')
      .collection('leads')
      .insertOne({ to: [{ at: 'ann@x.org' }] });
    const { stdout } = await runSluice(['doctor', '--dsn', server.uri('crm')]);
    expect(stdout).toContain('leads.to.at: email # an e-mail address, by its values');
    expect(stdout).not.toContain('ann@');
  });

  test('generated pipelines answer alike on databases that differ only in what is concealed', async () => {
    const collection = fc.constantFrom('people', 'logins', 'orders', 'all_contacts');
    const path = fc.constantFrom(
      ...'_id name email EMAIL card card.0 card.number card.0.number keys keys.secretA auth auth.password old guess contact p'.split(
        ' ',
      ),
    );
    const value = fc.constantFrom(
      'secretA',
      2,
      { password: 'secretA', n: 1 },
      { number: '2', kind: 'visa' },
      { secretA: 1 },
    );
    const stage = fc.tuple(path, path, value, collection).chain(([a, b, guess, from]) =>
      fc.constantFrom(
        { $match: { [a]: guess } },
        { $match: { [a]: { $gte: guess } } },
        { $match: { $or: [{ [a]: { $in: [guess] } }, { [b]: { $exists: true } }] } },
        { $match: { $expr: { $gt: [`$${a}`, guess] } } },
        { $sort: { [a]: 1, z: 1 } },
        { $set: { p: { $objectToArray: '$$ROOT' } } },
        { $set: { p: { $toInt: { $getField: 'email' } } } },
        { $unwind: `$${a}` },
        { $unionWith: { coll: from, pipeline: [{ $match: { [a]: { $lt: guess } } }] } },
        { $lookup: { from, localField: a, foreignField: b, as: 'p' } },
        { $lookup: { from: 'logins', localField: 'guess', foreignField: 'auth', as: 'p' } },
        {
          $graphLookup: {
            from,
            startWith: { $literal: guess },
            connectFromField: 'none',
            connectToField: a,
            as: 'p',
          },
        },
      ),
    );
    let answered = 0;
    const reply = async (database, name, pipeline) => {
      const result = await app.result('aggregate', { collection: `${database}.${name}`, pipeline });
      if (!result.isError) answered++;
      return textOf(result).replace(/<\/?untrusted-.*/g, '');
    };
    await fc.assert(
      fc.asyncProperty(
        collection,
        fc.array(stage, { minLength: 1, maxLength: 2 }),
        async (name, pipeline) => {
          const [a, b] = await Promise.all([reply('a', name, pipeline), reply('b', name, pipeline)]);
          expect(a).toBe(b);
        },
      ),
      { seed: 23, numRuns: 120 },
    );
    expect(answered).toBeGreaterThan(100);
  });
});
