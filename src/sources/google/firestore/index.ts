import { documentTools } from './document-tools.js';
import { mongodbTools } from './mongodb-tools.js';
import { queryTools } from './query-tools.js';
import { rulesTools } from './rules-tools.js';
import { firestore } from './source.js';

export const sources = [firestore];
export const tools = [...documentTools, ...queryTools, ...rulesTools, ...mongodbTools];
