import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { headers } from './mcp.js';
import { acceptToken, tokenRefused } from './operator.js';
import { Dialog, Empty, Notice, submitting } from './widgets.js';

type Header = readonly [name: string, value: string];

/** The headers to offer blanks for, while the sign-in dialog is open. */
export const signingIn = signal<readonly string[] | undefined>(undefined);

export function SignInDialog({ wanted }: { readonly wanted: readonly string[] }): VNode {
  const [rows, setRows] = useState<Header[]>(() =>
    Object.entries({ ...Object.fromEntries(wanted.map((name) => [name, ''])), ...headers.value }),
  );
  const close = (): void => {
    signingIn.value = undefined;
  };
  const save = (): void => {
    const filled = rows.filter(([name, value]) => name && value.trim());
    headers.value = Object.fromEntries(filled.map(([name, value]) => [name.toLowerCase(), value.trim()]));
    close();
  };
  return (
    <Dialog title="Sign-in headers" onClose={close}>
      <form class="stack" onSubmit={submitting(save)}>
        <p class="muted">
          Sent with each call, and forgotten when this page closes. Use <code>authorization</code> with{' '}
          <code>Bearer …</code>, or <code>SERVICE_token</code> for a tool's auth service. Empty a value to
          remove it.
        </p>
        {rows.map(([name, value], index) => (
          <div class="pair">
            <input
              aria-label={`Header ${index + 1} name`}
              placeholder="Name"
              pattern="[\w.\-]+"
              value={name}
              onInput={(event) => setRows(rows.with(index, [event.currentTarget.value, value]))}
            />
            <input
              type="password"
              autocomplete="off"
              aria-label={`Header ${index + 1} value`}
              placeholder="Value"
              pattern="[ -~]*"
              value={value}
              onInput={(event) => setRows(rows.with(index, [name, event.currentTarget.value]))}
            />
          </div>
        ))}
        <div class="actions">
          <button type="button" class="button" onClick={() => setRows([...rows, ['', '']])}>
            Add a header
          </button>
          <button type="button" class="button push" onClick={close}>
            Cancel
          </button>
          <button type="submit" class="button primary">
            Save
          </button>
        </div>
      </form>
    </Dialog>
  );
}

/** Stands in for what only the operator may see. */
export function Locked({ what }: { readonly what: string }): VNode {
  return (
    <div class="card">
      <Empty icon="lock" title={`${what} needs the operator's token`}>
        <p>Open the link that Sluice printed when it started, or paste it here.</p>
        <form
          class="row"
          onSubmit={submitting((form) => acceptToken(String(new FormData(form).get('token'))))}
        >
          <input
            name="token"
            type="password"
            autocomplete="off"
            required
            aria-label="Operator's link or token"
          />
          <button type="submit" class="button primary">
            Unlock
          </button>
        </form>
        {tokenRefused.value && (
          <Notice tone="bad" title="That token was refused">
            Sluice draws a new one each time it starts.
          </Notice>
        )}
      </Empty>
    </div>
  );
}
