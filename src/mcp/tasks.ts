import type { ApprovalPending } from '../approvals/errors.js';
import { DECIDED_MS } from '../approvals/pending.js';
import type { Entry, Table } from '../approvals/table.js';
import { Cancellation } from '../core/cancellation.js';
import { AccessDenied, messageOf } from '../core/errors.js';
import { redact } from '../core/secret.js';
import { fromWire, joinWire, membersJson, NOTHING, toWire, type Wire, wire } from '../rows/wire.js';
import type { Context, Method } from './exchange.js';
import {
  CODES,
  missingExtension,
  type Params,
  type Result,
  RpcError,
  resultOf,
  TASKS_EXTENSION,
} from './protocol.js';
import { errorResult } from './tool-result.js';

// A call that waits for approval, as a task of MCP's tasks extension. The poll that finds the decision repeats the
// call, with that poll's credentials. So any replica can serve it, and nothing runs for a client that has gone.

const POLL_MS = 2000;
const MAX_KEPT_CHARACTERS = 256 * 1024;

interface Task {
  readonly approval: ApprovalPending['approval'];
  readonly caller: string;
  readonly params: Params;
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly expiresAt: number;
  readonly status: 'working' | 'completed' | 'failed' | 'cancelled';
  readonly statusMessage?: string | undefined;
  /** Set once a poll has begun to repeat the call. */
  readonly started?: boolean;
  /** The task's `result` or `error` member, as JSON that follows a comma. */
  readonly outcome?: string;
}

const tasksOf = ({ service }: Context): Table<Task> => service.pipeline.approvals.table('tasks');

/** Undefined if no more tasks can be kept. The same call, made again while it waits, gets the same task. */
export async function createTask(
  { approval, where }: ApprovalPending,
  { name, arguments: args, _meta }: Params,
  context: Context,
): Promise<Result | undefined> {
  const tasks = tasksOf(context);
  const now = Date.now();
  const task: Task = {
    approval,
    caller: context.caller.id,
    params: { name, arguments: args, _meta },
    createdAt: now,
    updatedAt: now,
    expiresAt: approval.expiresAt + DECIDED_MS,
    status: 'working',
    statusMessage: `A person must approve this call ${where}.`,
  };
  if (membersJson(task.params).length > MAX_KEPT_CHARACTERS) return undefined;
  const entry =
    (await tasks.all()).find(({ key }) => key === approval.id) ?? (await tasks.add(approval.id, task));
  return entry && { ...taskResult(entry.value), type: 'task' };
}

/** `tasks/get`, given the method that repeats a call. */
export function getTask(callTool: Method): Method {
  return async (params, context) => {
    const tasks = tasksOf(context);
    const entry = await findTask(params, context);
    const task = entry.value;
    if (task.status !== 'working' || task.started) return taskResult(task);
    const state = await context.service.pipeline.approvals.pending.stateOf(task.approval);
    if (state === 'waiting') return taskResult(task);
    const claimed = await tasks.replace(entry, {
      ...changed(task),
      started: true,
      statusMessage: 'The call is running.',
    });
    if (!claimed) return taskResult(task);

    const ending =
      state === 'gone'
        ? completed(
            errorResult('the approval has expired or was used by another call, so this task ran nothing.'),
          )
        : await repeatCall(callTool, task, context);
    const ended = {
      ...changed(task),
      statusMessage: undefined,
      expiresAt: Date.now() + DECIDED_MS,
      ...ending,
    };
    const kept = ended.outcome.length > MAX_KEPT_CHARACTERS ? { ...ended, ...completed(TOO_LARGE) } : ended;
    // The write has happened, so its result is sent even if it cannot be kept.
    await tasks
      .replace(claimed, kept)
      .catch((error) => context.service.log.warn('a task was not saved', error));
    return taskResult(ended);
  };
}

export const cancelTask: Method = async (params, context) => {
  const entry = await findTask(params, context);
  const task = entry.value;
  if (task.status !== 'working' || task.started) return resultOf({});
  const cancelled: Task = { ...changed(task), status: 'cancelled', statusMessage: undefined };
  if (await tasksOf(context).replace(entry, cancelled))
    await context.service.pipeline.approvals.pending.withdraw(task.approval);
  return resultOf({});
};

/** These tasks ask the client nothing, so there is no answer to take. */
export const updateTask: Method = async (params, context) => {
  await findTask(params, context);
  return resultOf({});
};

const TOO_LARGE = resultOf({
  content: [
    { type: 'text', text: 'The call ran. Its result was too large to keep, and was sent only once.' },
  ],
});

async function findTask({ taskId }: Params, context: Context): Promise<Entry<Task>> {
  if (!context.extensions.includes(TASKS_EXTENSION)) throw missingExtension(TASKS_EXTENSION);
  const entry = typeof taskId === 'string' ? await tasksOf(context).get(taskId) : undefined;
  if (entry?.value.caller === context.caller.id) return entry;
  // A token can expire while a person decides. The words are the same whether or not the task exists.
  const hint =
    context.caller.claims.size === 0
      ? ', or it is for a signed-in caller and this request has no valid token'
      : '';
  throw new RpcError(CODES.invalidParams, `there is no such task, or it has expired${hint}`);
}

type Ending = Pick<Task, 'status'> & { readonly outcome: string };

async function repeatCall(callTool: Method, { params }: Task, context: Context): Promise<Ending> {
  try {
    const result = await callTool(params, {
      ...context,
      meta: params._meta as Params | undefined,
      extensions: context.extensions.filter((id) => id !== TASKS_EXTENSION),
      client: { ...context.client, asks: false },
      // A poll that is dropped does not stop the write: the next one gets its result.
      cancellation: new Cancellation(),
      send: undefined,
    });
    return completed(result);
  } catch (error) {
    const ownCode = error instanceof AccessDenied ? CODES.invalidRequest : CODES.internalError;
    const code = error instanceof RpcError ? error.code : ownCode;
    const members = membersJson({ error: { code, message: redact(messageOf(error)) } });
    return { status: 'failed', outcome: fromWire(members) };
  }
}

function completed({ members, meta }: Result): Ending {
  const metaMember = meta ? wire`,"_meta":{${meta}}` : NOTHING;
  const outcome = wire`"result":{${joinWire(members)},"resultType":"complete"${metaMember}}`;
  return { status: 'completed', outcome: fromWire(outcome) };
}

const changed = (task: Task): Task => ({ ...task, updatedAt: Date.now() });

function taskResult(task: Task): Result {
  const members: Wire = membersJson({
    taskId: task.approval.id,
    status: task.status,
    statusMessage: task.statusMessage,
    createdAt: new Date(task.createdAt).toISOString(),
    lastUpdatedAt: new Date(task.updatedAt).toISOString(),
    ttlMs: task.expiresAt - task.createdAt,
    pollIntervalMs: POLL_MS,
  });
  return { members: [task.outcome ? wire`${members},${toWire(task.outcome)}` : members] };
}
