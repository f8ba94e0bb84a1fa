import type { AuditLog } from '../audit/log.js';
import { verifyAudit } from '../audit/verify.js';
import type { AuditState } from './api.js';

/** A check that took less than this is cheap enough to repeat for each visit. */
const CHEAP_MS = 1000;

/** A check reads the whole log, so one runs at a time, and a slow one is repeated only on request. */
export function auditChecker(audit: AuditLog | undefined): (again: boolean) => Promise<AuditState> {
  let running: Promise<AuditState> | undefined;
  let costly: AuditState | undefined;

  async function check(): Promise<AuditState> {
    if (!audit?.directory) return { kept: audit ? 'stderr' : 'off' };
    audit.flush();
    const checkedAt = Date.now();
    const verification = await verifyAudit(audit.directory, audit.key);
    const state = { kept: 'files', keyed: audit.key !== undefined, checkedAt, ...verification } as const;
    costly = Date.now() - checkedAt < CHEAP_MS ? undefined : state;
    return state;
  }

  return async (again) => {
    if (costly && !again) return costly;
    running ??= check().finally(() => {
      running = undefined;
    });
    return running;
  };
}
