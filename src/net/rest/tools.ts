import type { Call } from '../../core/call.js';
import { ArgumentError } from '../../core/errors.js';
import type { ConfigOf, Fields } from '../../core/fields.js';
import type { ArgumentsOf, ParameterDefinition, ParameterSpecs } from '../../core/parameters/definition.js';
import { isRequired } from '../../core/parameters/parser.js';
import type { ToolResult } from '../../core/result.js';
import type { Capability } from '../../core/source.js';
import {
  type Annotations,
  type Arguments,
  defineConfiguredTool,
  type ToolContext,
  type ToolType,
} from '../../core/tool.js';
import type { RestApi, RestRequest } from './api.js';
import { definitionsOf } from './parameters.js';
import { documentOf, pagedRows, pageOf } from './results.js';

type RequestOf<Api extends RestApi> = Parameters<Api['json']>[0];

/** One call of a tool, as its row sees it. */
export interface RestCall<Api, Args, Config> {
  readonly api: Api;
  readonly args: Args;
  /** The tool's own config. */
  readonly config: Config;
  readonly call: Call;
}

interface About<P, F> {
  readonly description: string;
  readonly parameters: P;
  /** Such a tool follows the write mode, since the model chooses what it acts on. */
  readonly writes?: boolean;
  /** A write refuses any other required text that is empty, which an API may take for the root, or for any name. */
  readonly mayBeEmpty?: readonly (keyof NoInfer<P>)[];
  /** Set on a write that only adds, and can replace nothing. */
  readonly onlyAdds?: boolean;
  /** Set where the model writes a query. */
  readonly freeForm?: boolean;
  readonly config?: F;
}

/** A tool that is one request, whose reply is the result unless another member says otherwise. */
interface OneRequest<Api extends RestApi, Args, Config, Reply> {
  request(args: Args, api: Api, config: Config): RequestOf<Api>;
  /** Makes it a listing, with a row for each item of each page. */
  items?(page: Reply, scope: RestCall<Api, Args, Config>): readonly unknown[] | undefined;
  /** The most items that the caller asked a listing for. */
  maxItems?(args: Args): number;
  /** Rows after the items, for what a page lacks. */
  notes?(page: Reply): readonly unknown[];
  /** Turns the reply into the result. */
  reply?(reply: Reply, scope: RestCall<Api, Args, Config>): unknown;
  /** The result's lists, which are shortened to fit the limits. */
  readonly lists?: readonly string[];
  /** Replaces sending the request and returning its reply. */
  answer?(api: Api, request: RequestOf<Api>, call: Call, args: Args): Promise<ToolResult>;
}

/** A tool that sends its own requests. Each one that changes something must say `writes`. */
interface SeveralRequests<Api, Args, Config> {
  run(scope: RestCall<Api, Args, Config>): Promise<ToolResult>;
}

export type RestTool<Api extends RestApi, P extends ParameterSpecs, F extends Fields, Reply> = About<P, F> &
  (OneRequest<Api, ArgumentsOf<P>, ConfigOf<F>, Reply> | SeveralRequests<Api, ArgumentsOf<P>, ConfigOf<F>>);

/** What all the tools of one kind of source share. */
export interface RestFamily {
  readonly annotations?: Annotations;
  /** Adapts the parameters to the source, as by giving one a default. */
  adapt?(parameters: ParameterDefinition[], context: ToolContext): ParameterDefinition[];
  /** Arguments that the config fixes, which are then no parameters. `config` holds only the row's own fields. */
  fixedArguments?(config: Arguments, context: ToolContext): Arguments;
}

/** Gives the function that turns a row into a tool type on this kind of source. */
export function restTools<Api extends RestApi>(needs: Capability<Api>, family: RestFamily = {}) {
  return <const P extends ParameterSpecs, F extends Fields = Record<never, never>, Reply = never>(
    type: string,
    row: RestTool<Api, P, F, Reply>,
  ): ToolType => {
    const declared = definitionsOf(row.parameters);
    const writes = row.writes === true;
    return defineConfiguredTool<F, Api>({
      type,
      needs,
      summary: row.description,
      description: row.description,
      config: row.config ?? ({} as F),
      parameters: declared,
      create(config, context) {
        const ownConfig = Object.entries(config).filter(([field]) => field in (row.config ?? {}));
        const offered = family.fixedArguments?.(Object.fromEntries(ownConfig), context) ?? {};
        const isFixed = ({ name }: ParameterDefinition): boolean => offered[name] !== undefined;
        const fixed = Object.fromEntries(declared.filter(isFixed).map(({ name }) => [name, offered[name]]));
        const open = declared.filter((parameter) => !isFixed(parameter));
        const parameters = family.adapt?.(open, context) ?? open;
        const neverEmpty = parameters.filter(
          (parameter) => writes && isRequired(parameter) && !row.mayBeEmpty?.includes(parameter.name),
        );
        return {
          parameters,
          fixedArguments: fixed,
          writes: writes ? 'always' : 'never',
          freeForm: row.freeForm ?? writes,
          annotations: { ...family.annotations, ...(row.onlyAdds && { destructiveHint: false }) },
          run({ source: api, args, call }) {
            const empty = neverEmpty.find(({ name }) => args[name] === '');
            if (empty) throw new ArgumentError(`"${empty.name}" must not be empty`);
            const scope = { api, args: { ...args, ...fixed } as ArgumentsOf<P>, config, call };
            return 'run' in row ? row.run(scope) : sendOne(row, scope, writes);
          },
        };
      },
    }) as ToolType;
  };
}

async function sendOne<Api extends RestApi, Args, Config, Reply>(
  row: OneRequest<Api, Args, Config, Reply>,
  scope: RestCall<Api, Args, Config>,
  writes: boolean,
): Promise<ToolResult> {
  const { api, args, config, call } = scope;
  const request = { ...(row.request(args, api, config) as RestRequest), writes };
  if (row.answer) return row.answer(api, request, call, args);
  if (row.items) {
    const pages = api.pages<Reply>(request, call);
    return pagedRows(pages, (page) => row.items?.(page, scope), call, {
      maxItems: row.maxItems?.(args),
      notes: row.notes,
    });
  }
  const reply = await api.json<Reply>(request, call);
  const result = row.reply ? row.reply(reply, scope) : reply;
  return row.lists ? pageOf(result as object, row.lists, call) : documentOf(result, call);
}
