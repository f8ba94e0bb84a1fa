import { afterAll, beforeAll } from 'vitest';
import { findMariadb, startMariadb } from '../../support/servers/mysql.js';
import { engineTests, mysqlSuite, SERVER_ZONE } from './engine-tests.js';
import { faultTests } from './fault-tests.js';
import { interruptionTests } from './interruption-tests.js';
import { roundTripTests } from './round-trip-tests.js';
import { sharedReadTests } from './shared-read-tests.js';
import { signInTests } from './sign-in-tests.js';
import { tuningTests } from './tuning-tests.js';

const available = Boolean(findMariadb());
let server;
beforeAll(async () => {
  if (available) server = await startMariadb({ args: ['--max-allowed-packet=64M'], zone: SERVER_ZONE });
});
afterAll(() => server?.stop());

mysqlSuite('MariaDB', available, () => server);
engineTests('MariaDB', available, () => server);
faultTests('MariaDB', available, () => server);
interruptionTests('MariaDB', available, () => server);
roundTripTests('MariaDB', available, () => server);
sharedReadTests('MariaDB', available, () => server);
tuningTests('MariaDB', available, () => server);
signInTests('MariaDB', available, () => server);
