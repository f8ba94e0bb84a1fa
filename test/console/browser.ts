import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import { findProgram } from '../support/programs.js';

export const CHROMIUM = findProgram('chromium', { debian: 'chromium' });
export const MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>';

/** The operator's link, as the server printed it. */
export async function linkOf(app) {
  return vi.waitFor(() => /Console: (\S+)\n/.exec(app.output())[1], 20_000);
}

/** Shares one Chromium among a file's tests. Each page fails its test on a script error or a foreign request. */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: CHROMIUM });
  });
  afterAll(() => browser?.close());
  return async (url, options = {}) => {
    const context = await browser.newContext({
      permissions: ['clipboard-read', 'clipboard-write'],
      ...options,
    });
    const page = await context.newPage();
    page.setDefaultTimeout(20_000);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'console',
      (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()),
    );
    page.on(
      'request',
      (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()),
    );
    onTestFinished(async () => {
      const ran = await page.evaluate('window.ran');
      await context.close();
      expect({ faults, ran }).toEqual({ faults: [], ran: undefined });
    });
    await page.goto(url);
    return page;
  };
}

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const goTo = (page, name) => page.getByRole('navigation').getByRole('link', { name }).click();
export const shows = (locator, text) =>
  expect.poll(() => locator.allInnerTexts().then((texts) => texts.join('\n'))).toContain(text);

/** Has axe check the page as it stands, in light and dark, and sees that it fits a phone. */
export async function expectAccessible(page) {
  await page.evaluate(axe.source);
  const wide = page.viewportSize();
  for (const [colorScheme, size] of [
    ['dark', { width: 375, height: 700 }],
    ['light', wide],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
    const overflow =
      "Math.max(...[...document.querySelectorAll('html, main')].map((e) => e.scrollWidth - e.clientWidth))";
    expect(await page.evaluate(overflow)).toBe(0);
  }
}
