import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { type CallEntry, KEPT_CALLS } from '../../api.js';
import { Locked } from '../access.js';
import { duration, grouped, matcher } from '../format.js';
import { poll } from '../loading.js';
import { askServer, token } from '../operator.js';
import { Empty, Search, Select } from '../widgets.js';
import { AuditCard } from './audit-card.js';
import { CallTable, OUTCOME_TONES } from './call-table.js';
import { LatencyCard, percentile, timesOf } from './latency.js';

const POLL_MS = 1000;

/** Newest first. */
function useCalls(paused: boolean): readonly CallEntry[] {
  const [calls, setCalls] = useState<readonly CallEntry[]>([]);
  useEffect(() => {
    if (paused) return undefined;
    let after = calls[0]?.position ?? 0;
    return poll(async (signal) => {
      const fresh = await askServer<CallEntry[]>(`calls?after=${after}`, signal);
      after = fresh.at(-1)?.position ?? after;
      if (fresh.length > 0) setCalls((known) => [...fresh.toReversed(), ...known].slice(0, KEPT_CALLS));
    }, POLL_MS);
  }, [paused]);
  return calls;
}

export function ActivityPage(): VNode {
  return (
    <div class="page broad">
      <header class="heading">
        <h1>Activity</h1>
        <p>What every caller asked of this server, up to the last {grouped(KEPT_CALLS)} calls.</p>
      </header>
      {token.value ? <Activity key={token.value} /> : <Locked what="Activity" />}
    </div>
  );
}

function Activity(): VNode {
  const [paused, setPaused] = useState(false);
  const [search, setSearch] = useState('');
  const [outcome, setOutcome] = useState('');
  const [tool, setTool] = useState('');
  const calls = useCalls(paused);
  const matches = matcher(search);
  const found = calls.filter(
    (call) =>
      (!outcome || call.outcome === outcome) &&
      (!tool || call.tool === tool) &&
      (!search ||
        matches([call.tool, call.caller, call.client, call.argumentsText, call.code, call.error].join(' '))),
  );
  const countOf = (...outcomes: string[]): string =>
    grouped(calls.filter((call) => outcomes.includes(call.outcome)).length);
  const times = timesOf(calls);
  const figures = {
    Calls: grouped(calls.length),
    Refused: countOf('refused'),
    Failed: countOf('error', 'fault'),
    'Median time': times.length > 0 ? duration(percentile(times, 0.5)) : '–',
  };
  return (
    <>
      <dl class="figures">
        {Object.entries(figures).map(([name, figure]) => (
          <div key={name} class="card padded">
            <dt>{name}</dt>
            <dd>{figure}</dd>
          </div>
        ))}
      </dl>
      <div class="activity">
        <div class="card">
          <div class="card-head actions filters">
            <Search label="Search calls" value={search} onChange={setSearch} />
            <Select
              label="Tool"
              none="All tools"
              options={[...new Set(calls.map((call) => call.tool))].filter(Boolean).sort()}
              value={tool}
              onChange={setTool}
            />
            <Select
              label="Outcome"
              none="All outcomes"
              options={Object.keys(OUTCOME_TONES)}
              value={outcome}
              onChange={setOutcome}
            />
            <button type="button" class="button" onClick={() => setPaused(!paused)}>
              <span class={paused ? 'dot' : 'dot live'} />
              {paused ? 'Resume' : 'Pause'}
            </button>
          </div>
          {found.length > 0 ? (
            <CallTable calls={found} />
          ) : (
            <Empty icon="activity" title={calls.length > 0 ? 'No call matches' : 'No calls yet'}>
              <p>Calls appear here as they end, from agents and from this console.</p>
            </Empty>
          )}
        </div>
        <div class="stack">
          <AuditCard />
          {times.length > 0 && <LatencyCard calls={calls} />}
        </div>
      </div>
    </>
  );
}
