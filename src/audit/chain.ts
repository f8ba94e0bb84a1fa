import { createHmac, hash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Secret } from '../core/secret.js';

/** The version of the record format. Readers must go on accepting every earlier one. */
export const FORMAT_VERSION = 1;

/** A chain's files are `<chain>.<part>.jsonl`. */
export const FILE_NAME = /^(\d{8}T\d{6}Z-(\d+)-[0-9a-f]+)\.(\d+)\.jsonl$/;

/** A line is its body with the closing brace replaced by this. */
export const SEAL = /,"hash":"([0-9a-f]{64})"\}$/;

export function chainHash(previous: string, body: string, key: Secret | undefined): string {
  return key
    ? createHmac('sha256', key.reveal())
        .update(previous + body)
        .digest('hex')
    : hash('sha256', previous + body);
}

export function defaultAuditDirectory(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  const byPlatform: Partial<Record<NodeJS.Platform, string>> = {
    win32: LOCALAPPDATA ?? join(homedir(), 'AppData', 'Local'),
    darwin: join(homedir(), 'Library', 'Application Support'),
  };
  return join(
    XDG_STATE_HOME || (byPlatform[process.platform] ?? join(homedir(), '.local', 'state')),
    'sluice',
    'audit',
  );
}
