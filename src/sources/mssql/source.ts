import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import * as v from 'valibot';
import { parseDsn } from '../../core/dsn.js';
import { described, port, secret, text } from '../../core/fields.js';
import { defineSource } from '../../core/source.js';
import { sshField } from '../../core/tunnel.js';
import { SQL } from '../../sql/database.js';
import { driverFields } from '../../sql/driver-fields.js';
import { MSSQL } from './capability.js';

const VERIFIED = ['true', 'mandatory', 'yes', '1', 'strict'];
const ENCRYPT_MODES = [...VERIFIED, '', 'false', 'optional', 'no', '0', 'disable'];

export const mssql = defineSource({
  type: 'mssql',
  summary: 'Microsoft SQL Server or Azure SQL.',
  testedOn: "No real server: Microsoft's tedious driver against a scripted stand-in that speaks TDS.",
  readOnlyBy:
    'SQL Server has no read-only transaction, so a conservative guard, and a transaction that is always rolled back.',
  provides: [MSSQL, SQL],
  config: {
    host: text(),
    port: v.optional(port(), 1433),
    database: text(),
    user: text(),
    password: secret(),
    encrypt: described(
      v.optional(v.string(), ''),
      'true or strict require TLS and check the certificate; disable turns TLS off. Otherwise TLS is used unchecked.',
    ),
    certificate: described(v.optional(text()), 'A file of trusted certificates, for encrypt: true.'),
    ssh: sshField,
    ...driverFields,
  },
  check({ encrypt }, report) {
    if (!ENCRYPT_MODES.includes(encrypt.toLowerCase()))
      report.error('must be true, strict, false or disable', 'encrypt');
  },
  dsn: {
    schemes: ['mssql', 'sqlserver'],
    toConfig(dsn) {
      const { host = 'localhost', port, user, password, path: database = 'master', query } = parseDsn(dsn);
      return { host, port, user, password, database, ...query };
    },
  },
  async open(config, context) {
    const [{ openMssql }, { throughTunnel }] = await Promise.all([
      import('./database.js'),
      import('./connection.js'),
    ]);
    const { host, port, certificate } = config;
    const { tunnel, directory, userAgent } = context;
    const mode = config.encrypt.toLowerCase();
    const endpoint = {
      host,
      port,
      tls:
        mode === 'disable'
          ? 'off'
          : mode === 'strict'
            ? mode
            : VERIFIED.includes(mode)
              ? 'verified'
              : 'unchecked',
      ca: certificate && (await readFile(resolve(directory, certificate), 'utf8')),
      dial: tunnel && throughTunnel(tunnel),
    } as const;
    return openMssql(endpoint, config, userAgent);
  },
});
