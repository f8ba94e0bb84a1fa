import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { TableChanges } from '../../../core/preview.js';
import { ChangedRows } from '../approvals/changes.js';
import { messageOf } from '../loading.js';
import { isUnreachable } from '../mcp.js';
import { askServer } from '../operator.js';
import { ignoreSecondClick, Notice } from '../widgets/index.js';

type UndoState =
  | { readonly step: 'offered' | 'working' | 'done' }
  | { readonly step: 'previewed'; readonly tables: readonly TableChanges[] }
  | { readonly step: 'refused' | 'unknown'; readonly reason: string };

export function Undone(): VNode {
  return <Notice tone="good" title="The change was undone" />;
}

/** Shows what undoing a write would restore, and restores it on a second press. */
export function Undo({
  id,
  previewsAtOnce,
}: {
  readonly id: string;
  readonly previewsAtOnce: boolean;
}): VNode {
  const [state, setState] = useState<UndoState>({ step: 'offered' });

  useEffect(() => {
    if (previewsAtOnce) void send(true);
  }, [id]);

  async function send(dryRun: boolean): Promise<void> {
    setState({ step: 'working' });
    try {
      const tables = await askServer<TableChanges[]>('undo', undefined, { id, dryRun });
      setState(dryRun ? { step: 'previewed', tables } : { step: 'done' });
    } catch (error) {
      setState({ step: isUnreachable(error) && !dryRun ? 'unknown' : 'refused', reason: messageOf(error) });
    }
  }

  const previewButton = (
    <button type="button" class="button" onClick={(event) => ignoreSecondClick(event) || send(true)}>
      Undo…
    </button>
  );
  switch (state.step) {
    case 'offered':
      return previewButton;
    case 'working':
      return (
        <p class="muted" role="status">
          Working…
        </p>
      );
    case 'previewed':
      return (
        <>
          <h2>The undo will make these changes</h2>
          {state.tables.map((changes) => (
            <ChangedRows key={changes.table} changes={changes} />
          ))}
          <button
            type="button"
            class="button primary"
            onClick={(event) => ignoreSecondClick(event) || send(false)}
          >
            Restore these rows
          </button>
        </>
      );
    case 'done':
      return <Undone />;
    default:
      return (
        <>
          <Notice
            tone="warn"
            title={
              state.step === 'unknown'
                ? 'The outcome is unknown. Press Undo to see whether it was restored'
                : 'Nothing was changed'
            }
          >
            <pre>{state.reason}</pre>
          </Notice>
          {previewButton}
        </>
      );
  }
}
