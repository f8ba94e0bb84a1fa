import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ReplySplitter } from '../../../src/sources/redis/resp.js';
import { freePort } from '../../support/programs.js';
import { redisProgram, selfSigned, startRedis, valkeyProgram } from '../../support/servers/redis.js';
import { configOf, parameter, scratch, startSluice, textOf } from '../../support/sluice.js';

const readOnly = { annotations: { readOnlyHint: true } };
const key = parameter('key');
const words = (name, rest = {}) => parameter(name, 'array', { items: parameter('item'), ...rest });

describe.for([
  ['redis', redisProgram()],
  ['valkey', valkeyProgram()],
])('%s', ([kind, program]) => {
  describe.skipIf(!program)('on a real server', () => {
    const tool = (commands, parameters = [], rest = {}) => ({ kind, commands, parameters, ...rest });
    let server: Awaited<ReturnType<typeof startRedis>>;
    let app: Awaited<ReturnType<typeof startSluice>>;
    beforeAll(async () => {
      server = await startRedis(program);
      app = await startSluice(
        configOf(
          { kind, address: [server.address] },
          {
            shapes: tool([
              ['HSET', 'h', 'f', 'v', '2', 'é"\n'],
              ['HGETALL', 'h'],
              ['ZADD', 'z', '0.1', 'a', 'inf', 'b'],
              ['ZRANGE', 'z', '0', '-1', 'WITHSCORES'],
              ['MGET', 'nothing'],
              ['GET', 'nothing'],
              ['GET', 'h'],
            ]),
            get: tool([['GET', '$key']], [key], { maxResultBytes: '4096' }),
            set: tool([['SET', '$key', '$value']], [key, parameter('value', 'string', { required: false })]),
            add: tool([['INCRBY', '$key', '$by']], [key, parameter('by', 'integer')]),
            push: tool(
              [
                ['RPUSH', '$key', '$items', 'end'],
                ['LRANGE', '$key', '0', '-1'],
              ],
              [key, words('items')],
            ),
            held: tool(
              [
                ['GET', 'a'],
                ['$name', 'held', '1'],
              ],
              [parameter('name', 'string', { allowedValues: ['SET', 'EVAL', 'GETRANGE', 'SISMEMBER'] })],
              readOnly,
            ),
            encoding: tool([['OBJECT', 'ENCODING', '$key']], [key], readOnly),
            reports: tool(
              [
                ['SLOWLOG', 'GET'],
                ['LATENCY', 'LATEST'],
                ['slowlog', 'len'],
                ['CONFIG', 'GET', 'save'],
              ],
              [],
              readOnly,
            ),
            reset: tool([['SLOWLOG', 'RESET']], [], readOnly),
            chosen: tool([['$name', 'a']], [parameter('name')]),
            subcommand: tool([['CLIENT', '$name']], [parameter('name')]),
            script: tool([['EVAL', '$code', '0']], [parameter('code')]),
            odd: tool([['EVAL', "redis.setresp(3) return {map={[1]=true,[{'a'}]={err='no'}}}", '0']]),
            free: tool([['$words']], [words('words', { raw: true })]),
            freeWrite: tool([['$words']], [words('words', { raw: true })], { writeMode: 'allowed' }),
            elsewhere: tool([
              ['SELECT', '3'],
              ['SET', 'place', 'three'],
            ]),
            transaction: tool([['MULTI'], ['INCR', 't'], ['INCR', 't'], ['EXEC']]),
            wait: tool([['XREAD', 'BLOCK', '0', 'STREAMS', 'quiet', '$']], [], { queryTimeout: '300ms' }),
            scan: { kind: 'redis-scan-keys' },
            read: { kind: 'redis-read-key' },
          },
        ),
      );
    });
    afterAll(async () => {
      await app?.stop();
      await server?.stop();
    });

    test('sends a read again, and never a write, if its connection proves to have been dropped', async () => {
      let drops = false;
      await using relay = createServer((client) => {
        const upstream = connect(server.port, '127.0.0.1');
        upstream.pipe(client).on('close', () => upstream.destroy());
        client.on('data', (chunk) => {
          if (drops) client.resetAndDestroy();
          else upstream.write(chunk);
          drops = false;
        });
      }).listen(0, '127.0.0.1');
      await once(relay, 'listening');
      const tools = { get: tool([['GET', 'visits']]), add: tool([['INCR', 'visits']]) };
      await using far = await startSluice(
        configOf({ kind, address: [`127.0.0.1:${relay.address().port}`] }, tools),
      );
      expect([await far.call('add'), await far.call('get')]).toEqual([[1], ['1']]);
      drops = true;
      await expect(far.call('add')).rejects.toThrow('may or may not');
      await far.call('get');
      drops = true;
      expect(await far.call('get')).toEqual(['1']);
    });

    test('gives each reply in its RESP3 shape, and a failure among others as a row', async () => {
      expect(await app.call('shapes')).toEqual([
        2,
        { f: 'v', 2: 'é"\n' },
        2,
        [
          ['a', 0.1],
          ['b', 'Infinity'],
        ],
        [null],
        null,
        expect.stringMatching(/^error from executing command at index 6: WRONGTYPE/),
      ]);
      await expect(app.call('get', { key: 'h' })).rejects.toThrow('WRONGTYPE');
      expect(await app.call('odd')).toEqual([{ 1: true, '["a"]': { error: expect.stringContaining('no') } }]);
    });

    test('keeps digits and bytes', async () => {
      expect(await app.texts('add', { key: 'n', by: 9007199254740993n })).toEqual(['9007199254740993']);
      await server.client.set('binary', Buffer.from([0xff, 0, 0xfe]));
      expect(await app.call('get', { key: 'binary' })).toEqual([{ base64: '/wD+' }]);
    });

    test('an argument is one word, and an array is its items in place', async () => {
      const value = '\r\n*1\r\n$8\r\nFLUSHALL\r\n$key 😀';
      await app.call('set', { key: 'a', value });
      expect(await server.client.get('a')).toBe(value);
      expect(await app.call('push', { key: 'l', items: ['x y', ''] })).toEqual([3, ['x y', '', 'end']]);
      await expect(app.call('set', { key: 'a' })).rejects.toThrow('"value" needs a value');
    });

    test('an argument chooses no command, subcommand or script', async () => {
      await expect(app.call('chosen', { name: 'DEL' })).rejects.toThrow('may not choose the command');
      await expect(app.call('subcommand', { name: 'LIST' })).rejects.toThrow('may not choose its subcommand');
      await expect(app.call('script', { code: 'return 1' })).rejects.toThrow('may not choose');
    });

    test('the server says what reads', async () => {
      for (const name of ['SET', 'EVAL'])
        await expect(app.call('held', { name })).rejects.toThrow('is not a read-only command');
      expect(await server.client.exists('held')).toBe(0);
      expect((await app.call('held', { name: 'SISMEMBER' }))[1]).toBe(0);
      expect(await app.call('encoding', { key: 'nothing' })).toEqual([null]);
    });

    test('reports on the server run under readOnlyHint, and what resets them does not', async () => {
      const [slow, latest, length, setting] = (await app.result('reports')).content.map(({ text }) =>
        JSON.parse(text),
      );
      expect([slow, latest, length, setting]).toEqual([
        expect.any(Array),
        [],
        expect.any(Number),
        { save: '' },
      ]);
      await expect(app.call('reset')).rejects.toThrow('SLOWLOG RESET is not a read-only command');
      await expect(app.call('free', { words: ['CONFIG', 'GET', '*'] })).rejects.toThrow('administers');
    });

    test('a key and a field name that are not UTF-8 can be read', async () => {
      const name = Buffer.from('bin\xff', 'latin1');
      await server.client.hset(name, name, 'v');
      const [{ keys }] = await app.call('scan', { pattern: 'bin*', type: 'hash' });
      const result = await app.result('read', { key: keys[0].base64, base64: true });
      expect(textOf(result)).toContain('{"base64:Ymlu/w==":"v"}');
      expect(result._meta['sluice/warnings']).toMatchObject([{ code: 'binary-name' }]);
    });

    test('a raw command follows the write mode, and never administers', async () => {
      expect(await app.call('free', { words: ['ECHO', 'hi'] })).toEqual(['hi']);
      await expect(app.call('free', { words: ['FLUSHALL'] })).rejects.toThrow('writes are blocked');
      await expect(app.call('free', { words: ['NOSUCH'] })).rejects.toThrow('not known to read');
      expect(await app.call('freeWrite', { words: ['SET', 'w', '1'] })).toEqual(['OK']);
      await expect(app.call('freeWrite', { words: ['CONFIG', 'GET', 'dir'] })).rejects.toThrow('administers');
      await expect(app.call('freeWrite', { words: ['SUBSCRIBE', 'x'] })).rejects.toThrow('one reply');
    });

    test('no call sees the state of another', async () => {
      await app.call('elsewhere');
      await app.call('freeWrite', { words: ['MULTI'] });
      expect(await app.call('get', { key: 'place' })).toEqual([null]);
      expect(await app.call('transaction')).toEqual(['OK', 'QUEUED', 'QUEUED', [1, 2]]);
      expect(await server.client.get('t')).toBe('2');
    });

    test('calls that share a connection get their own replies, and one too large is cut', async () => {
      await server.client.mset(
        Object.fromEntries(
          Array.from({ length: 40 }, (_, n) => [`c${n}`, n % 8 ? `v${n}` : 'x'.repeat(n * 100_000 + 5000)]),
        ),
      );
      const results = await Promise.all(
        Array.from({ length: 40 }, (_, n) => app.result('get', { key: `c${n}` })),
      );
      for (const [n, result] of results.entries())
        expect(textOf(result)).toContain(n % 8 ? `"v${n}"` : 'maxResultBytes');
    });

    test('a timeout ends a blocked command', async () => {
      await expect(app.call('wait')).rejects.toThrow('queryTimeout');
      await expect.poll(() => server.client.info('clients')).toContain('blocked_clients:0');
    });

    test('scans in pages', async () => {
      await server.client.mset(Object.fromEntries(Array.from({ length: 250 }, (_, n) => [`user:${n}`, n])));
      const seen = new Set();
      let cursor: string | undefined;
      do {
        const [page] = await app.call('scan', { pattern: 'user:*', limit: 50, cursor });
        expect(page.keys.length).toBeLessThan(150);
        for (const found of page.keys) seen.add(found);
        cursor = page.cursor;
      } while (cursor);
      expect(seen.size).toBe(250);
    });

    test('reads a key of each type', async () => {
      const { client } = server;
      const long = `a${'é'.repeat(10_000)}`;
      await Promise.all([
        client.set('r:string', long, 'EX', 1000),
        client.rpush('r:list', 'a', 'b', 'c'),
        client.sadd('r:set', 'a'),
        client.zadd('r:zset', 1.5, 'a'),
        client.hset('r:hash', 'f', 'v'),
        client.xadd('r:stream', '1-1', 'f', 'v'),
        client.xadd('r:stream', '2-1', 'f', 'w'),
      ]);
      const read = async (type, rest = {}) => (await app.call('read', { key: `r:${type}`, ...rest }))[0];
      const start = await read('string');
      expect(start).toMatchObject({ type: 'string', length: 20_001, ttlMs: expect.any(Number) });
      expect(start.value + (await read('string', { cursor: start.cursor })).value).toBe(long);
      expect(await read('list', { limit: 2 })).toMatchObject({ length: 3, value: ['a', 'b'], cursor: '2' });
      expect(await read('list', { cursor: '2' })).toEqual({
        key: 'r:list',
        type: 'list',
        length: 3,
        value: ['c'],
      });
      expect((await read('set')).value).toEqual(['a']);
      expect((await read('zset')).value).toEqual([{ member: 'a', score: 1.5 }]);
      expect((await read('hash')).value).toEqual({ f: 'v' });
      expect(await read('stream', { limit: 1 })).toMatchObject({
        value: [{ id: '1-1', fields: { f: 'v' } }],
        cursor: '2-1',
      });
      expect(await read('none')).toEqual({ key: 'r:none', type: 'none' });
    });

    test('connects again after the server dropped it', async () => {
      await server.client.call('CLIENT', 'KILL', 'TYPE', 'normal');
      await expect.poll(() => app.call('get', { key: 'nothing' }).catch(String)).toEqual([null]);
    });
  });
});

describe.skipIf(!redisProgram())('signing in', () => {
  test('with a user, a database and TLS, and from a DSN', async () => {
    using folder = scratch();
    const { key, cert } = selfSigned(folder);
    const port = await freePort();
    const tls = `--tls-port ${port} --tls-cert-file ${cert} --tls-key-file ${key} --tls-auth-clients no`;
    await using server = await startRedis(redisProgram(), { args: tls.split(' ') });
    await server.client.call('ACL', 'SETUSER', 'reader', 'on', '>s3cret-word', '~*', '+@read', '+select');
    await server.client.multi().select(2).set('where', 'two').exec();
    const source = (rest) => ({
      kind: 'redis',
      address: [`127.0.0.1:${port}`],
      username: 'reader',
      password: 's3cret-word',
      database: 2,
      ...rest,
    });
    const unchecked = { tls: { enabled: true, insecureSkipVerify: true } };
    const sources = {
      good: source(unchecked),
      untrusted: source({ tls: { enabled: true } }),
      wrong: source({ ...unchecked, password: 'not-the-word' }),
    };
    const tools = Object.keys(sources).map((name) => [
      name,
      { kind: 'redis', source: name, description: name, commands: [['GET', 'where']] },
    ]);
    await using app = await startSluice({ sources, tools: Object.fromEntries(tools) });
    expect(await app.call('good')).toEqual(['two']);
    await expect(app.call('untrusted')).rejects.toThrow(/self.signed/);
    await expect(app.call('wrong')).rejects.toThrow('WRONGPASS');

    const args = ['--dsn', `rediss://reader:s3cret-word@127.0.0.1:${port}/2`];
    await using direct = await startSluice(undefined, { args, env: { NODE_EXTRA_CA_CERTS: cert } });
    expect(await direct.call('scan_keys')).toEqual([{ keys: ['where'] }]);
    expect(await direct.call('read_key', { key: 'where' })).toMatchObject([{ value: 'two' }]);
  });
});

test('replies are found wherever the chunks end', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('_\r\n', ':-12\r\n', '+OK\r\n', '$-1\r\n', ',1.5\r\n', '#t\r\n'),
      fc
        .string({ unit: fc.constantFrom('\r', '\n', '$', '*', '1') })
        .map((text) => `$${text.length}\r\n${text}\r\n`),
      fc.array(tie('value'), { maxLength: 4 }).map((items) => `*${items.length}\r\n${items.join('')}`),
      fc.tuple(tie('value'), tie('value')).map((pair) => `%1\r\n${pair.join('')}`),
    ),
  }));
  fc.assert(
    fc.property(fc.array(value), fc.integer({ min: 1, max: 9 }), (replies: string[], size) => {
      const taken = [];
      const splitter = new ReplySplitter({ room: () => 30, take: (reply) => taken.push(reply?.toString()) });
      const bytes = Buffer.from(replies.join(''));
      for (let at = 0; at < bytes.length; at += size) splitter.feed(bytes.subarray(at, at + size));
      expect(taken).toEqual(replies.map((reply) => (reply.length > 30 ? undefined : reply)));
    }),
    { seed: 1, numRuns: 500 },
  );
});
