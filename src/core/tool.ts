import type { Call } from './call.js';
import type { ConfigOf, Fields } from './fields.js';
import type { ArgumentsOf, ParameterDefinition, ParameterSpecs } from './parameters/definition.js';
import type { Preview } from './preview.js';
import type { Restrictions } from './restrictions.js';
import type { ToolResult } from './result.js';
import type { Capability, ConfigReport, SourceType } from './source.js';
import type { ToolSettings } from './tool-settings.js';
import type { Warning } from './warning.js';

export type Arguments = Record<string, unknown>;

export interface Annotations {
  readonly readOnlyHint?: boolean | undefined;
  readonly destructiveHint?: boolean | undefined;
  readonly idempotentHint?: boolean | undefined;
  readonly openWorldHint?: boolean | undefined;
}

export interface Invocation<S, Args = Arguments> {
  readonly source: S;
  /** Validated, with defaults filled in. An optional argument that was left out is undefined. */
  readonly args: Args;
  readonly call: Call;
}

export interface ToolBehaviour<S, Args = Arguments> {
  /**
   * `never`: always runs with read access. `always`: is refused where it may not write.
   * `depends`: runs either way, and the source holds it to `call.access`.
   */
  readonly writes: 'never' | 'always' | 'depends';
  /** Whether the model writes the query. Such a tool follows the write mode and has lower limits. */
  readonly freeForm?: boolean;
  /** Hints beyond those that follow from `writes`. */
  readonly annotations?: Annotations;
  /** Settings that apply where neither the config nor a flag says otherwise. */
  readonly defaults?: ToolSettings;
  /** Arguments that the config gives, in place of parameters. A call may repeat one, but not give another value. */
  readonly fixedArguments?: Arguments;
  /** Leaves the tool out of the catalogue, because the config does not ask for it. */
  readonly withheld?: boolean;
  /** Ends the description, whoever wrote that, for callers who have these restrictions. */
  details?(restrictions?: Restrictions): string;
  /** Added, once, to the server's instructions wherever the tool is served. */
  readonly instructions?: string;
  /** Whether a client that has MCP Apps shows the person its rows as a table and a chart. */
  readonly showsResultPage?: boolean;
  readonly outputSchema?: Readonly<Record<string, unknown>>;
  run(invocation: Invocation<S, Args>): Promise<ToolResult> | ToolResult;
  /** Must leave nothing changed. Without it, a person is shown the tool's name and arguments. */
  preview?(invocation: Invocation<S, Args>): Promise<Preview> | Preview;
  /** For `check`: the tables that a fixed tool's config names. */
  namedTables?(): Promise<readonly { readonly schema?: string | undefined; readonly name: string }[]>;
  /** Whether a `depends` tool is known only to read, so that it can take the cheaper read path. */
  isPlainRead?(source: S, args: Args): boolean;
  /**
   * For `check --connect`: has the source check the tool's statement without running it. It throws the
   * source's error, and may give the query checks' warnings.
   */
  verify?(source: S, call: Call): Promise<readonly Warning[] | undefined> | Promise<void>;
}

export interface ToolContext extends ConfigReport {
  readonly name: string;
  /** The tool's source as configured. It is not opened until the first call. */
  readonly source:
    | {
        readonly name: string;
        readonly type: SourceType;
        readonly config: Readonly<Record<string, unknown>>;
        readonly extensions?: object | undefined;
      }
    | undefined;
  /** The folder of the config file that declares the tool. */
  readonly directory: string;
  /** Reports a fault that fails each call of this tool, while the server starts. `check` counts it as an error. */
  disable(message: string, ...path: (string | number)[]): void;
  /** A further source, named by a field of the tool. Undefined, with the fault reported, if it will not do. */
  otherSource<S>(field: string, name: string, needs: Capability<S>): OtherSource<S> | undefined;
}

export interface OtherSource<S> {
  readonly config: ToolSettings;
  /** Keeps the source open while `work` runs, and gives it the call with the caller's restrictions on that source. */
  use<T>(call: Call, work: (source: S, call: Call) => Promise<T>): Promise<T>;
}

/** A kind of tool that a config can name: its fields, the source that it needs, and how it runs. */
export interface ToolType<F extends Fields = Fields, S = unknown> {
  readonly type: string;
  /** One sentence for the reference. */
  readonly summary: string;
  /** What the model reads when the config gives no description. Without one, the config must. */
  readonly description?: string | undefined;
  /** Undefined for a tool that takes no source. */
  readonly needs: Capability<S> | undefined;
  /** Fields beyond those that every tool takes. */
  readonly config: F;
  /** The parameters, where they are the same for every tool of the type. */
  readonly parameters?: readonly ParameterDefinition[];
  create(
    config: ConfigOf<F>,
    context: ToolContext,
  ): ToolBehaviour<S> & { readonly parameters: readonly ParameterDefinition[] };
}

/**
 * Defines a tool type whose parameters or behaviour come from its config.
 *
 * @example
 * ```ts
 * const notice = defineConfiguredTool({
 *   type: 'notice',
 *   summary: 'Gives a text from the config.',
 *   needs: undefined,
 *   config: { text: field.text() },
 *   create: ({ text }) => ({ parameters: [], writes: 'never', run: () => textResult(text) }),
 * });
 * ```
 */
export function defineConfiguredTool<F extends Fields, S>(type: ToolType<F, S>): ToolType<F, S> {
  return type;
}

export interface ToolDefinition<S, P extends ParameterSpecs> extends ToolBehaviour<S, ArgumentsOf<P>> {
  readonly type: string;
  readonly description: string;
  readonly needs?: Capability<S>;
  readonly parameters?: P;
}

/**
 * Defines a tool type that needs no config of its own.
 *
 * @example
 * ```ts
 * const greet = defineTool({
 *   type: 'greet',
 *   description: 'Greet someone.',
 *   writes: 'never',
 *   parameters: { name: { type: 'string' } },
 *   run: ({ args }) => textResult(`Hello, ${args.name}.`),
 * });
 * await createSluice({ types: { tools: [greet] }, config: { tools: { greet: { kind: 'greet' } } } });
 * ```
 */
export function defineTool<S = undefined, const P extends ParameterSpecs = Record<never, never>>({
  type,
  description,
  needs,
  parameters: specs,
  ...behaviour
}: ToolDefinition<S, P>): ToolType<Record<never, never>, S> {
  const parameters = Object.entries(specs ?? {}).map(([name, spec]) => ({ ...spec, name }));
  const create = () => ({ ...(behaviour as ToolBehaviour<S>), parameters });
  return { type, summary: description, description, needs, config: {}, parameters, create };
}

/** What one folder of `sources/` contributes to the registry. */
export interface TypeModule {
  readonly sources?: readonly SourceType[];
  readonly tools?: readonly ToolType[];
  readonly embeddingModels?: readonly SourceType[];
}
