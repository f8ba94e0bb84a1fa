import { dirTools } from './dir/tools.js';
import { execTools } from './exec/tools.js';
import { exportQuery } from './export/tool.js';
import { fileTools } from './file/tools.js';
import { multiTools } from './multi/tools.js';
import { searchTools } from './search/tools.js';
import { workspace } from './source.js';
import { systemTools } from './system/tools.js';
import { userTools } from './user/tools.js';

export const sources = [workspace];
export const tools = [
  ...fileTools,
  ...multiTools,
  ...dirTools,
  ...searchTools,
  ...execTools,
  ...systemTools,
  ...userTools,
  exportQuery,
];
