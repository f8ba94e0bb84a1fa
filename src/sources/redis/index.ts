import { commandTool } from './command-tool.js';
import { readKey, scanKeys } from './key-tools.js';
import { redis, valkey } from './source.js';

export const sources = [redis, valkey];
export const tools = [commandTool('redis'), commandTool('valkey'), scanKeys, readKey];
