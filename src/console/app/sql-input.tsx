import type { VNode } from 'preact';
import { coloured } from './code.js';

interface SqlInputProps {
  readonly value: string;
  readonly 'aria-label'?: string;
  onInput(event: Event): void;
}

/** A real text area over a coloured copy of its text, which also gives it its height. */
export function SqlInput(props: SqlInputProps): VNode {
  return (
    <div class="sql-input">
      <pre aria-hidden="true">{coloured(`${props.value}\n`, 'sql')}</pre>
      <textarea {...props} spellcheck={false} autocapitalize="off" placeholder="SELECT …" />
    </div>
  );
}
