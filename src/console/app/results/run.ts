import { type Signal, signal } from '@preact/signals';
import { CallResult } from '../../../client/result.js';
import type { Arguments, ListedTool } from '../../../client/transport.js';
import { messageOf } from '../loading.js';
import { headers, transport } from '../mcp.js';
import { askPerson } from './approval.js';
import { type Grid, gridOfLists, gridOfObjects, unfenced } from './rows.js';

export interface Request {
  readonly tool: ListedTool;
  readonly arguments: Arguments;
  readonly secureArguments?: Arguments | undefined;
}

export interface Answered {
  readonly state: 'answered';
  readonly request: Request;
  readonly result: CallResult;
  /** The text blocks as they came, fence and all. */
  readonly modelText: string;
  /** Without the fence and the notice of a cut. */
  readonly text: string;
  readonly grid: Grid | undefined;
  /** Whether plain rows were asked for, in place of what a model gets. */
  readonly asValues: boolean;
  /** Without the time that a person took to answer. */
  readonly milliseconds: number;
}

export type RunState =
  | { readonly state: 'idle' | 'cancelled' }
  | { readonly state: 'running'; cancel(): void }
  | { readonly state: 'failed'; readonly message: string }
  | Answered;

export type Run = Signal<RunState>;

export const createRun = (): Run => signal<RunState>({ state: 'idle' });

/** Makes the very call that a model would, once. Every view is drawn from its answer. */
export async function startRun(run: Run, request: Request, asValues = false): Promise<void> {
  if (run.value.state === 'running') return;
  const controller = new AbortController();
  run.value = { state: 'running', cancel: () => controller.abort() };
  let started = performance.now();
  try {
    const answer = await transport.call({
      name: request.tool.name,
      arguments: request.arguments,
      secureArguments: request.secureArguments,
      headers: headers.value,
      meta: { 'sluice/values': asValues || undefined },
      signal: controller.signal,
      onProgress: undefined,
      ask: (question) =>
        askPerson(question).finally(() => {
          started = performance.now();
        }),
    });
    const milliseconds = performance.now() - started;
    const result = new CallResult(answer);
    const modelText = result.content.flatMap((block) => block.text ?? []).join('\n');
    const data = result.notice ? modelText.slice(0, -result.notice.length - 1) : modelText;
    const text = unfenced(data);
    // Lists that come a block each, or one bare list, are values and not a table under its names.
    const mayBeTable = result.content.length === 1 && data.includes('\n');
    const grid =
      result.isError || result.rowsAffected !== undefined
        ? undefined
        : (gridOfObjects(text) ?? (mayBeTable ? gridOfLists(text) : undefined));
    run.value = { state: 'answered', request, result, modelText, text, grid, asValues, milliseconds };
  } catch (error) {
    run.value = controller.signal.aborted
      ? { state: 'cancelled' }
      : { state: 'failed', message: messageOf(error) };
  }
}
