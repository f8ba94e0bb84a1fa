import type { VNode } from 'preact';
import { type CallEntry, withoutPreamble } from '../../api.js';
import { Code } from '../code.js';
import { counted, dateAndTime, duration, grouped, shortened } from '../format.js';
import { useServer } from '../operator.js';
import { Badge, Dialog, Notice, Scroller } from '../widgets/index.js';
import { wordsFor } from './outcomes.js';
import { Undo, Undone } from './undo.js';

function reasonOf({ outcome, error, code, warnings }: CallEntry): string | undefined {
  if (outcome === 'asked') return undefined;
  return (error && withoutPreamble(error)) ?? code ?? (warnings && `Warned of ${warnings.join(', ')}`);
}

function rowsOf({ rows, rowsAffected, truncated }: CallEntry): string {
  if (rowsAffected !== undefined && !rows) return `${grouped(rowsAffected)} changed`;
  return rows === undefined ? '' : `${counted(rows, 'row')}${truncated ? ', cut' : ''}`;
}

const timeTaken = ({ durationMs }: CallEntry): string =>
  durationMs === undefined ? '' : duration(durationMs);

export interface OpenedCall {
  readonly id: string;
  /** Whether it was opened by its Undo button. */
  readonly toUndo: boolean;
}

interface CallTableProps {
  readonly calls: readonly CallEntry[];
  onOpen(call: OpenedCall): void;
}

export function CallTable({ calls, onOpen }: CallTableProps): VNode {
  return (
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
          {calls.map((call) => {
            const { title, tone, meaning } = wordsFor(call.outcome);
            const [day, time] = dateAndTime(call.time).split(' ');
            const reason = reasonOf(call);
            return (
              <tr key={call.id}>
                <td>
                  {time}
                  <span class="list-note">{day}</span>
                </td>
                <td>
                  <button type="button" class="link" onClick={() => onOpen({ id: call.id, toUndo: false })}>
                    <code>{call.tool || '(no name)'}</code>
                  </button>
                  <code class="list-note">{call.argumentsText}</code>
                  {reason && (
                    <span class={`reason ${call.warnings ? 'warn' : tone}`}>{shortened(reason, 200)}</span>
                  )}
                </td>
                <td>
                  {shortened(call.caller, 28)}
                  <span class="list-note">{shortened(call.client ?? call.transport, 28)}</span>
                </td>
                <td title={meaning}>
                  <Badge tone={tone}>{title}</Badge>
                  {call.approved && <span class="list-note">approved</span>}
                  {call.undone && <span class="list-note">undone</span>}
                  {call.undo && (
                    <button
                      type="button"
                      class="link list-note"
                      onClick={() => onOpen({ id: call.id, toUndo: true })}
                    >
                      Undo…
                    </button>
                  )}
                </td>
                <td class="right">
                  {timeTaken(call)}
                  <span class="list-note">{rowsOf(call)}</span>
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </Scroller>
  );
}

export function CallDialog({ id, toUndo, onClose }: OpenedCall & { onClose(): void }): VNode {
  const { value: call, error } = useServer<CallEntry>('call', { id });
  return (
    <Dialog title={call?.tool || 'A call'} onClose={onClose}>
      <div class="stack">
        {error && <Notice tone="bad" title={error.message} />}
        {call && <CallDetails call={call} />}
        {call?.undo && <Undo id={call.undo} previewsAtOnce={toUndo} />}
        {call?.undone && <Undone />}
        <button type="button" class="button push" onClick={onClose}>
          Close
        </button>
      </div>
    </Dialog>
  );
}

function CallDetails({ call }: { readonly call: CallEntry }): VNode {
  const { title, tone, meaning } = wordsFor(call.outcome);
  const reason = reasonOf(call);
  const facts = {
    Time: dateAndTime(call.time),
    Caller: call.caller,
    Client: call.client,
    Transport: call.transport,
    Source: call.source,
    Read: call.tablesRead?.join(', '),
    Written: call.tablesWritten?.join(', '),
    Policy: call.policy,
    'Approved by': call.approvedBy,
    'Declined by': call.declinedBy,
    Code: call.code,
    Took: [timeTaken(call), rowsOf(call)].filter(Boolean).join(' · '),
  };
  return (
    <>
      <Notice tone={tone} title={`${title}${call.approved ? ', with approval' : ''}`}>
        {meaning}
        {reason && <pre>{reason}</pre>}
      </Notice>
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
      {call.argumentsText && <Code title="Arguments" language="config" text={call.argumentsText} />}
    </>
  );
}
