import { RequestError } from '../client/errors.js';
import type { CallDefaults, ToolboxTool } from '../client/tool.js';
import type { Arguments, JsonSchema } from '../client/transport.js';
import { adk, type Context } from './peer.js';
import type { UserSignIn } from './user-sign-in.js';

/** ADK hands the message of a thrown error to the model, after the plugins have seen it. */
export class AdkTool extends adk.BaseTool {
  readonly #tool: ToolboxTool;
  readonly #options: CallDefaults;
  readonly #signIn: UserSignIn | undefined;

  constructor(tool: ToolboxTool, options: CallDefaults, signIn: UserSignIn | undefined) {
    super({ name: tool.toolName, description: tool.description });
    this.#tool = tool;
    this.#options = options;
    this.#signIn = signIn;
  }

  override _getDeclaration(): { name: string; description: string; parametersJsonSchema: JsonSchema } {
    return { name: this.name, description: this.description, parametersJsonSchema: this.#tool.inputSchema };
  }

  async runAsync({ args, toolContext }: { args: Arguments; toolContext: Context }): Promise<unknown> {
    const user = await this.#signIn?.headers(toolContext);
    if (this.#signIn && !user) return { error: `The user must sign in before "${this.name}" can run.` };
    const headers = { ...this.#options.headers, ...user };
    try {
      return await this.#tool(args, { ...this.#options, headers, signal: toolContext?.abortSignal });
    } catch (error) {
      if (error instanceof RequestError && error.status === 401) this.#signIn?.forget(toolContext);
      throw error;
    }
  }
}
