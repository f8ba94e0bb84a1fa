// npm run bench [suite [pattern]]: runs the files in suites/, and in them the rows that match.
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';

const [only, pattern = ''] = process.argv.slice(2);
const figure = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

/** Measures one row of the table. A rate is better high, and anything else low. */
async function row(label, measure) {
  if (!new RegExp(pattern, 'i').test(label)) return;
  const { sluice, toolbox, unit } = await measure();
  const ratio = unit.endsWith('/s') ? sluice / toolbox : toolbox / sluice;
  console.log(
    `| ${label} | ${figure(sluice)} ${unit} | ${figure(toolbox)} ${unit} | ${ratio.toFixed(ratio < 100 ? 2 : 0)}x |`,
  );
}

console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}\n`);
console.log('| Work | Sluice | Toolbox | Ratio |\n|---|--:|--:|--:|');
for (const file of readdirSync(new URL('suites', import.meta.url))) {
  if (!only || file === `${only}.ts`) await (await import(`./suites/${file}`)).default(row);
}
