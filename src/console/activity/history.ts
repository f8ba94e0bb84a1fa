import type { Service } from '../../catalog/service.js';
import { HttpError } from '../../server/http-io.js';
import { Journal } from '../../sql/changes/undo/journal.js';
import { BoundedCache } from '../../util/bounded-cache.js';
import type { Activity, ActivityFilter, CallEntry } from '../api.js';
import { LogReader, linesFrom } from './log-reader.js';
import { RecentCalls } from './recent-calls.js';
import { callIn, entryOf, withTables } from './records.js';
import { Tally } from './tally.js';

const READING_MS = 250;
const KEPT_READINGS = 8;

/** The calls in the audit log. Each request reads a little further back, so the first page never waits for the last. */
export class CallHistory {
  readonly #readings = new BoundedCache<string, { reader: LogReader; tally: Tally }>(KEPT_READINGS);
  readonly #recent = new RecentCalls();

  constructor(private readonly service: Service) {
    if (!service.audit?.directory) service.pipeline.observe(this.#recent);
  }

  /** `utcOffset`, in minutes, puts the timeline's days at the reader's midnight. */
  async activity(filter: ActivityFilter, utcOffset: number): Promise<Activity> {
    const { audit } = this.service;
    const directory = audit?.directory;
    if (!directory) {
      const tally = new Tally(filter);
      for (const [id, line] of [...this.#recent.lines].reverse()) tally.take(line, '', id);
      return activityOf(tally, utcOffset, 1);
    }
    audit.flush();
    const { reader, tally } = this.#readings.obtain(JSON.stringify(filter), () => {
      const tally = new Tally(filter);
      return { tally, reader: new LogReader(directory, tally.period, tally.take) };
    });
    return activityOf(tally, utcOffset, await reader.read(READING_MS));
  }

  /** With all of its arguments. */
  async call(id: string): Promise<CallEntry> {
    const directory = this.service.audit?.directory;
    const [line = '', ...later] = directory
      ? await linesFrom(directory, id)
      : [this.#recent.lines.get(id) ?? ''];
    const record = callIn(line);
    if (!record) throw new HttpError(404, 'this record is no longer in the log');
    const entry = entryOf(line, id, Infinity);
    const tables =
      record.tablesPending &&
      later.map((text) => callIn(text)).find((each) => each?.event === 'tables' && each.call === record.call);
    return withUndoState(tables ? withTables(entry, tables) : entry);
  }
}

async function activityOf(tally: Tally, utcOffset: number, progress: number): Promise<Activity> {
  const summary = tally.summary(utcOffset);
  return { ...summary, calls: await Promise.all(summary.calls.map(withUndoState)), progress };
}

/** The journal knows of every undo, whichever process made it. */
async function withUndoState(call: CallEntry): Promise<CallEntry> {
  const isUndone = call.undo !== undefined && (await new Journal().stateOf(call.undo)) === 'undone';
  return isUndone ? { ...call, undo: undefined, undone: true } : call;
}
