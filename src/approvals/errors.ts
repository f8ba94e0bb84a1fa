import { Refusal } from '../core/errors.js';

export function notRun(why: string, code: string): Refusal {
  return new Refusal(`${why}. Nothing was written.`, { code });
}

/** A person has been asked outside the client, and the call is to be repeated once they have decided. */
export class ApprovalPending extends Refusal {
  constructor(
    /** Where the person decides, as a phrase. */
    readonly where: string,
    /** Finds the approval. It cannot decide it. */
    readonly approval: { readonly key: string; readonly id: string; readonly expiresAt: number },
  ) {
    super(
      `this call waits for a person to approve it ${where}. Nothing was written. Tell the user so, and once they have decided, repeat the call with exactly the same arguments.`,
      { code: 'approval-pending' },
    );
  }
}
