import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { grouped } from './format.js';
import { Icon, type IconName } from './icons.js';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain';

interface Parent {
  readonly children?: ComponentChildren;
}

export function Badge({ tone = 'plain', children }: Parent & { readonly tone?: Tone | undefined }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Notice({
  tone,
  title,
  children,
}: Parent & { readonly tone: Tone; readonly title: string }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon name={tone === 'good' ? 'check' : 'alert'} />
      <div>
        <strong>{title}</strong>
        {children && <div class="notice-body">{children}</div>}
      </div>
    </div>
  );
}

export function Empty({
  icon,
  title,
  children,
}: Parent & { readonly icon: IconName; readonly title: string }): VNode {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon name={icon} />
      </span>
      <strong>{title}</strong>
      {children}
    </div>
  );
}

interface SearchProps {
  readonly label: string;
  readonly value: string;
  onChange(value: string): void;
}

export function Search({ label, value, onChange }: SearchProps): VNode {
  return (
    <div class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
      <kbd>/</kbd>
    </div>
  );
}

interface SelectProps extends SearchProps {
  readonly options: readonly string[];
  /** The words for choosing none. */
  readonly none?: string;
}

export function Select({ label, value, options, none, onChange }: SelectProps): VNode {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {none && <option value="">{none}</option>}
      {options.map((option) => (
        <option key={option} value={option}>
          {option}
        </option>
      ))}
    </select>
  );
}

const ARROW_STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

interface TabsProps {
  readonly label: string;
  /** By title. One that is false is left out. */
  readonly panels: Readonly<Record<string, false | undefined | (() => ComponentChildren)>>;
  readonly aside?: ComponentChildren;
}

export function Tabs({ label, panels, aside }: TabsProps): VNode {
  const id = useId();
  const [chosen, choose] = useState('');
  const titles = Object.keys(panels).filter((title) => panels[title]);
  const active = Math.max(0, titles.indexOf(chosen));
  const panel = panels[titles[active] ?? ''];
  const move = ({ key }: KeyboardEvent): void => {
    const step = ARROW_STEPS[key];
    const next = step && document.getElementById(`${id}-${(active + step + titles.length) % titles.length}`);
    if (!next) return;
    next.focus();
    next.click();
  };
  return (
    <>
      <div class="tabs">
        <div role="tablist" aria-label={label} onKeyDown={move}>
          {titles.map((title, index) => (
            <button
              key={title}
              id={`${id}-${index}`}
              type="button"
              role="tab"
              aria-selected={index === active}
              tabIndex={index === active ? 0 : -1}
              onClick={() => choose(title)}
            >
              {title}
            </button>
          ))}
        </div>
        {aside && <div class="tabs-aside">{aside}</div>}
      </div>
      <div role="tabpanel" aria-labelledby={`${id}-${active}`}>
        {panel ? panel() : null}
      </div>
    </>
  );
}

/** A modal dialog. The browser keeps the focus inside it, and gives it back afterwards. */
export function Dialog({
  title,
  onClose,
  children,
}: Parent & { readonly title: string; onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    return () => queueMicrotask(() => opener?.focus());
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

interface ListProps<T> {
  readonly items: readonly T[];
  readonly children: (item: T) => VNode;
}

const LIST_STEP = 100;

/** A list of links that draws a hundred at a time, and that the arrow keys walk. */
export function LongList<T>({ items, children: draw }: ListProps<T>): VNode {
  const [most, setMost] = useState(LIST_STEP);
  const walk = (event: KeyboardEvent): void => {
    const item = (event.target as HTMLElement).closest('li');
    const next = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[event.key];
    if (!next) return;
    event.preventDefault();
    next.querySelector<HTMLElement>('a, button')?.focus();
  };
  return (
    <ul class="list" onKeyDown={walk}>
      {items.slice(0, most).map((item) => (
        <li>{draw(item)}</li>
      ))}
      {items.length > most && (
        <li>
          <button type="button" class="button wide" onClick={() => setMost(most * 3)}>
            Show more of {grouped(items.length)}
          </button>
        </li>
      )}
      {items.length === 0 && <li class="list-none">Nothing matches.</li>}
    </ul>
  );
}

/** Scrolls by keyboard too. */
export function Scroller({ label, children }: Parent & { readonly label: string }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the focus.
    <section class="scroller" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

/** Submits a form on Ctrl-Enter or Cmd-Enter, from any of its fields. */
export function submitOnShortcut(event: KeyboardEvent): void {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  (event.currentTarget as HTMLFormElement).requestSubmit();
}

export function submitting(work: (form: HTMLFormElement) => void): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    work(event.currentTarget as HTMLFormElement);
  };
}
