import { effect, signal } from '@preact/signals';
import { type Overview, TOKEN_HEADER } from '../api.js';
import { type Loaded, poll, useLoaded } from './loading.js';
import { generation, headers, reloads } from './mcp.js';
import { ROOT } from './router.js';

const OVERVIEW_MS = 2000;

export const token = signal(sessionStorage.getItem('token') ?? '');
export const tokenRefused = signal(false);
export const unreachable = signal(false);
export const overview = signal<Overview | undefined>(undefined);

/** Takes a token, or the whole link. */
export function acceptToken(text: string): void {
  const given = text.replace(/^.*#token=/, '').trim();
  tokenRefused.value = !/^[\w-]+$/.test(given);
  if (!tokenRefused.value) token.value = given;
}

function takeTokenFromLink(): void {
  if (!location.hash.startsWith('#token=')) return;
  acceptToken(location.hash);
  // It must not stay in the address bar, where it would be copied and shared.
  history.replaceState(null, '', location.pathname + location.search);
}

export async function askServer<T>(path: string, signal: AbortSignal, body?: object): Promise<T> {
  const sent = token.peek();
  const response = await fetch(new URL(`ui/api/${path}`, ROOT), {
    signal,
    headers: { ...headers.peek(), [TOKEN_HEADER]: sent, 'content-type': 'application/json' },
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  if (response.status === 401 && sent === token.peek()) {
    token.value = '';
    tokenRefused.value = true;
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export function useServer<T>(name: string, query: Record<string, string> = {}, round = 0): Loaded<T> {
  const path = `${name}?${new URLSearchParams(query)}`;
  return useLoaded((signal) => askServer<T>(path, signal), [path, round, generation.value]);
}

async function refreshOverview(signal: AbortSignal): Promise<void> {
  const next = await askServer<Overview>('overview', signal).catch(() => undefined);
  if (signal.aborted) return;
  unreachable.value = next === undefined;
  if (!next || JSON.stringify(next) === JSON.stringify(overview.value)) return;
  overview.value = next;
  reloads.value = next.reloads;
}

export function followServer(): void {
  takeTokenFromLink();
  addEventListener('hashchange', takeTokenFromLink);
  effect(() => {
    sessionStorage.setItem('token', token.value);
    overview.value = undefined;
    unreachable.value = false;
    return token.value ? poll(refreshOverview, OVERVIEW_MS) : undefined;
  });
}
