import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ListedTool } from '../../../client/transport.js';
import type { ToolDraft } from '../../api.js';
import { Code } from '../code.js';
import { useLoaded } from '../loading.js';
import { onlyReads } from '../mcp.js';
import { askServer, token } from '../operator.js';
import { ResultView, RunButtons } from '../results/result-view.js';
import { createRun, type Run, startRun } from '../results/run.js';
import { SqlInput } from '../sql-input.js';
import { Badge, Dialog, Notice, Select, submitOnShortcut, submitting } from '../widgets.js';

export const queryText = signal('');
const runs = new Map<string, Run>();

/** How a free-form SQL tool looks to a caller, who is not told a tool's type. */
export function takesOnlySql({ inputSchema }: ListedTool): boolean {
  return (
    Object.keys(inputSchema?.properties ?? {})
      .filter((name) => name !== 'dry_run')
      .join() === 'sql'
  );
}

export function Editor({ tools }: { readonly tools: readonly ListedTool[] }): VNode {
  const [chosen, choose] = useState('');
  const [saving, setSaving] = useState(false);
  const tool = tools.find(({ name }) => name === chosen) ?? (tools[0] as ListedTool);
  const run = runs.get(tool.name) ?? createRun();
  runs.set(tool.name, run);
  const sql = queryText.value;
  return (
    <>
      <header class="heading">
        <div class="actions">
          <h1>SQL editor</h1>
          {onlyReads(tool) ? <Badge tone="good">Read-only</Badge> : <Badge tone="warn">Can write</Badge>}
        </div>
        <p>
          Queries go through <code>{tool.name}</code>, with the limits and guards that an agent meets.
        </p>
      </header>
      <form
        class="card"
        onSubmit={submitting(() => startRun(run, { tool, arguments: { sql } }))}
        onKeyDown={submitOnShortcut}
      >
        <div class="padded">
          <SqlInput
            aria-label="SQL"
            value={sql}
            onInput={(event) => {
              queryText.value = (event.currentTarget as HTMLTextAreaElement).value;
            }}
          />
        </div>
        <div class="card-foot">
          <RunButtons run={run} />
          {tools.length > 1 && (
            <Select
              label="Tool to run it with"
              options={tools.map(({ name }) => name)}
              value={tool.name}
              onChange={choose}
            />
          )}
          {token.value && (
            <button type="button" class="button push" disabled={!sql.trim()} onClick={() => setSaving(true)}>
              Save as tool
            </button>
          )}
        </div>
      </form>
      <ResultView key={tool.name} run={run} />
      {saving && <SaveDialog editor={tool.name} sql={sql} onClose={() => setSaving(false)} />}
    </>
  );
}

function SaveDialog({
  editor,
  sql,
  onClose,
}: Pick<ToolDraft, 'editor' | 'sql'> & { onClose(): void }): VNode {
  const [draft, setDraft] = useState<ToolDraft>({
    ...{ editor, sql, withParameters: true },
    name: 'my_query',
    description: 'Say here what it returns, and when to use it.',
  });
  const { value: yaml, error } = useLoaded(
    (signal) => askServer<string>('tool-yaml', signal, draft),
    [draft],
  );
  return (
    <Dialog title="Save as tool" onClose={onClose}>
      <div class="stack">
        <div class="pair">
          <label class="field">
            Name
            <input
              value={draft.name}
              onInput={(event) => setDraft({ ...draft, name: event.currentTarget.value })}
            />
          </label>
          <label class="field">
            Description
            <input
              value={draft.description}
              onInput={(event) => setDraft({ ...draft, description: event.currentTarget.value })}
            />
          </label>
        </div>
        <label class="row">
          <input
            type="checkbox"
            checked={draft.withParameters}
            onChange={(event) => setDraft({ ...draft, withParameters: event.currentTarget.checked })}
          />
          Turn compared values and the limit into parameters
        </label>
        {error && <Notice tone="bad" title={error} />}
        {yaml && <Code title="Append to your tools.yaml" language="config" text={yaml} />}
        <button type="button" class="button push" onClick={onClose}>
          Close
        </button>
      </div>
    </Dialog>
  );
}
