import { readFileSync } from 'node:fs';
import { defineConfig } from 'vitepress';

// llms.txt already lists every page with its title.
const pages = [...readFileSync('llms.txt', 'utf8').matchAll(/^- \[(.*?)\]\(docs(.*?)\.md\)/gm)].map(
  ([, text, link]) => ({ text, link }),
);
const isEngine = ({ link }) => link.startsWith('/engines/');

export default defineConfig({
  title: 'Sluice',
  outDir: '../.cache/site',
  cacheDir: '../.cache/vitepress',
  // The tests check links, also those to files outside the site.
  ignoreDeadLinks: true,
  markdown: {
    // Go templates are not Vue's.
    config(markdown) {
      const { text, code_inline } = markdown.renderer.rules;
      markdown.renderer.rules.text = (...token) => text(...token).replaceAll('{{', '{<!-- -->{');
      markdown.renderer.rules.code_inline = (...token) =>
        code_inline(...token).replace('<code', '<code v-pre');
    },
  },
  themeConfig: {
    search: { provider: 'local' },
    sidebar: [
      { text: 'Manual', items: pages.filter((page) => !isEngine(page)) },
      { text: 'Engines', items: pages.filter(isEngine) },
    ],
  },
});
