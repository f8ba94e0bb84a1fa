import type { BatchItem, Outcome } from '../../batch.js';
import type { SqlStatement } from '../../statement.js';
import { isRecoverable, PrefetchMiss, TransactionLost } from '../failures.js';
import { MAX_BYTES } from '../model.js';
import { ownItem, READ_LIMITS, succeeded } from '../statement-queue.js';
import { MAX_BYTES_READ, type TableReader } from '../table-reader.js';
import type { Planned, Planner } from './planner.js';
import { type Answer, Prefetch } from './prefetch.js';

/** A planned statement, with those that the engine is sent for it. The last one gives its rows. */
interface Read {
  readonly planned: Planned;
  readonly items: readonly BatchItem[];
}

const [BEFORE, AFTER] = ['SAVEPOINT sluice_before', 'SAVEPOINT sluice_after'];

/**
 * Sends a statement and its planned reads in one batch, whose answers the reader then gives. If they cannot go
 * together, nothing is sent.
 * `onReadingTime` is given the milliseconds that the reads took, those before the write as soon as it starts.
 */
export async function prefetch(
  reader: TableReader,
  plan: Planner,
  statement: SqlStatement,
  onReadingTime: (milliseconds: number) => void,
): Promise<void> {
  reader.prefetch = await send(reader, plan, statement, onReadingTime);
  if (reader.prefetch) await confirmFunctions(reader, plan);
}

/** A function that has become volatile may have had an effect in our queries. */
async function confirmFunctions(reader: TableReader, { calledFunctions }: Planner): Promise<void> {
  for (const names of calledFunctions) {
    const isVolatile = await reader
      .anyVolatile(names)
      .catch((error: unknown) => isRecoverable(error) || Promise.reject(error));
    if (isVolatile) throw new PrefetchMiss();
  }
}

/** Undefined if the driver cannot send the batch, and then nothing has run. */
async function send(
  reader: TableReader,
  plan: Planner,
  asWritten: SqlStatement,
  onReadingTime: (milliseconds: number) => void,
): Promise<Prefetch | undefined> {
  // All the answers come before any is looked at, so they share the memory.
  const tables = plan.before.filter(({ query }) => query).length;
  const maxBytes = Math.min(MAX_BYTES, Math.floor(MAX_BYTES_READ / tables));
  const before = plan.before.map((planned) => readFor(planned, reader, maxBytes, true));
  const after = plan.after.map((planned) => readFor(planned, reader, maxBytes, false));
  if (!before.every((read) => read !== undefined) || !after.every((read) => read !== undefined))
    return undefined;
  let readingSince = performance.now();
  const countReading = (): void => onReadingTime(performance.now() - readingSince);
  const resumeReading = (): void => {
    readingSince = performance.now();
  };
  const write = { ...(plan.write as BatchItem), onAnswer: resumeReading };
  // Each of these two fails if a failure before it has ended the transaction.
  const release = { ...ownItem(`RELEASE ${BEFORE}`), onAnswer: countReading };
  // A rollback, since a trigger that the plan did not know of could have acted on one of the checks.
  const rollBack = { ...ownItem(`ROLLBACK TO ${AFTER}`), onAnswer: countReading };
  const items = [
    ownItem(BEFORE),
    ...before.flatMap((read) => read.items),
    release,
    write,
    ownItem(AFTER),
    ...after.flatMap((read) => read.items),
    rollBack,
  ];
  const outcomes = await reader.queue.runBatch(items);
  if (!outcomes) return undefined;
  const outcomeOf = (item: BatchItem): Outcome => outcomes[items.indexOf(item)];

  const written = outcomeOf(write);
  if (!succeeded(outcomeOf(release)) || !written) throw new PrefetchMiss();
  if (written instanceof Error && write.statement === asWritten) throw written;
  if (succeeded(written) && !succeeded(outcomeOf(rollBack)))
    await reader.queue.run(rollBack).catch((error: unknown) => Promise.reject(new TransactionLost(error)));
  const answerTo = (read: Read): Answer => answerOf(read.planned, read.items.map(outcomeOf), maxBytes);
  return new Prefetch(before.map(answerTo), { to: write.statement, outcome: written }, after.map(answerTo));
}

function readFor(
  planned: Planned,
  { engine, queries }: TableReader,
  maxBytes: number,
  isBefore: boolean,
): Read | undefined {
  const { item, query, variable, answer } = planned;
  if (!query) return { planned, items: answer ? [] : [item] };
  const selectFrom = (text: string) => queries.from(query.table, { text, values: [] }, query.lock);
  const statements = isBefore
    ? engine.variables?.fill(query, variable, { maxBytes, selectFrom })
    : [item.statement];
  if (!statements) return undefined;
  const limits = { ...READ_LIMITS, maxResultBytes: maxBytes };
  return {
    planned,
    items: statements.map(({ text, values }) => ({ ...ownItem(text, values), limits })),
  };
}

function answerOf({ item, query, variable, answer }: Planned, outcomes: Outcome[], maxBytes: number): Answer {
  const outcome = answer ?? outcomes.at(-1);
  const isCutEarly =
    succeeded(outcome) && outcome.truncated?.limit === 'maxResultBytes' && maxBytes < MAX_BYTES;
  // The query itself might not have failed where what was sent for it has.
  const isUseless = query && (isCutEarly || !outcomes.every(succeeded));
  return { to: item.statement, outcome: isUseless ? undefined : outcome, variable };
}
