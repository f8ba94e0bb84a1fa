import { AgentError, ArgumentError, messageOf, ServerError, SluiceError } from '../../../core/errors.js';
import type { ToolType } from '../../../core/tool.js';
import type { Requester } from '../../../net/rest/api.js';
import { name, optional, preset } from '../../../net/rest/parameters.js';
import { path } from '../../../net/rest/paths.js';
import { documentOf } from '../../../net/rest/results.js';
import { restTools } from '../../../net/rest/tools.js';
import type { GoogleApi } from '../api.js';
import { postgresLogin } from '../database-login.js';
import { awaitOperation, type Operation, OperationFailed, pausesOf, waitTool } from '../operations.js';
import { ADMIN_TOOLS, project } from '../tools.js';
import { CLOUD_SQL_ADMIN } from './sources.js';

const tool = restTools(CLOUD_SQL_ADMIN, ADMIN_TOOLS);
const instance = name("The instance's ID.");
const STARTS = 'It returns an operation to wait for.';
const PRECHECK_PAUSES = pausesOf({ delay: 1000, maxDelay: 10_000, multiplier: 2, maxRetries: 28 });

export const instancePath = (project: unknown, instance: unknown): string =>
  path`/v1/projects/${project}/instances/${instance}`;
const operationPath = (project: unknown, operation: unknown): string =>
  path`/v1/projects/${project}/operations/${operation}`;

/** POSTGRES, MYSQL or SQLSERVER. */
export async function engineOf(api: GoogleApi, path: string, requester: Requester): Promise<string> {
  const { databaseVersion = '' } = await api.json<{ databaseVersion?: string }>({ path }, requester);
  return databaseVersion.replace(/_.*/, '');
}

function createInstance(
  engine: string,
  product: string,
  version: string,
  production: object,
  development: object,
): ToolType {
  const disk = { dataDiskType: 'PD_SSD' };
  // An instance with a standby needs backups and the log that follows them, which MySQL names otherwise.
  const backupConfiguration = {
    enabled: true,
    [engine === 'mysql' ? 'binaryLogEnabled' : 'pointInTimeRecoveryEnabled']: true,
  };
  const presets = new Map<string, object>([
    [
      'production',
      { availabilityType: 'REGIONAL', dataDiskSizeGb: '250', backupConfiguration, ...disk, ...production },
    ],
    ['development', { availabilityType: 'ZONAL', dataDiskSizeGb: '100', ...disk, ...development }],
  ]);
  return tool(`cloud-sql-${engine}-create-instance`, {
    description: `Create a Cloud SQL instance for ${product}, in us-central1. ${STARTS}`,
    writes: true,
    mayBeEmpty: ['rootPassword'],
    parameters: {
      project,
      name: name("The new instance's ID."),
      databaseVersion: preset(version, "The engine's version."),
      rootPassword: { ...name("The administrator's password."), sensitive: true },
      editionPreset: preset(
        'Development',
        'Development (one zone, 100 GB) or Production (two zones, 250 GB, more cores, backups).',
      ),
    },
    request({ project, name, databaseVersion, rootPassword, editionPreset }) {
      const settings = presets.get(editionPreset.toLowerCase());
      if (!settings) throw new ArgumentError('editionPreset must be Development or Production');
      return {
        path: path`/v1/projects/${project}/instances`,
        body: { project, name, databaseVersion, rootPassword, settings },
      };
    },
  });
}

const LARGE = { edition: 'ENTERPRISE_PLUS', tier: 'db-perf-optimized-N-8' };
const SMALL = { edition: 'ENTERPRISE_PLUS', tier: 'db-perf-optimized-N-2' };

export const cloudSqlTools = [
  createInstance('postgres', 'PostgreSQL', 'POSTGRES_17', LARGE, SMALL),
  createInstance('mysql', 'MySQL', 'MYSQL_8_4', LARGE, SMALL),
  createInstance(
    'mssql',
    'SQL Server',
    'SQLSERVER_2022_STANDARD',
    { edition: 'ENTERPRISE', tier: 'db-custom-4-26624' },
    { edition: 'ENTERPRISE', tier: 'db-custom-2-8192' },
  ),
  tool('cloud-sql-list-instances', {
    description: "List a project's Cloud SQL instances.",
    parameters: { project },
    request: (args) => ({ path: path`/v1/projects/${args.project}/instances` }),
    items: (page: { items?: { name: string; instanceType: string }[]; warnings?: unknown[] }) => [
      ...(page.items ?? []).map(({ name, instanceType }) => ({ name, instanceType })),
      ...(page.warnings ?? []).map((warning) => ({ warning })),
    ],
  }),
  tool('cloud-sql-get-instance', {
    description: "Get a Cloud SQL instance's settings, addresses and state.",
    parameters: { projectId: project, instanceId: instance },
    request: (args) => ({ path: instancePath(args.projectId, args.instanceId) }),
  }),
  tool('cloud-sql-list-databases', {
    description: "List a Cloud SQL instance's databases.",
    parameters: { project, instance },
    request: (args) => ({ path: `${instancePath(args.project, args.instance)}/databases` }),
    items: (page: { items?: { name: string; charset: string; collation: string }[] }) =>
      page.items?.map(({ name, charset, collation }) => ({ name, charset, collation })),
  }),
  tool('cloud-sql-create-database', {
    description: `Create a database in a Cloud SQL instance. ${STARTS}`,
    writes: true,
    parameters: { project, instance, name: name("The new database's name.") },
    request: ({ project, instance, name }) => ({
      path: `${instancePath(project, instance)}/databases`,
      body: { project, instance, name },
    }),
  }),
  tool('cloud-sql-create-users', {
    description: `Create a login in a Cloud SQL instance. ${STARTS}`,
    writes: true,
    parameters: {
      project,
      instance,
      name: name("The login's name. For an IAM user, the email address."),
      password: { ...optional('The password, unless it is an IAM user.'), sensitive: true },
      iamUser: { type: 'boolean', description: 'Whether the user signs in by IAM.' },
    },
    request({ project, instance, name, password, iamUser }) {
      if (!iamUser && !password) throw new ArgumentError('a user who is not an IAM user needs a password');
      const type = /(\.iam|@developer|@appspot|\.gserviceaccount\.com)$/i.test(name)
        ? 'CLOUD_IAM_SERVICE_ACCOUNT'
        : 'CLOUD_IAM_USER';
      return {
        path: `${instancePath(project, instance)}/users`,
        // MySQL requires a host for its own logins, and the other engines ignore it.
        body: iamUser ? { name: name.toLowerCase(), type } : { name, password, host: '%' },
      };
    },
    async answer(api, request, call, { project, instance, name, iamUser }) {
      // MySQL takes a service account's address whole.
      const isLong = iamUser && postgresLogin(name) !== name.toLowerCase();
      const shortens = isLong && (await engineOf(api, instancePath(project, instance), call)) === 'POSTGRES';
      const body = { ...request.body, ...(shortens && { name: postgresLogin(name) }) };
      return documentOf(await api.json({ ...request, body }, call), call);
    },
  }),
  tool('cloud-sql-clone-instance', {
    description: `Copy a Cloud SQL instance, as it is or as it was. That may restart it. ${STARTS}`,
    writes: true,
    parameters: {
      project,
      sourceInstanceName: name('The instance to copy.'),
      destinationInstanceName: name("The copy's ID."),
      pointInTime: optional('The moment to copy, such as 2024-02-29T13:05:00Z.'),
      preferredZone: optional("The copy's zone."),
      preferredSecondaryZone: optional("The zone of the copy's standby."),
    },
    request: (args) => ({
      path: `${instancePath(args.project, args.sourceInstanceName)}/clone`,
      body: {
        cloneContext: {
          destinationInstanceName: args.destinationInstanceName,
          pointInTime: args.pointInTime || undefined,
          preferredZone: args.preferredZone || undefined,
          preferredSecondaryZone: args.preferredSecondaryZone || undefined,
        },
      },
    }),
  }),
  tool('cloud-sql-create-backup', {
    description: `Back up a Cloud SQL instance. ${STARTS}`,
    writes: true,
    parameters: {
      project,
      instance,
      location: optional('Where to keep the backup.'),
      backup_description: optional('A note on the backup.'),
    },
    request: (args) => ({
      path: `${instancePath(args.project, args.instance)}/backupRuns`,
      body: { location: args.location, description: args.backup_description },
    }),
  }),
  tool('cloud-sql-restore-backup', {
    description: `Replace all the data of a Cloud SQL instance with a backup. ${STARTS}`,
    writes: true,
    parameters: {
      target_project: project,
      target_instance: name('The instance to overwrite.'),
      backup_id: name('The number of a backup run, or the full name of a backup.'),
      source_project: optional('The project of the backup run, where backup_id is a number.'),
      source_instance: optional('The instance of the backup run, where backup_id is a number.'),
    },
    request({ backup_id: id, source_project: project, source_instance: instanceId, ...args }) {
      const isRun = /^\d+$/.test(id);
      if (isRun && !(project && instanceId))
        throw new ArgumentError('the number of a backup run needs source_project and source_instance');
      const named = id.includes('/backupVaults/') ? { backupdrBackup: id } : { backup: id };
      return {
        path: `${instancePath(args.target_project, args.target_instance)}/restoreBackup`,
        body: isRun ? { restoreBackupContext: { backupRunId: id, project, instanceId } } : named,
      };
    },
  }),
  tool('postgres-upgrade-precheck', {
    description:
      'Check what would stop a Cloud SQL instance from moving to a newer PostgreSQL. Nothing is upgraded.',
    parameters: {
      project,
      instance,
      targetDatabaseVersion: preset('POSTGRES_18', 'The version to check for.'),
    },
    request: ({ project, instance, targetDatabaseVersion }) => ({
      path: `${instancePath(project, instance)}/preCheckMajorVersionUpgrade`,
      body: { preCheckMajorVersionUpgradeContext: { targetDatabaseVersion } },
    }),
    async answer(api, request, call, args) {
      // It starts an operation, and an instance takes one at a time.
      const { name } = await api.json<Operation>({ ...request, writes: true }, call);
      const done = await awaitOperation<
        Operation & {
          apiWarning?: unknown;
          preCheckMajorVersionUpgradeContext?: { preCheckResponse?: unknown[] };
        }
      >(api, operationPath(args.project, name), PRECHECK_PAUSES, call).catch((cause: unknown) => {
        if (cause instanceof OperationFailed) throw cause;
        const advice = `${messageOf(cause)}\nThe check may still be running. Wait for the operation ${name}.`;
        throw new (cause instanceof ServerError ? ServerError : AgentError)(advice, {
          cause,
          ...(cause instanceof SluiceError && { code: cause.code }),
        });
      });
      return documentOf(
        {
          preCheckResponse: done.preCheckMajorVersionUpgradeContext?.preCheckResponse ?? [],
          apiWarning: done.apiWarning,
        },
        call,
      );
    },
  }),
  waitTool(
    'cloud-sql-wait-for-operation',
    CLOUD_SQL_ADMIN,
    { project, operation: name("The operation's name.") },
    (args) => operationPath(args.project, args.operation),
  ),
];
