import { randomUUID } from 'node:crypto';
import { subjectOf } from '../auth/services.js';
import { AccessDenied, Refusal } from '../core/errors.js';
import type { Logger } from '../core/log.js';
import type { Preview } from '../core/preview.js';
import type { Approvers } from '../core/tool-settings.js';
import type { CallRequest } from '../pipeline/request.js';
import { identitiesOf, isApprover, whyNotApprover } from './approvers.js';
import { ApprovalPending, notRun } from './errors.js';
import type { Decision, ShownApproval, Summary, Verdict, Viewer } from './model.js';
import { MAX_RECORDS } from './records.js';
import type { Entry, Table } from './table.js';

const WAITING_MS = 60 * 60_000;
/** How long a decision waits for the call to be repeated. */
export const DECIDED_MS = 15 * 60_000;
/** A page may have been closed, or its worker replaced, so a call that is repeated after this long opens another. */
const REOPEN_MS = 2 * 60_000;
const MAX_PER_CALLER = 20;
const MAX_DETAILS_CHARACTERS = 64 * 1024;
const MAX_REASON_CHARACTERS = 1000;
const NEEDS_KEY =
  'Replicas share pending approvals only if each has the same SLUICE_APPROVAL_KEY, and this one has none';

/** Where this server's people can decide. */
export interface Channels {
  /** The address of the console's Approvals page, where that is known. */
  readonly consoleUrl: string | undefined;
  /** Whether other replicas see these approvals, so that the console may be on one of them. */
  readonly shared: boolean;
  /** Set where they would, if `SLUICE_APPROVAL_KEY` were set. */
  readonly lacksKey?: boolean;
  /** Opens a page on this machine. Undefined where nobody can be expected to sit at it. */
  readonly openPage:
    | ((approval: ShownApproval, decide: (decision: Decision) => Promise<void>) => Promise<void>)
    | undefined;
}

export interface StoredApproval {
  readonly expiresAt: number;
  readonly shown: Omit<ShownApproval, 'expiresAt'>;
  readonly announcedAt: number;
  readonly approvers: Approvers | undefined;
  readonly callerIdentities: readonly string[];
  readonly rows: number | undefined;
  readonly digest: string | undefined;
  readonly verdict?: Verdict;
}

/** Tries the call, and describes it. */
export type Describe = () => Promise<
  Summary & Pick<Verdict, 'rows' | 'digest'> & { readonly preview: Preview | undefined }
>;

const shownOf = ({ shown, expiresAt }: StoredApproval): ShownApproval => ({ ...shown, expiresAt });

/** Calls that a person decides outside the client. Each is stored under a key made from the call and its caller. */
export class PendingApprovals {
  /** Unset outside a server, where nobody could be asked. */
  channels: Channels | undefined;
  #warnedOfKey = false;

  constructor(
    private readonly table: Table<StoredApproval>,
    private readonly log: Logger,
  ) {}

  /** Gives the decision on this call, once. Until there is one, it throws `ApprovalPending`. */
  async take(key: string, request: CallRequest, describe: Describe): Promise<Verdict> {
    const where = this.#whereToDecide(request);
    for (;;) {
      const entry = (await this.table.get(key)) ?? (await this.#add(key, request, describe));
      const { verdict, shown, expiresAt, announcedAt } = entry.value;
      if (verdict) {
        if (await this.table.remove(entry)) return verdict;
        continue;
      }
      if (Date.now() - announcedAt > REOPEN_MS && this.#pageOpener(request)) {
        const renewed = await this.table.replace(entry, { ...entry.value, announcedAt: Date.now() });
        if (renewed) await this.#openPage(request, renewed.value);
      }
      throw new ApprovalPending(where, { key, id: shown.id, expiresAt });
    }
  }

  async stateOf({ key, id }: ApprovalPending['approval']): Promise<'waiting' | 'decided' | 'gone'> {
    const approval = (await this.table.get(key))?.value;
    if (approval?.shown.id !== id) return 'gone';
    return approval.verdict ? 'decided' : 'waiting';
  }

  /** The caller no longer wants the call, whatever was decided. */
  async withdraw({ key, id }: ApprovalPending['approval']): Promise<void> {
    let entry = await this.table.get(key);
    while (entry?.value.shown.id === id && !(await this.table.remove(entry)))
      entry = await this.table.get(key);
  }

  /** The undecided calls that this viewer may see, oldest first. */
  async list(viewer: Viewer): Promise<ShownApproval[]> {
    if (!viewer.operator && viewer.claims.size === 0) throw notSignedIn();
    return (await this.table.all())
      .map(({ value }) => value)
      .filter((approval) => !approval.verdict && maySee(viewer, approval))
      .map((approval) => ({ ...shownOf(approval), whyNot: whyNot(viewer, approval) }))
      .sort((a, b) => a.createdAt - b.createdAt);
  }

  async decide(id: string, viewer: Viewer, decision: Decision): Promise<void> {
    if (!viewer.operator && viewer.claims.size === 0) throw notSignedIn();
    await this.#settle(id, decision, (approval) => {
      const refusal = whyNot(viewer, approval);
      if (refusal) throw new AccessDenied(refusal, 403);
      const service = approval.approvers?.authService;
      const claims = new Map([...viewer.claims].filter(([name]) => !service || name === service));
      return subjectOf(claims) ?? 'console';
    });
  }

  /** `decider` names the person, or throws if they may not decide. */
  async #settle(
    id: string,
    { approve, reason }: Decision,
    decider: (approval: StoredApproval) => string,
  ): Promise<void> {
    for (;;) {
      const entry = (await this.table.all()).find(({ value }) => value.shown.id === id && !value.verdict);
      if (!entry) throw new Refusal('This call has been decided or withdrawn, or has expired.');
      const { shown, rows, digest } = entry.value;
      const by = decider(entry.value);
      const decided = await this.table.replace(entry, {
        ...entry.value,
        shown: { ...shown, title: '', details: '', preview: undefined },
        verdict: { approve, reason: reason?.slice(0, MAX_REASON_CHARACTERS).trim(), by, rows, digest },
        expiresAt: Date.now() + DECIDED_MS,
      });
      if (decided)
        return this.log.info(`${by} ${approve ? 'approved' : 'declined'} a call of "${shown.tool}"`);
    }
  }

  #whereToDecide(request: CallRequest): string {
    const { tool, caller } = request;
    const { consoleUrl, shared, lacksKey } = this.channels ?? {};
    if (lacksKey && !this.#warnedOfKey) {
      this.#warnedOfKey = true;
      this.log.warn(NEEDS_KEY);
    }
    if (this.#pageOpener(request)) return "on a page that opens in a browser on the server's machine";
    if (!consoleUrl && !shared) {
      const why = tool.approvers
        ? 'a second person, who decides in the console, and none is served (--ui)'
        : `a person, and the client cannot ask one (it lacks MCP elicitation)${this.channels ? '. The operator can serve the console with --ui, to approve there' : ''}`;
      throw notRun(
        `this call needs the approval of ${why}${lacksKey ? `. ${NEEDS_KEY}` : ''}`,
        'approval-unavailable',
      );
    }
    // Otherwise an approver could make the call without a token, and then approve it.
    if (tool.approvers && identitiesOf(caller.claims).length === 0) {
      throw new AccessDenied(
        `unauthorized Tool call: a second person must approve it, so it needs a token that says who is calling, such as one of "${tool.approvers.authService}"`,
        401,
      );
    }
    return `in Sluice's console${consoleUrl ? `, at ${consoleUrl}` : ''}`;
  }

  #pageOpener({ tool }: CallRequest): Channels['openPage'] {
    return tool.approvers || this.channels?.consoleUrl ? undefined : this.channels?.openPage;
  }

  async #add(key: string, request: CallRequest, describe: Describe): Promise<Entry<StoredApproval>> {
    const { tool, caller, peer } = request;
    const { rows, digest, ...summary } = await describe();
    if (summary.title.length + summary.details.length > MAX_DETAILS_CHARACTERS) {
      throw notRun(
        `the call is too long for a person to review (over ${MAX_DETAILS_CHARACTERS} characters), so send it in parts`,
        'approval-unavailable',
      );
    }
    const own = (await this.table.all()).filter(({ value }) => value.shown.caller === caller.id);
    const createdAt = Date.now();
    const approval: StoredApproval = {
      shown: {
        id: randomUUID(),
        ...{ tool: tool.name, source: tool.source?.name, caller: caller.id, client: peer.client },
        ...{ createdAt, authService: tool.approvers?.authService, ...summary },
      },
      expiresAt: createdAt + WAITING_MS,
      announcedAt: createdAt,
      approvers: tool.approvers,
      callerIdentities: identitiesOf(caller.claims),
      rows,
      digest,
    };
    const added = own.length < MAX_PER_CALLER ? await this.table.add(key, approval) : undefined;
    if (added) await this.#announce(request, approval);
    // The same call may have been made twice at once.
    const entry = added ?? (await this.table.get(key));
    if (entry) return entry;
    throw notRun(
      `too many calls wait for approval (at most ${MAX_PER_CALLER} for a caller, and ${MAX_RECORDS} in all). Try again once some are decided`,
      'busy',
    );
  }

  async #announce(request: CallRequest, approval: StoredApproval): Promise<void> {
    const { approvalWebhook } = request.tool;
    const consoleUrl = this.channels?.consoleUrl;
    if (approvalWebhook) {
      const link = consoleUrl && `${consoleUrl}?id=${approval.shown.id}`;
      import('./webhook.js')
        .then(({ postWebhook }) => postWebhook(approvalWebhook, shownOf(approval), link))
        .catch((error: unknown) =>
          this.log.warn('the approvalWebhook was not told of a waiting call', error),
        );
    }
    await this.#openPage(request, approval);
  }

  async #openPage(request: CallRequest, approval: StoredApproval): Promise<void> {
    await this.#pageOpener(request)?.(shownOf(approval), (decision) =>
      this.#settle(approval.shown.id, decision, () => 'local-page'),
    );
  }
}

function maySee(viewer: Viewer, { approvers }: StoredApproval): boolean {
  return viewer.operator || (approvers !== undefined && isApprover(viewer, approvers));
}

function whyNot(viewer: Viewer, { approvers, callerIdentities }: StoredApproval): string | undefined {
  if (approvers) return whyNotApprover(viewer, approvers, callerIdentities);
  return viewer.operator ? undefined : "This needs the operator's token.";
}

function notSignedIn(): AccessDenied {
  return new AccessDenied("this needs the operator's token, or an approver's sign-in", 401);
}
