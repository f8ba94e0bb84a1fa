import * as v from 'valibot';
import { type ConfigOf, described, type Fields, text } from '../../core/fields.js';
import { type Capability, type ConfigReport, defineSource, type SourceType } from '../../core/source.js';
import type { ApiRequest, GoogleApi } from './api.js';
import { commaList, type GoogleConfig, googleFields, ON_STAND_IN } from './config.js';
import { checkIdentity } from './credentials.js';
import { checkEmulator, type Emulator, emulatorAt } from './endpoint.js';

/** The opened source that has these fields of its own. */
export type ApiWith<F extends Fields> = GoogleApi<ConfigOf<F> & GoogleConfig>;

interface RestSource<F extends Fields> {
  readonly summary: string;
  readonly testedOn?: string;
  /** The first label of the API's host. */
  readonly service: string;
  readonly config: F;
  /** A cheap read, for `check --connect`. */
  probe(config: ConfigOf<F>): ApiRequest;
  /** It takes Google Cloud's place, if the environment names one. */
  readonly emulator?: Emulator;
  check?(config: ConfigOf<F> & GoogleConfig, report: ConfigReport): void;
}

/** A region goes into a host's name. */
export const regionField = (description: string) =>
  described(v.pipe(text(), v.regex(/^[a-z][a-z\d-]*$/, 'must be a name such as us-central1')), description);

/** An empty list would read as "none" and mean "all". */
export const allowList = (description: string) =>
  described(
    v.optional(v.pipe(commaList(), v.nonEmpty('names nothing; leave it out to allow all'))),
    description,
  );

/** A source that is one of Google's REST APIs. Its type is the name of its capability. */
export function restSource<F extends Fields>(
  provides: Capability<ApiWith<F>>,
  source: RestSource<F>,
): SourceType {
  const { emulator } = source;
  return defineSource({
    type: provides.name,
    summary: source.summary,
    testedOn: source.testedOn ?? ON_STAND_IN,
    readOnlyBy: 'Reading tools call only methods that read, and any others follow the write mode.',
    provides: [provides],
    config: { ...source.config, ...googleFields } as Fields,
    defaults: { queryTimeout: 300_000 },
    check(config, report) {
      checkIdentity(config, report);
      if (emulator) checkEmulator(emulator, config, report);
      source.check?.(config as ConfigOf<F> & GoogleConfig, report);
    },
    async open(config, context) {
      const { GoogleApi } = await import('./api.js');
      const api = await GoogleApi.open(
        source.service,
        config,
        context,
        emulator && emulatorAt(emulator, config),
      );
      return Object.assign(api, { ping: () => api.probe(source.probe(config as ConfigOf<F>)) });
    },
  });
}
