import { activityTools } from './activity.js';
import { objectTools } from './objects.js';
import { queryPlan } from './query-plan.js';
import { serverTools } from './server.js';
import { statisticsTools } from './statistics.js';

export const tools = [...objectTools, ...activityTools, ...statisticsTools, ...serverTools, queryPlan];
