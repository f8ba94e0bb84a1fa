import { render, type VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { SignInDialog, signingIn } from './access.js';
import { ActivityPage } from './activity/page.js';
import { ConnectPage } from './connect-page.js';
import { Icon } from './icons.js';
import { headers, VERSION } from './mcp.js';
import { followServer, overview, unreachable } from './operator.js';
import { ApprovalDialog } from './results/approval.js';
import { hrefOf, Link, ROOT, route } from './router.js';
import { SchemaPage } from './schema/page.js';
import { ToolsPage } from './tools/page.js';
import { Badge } from './widgets.js';

const PAGES = [
  { name: 'tools', title: 'Tools', Page: ToolsPage },
  { name: 'schema', title: 'Schema', Page: SchemaPage },
  { name: 'activity', title: 'Activity', Page: ActivityPage },
  { name: 'connect', title: 'Connect', Page: ConnectPage },
] as const;

const { dataset } = document.documentElement;

function switchTheme(): void {
  const dark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = dark ? 'light' : 'dark';
  localStorage.setItem('theme', dataset.theme);
}

function searchOnSlash(event: KeyboardEvent): void {
  if (event.key !== '/' || (event.target as HTMLElement).closest('input, textarea, select, dialog')) return;
  event.preventDefault();
  document.querySelector<HTMLElement>('input[type=search]')?.focus();
}

function App(): VNode {
  const { name: active, title, Page } = PAGES.find(({ name }) => name === route.value.page) ?? PAGES[0];
  useEffect(() => {
    document.title = `${title} · Sluice`;
  }, [title]);
  const headerCount = Object.keys(headers.value).length;
  return (
    <>
      <header class="top">
        <span class="brand">
          <img src={new URL('ui/icon.svg', ROOT).href} alt="" width={26} height={26} />
          Sluice <small>{VERSION}</small>
        </span>
        <nav aria-label="Pages">
          {PAGES.map(({ name, title }) => (
            <Link key={name} href={hrefOf(name)} current={name === active}>
              <Icon name={name} />
              {title}
            </Link>
          ))}
        </nav>
        <div class="actions push">
          {unreachable.value && <Badge tone="bad">Sluice is not answering</Badge>}
          {overview.value?.reloadError && (
            <Link class="badge bad" href={hrefOf('connect')}>
              Config error
            </Link>
          )}
          <button
            type="button"
            class="button quiet"
            onClick={() => {
              signingIn.value = ['authorization'];
            }}
          >
            <Icon name="key" />
            Headers {headerCount > 0 && <Badge tone="info">{headerCount}</Badge>}
          </button>
          <button type="button" class="button quiet" aria-label="Switch light and dark" onClick={switchTheme}>
            <Icon name="theme" />
          </button>
        </div>
      </header>
      <main>
        <Page />
      </main>
      {signingIn.value && <SignInDialog wanted={signingIn.value} />}
      <ApprovalDialog />
    </>
  );
}

dataset.theme = localStorage.getItem('theme') ?? '';
addEventListener('keydown', searchOnSlash);
followServer();
render(<App />, document.getElementById('app') as HTMLElement);
