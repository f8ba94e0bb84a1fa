// What the browser app and the server's /ui/api routes agree on.

export const TOKEN_HEADER = 'sluice-operator-token';
/** Names one request to /mcp, so that the server can tell when a browser sends it a second time. */
export const REQUEST_HEADER = 'sluice-console-request';

/** An error without the opening words that Toolbox's clients expect, which tell a person nothing. */
export const withoutPreamble = (error: string): string =>
  error.replace(/^error processing request: (unable to execute query: )?/, '');

/** Open to anyone. */
export interface Status {
  /** Changes with the served tools, and with the operator's token. */
  readonly revision: string;
  /** The headers in which the auth services take their tokens. */
  readonly signInHeaders: readonly string[];
  /** Whether what a caller is shown depends on who they are. */
  readonly hasPolicies: boolean;
}

export interface SourceSummary {
  readonly name: string;
  readonly type: string;
  readonly sql: boolean;
  /** The free-form SQL tools that are served over it. */
  readonly editors: readonly string[];
}

export interface Overview {
  readonly reloadError: string | undefined;
  readonly warnings: readonly string[];
  readonly sources: readonly SourceSummary[];
  /** The tools that compute metrics. */
  readonly metricTools: readonly string[];
  /** The caller's. */
  readonly policy: string | undefined;
  /** The server's flags, without credentials. Undefined for the demo, which has none to pass on. */
  readonly flags: readonly string[] | undefined;
}

/** A source that cannot be reached answers with an error instead. */
export interface Health {
  /** Absent where the source has no way to be checked. */
  readonly milliseconds?: number;
}

export interface TableSummary {
  /** As a query must write it. */
  readonly name: string;
  readonly kind: string;
  /** Those that a search matched. */
  readonly columns: readonly string[];
}

/** What the SQL editor completes from. Names are as a query must write them. */
export interface Vocabulary {
  readonly grammar: string | undefined;
  readonly tables: readonly { readonly name: string; readonly columns: readonly string[] }[];
}

export interface ColumnView {
  readonly name: string;
  readonly type: string;
  readonly comment: string | undefined;
  readonly traits: readonly string[];
}

export interface Relation {
  /** `parent`: this table refers to the other. `child`: the other refers to this one. */
  readonly role: 'parent' | 'child';
  readonly table: string;
  readonly columns: readonly string[];
  readonly ownColumns: readonly string[];
  readonly guessed: boolean;
}

export interface TableView {
  readonly name: string;
  readonly kind: string;
  readonly comment: string | undefined;
  readonly rowEstimate: number | undefined;
  readonly columns: readonly ColumnView[];
  readonly relations: readonly Relation[];
  readonly sampleQuery: string;
}

/** What a metrics tool can compute, and by what. */
export interface MetricChoices {
  readonly metrics: readonly {
    readonly name: string;
    readonly description: string | undefined;
    readonly definition: string;
    readonly disabled: string | undefined;
    readonly datasets: readonly string[];
  }[];
  readonly fields: readonly { readonly name: string; readonly dataset: string; readonly isTime: boolean }[];
}

export interface ToolDraft {
  readonly editor: string;
  readonly name: string;
  readonly description: string;
  readonly sql: string;
  readonly withParameters: boolean;
}

export interface CheckedDraft {
  readonly yaml: string;
  /** The config file to append it to. Undefined where the server was started without one. */
  readonly file: string | undefined;
  /** What the database confirmed, and which values could not become parameters. */
  readonly notes: readonly string[];
}

/** An audit record, with its arguments as text so that no digit is lost. */
export interface CallEntry {
  /** Where the record is stored. */
  readonly id: string;
  readonly time: string;
  readonly tool: string;
  readonly caller: string;
  readonly transport: string;
  readonly client?: string;
  readonly source?: string;
  readonly tablesRead?: readonly string[];
  readonly tablesWritten?: readonly string[];
  readonly policy?: string;
  readonly approvedBy?: string;
  readonly declinedBy?: string;
  /** The id by which its write can be undone. */
  readonly undo?: string | undefined;
  /** Set in place of `undo` once that has been done. */
  readonly undone?: boolean;
  readonly argumentsText?: string;
  readonly approved?: boolean;
  /** `unknown` for a write whose start is recorded, and whose end is not. */
  readonly outcome: string;
  readonly rows?: number;
  readonly rowsAffected?: number;
  readonly truncated?: boolean;
  readonly warnings?: readonly string[];
  readonly code?: string;
  readonly error?: string;
  readonly durationMs?: number;
}

/** The properties of a call that Activity offers a list of values for. */
export const FACETS = ['tool', 'caller', 'table', 'policy'] as const;
export type Facet = (typeof FACETS)[number];

/** `since` and `until` are ISO times. `outcome` may also be `failed` or `warned`. `problem` is a `Problem`'s key. */
export const FILTERS = [...FACETS, 'outcome', 'problem', 'search', 'since', 'until'] as const;
export type ActivityFilter = { readonly [Name in (typeof FILTERS)[number]]?: string | undefined };

export interface Counts {
  calls: number;
  failed: number;
  refused: number;
  warned: number;
}

/** Calls of one tool that went wrong in the same way. */
export interface Problem {
  readonly key: string;
  readonly kind: 'failed' | 'refused' | 'warned';
  readonly tool: string;
  readonly message: string;
  count: number;
}

export interface Latency {
  readonly tool: string;
  readonly runs: number;
  readonly medianMs: number;
  readonly p95Ms: number;
}

export interface Activity {
  /** The newest that match, newest first. */
  readonly calls: readonly CallEntry[];
  readonly matching: number;
  /** Calls that a filter by table left out, though they may have used it: their statements could not be analysed. */
  readonly unanalysed: number;
  /** Whatever the filters on outcome and problem. */
  readonly counts: Counts;
  readonly timeline: { readonly stepMs: number; readonly bars: readonly (Counts & { start: number })[] };
  readonly problems: readonly Problem[];
  readonly latencies: readonly Latency[];
  readonly facets: Readonly<Record<Facet, readonly string[]>>;
  /** The share of the log that has been read. Ask again to have more read. */
  readonly progress: number;
}

export type AuditState =
  | { readonly kept: 'off' | 'stderr' }
  | { readonly kept: 'unchecked'; readonly bytes: number }
  | {
      readonly kept: 'files';
      readonly keyed: boolean;
      readonly checkedAt: number;
      readonly records: number;
      readonly chains: number;
      readonly faults: readonly string[];
      readonly notes: readonly string[];
    };
