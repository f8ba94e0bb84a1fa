import type { EvalConfig, ModelConfig } from '../config.js';
import { importFactory } from '../user-modules.js';
import type { Model, ModelFactory } from './model.js';
import { recorded, replayer } from './recording.js';
import { scriptedModel } from './scripted.js';

export interface Models {
  readonly agent: ModelFactory;
  readonly user: ModelFactory | undefined;
  readonly judge: ModelFactory | undefined;
}

export interface Recording {
  /** A file to append every completion to. */
  readonly record?: string | undefined;
  /** Such a file, to answer from in place of the models. */
  readonly replay?: string | undefined;
}

export async function openModel(config: ModelConfig, folder: string): Promise<ModelFactory> {
  if (config.type === 'scripted') return scriptedModel(config.script, folder);
  if (config.type === 'custom') {
    const { type: _, factory, ...settings } = config;
    const create = await importFactory<Model | Promise<Model>>(factory, folder);
    return (trial) => create(settings, trial);
  }
  const model = await (await import('./hosted.js')).hostedModel(config);
  return () => model;
}

export async function openModels(config: EvalConfig, { record, replay }: Recording = {}): Promise<Models> {
  const replaying = replay === undefined ? undefined : replayer(replay);
  const open = async (role: string, model: ModelConfig): Promise<ModelFactory> => {
    const factory = replaying?.(role) ?? (await openModel(model, config.folder));
    return record === undefined ? factory : recorded(factory, role, record);
  };
  return {
    agent: await open('agent', config.orchestrator.agent_model),
    user: config.user_model ? await open('user', config.user_model) : undefined,
    judge: config.judge_model ? await open('judge', config.judge_model) : undefined,
  };
}
