import { capability, defineSource } from '../../../core/source.js';
import { SQL } from '../../../sql/database.js';
import { checkConfig, endpointOf, fields } from './config.js';
import type { SpannerDatabase } from './database.js';

export const SPANNER = capability<SpannerDatabase>('spanner');

export const spanner = defineSource({
  type: 'spanner',
  summary: 'A database of Spanner or Spanner Omni, in either dialect.',
  testedOn:
    "Google's emulator, and stand-ins for what that lacks; not yet run against Google Cloud or Spanner Omni.",
  readOnlyBy: "Spanner's read-only transaction.",
  provides: [SPANNER, SQL],
  config: fields,
  check: checkConfig,
  async open(config, context) {
    const [{ GoogleApi }, { SpannerDatabase }] = await Promise.all([
      import('../api.js'),
      import('./database.js'),
    ]);
    return new SpannerDatabase(await GoogleApi.open('spanner', config, context, endpointOf(config)), config);
  },
});
