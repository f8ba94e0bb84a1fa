import { AsyncLocalStorage } from 'node:async_hooks';
import { format } from 'node:util';

const printed = new AsyncLocalStorage<string[]>();
const METHODS = ['log', 'info', 'warn', 'error', 'debug'] as const;
let hooked = false;

/** Collects what `work` writes to the console, and nothing of the tests that run beside it. */
export function capturePrints<T>(lines: string[], work: () => T): T {
  for (const method of hooked ? [] : METHODS) {
    const original = console[method];
    console[method] = (...args: unknown[]) => {
      if (!printed.getStore()?.push(`${format(...args)}\n`)) original(...args);
    };
  }
  hooked = true;
  return printed.run(lines, work);
}
