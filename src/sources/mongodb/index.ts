import { fixedTools } from './fixed-tools.js';
import { freeFormTools } from './free-form-tools.js';
import { mongodb } from './source.js';

export const sources = [mongodb];
export const tools = [...fixedTools, ...freeFormTools];
