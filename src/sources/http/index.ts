import { http } from './source.js';
import { httpTool } from './tool.js';
import { wait } from './wait.js';

export const sources = [http];
export const tools = [httpTool, wait];
