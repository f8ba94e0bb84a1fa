import type { MongoClient } from 'mongodb';
import type { Call } from '../../core/call.js';
import type { TableUse } from '../../core/table-use.js';
import type { Concealment } from '../../sql/access/concealment.js';
import { BoundedCache } from '../../util/bounded-cache.js';
import { collectionsIn } from './guard.js';

export interface Target {
  readonly database: string;
  readonly collection: string;
  /** Whether the model wrote the filter, update or pipeline. */
  readonly freeForm: boolean;
  /** Set on a fixed tool to which `mask` and `hide` do not apply. */
  readonly unmasked?: boolean | undefined;
}

export interface Tagged {
  readonly comment: string;
  readonly maxTimeMS: number;
}

/** As much of the store as its parts use. */
export interface Connection {
  readonly client: MongoClient;
  readonly concealment: Concealment;
  operate<T>(call: Call, writes: boolean, work: (tagged: Tagged) => Promise<T>): Promise<T>;
}

type Effect = 'read' | 'adds' | 'changes';

/** The audit log formats each of these objects once. */
const uses = new BoundedCache<string, TableUse>(100);

/** Adds to the call's audit record the target, and the collections that the stages name. */
export function noteCollections(
  { database, collection }: Target,
  stages: readonly unknown[],
  effect: Effect,
  { tableUses }: Call,
): void {
  if (!tableUses) return;
  tableUses.push(useOf(`${database}.${collection}`, effect));
  for (const { name, written } of collectionsIn(stages))
    tableUses.push(useOf(`${database}.${name}`, written ? 'adds' : 'read'));
}

function useOf(name: string, effect: Effect): TableUse {
  return uses.obtain(`${effect} ${name}`, () => ({
    read: effect === 'adds' ? [] : [name],
    written: effect === 'read' ? [] : [name],
  }));
}
