import { capability, defineSource } from '../../core/source.js';
import { parseDsn } from '../../net/dsn.js';
import { SQL, type SqlDatabase } from '../../sql/database.js';
import { fixedSqlTool } from '../../sql/tools/fixed-tool.js';
import { freeFormSqlTool } from '../../sql/tools/free-form-tool.js';
import { fields } from './config.js';
import { FIREBIRD_DIALECT, FIREBIRD_FEATURES } from './dialect.js';

const FIREBIRD = capability<SqlDatabase>('firebird');

const firebird = defineSource({
  type: 'firebird',
  summary: 'A Firebird server.',
  testedOn: 'A real Firebird 3.0 server.',
  readOnlyBy: 'A read-only transaction that is rolled back, and a guard on the statement.',
  provides: [FIREBIRD, SQL],
  features: FIREBIRD_FEATURES,
  config: fields,
  connectsEarly: () => true,
  check({ password }, report) {
    // The driver would try the factory password in its place.
    if (password.reveal() === '') report.error('must not be empty', 'password');
  },
  dsn: {
    schemes: ['firebird'],
    toConfig(dsn) {
      const { host = 'localhost', port, user, password, path: database, query } = parseDsn(dsn);
      return { host, port, user, password, database, ...query };
    },
  },
  open: async (config, context) => (await import('./database.js')).openFirebird(config, context),
});

export const sources = [firebird];

export const tools = [
  fixedSqlTool('firebird-sql', FIREBIRD, { ...FIREBIRD_DIALECT, variables: { sign: ':', positional: /\?/ } }),
  freeFormSqlTool('firebird-execute-sql', FIREBIRD),
];
