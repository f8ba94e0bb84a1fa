import type { ListedTool } from '../../client/transport.js';
import type { Data } from '../documents.js';

export const RESERVED = '__reserved__';
export const INIT = `${RESERVED}init`;
export const GET_EFFECTS = `${RESERVED}geteffects`;
export const TEARDOWN = `${RESERVED}teardown`;
export const SERVER_TOOL = `${RESERVED}server_tool`;
export const PROXY_INFO = `${RESERVED}proxy_info`;
/** Sluice's worlds answer a test's SQL through this one. */
export const QUERY = `${RESERVED}query`;

/** One server as one session has it. */
export interface ToolServer {
  readonly tools: readonly ListedTool[];
  /** Gives the text blocks of the reply, whether or not it reports an error. */
  call(name: string, args: Data, signal: AbortSignal): Promise<string[]>;
  close(): Promise<void>;
}

/** One entry of servers.yaml. */
export interface Launcher {
  launch(signal: AbortSignal): Promise<ToolServer>;
  /** Frees what its sessions had in common. */
  close?(): Promise<void>;
}

export function textBlocks(content: readonly { type: string; text?: string }[] | null | undefined): string[] {
  return (content ?? []).flatMap(({ type, text }) => (type === 'text' ? (text ?? []) : []));
}
