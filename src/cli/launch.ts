#!/usr/bin/env node
import module from 'node:module';
import { fileURLToPath } from 'node:url';

// Node 22 and later keep compiled code for the next start. It lies beside the source, so that only
// those who could change the one can change the other.
(module as { enableCompileCache?(folder: string): void }).enableCompileCache?.(
  fileURLToPath(new URL('compile-cache', import.meta.url)),
);
await (await import('./main.js')).main();
