import type { VNode } from 'preact';
import type { CallEntry } from '../../api.js';
import { duration, grouped } from '../format.js';
import { Scroller } from '../widgets.js';

/** Sorted. A refusal takes next to no time, and would flatter a tool. */
export function timesOf(calls: readonly CallEntry[]): number[] {
  return calls
    .filter(({ outcome }) => outcome !== 'refused' && outcome !== 'asked')
    .map(({ durationMs }) => durationMs)
    .sort((a, b) => a - b);
}

export const percentile = (sorted: readonly number[], share: number): number =>
  sorted[Math.ceil(sorted.length * share) - 1] ?? 0;

export function LatencyCard({ calls }: { readonly calls: readonly CallEntry[] }): VNode {
  const tools = [...Map.groupBy(calls, ({ tool }) => tool)]
    .map(([name, own]) => ({ name, times: timesOf(own) }))
    .filter(({ times }) => times.length > 0)
    .sort((a, b) => percentile(b.times, 0.95) - percentile(a.times, 0.95));
  return (
    <div class="card">
      <h2 class="card-head">Latency by tool</h2>
      <Scroller label="Latency by tool">
        <table class="latency">
          <thead>
            <tr>
              <th scope="col">Tool</th>
              {['Runs', 'Median', 'p95'].map((title) => (
                <th key={title} scope="col" class="right">
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {tools.map(({ name, times }) => (
              <tr key={name}>
                <td title={name}>
                  <code>{name}</code>
                </td>
                <td class="right">{grouped(times.length)}</td>
                <td class="right">{duration(percentile(times, 0.5))}</td>
                <td class="right">{duration(percentile(times, 0.95))}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
    </div>
  );
}
