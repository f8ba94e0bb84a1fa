import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AuditState } from '../../api.js';
import { clockTime, counted } from '../format.js';
import { useServer } from '../operator.js';
import { Notice } from '../widgets.js';

function Verdict({ state }: { readonly state: AuditState }): VNode {
  if (state.kept !== 'files') {
    return state.kept === 'off' ? (
      <Notice tone="warn" title="The audit log is off" />
    ) : (
      <Notice tone="info" title="Records go to stderr, and cannot be checked from here" />
    );
  }
  const { faults, notes, records, chains, keyed, checkedAt } = state;
  return (
    <Notice tone={faults.length > 0 ? 'bad' : 'good'} title={faults.length > 0 ? 'Broken' : 'Intact'}>
      {faults.length === 0 &&
        `${counted(records, 'record')} in ${counted(chains, 'chain')} at ${clockTime(checkedAt)}, hashed ${keyed ? 'with' : 'without'} a key.`}
      {[...faults, ...notes].slice(0, 10).map((line) => (
        <p key={line}>{line}</p>
      ))}
    </Notice>
  );
}

export function AuditCard(): VNode {
  const [round, setRound] = useState(0);
  const { value, error, busy } = useServer<AuditState>('audit', round > 0 ? { again: '' } : {}, round);
  return (
    <section class="card" aria-label="Audit chain">
      <div class="card-head actions">
        <h2>Audit chain</h2>
        <button
          type="button"
          class="button small push"
          aria-disabled={busy}
          onClick={() => busy || setRound(round + 1)}
        >
          {busy ? 'Checking…' : 'Check again'}
        </button>
      </div>
      {error && <Notice tone="bad" title={error} />}
      {value && <Verdict state={value} />}
    </section>
  );
}
