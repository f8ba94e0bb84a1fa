import { analysisTools } from './analysis-tools.js';
import { dataAgent } from './data-agent.js';
import { metadataTools } from './metadata-tools.js';
import { bigquery } from './source.js';
import { sqlTools } from './sql-tools.js';

export const sources = [bigquery];
export const tools = [...sqlTools, ...metadataTools, ...analysisTools, dataAgent];
