import { signal } from '@preact/signals';
import type { ComponentChildren, VNode } from 'preact';

type Query = Record<string, string | undefined>;

/** The server's own address, with any path prefix that a proxy adds. */
export const ROOT = new URL('..', import.meta.url);

function current(): { page: string; query: Query } {
  const page = location.pathname.slice(`${ROOT.pathname}ui/`.length);
  return {
    page: page === '' || page === 'toolsets' ? 'tools' : page,
    query: Object.fromEntries(new URLSearchParams(location.search)),
  };
}

export const route = signal(current());
addEventListener('popstate', () => {
  route.value = current();
});

export function hrefOf(page: string, query: Query = {}): string {
  const url = new URL(`ui/${page}`, ROOT);
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
  return url.href;
}

export function navigate(href: string): void {
  if (href !== location.href) history.pushState(null, '', href);
  route.value = current();
}

interface LinkProps {
  readonly href: string;
  readonly current?: boolean;
  readonly class?: string;
  readonly children: ComponentChildren;
}

export function Link({ href, current: isCurrent, ...rest }: LinkProps): VNode {
  const follow = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    navigate(href);
  };
  return <a href={href} aria-current={isCurrent ? 'page' : undefined} onClick={follow} {...rest} />;
}
