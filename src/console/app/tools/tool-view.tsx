import { type Signal, signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { authNeeds, openSchema, tokenHeader } from '../../../client/bindings.js';
import { own, stringifyJson } from '../../../client/json.js';
import type { ListedTool } from '../../../client/transport.js';
import { signingIn } from '../access.js';
import { Code } from '../code.js';
import { Icon } from '../icons.js';
import { headers, MCP_URL, onlyReads } from '../mcp.js';
import { ResultView, RunButtons } from '../results/result-view.js';
import { createRun, type Request, type Run, startRun } from '../results/run.js';
import { Badge, submitOnShortcut, submitting, Tabs } from '../widgets.js';
import { readForm, type Typed } from './arguments.js';
import { Field } from './field.js';
import { clientSnippet, curlSnippet } from './snippets.js';

/** Each tool's form and last result outlive a visit to another page. */
const benches = new Map<string, { typed: Signal<Typed>; run: Run }>();

export function ToolView({ tool }: { readonly tool: ListedTool }): VNode {
  const bench = benches.get(tool.name) ?? { typed: signal<Typed>({}), run: createRun() };
  benches.set(tool.name, bench);
  const { typed, run } = bench;
  const [tried, setTried] = useState(false);
  const [showsCode, setShowsCode] = useState(false);

  const schemas = [openSchema(tool), tool.secureInputSchema ?? {}] as const;
  const [open, secure] = [readForm(schemas[0], typed.value), readForm(schemas[1], typed.value)];
  const faults = new Map([...open.faults, ...secure.faults]);
  const request: Request = {
    tool,
    arguments: open.values,
    secureArguments: tool.secureInputSchema && secure.values,
  };
  const services = [...new Set(authNeeds(tool).flat())];
  const target = { url: MCP_URL, headerNames: Object.keys(headers.value) };

  const fields = schemas.flatMap(({ properties = {}, required = [] }, index) =>
    [...new Set([...required, ...Object.keys(properties)])].map((name) => (
      <Field
        key={name}
        name={name}
        schema={properties[name] ?? {}}
        required={required.includes(name)}
        secure={index > 0}
        value={own(typed.value, name) ?? ''}
        fault={tried ? faults.get(name) : undefined}
        onChange={(text) => {
          typed.value = { ...typed.value, [name]: text };
        }}
      />
    )),
  );
  const submit = (): void => {
    setTried(faults.size > 0);
    if (faults.size === 0) void startRun(run, request);
  };

  return (
    <>
      <header class="heading">
        <div class="actions">
          <h1 class="name">{tool.name}</h1>
          {onlyReads(tool) ? <Badge tone="good">Read-only</Badge> : <Badge tone="warn">Can write</Badge>}
          {services.length > 0 && <Badge tone="info">Needs sign-in: {services.join(', ')}</Badge>}
        </div>
        <p>{tool.description}</p>
      </header>
      <form class="card" aria-label="Arguments" onSubmit={submitting(submit)} onKeyDown={submitOnShortcut}>
        <div class="fields">
          {fields.length > 0 ? fields : <p class="muted">This tool takes no arguments.</p>}
        </div>
        <div class="card-foot">
          <RunButtons run={run} />
          {services.length > 0 && (
            <button
              type="button"
              class="button"
              onClick={() => {
                signingIn.value = services.map(tokenHeader);
              }}
            >
              <Icon name="key" />
              Sign in
            </button>
          )}
          <button
            type="button"
            class="button push"
            aria-expanded={showsCode}
            onClick={() => setShowsCode(!showsCode)}
          >
            <Icon name="code" />
            Copy as code
          </button>
        </div>
      </form>
      {showsCode && (
        <section class="card snippets" aria-label="This call as code">
          <Tabs
            label="Languages"
            panels={{
              curl: () => <Code title="Terminal" language="script" text={curlSnippet(request, target)} />,
              JavaScript: () => (
                <Code title="call.mjs" language="script" text={clientSnippet(request, target)} />
              ),
              Definition: () => (
                <Code title="As tools/list gives it" language="config" text={stringifyJson(tool)} />
              ),
            }}
          />
        </section>
      )}
      <ResultView run={run} />
    </>
  );
}
