import { startBoth } from '../../bench/harness.js';
import { endToEndChecks } from '../client/checks.js';

endToEndChecks(async (config) => {
  const servers = await startBoth(config);
  return { url: servers.toolbox.url, stop: servers[Symbol.asyncDispose] };
});
