import { hash } from 'node:crypto';
import { MAX_RECORDS, type Records } from '../../approvals/records.js';
import { Cancellation } from '../../core/cancellation.js';
import { messageOf, ServerError } from '../../core/errors.js';
import { parseDsn } from '../../net/dsn.js';
import type { Count, Counters } from '../../pipeline/counters.js';
import { RedisClient } from './client.js';
import { type Command, decodeReply, errorOf, pairsOf } from './resp.js';

const TIMEOUT_MS = 2000;
const MAX_REPLY_BYTES = MAX_RECORDS * 1024 * 1024;
/** Longer than any record lives, so that a table which nobody reads again is dropped too. */
const TABLE_SECONDS = 2 * 3600;

const SWAP = `
local key, expected, value = unpack(ARGV)
if (redis.call('HGET', KEYS[1], key) or '') ~= expected then return 0 end
if expected == '' and redis.call('HLEN', KEYS[1]) >= ${MAX_RECORDS} then return 0 end
if value == '' then redis.call('HDEL', KEYS[1], key) else redis.call('HSET', KEYS[1], key, value) end
redis.call('EXPIRE', KEYS[1], ${TABLE_SECONDS})
return 1`;

/** Counters and records in Redis or Valkey, which replicas share. While it cannot be reached, calls that need it fail. */
export class RedisSharedState implements Counters, Records {
  readonly #client: RedisClient;

  constructor(url: string) {
    const { scheme, host = 'localhost', port = '6379', user: username, password, path } = parseDsn(url);
    if (!/^(redis|valkey)s?$/.test(scheme))
      throw new Error('--shared-state takes a redis://, rediss:// or valkey:// URL');
    this.#client = new RedisClient([{ host, port: Number(port) }], {
      login: async () => ({ username, password }),
      database: Number(path ?? 0),
      tls: { enabled: /(ss|ys)$/.test(scheme), insecureSkipVerify: false },
    });
  }

  async increment(key: string, periodMs: number): Promise<Count> {
    // The key holds a caller's identity, which Redis need not learn.
    const name = `sluice:${hash('sha256', key, 'base64url')}`;
    const [, count, remainingMs] = await this.#transact('write', name, [
      ['SET', name, '0', 'PX', String(periodMs), 'NX'],
      ['INCR', name],
      ['PTTL', name],
    ]);
    return { count: Number(count), remainingMs: Number(remainingMs) };
  }

  async get(table: string, key: string): Promise<string | undefined> {
    const name = `sluice:${table}`;
    const [value] = await this.#transact('read', name, [['HGET', name, key]]);
    return (value as string | null) ?? undefined;
  }

  async entries(table: string): Promise<[string, string][]> {
    const name = `sluice:${table}`;
    const [flat] = await this.#transact('read', name, [['HGETALL', name]]);
    return pairsOf(flat as string[]);
  }

  async swap(table: string, key: string, expected: string, next: string): Promise<boolean> {
    const name = `sluice:${table}`;
    const [swapped] = await this.#transact('write', name, [['EVAL', SWAP, '1', name, key, expected, next]]);
    return swapped === 1;
  }

  /** Runs commands on one key as a unit, and gives their replies. Only a read is sent again after a lost connection. */
  async #transact(access: 'read' | 'write', name: string, commands: readonly Command[]): Promise<unknown[]> {
    const cancellation = new Cancellation();
    const timer = setTimeout(() => cancellation.cancel(new Error('it did not answer in time')), TIMEOUT_MS);
    try {
      // Connecting has a longer limit of its own, which a call does not wait for.
      const timedOut = new Promise<never>((_, reject) => cancellation.onCancel(reject));
      const sent = this.#client.send(
        [['MULTI'], ...commands, ['EXEC']],
        [name],
        { room: MAX_REPLY_BYTES, writes: access === 'write', cancellation, isolation: 'shared' },
        true,
      );
      const replies = await Promise.race([sent, timedOut]);
      const refusal = replies.map(errorOf).find(Boolean);
      if (refusal) throw new Error(refusal);
      const results = decodeReply(replies.at(-1) as Buffer) as unknown[];
      const fault = results.find((result) => result instanceof Error);
      if (fault) throw fault;
      return results;
    } catch (error) {
      // The write in doubt is Sluice's own, and not the caller's.
      const cause = error instanceof ServerError && error.code === 'outcome-unknown' ? error.cause : error;
      throw new ServerError(
        `the call did not run, because the shared state cannot be reached: ${messageOf(cause)}`,
      );
    } finally {
      clearTimeout(timer);
    }
  }
}
