import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { CallEntry } from '../../api.js';
import { Code } from '../code.js';
import { clockTime, counted, duration, grouped, shortened } from '../format.js';
import { Badge, Dialog, Notice, Scroller, type Tone } from '../widgets.js';

export const OUTCOME_TONES: Record<string, Tone> = {
  ok: 'good',
  refused: 'warn',
  error: 'bad',
  fault: 'bad',
  asked: 'info',
  cancelled: 'plain',
};

const STEP = 100;

const reasonOf = ({ outcome, error, code }: CallEntry): string | undefined =>
  outcome === 'asked' ? undefined : (error ?? code);

function rowsOf({ rows, rowsAffected, truncated }: CallEntry): string {
  if (rowsAffected !== undefined && !rows) return `${grouped(rowsAffected)} changed`;
  return rows === undefined ? '' : `${counted(rows, 'row')}${truncated ? ', cut' : ''}`;
}

export function CallTable({ calls }: { readonly calls: readonly CallEntry[] }): VNode {
  const [most, setMost] = useState(STEP);
  const [opened, open] = useState<CallEntry>();
  return (
    <>
      <Scroller label="Calls">
        <table class="calls">
          <thead>
            <tr>
              <th scope="col">When</th>
              <th scope="col">Call</th>
              <th scope="col">Caller</th>
              <th scope="col">Outcome</th>
              <th scope="col" class="right">
                Took
              </th>
            </tr>
          </thead>
          <tbody>
            {calls.slice(0, most).map((call) => (
              <tr key={call.position}>
                <td class="muted">{clockTime(call.time)}</td>
                <td>
                  <button type="button" class="link" onClick={() => open(call)}>
                    <code>{call.tool || '(no name)'}</code>
                  </button>
                  <code class="list-note">{shortened(call.argumentsText ?? '', 200)}</code>
                  {reasonOf(call) && (
                    <span class={`reason ${OUTCOME_TONES[call.outcome]}`}>{reasonOf(call)}</span>
                  )}
                </td>
                <td>
                  {shortened(call.caller, 28)}
                  <span class="list-note">{shortened(call.client ?? call.transport, 28)}</span>
                </td>
                <td>
                  <Badge tone={OUTCOME_TONES[call.outcome]}>
                    {call.outcome}
                    {call.approved && ', approved'}
                  </Badge>
                </td>
                <td class="right">
                  {duration(call.durationMs)}
                  <span class="list-note">{rowsOf(call)}</span>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      {calls.length > most && (
        <div class="card-foot">
          <button type="button" class="button small" onClick={() => setMost(most * 3)}>
            Show more of {grouped(calls.length)}
          </button>
        </div>
      )}
      {opened && <CallDialog call={opened} onClose={() => open(undefined)} />}
    </>
  );
}

function CallDialog({ call, onClose }: { readonly call: CallEntry; onClose(): void }): VNode {
  const facts = {
    Time: call.time,
    Caller: call.caller,
    Client: call.client,
    Transport: call.transport,
    Source: call.source,
    Outcome: [call.outcome, rowsOf(call), duration(call.durationMs)].filter(Boolean).join(' · '),
  };
  return (
    <Dialog title={call.tool || 'A call'} onClose={onClose}>
      <div class="stack">
        <dl class="facts">
          {Object.entries(facts).map(
            ([name, fact]) =>
              fact && (
                <>
                  <dt>{name}</dt>
                  <dd>{fact}</dd>
                </>
              ),
          )}
        </dl>
        {reasonOf(call) && (
          <Notice tone="warn" title={call.code ?? call.outcome}>
            {call.error}
          </Notice>
        )}
        {call.argumentsText && <Code title="Arguments" language="config" text={call.argumentsText} />}
        <button type="button" class="button push" onClick={onClose}>
          Close
        </button>
      </div>
    </Dialog>
  );
}
