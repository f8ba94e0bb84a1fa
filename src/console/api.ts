// What the browser app and the server's /ui/api routes agree on.

export const TOKEN_HEADER = 'sluice-operator-token';
export const KEPT_CALLS = 2000;

export interface SourceSummary {
  readonly name: string;
  readonly type: string;
  readonly sql: boolean;
  /** The free-form SQL tools that are served over it. */
  readonly editors: readonly string[];
}

export interface Overview {
  readonly reloads: number;
  readonly reloadError: string | undefined;
  readonly warnings: readonly string[];
  readonly sources: readonly SourceSummary[];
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
  readonly columns: readonly string[];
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

export interface ToolDraft {
  readonly editor: string;
  readonly name: string;
  readonly description: string;
  readonly sql: string;
  readonly withParameters: boolean;
}

/** An audit record, with its arguments as text so that no digit is lost. */
export interface CallEntry {
  readonly position: number;
  readonly time: string;
  readonly tool: string;
  readonly caller: string;
  readonly transport: string;
  readonly client?: string;
  readonly source?: string;
  readonly argumentsText?: string;
  readonly approved?: boolean;
  readonly outcome: string;
  readonly rows?: number;
  readonly rowsAffected?: number;
  readonly truncated?: boolean;
  readonly code?: string;
  readonly error?: string;
  readonly durationMs: number;
}

export type AuditState =
  | { readonly kept: 'off' | 'stderr' }
  | {
      readonly kept: 'files';
      readonly keyed: boolean;
      readonly checkedAt: number;
      readonly records: number;
      readonly chains: number;
      readonly faults: readonly string[];
      readonly notes: readonly string[];
    };
