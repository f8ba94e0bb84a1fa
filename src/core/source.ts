import type { ConfigOf, Fields } from './fields.js';
import type { Logger } from './log.js';
import type { ToolSettings } from './tool-settings.js';
import type { Tunnel } from './tunnel.js';

/** An opened source. It connects on first use, and again whenever its connection is lost. */
export interface Source {
  /** Makes one round trip, to learn whether the source can be reached. */
  ping?(): Promise<void>;
  close(): Promise<void> | void;
}

/** Names an interface that tools need and sources provide, so that related sources share tools. */
export interface Capability<S> {
  readonly name: string;
  /** Never set; it carries the type. */
  readonly source?: S;
}

/**
 * Makes the name by which a tool asks for a kind of source. `S` is what the tool then receives.
 *
 * @example
 * ```ts
 * const rates = capability<{ perKilo: number }>('shipping-rates');
 * ```
 */
export function capability<S>(name: string): Capability<S> {
  return { name };
}

/** Where a type reports faults in its config, with the path of the field. */
export interface ConfigReport {
  error(message: string, ...path: (string | number)[]): void;
  warn(message: string, ...path: (string | number)[]): void;
}

export interface SourceContext {
  readonly name: string;
  readonly log: Logger;
  /** The folder of the config file that declares the source. */
  readonly directory: string;
  /** Whether the source or `--read-only` forbids every write. */
  readonly readOnly: boolean;
  /** For User-Agent headers and application names. */
  readonly userAgent: string;
  /** Set where the config has `ssh`. */
  readonly tunnel?: Tunnel | undefined;
}

/** What a SQL engine can do. Code outside an engine's folder asks this, and never compares the engine's name. */
export interface Features {
  readonly transactions: boolean;
  /** Whether a change can be run and rolled back, to count its rows. */
  readonly dryRuns: boolean;
  /** Whether reading costs money by the amount read, so that Sluice reads no rows of its own accord. */
  readonly billsByScan: boolean;
  /** Set where a caller's session, with its temporary tables, can outlast a call. */
  readonly keepsSessions?: boolean;
  /** How a query asks for its first rows only. */
  readonly rowLimit: 'limit' | 'top' | 'fetch';
  /** The restrictions that it enforces. Any other, on a source or in a policy, is an error in the config. */
  readonly enforces?: readonly ('mask' | 'hide' | 'rowFilters')[];
  /** How an evaluation gets its own copy of the database, if it can. */
  readonly copiedBy?: 'file' | 'template-database';
}

/** An engine states only where it departs from the usual. */
export function featuresOf({ features }: Pick<SourceType, 'features'>): Features {
  const transactions = features?.transactions ?? true;
  return { transactions, dryRuns: transactions, billsByScan: false, rowLimit: 'limit', ...features };
}

/** A kind of source that a config can name: its fields, and how to open it. */
export interface SourceType<F extends Fields = Fields, S extends Source = Source> {
  readonly type: string;
  /** One sentence for the reference. */
  readonly summary: string;
  /** What the tests run it against, saying plainly where that is a stand-in. */
  readonly testedOn?: string;
  /** What keeps a call with read access from writing. */
  readonly readOnlyBy?: string;
  readonly provides: readonly Capability<unknown>[];
  /** Fields beyond the policy that every source takes. One of the same name replaces the common one. */
  readonly config: F;
  /** Settings that apply where neither the config nor a flag says otherwise. */
  readonly defaults?: ToolSettings;
  /** Settings that its own fields stand for, in a tool of this type. They yield to those that the source spells out. */
  impliedSettings?(config: ConfigOf<F>, toolType: string): ToolSettings;
  /** Set where it keeps locks or other state that several workers could not share. */
  readonly singleProcess?: boolean;
  /** Whether its connection and catalogue cost nothing to use, so that they are readied before the first call. */
  connectsEarly?(config: ConfigOf<F>): boolean;
  readonly features?: Partial<Features> | undefined;
  /** Checks that span fields. */
  check?(config: ConfigOf<F>, report: ConfigReport): void;
  /** Turns a `--dsn` URL of one of these schemes into this type's config fields. */
  readonly dsn?: {
    readonly schemes: readonly string[];
    toConfig(dsn: string): Record<string, unknown>;
    /** The tools to serve, as config by name and without `source`, where they are not the SQL ones. */
    readonly tools?: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
  };
  /** Runs on the source's first call, and is the place to import its driver. */
  open(config: ConfigOf<F>, context: SourceContext): S | Promise<S>;
}

/**
 * Declares a source type, for the `types` of `createSluice`. `open` receives its validated config.
 *
 * @example
 * ```ts
 * const rateCard = defineSource({
 *   type: 'rate-card',
 *   summary: 'What shipping costs.',
 *   provides: [rates],
 *   config: { cents: field.count() },
 *   open: ({ cents }) => ({ perKilo: cents, close() {} }),
 * });
 * ```
 */
export function defineSource<F extends Fields, S extends Source>(type: SourceType<F, S>): SourceType<F, S> {
  return type;
}
