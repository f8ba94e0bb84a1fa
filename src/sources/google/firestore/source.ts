import * as v from 'valibot';
import { described } from '../../../core/fields.js';
import { capability, defineSource } from '../../../core/source.js';
import { googleFields, ON_EMULATOR, projectField } from '../config.js';
import { checkEmulator, type Emulator, emulatorAt } from '../endpoint.js';
import type { Firestore } from './store.js';

/** This fixed token makes a request the administrator's, whom security rules do not bind. */
const EMULATOR: Emulator = {
  variable: 'FIRESTORE_EMULATOR_HOST',
  port: 8080,
  headers: { authorization: 'Bearer owner' },
};

export const FIRESTORE = capability<Firestore>('firestore');

export const firestore = defineSource({
  type: 'firestore',
  summary: 'A Firestore database.',
  testedOn: ON_EMULATOR,
  readOnlyBy: 'Reading tools call only methods that read, and the others follow the write mode.',
  provides: [FIRESTORE],
  config: {
    project: projectField,
    database: described(v.optional(v.string(), '(default)'), "The database's ID."),
    ...googleFields,
  },
  check: (config, report) => checkEmulator(EMULATOR, config, report),
  async open(config, context) {
    const [{ GoogleApi }, { Firestore }] = await Promise.all([import('../api.js'), import('./store.js')]);
    return new Firestore(
      await GoogleApi.open('firestore', config, context, emulatorAt(EMULATOR, config)),
      config.project,
      config.database || '(default)',
    );
  },
});
