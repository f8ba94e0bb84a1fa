import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import { stringifyJson } from '../../../client/json.js';
import type { JsonSchema } from '../../../client/transport.js';
import { SqlInput } from '../sql-input.js';
import { exampleOf } from './arguments.js';

interface FieldProps {
  readonly name: string;
  readonly schema: JsonSchema;
  readonly required: boolean;
  readonly secure: boolean;
  readonly value: string;
  readonly fault: string | undefined;
  onChange(value: string): void;
}

const LONG_TEXT = /^(cypher|query|statement|body|content|text)$/;

const written = (value: unknown): string => (typeof value === 'string' ? value : stringifyJson(value));

function typeOf({ type = 'any', items, minimum, maximum }: JsonSchema): string {
  const bounds = [minimum != null && `from ${minimum}`, maximum != null && `up to ${maximum}`];
  return [items?.type ? `${items.type}[]` : type, ...bounds].filter(Boolean).join(' ');
}

export function Field({ name, schema, required, secure, value, fault, onChange }: FieldProps): VNode {
  const id = useId();
  const { type, description } = schema;
  const preset = schema.default === undefined ? undefined : written(schema.default);
  const choices = type === 'boolean' ? ['true', 'false'] : schema.enum?.map(String);
  const isJson = !choices && type !== 'string' && type !== 'integer' && type !== 'number';
  const isSql = name === 'sql' && type === 'string';
  const isLong = !secure && !choices && (isJson || isSql || (type === 'string' && LONG_TEXT.test(name)));
  const control = {
    id,
    value,
    'aria-describedby': `${id}-note`,
    'aria-invalid': fault !== undefined,
    onInput: (event: Event) => onChange((event.currentTarget as HTMLInputElement).value),
  };

  function input(): VNode {
    if (secure) return <input {...control} type="password" autocomplete="off" />;
    if (choices) {
      return (
        <select {...control}>
          <option value="">{preset ? `Default (${preset})` : required ? 'Choose…' : 'Not set'}</option>
          {choices.map((choice) => (
            <option key={choice} value={choice}>
              {choice}
            </option>
          ))}
        </select>
      );
    }
    if (isSql) return <SqlInput {...control} />;
    const placeholder = preset ?? (isJson ? exampleOf(type) : '');
    if (isLong) return <textarea {...control} rows={2} spellcheck={false} placeholder={placeholder} />;
    // A number input would round a long number.
    return <input {...control} autocomplete="off" spellcheck={false} placeholder={placeholder} />;
  }

  return (
    <div class={isLong ? 'field long' : 'field'}>
      <div class="field-head">
        <label for={id}>{name}</label>
        <span>
          {[typeOf(schema), secure && 'secure', required && 'required'].filter(Boolean).join(' · ')}
        </span>
      </div>
      {input()}
      <p id={`${id}-note`} class={fault ? 'fault' : 'muted'} role={fault ? 'alert' : undefined}>
        {fault ?? description}
      </p>
    </div>
  );
}
