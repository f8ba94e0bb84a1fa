import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { findProgram } from '../support/programs.js';
import { runSluice } from '../support/sluice.js';

const bash = findProgram('bash', { debian: 'bash' });

test.skipIf(!bash)('bash completes commands, their flags and their choices', async () => {
  const { stdout: script } = await runSluice(['completion', 'bash']);
  const offered = (...words) => {
    const line = `COMP_WORDS=(sluice "$@"); COMP_CWORD=$#; _sluice; echo "\${COMPREPLY[*]}"`;
    return execFileSync(bash, ['-c', script + line, 'bash', ...words], { encoding: 'utf8' }).trim();
  };
  expect(offered('mig')).toBe('migrate');
  expect(offered('--dry')).toBe('');
  expect(offered('--config', 'a.yaml', 'migrate', '--dry')).toBe('--dry-run');
  expect(offered('migrate', '--config-')).toBe('--config-folder');
  expect(offered('--config', '')).toBe('');
  expect(offered('completion', '')).toBe('bash zsh fish powershell');
});

test.for(['zsh', 'fish', 'powershell'])('the %s script names the commands and their flags', async (shell) => {
  expect((await runSluice(['completion', shell])).stdout).toMatch(/skills-generate.*output-dir/s);
});
