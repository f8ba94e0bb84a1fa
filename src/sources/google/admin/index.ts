import { alloyDbTools } from './alloydb.js';
import { cloudSqlTools } from './cloud-sql.js';
import { statementTools } from './cloud-sql-statements.js';
import { connectGce } from './connect-gce.js';
import { observabilityTools } from './observability.js';

export { sources } from './sources.js';
export const tools = [
  ...cloudSqlTools,
  ...statementTools,
  connectGce,
  ...alloyDbTools,
  ...observabilityTools,
];
