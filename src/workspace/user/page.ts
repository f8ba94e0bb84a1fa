import { hash } from 'node:crypto';
import MarkdownIt from 'markdown-it';
import type { Prompt } from './dialog.js';

export const IMAGE_LIMITS = { count: 10, eachBytes: 10 * 1024 * 1024, allBytes: 16 * 1024 * 1024 };
export const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** HTML in the text is escaped, and an image would tell its server that the page was opened. */
const markdown = new MarkdownIt().disable('image');
const { escapeHtml } = markdown.utils;

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
main { max-width: 44rem; margin: 3rem auto; padding: 0 1rem }
h1 { font-size: 1.4rem; white-space: pre-wrap }
pre, #updates > div { padding: .1rem .75rem; margin: .5rem 0; overflow: auto; background: #8882; border-radius: 6px }
fieldset { border: 0; padding: 0 }
label { display: block; margin: .5rem 0 }
textarea { display: block; width: 100%; box-sizing: border-box; font: inherit }
button { font: inherit; padding: .4rem 1.2rem; margin: .5rem .5rem 0 0 }`;

const SCRIPT = `
const [form, notice, updates] = ['form', '#notice', '#updates'].map((selector) => document.querySelector(selector));
const post = (action, body) => fetch(location.pathname + '/' + action, { method: 'POST', body: JSON.stringify(body) });
const events = new EventSource(location.pathname + '/events');
let activity = 'present';
let toldAt = 0;
function beat() {
  post('heartbeat', { activity }).catch(() => {});
  activity = undefined;
  toldAt = Date.now();
}
const beating = setInterval(beat, 4000);
beat();
addEventListener('pointermove', () => (activity ??= 'present'));
form.addEventListener('input', () => {
  activity = 'typing';
  if (Date.now() - toldAt > 1000) beat();
});
function finish(answered) {
  events.close();
  clearInterval(beating);
  form.hidden = true;
  notice.textContent = (answered ? 'Your answer was sent.' : 'This question is closed.') + ' You can close this page.';
}
events.onmessage = ({ data }) => {
  const { html, status } = JSON.parse(data);
  updates.innerHTML = html;
  if (status) finish(status === 'ANSWERED');
};
const encoded = (file) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve({ type: file.type, data: reader.result.split(',')[1] });
  reader.onerror = () => reject(reader.error);
  reader.readAsDataURL(file);
});
form.addEventListener('paste', ({ clipboardData }) => {
  const all = new DataTransfer();
  for (const file of [...form.images.files, ...clipboardData.files]) all.items.add(file);
  form.images.files = all.files;
});
form.addEventListener('submit', async (event) => {
  event.preventDefault();
  const dismissed = event.submitter?.name === 'dismiss';
  try {
    const images = dismissed ? [] : await Promise.all([...form.images.files].map(encoded));
    const choice = form.querySelector('[name=choice]:checked')?.value;
    const response = await post('answer', { dismissed, choice: choice && Number(choice), text: form.text.value, images });
    if (response.ok) finish(!dismissed);
    else notice.textContent = await response.text();
  } catch {
    notice.textContent = 'Your answer was not sent. The server may have stopped.';
  }
});`;

const digest = (text: string): string => `'sha256-${hash('sha256', text, 'base64')}'`;

export const PAGE_HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': `default-src 'none'; script-src ${digest(SCRIPT)}; style-src ${digest(STYLE)}; connect-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'`,
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

export function updatesHtml(updates: readonly string[]): string {
  return updates.map((update) => `<div>${markdown.render(update)}</div>`).join('');
}

export function pageHtml({ title, subtitle, question, details, choices, action }: Prompt): string {
  const options = choices.map(
    (choice, index) =>
      `<label><input type="radio" name="choice" value="${index}"> ${escapeHtml(choice)}</label>`,
  );
  return `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>${escapeHtml(title)}</title>
<style>${STYLE}</style>
<main>
<p>${escapeHtml(subtitle ? `${title} · ${subtitle}` : title)}</p>
<h1>${escapeHtml(question)}</h1>
${markdown.render(details)}
<div id="updates" aria-live="polite"></div>
<form>
${options.length > 0 ? `<fieldset><legend>Choose one</legend>${options.join('')}</fieldset>` : ''}
<label>In your own words <textarea name="text" rows="4" autofocus></textarea></label>
<label>Images <input type="file" name="images" multiple accept="${IMAGE_TYPES.join()}"></label>
<button>${escapeHtml(action)}</button><button name="dismiss">Dismiss</button>
</form>
<p id="notice" role="status"></p>
</main>
<script>${SCRIPT}</script>
</html>`;
}
