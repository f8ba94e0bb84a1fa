import type { ComponentChildren, VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { Code } from '../code.js';
import { counted, duration, grouped, size } from '../format.js';
import { Icon } from '../icons.js';
import { onlyReads } from '../mcp.js';
import { Empty, Notice, Tabs } from '../widgets.js';
import { Chart, chartPlan } from './chart.js';
import { DataTable } from './data-table.js';
import { type Answered, type Run, startRun } from './run.js';

const BYTES_PER_TOKEN = 4;

export function RunButtons({ run }: { readonly run: Run }): VNode {
  const current = run.value;
  return (
    <>
      <button
        type="submit"
        class="button primary"
        aria-disabled={current.state === 'running'}
        title="Ctrl-Enter"
      >
        <Icon name="run" />
        Run
      </button>
      {current.state === 'running' && (
        <button type="button" class="button" onClick={current.cancel}>
          Cancel
        </button>
      )}
    </>
  );
}

export function ResultView({ run }: { readonly run: Run }): VNode {
  return (
    <section class="card" aria-label="Result">
      {contentOf(run)}
    </section>
  );
}

function contentOf(run: Run): VNode {
  const current = run.value;
  switch (current.state) {
    case 'idle':
      return (
        <Empty icon="table" title="Run it to see the result">
          <p>You get a table, a chart where one suits, and the very text that a model would read.</p>
        </Empty>
      );
    case 'running':
      return (
        <div class="empty" role="status">
          <span class="spinner" />
          Running…
        </div>
      );
    case 'cancelled':
      return (
        <Notice tone="warn" title="Cancelled">
          Sluice was told to stop the work. A write that had already ended stays done.
        </Notice>
      );
    case 'failed':
      return (
        <Notice tone="bad" title="The call failed">
          <pre>{current.message}</pre>
        </Notice>
      );
    case 'answered':
      return <Answer answer={current} rerunAsValues={() => startRun(run, current.request, true)} />;
  }
}

function Answer({ answer, rerunAsValues }: { readonly answer: Answered; rerunAsValues(): void }): VNode {
  const { request, result, modelText, text, grid, asValues, milliseconds } = answer;
  const plan = useMemo(() => grid && chartPlan(grid), [grid]);
  const bytes = useMemo(() => new TextEncoder().encode(modelText).length, [modelText]);
  const facts = [grid && counted(grid.rows.length, 'row'), size(bytes), duration(milliseconds)];

  function plain(): ComponentChildren {
    if (result.isError) {
      return (
        <Notice tone="bad" title={result.code ? `Error: ${result.code}` : 'Error'}>
          <pre>{text}</pre>
        </Notice>
      );
    }
    if (result.rowsAffected !== undefined)
      return <Notice tone="good" title={`${counted(result.rowsAffected, 'row')} affected`} />;
    return (
      <div class="stack padded">
        {text && <Code title="Text" text={text} />}
        {result.content
          .filter(({ type }) => type !== 'text')
          .map((block) => (
            <Code title={`A block of type ${block.type}`} text={JSON.stringify(block)} />
          ))}
        {result.untrusted && !asValues && onlyReads(request.tool) && (
          <button type="button" class="button small push" onClick={rerunAsValues}>
            Run again for plain rows
          </button>
        )}
      </div>
    );
  }

  return (
    <>
      {result.notice && <Notice tone="warn" title={result.notice} />}
      <Tabs
        label="Views of the result"
        aside={<span role="status">{facts.filter(Boolean).join(' · ')}</span>}
        panels={{
          Answer: !grid && plain,
          Table:
            grid &&
            (() =>
              grid.rows.length > 0 ? (
                <DataTable grid={grid} name={request.tool.name} />
              ) : (
                <Empty icon="table" title="No rows" />
              )),
          Chart: grid && plan && (() => <Chart grid={grid} plan={plan} />),
          'What the model sees':
            !asValues &&
            (() => (
              <div class="padded">
                <Code
                  title={`${size(bytes)}, roughly ${grouped(Math.ceil(bytes / BYTES_PER_TOKEN))} tokens`}
                  text={modelText}
                  language="fenced"
                />
              </div>
            )),
        }}
      />
    </>
  );
}
