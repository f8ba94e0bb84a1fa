import { analysisTools } from './analysis-tools.js';
import { metadataTools } from './metadata-tools.js';
import { bigquery } from './source.js';
import { sqlTools } from './sql-tools.js';

export const sources = [bigquery];
export const tools = [...sqlTools, ...metadataTools, ...analysisTools];
