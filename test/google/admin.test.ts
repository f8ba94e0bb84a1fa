import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { failure, inTurn, toolsOfTypes, useGoogle } from '../support/google.js';
import { parameter } from '../support/sluice.js';

const SQL = '/v1/projects/acme/instances';
const ALLOY = '/v1/projects/acme/locations/us-east1/clusters';
const INSIGHTS = '/v1beta/projects/acme/locations/us-east1';
const main = { instance: 'main' };
const cluster = { location: 'us-east1', cluster: 'c' };
const insight = { parent: 'projects/acme/locations/us-east1', full_resource_name: '//x' };
const created = { name: 'new', rootPassword: 'root-pass-word' };

/** The type, its arguments, Google's method, the path, and part of the body. */
const READS = [
  ['cloud-sql-get-instance', { instanceId: 'main' }, 'SqlInstancesService.Get', `${SQL}/main`],
  ['alloydb-get-cluster', cluster, 'GetCluster', `${ALLOY}/c`],
  ['alloydb-get-instance', { ...cluster, ...main }, 'GetInstance', `${ALLOY}/c/instances/main`],
  ['alloydb-get-user', { ...cluster, user: 'a@b' }, 'GetUser', `${ALLOY}/c/users/a%40b`],
  [
    'cloud-monitoring-query-prometheus',
    { projectId: 'acme', query: 'up' },
    'QueryInstant',
    '/v1/projects/acme/location/global/prometheus/api/v1/query',
    { query: 'up' },
  ],
  [
    'databaseinsights-get-advanced-aggregated-query-stats',
    { ...insight, page_size: 5 },
    'Fetch',
    `${INSIGHTS}/queryStats:fetch`,
    { pageSize: 5, fullResourceName: '//x' },
  ],
  [
    'databaseinsights-get-advanced-aggregated-wait-event-stats',
    insight,
    'Fetch',
    `${INSIGHTS}/waitEventStats:fetch`,
  ],
  [
    'databaseinsights-get-advanced-time-series-query-stats',
    insight,
    'Fetch',
    `${INSIGHTS}/queryTimeSeries:fetch`,
  ],
  [
    'databaseinsights-get-advanced-time-series-wait-event-stats',
    insight,
    'Fetch',
    `${INSIGHTS}/waitEventTimeSeries:fetch`,
  ],
  [
    'databaseinsights-get-index-recommendations',
    { ...insight, database_query_ids: [{ database: 'd', query_ids: [9007199254740993n] }] },
    'Fetch',
    `${INSIGHTS}/indexRecommendations:batchQuery`,
    { databaseQueryIds: [{ queryIds: ['9007199254740993'] }] },
  ],
];
const WRITES = [
  [
    'cloud-sql-postgres-create-instance',
    created,
    'SqlInstancesService.Insert',
    SQL,
    { databaseVersion: 'POSTGRES_17', settings: { availabilityType: 'ZONAL' } },
  ],
  [
    'cloud-sql-mysql-create-instance',
    { ...created, editionPreset: 'Production' },
    'SqlInstancesService.Insert',
    SQL,
    { settings: { availabilityType: 'REGIONAL' } },
  ],
  [
    'cloud-sql-mssql-create-instance',
    created,
    'SqlInstancesService.Insert',
    SQL,
    { settings: { edition: 'ENTERPRISE' } },
  ],
  [
    'cloud-sql-create-database',
    { ...main, name: 'd' },
    'SqlDatabasesService.Insert',
    `${SQL}/main/databases`,
    { name: 'd' },
  ],
  [
    'cloud-sql-create-users',
    { ...main, name: 'a@b.c', iamUser: true },
    'SqlUsersService.Insert',
    `${SQL}/main/users`,
    { type: 'CLOUD_IAM_USER' },
  ],
  [
    'cloud-sql-clone-instance',
    { sourceInstanceName: 'main', destinationInstanceName: 'copy', pointInTime: '2024-02-29T13:05:00Z' },
    'Clone',
    `${SQL}/main/clone`,
    { cloneContext: { destinationInstanceName: 'copy' } },
  ],
  [
    'cloud-sql-create-backup',
    { ...main, backup_description: 'x' },
    'SqlBackupRunsService.Insert',
    `${SQL}/main/backupRuns`,
    { description: 'x' },
  ],
  [
    'cloud-sql-restore-backup',
    { target_instance: 'main', backup_id: '12', source_project: 'p', source_instance: 'i' },
    'RestoreBackup',
    `${SQL}/main/restoreBackup`,
    { restoreBackupContext: { backupRunId: '12' } },
  ],
  [
    'cloud-sql-restore-backup',
    { target_instance: 'main', backup_id: 'projects/p/backups/u' },
    'RestoreBackup',
    `${SQL}/main/restoreBackup`,
    { backup: 'projects/p/backups/u' },
  ],
  [
    'cloud-sql-admin-execute-many',
    { instanceId: 'main', database: 'd', sql: 'SELECT 1' },
    'ExecuteSql',
    `${SQL}/main/executeSql`,
    { sqlStatement: 'SELECT 1' },
  ],
  [
    'alloydb-create-cluster',
    { ...cluster, password: 'root-pass-word' },
    'CreateCluster',
    ALLOY,
    { networkConfig: { network: 'projects/acme/global/networks/default' } },
  ],
  [
    'alloydb-create-instance',
    { ...cluster, ...main, instanceType: 'READ_POOL' },
    'CreateInstance',
    `${ALLOY}/c/instances`,
    { readPoolConfig: { nodeCount: 1 } },
  ],
  [
    'alloydb-create-user',
    { ...cluster, user: 'u', userType: 'ALLOYDB_BUILT_IN', password: 'root-pass-word' },
    'CreateUser',
    `${ALLOY}/c/users`,
    { password: 'root-pass-word' },
  ],
];
const LISTS = [
  ['cloud-sql-list-instances', {}, 'SqlInstancesService.List', 'items'],
  ['alloydb-list-clusters', {}, 'ListClusters', 'clusters'],
  ['alloydb-list-instances', {}, 'ListInstances', 'instances'],
  ['alloydb-list-users', cluster, 'ListUsers', 'users'],
];

const google = useGoogle();
let app;
let cautious;

beforeAll(async () => {
  const sourceOf = (type) => /^(alloydb|cloud-monitoring|databaseinsights)/.exec(type)?.[1] ?? 'sql';
  const types = [...READS, ...WRITES, ...LISTS].map(([type]) => type);
  const config = {
    sources: {
      sql: { kind: 'cloud-sql-admin', defaultProject: 'acme', ...google.fields },
      alloydb: { kind: 'alloydb-admin', defaultProject: 'acme', ...google.fields },
      'cloud-monitoring': { kind: 'cloud-monitoring', ...google.fields },
      databaseinsights: { kind: 'databaseinsights', ...google.fields },
    },
    tools: {
      ...Object.fromEntries(types.map((kind) => [kind, { kind, source: sourceOf(kind) }])),
      ...toolsOfTypes('sql', [
        'cloud-sql-list-databases',
        'postgres-upgrade-precheck',
        'cloud-sql-connect-gce',
      ]),
      ...toolsOfTypes('sql', ['cloud-sql-wait-for-operation'], { delay: '1ms', maxRetries: 3 }),
      ...toolsOfTypes('alloydb', ['alloydb-wait-for-operation'], { delay: '1ms' }),
      ...toolsOfTypes('sql', ['cloud-sql-admin-sql-many'], {
        description: 'Fixed.',
        statement: "SELECT '{{.word}}'",
        templateParameters: [parameter('word')],
      }),
    },
  };
  [app, cautious] = await Promise.all([
    google.serve(config, { args: ['--write-mode', 'allowed'] }),
    google.serve(config),
  ]);
});

test.for(READS)('%s reads, and tries again when throttled', async ([type, args, method, path, body]) => {
  google.answer({ [method]: inTurn(failure(429, 'Busy'), { name: 'found' }, failure(403, 'No permission')) });
  expect(await cautious.call(type, args)).toEqual([{ name: 'found' }]);
  expect(google.requests[1]).toMatchObject({ path, ...(body && { body }) });
  await expect(cautious.call(type, args)).rejects.toThrow('403: No permission');
});

test.for(WRITES)('%s follows the write mode, and is sent once', async ([type, args, method, path, body]) => {
  await expect(cautious.call(type, args)).rejects.toThrow('writes are blocked');
  google.answer({ [method]: inTurn({}, failure(503, 'Oops')) });
  expect(await app.call(type, args)).toEqual([{}]);
  await expect(app.call(type, args)).rejects.toThrow('may or may not');
  expect(google.requests).toMatchObject([{ path, body }, { path }]);
});

test('keeps passwords out of the audit log', () => {
  const files = readdirSync(app.auditDirectory, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const log = files.map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8')).join('');
  expect(log).toContain('alloydb-create-user');
  expect(log).not.toContain('root-pass-word');
});

test.for(LISTS)('%s reads every page', async ([type, args, method, key]) => {
  google.answer({
    [method]: inTurn({ [key]: [{ name: 'a' }], nextPageToken: 'b' }, { [key]: [{ name: 'b' }] }, {}),
  });
  expect(await cautious.call(type, args)).toEqual([{ name: 'a' }, { name: 'b' }]);
  expect(google.requests[1].query).toEqual({ pageToken: 'b' });
  expect(await cautious.call(type, args)).toEqual([]);
});

test('lists databases, and says which regions did not answer', async () => {
  google.answer({
    'SqlDatabasesService.List': { items: [{ name: 'd', charset: 'UTF8', etag: 'e' }] },
    ListClusters: { unreachable: ['us-east1'] },
  });
  expect(await cautious.call('cloud-sql-list-databases', main)).toEqual([{ name: 'd', charset: 'UTF8' }]);
  expect(await cautious.call('alloydb-list-clusters')).toEqual([{ unreachable: ['us-east1'] }]);
});

test.for([
  ['POSTGRES_17', 'robot@acme.iam'],
  ['MYSQL_8_4', 'robot@acme.iam.gserviceaccount.com'],
])("gives a service account's name as %s takes it", async ([databaseVersion, name]) => {
  google.answer({ 'SqlInstancesService.Get': { databaseVersion }, 'SqlUsersService.Insert': {} });
  await app.call('cloud-sql-create-users', {
    ...main,
    name: 'robot@acme.iam.gserviceaccount.com',
    iamUser: true,
  });
  expect(google.requests.at(-1).body).toEqual({ name, type: 'CLOUD_IAM_SERVICE_ACCOUNT' });
});

test('waits for operations', async () => {
  const running = { name: 'op', status: 'RUNNING' };
  const failed = { name: 'op', status: 'DONE', error: { errors: [{ message: 'No space' }] } };
  google.answer({
    'SqlOperationsService.Get': inTurn(running, { status: 'DONE' }, failed, running),
    GetOperation: inTurn({}, { done: true }),
  });
  const wait = () => cautious.call('cloud-sql-wait-for-operation', { operation: 'op' });
  expect(await wait()).toEqual([{ status: 'DONE' }]);
  await expect(wait()).rejects.toThrow('op failed: No space');
  await expect(wait()).rejects.toThrow('still running');
  expect(
    await cautious.call('alloydb-wait-for-operation', {
      location: 'us-east1',
      operation: 'projects/acme/locations/us-east1/operations/op',
    }),
  ).toEqual([{ done: true }]);
});

test('checks an upgrade', async () => {
  const preCheckResponse = [{ message: 'Drop an extension', messageType: 'ERROR' }];
  google.answer({
    PreCheckMajorVersionUpgrade: { name: 'op' },
    'SqlOperationsService.Get': { status: 'DONE', preCheckMajorVersionUpgradeContext: { preCheckResponse } },
  });
  expect(await cautious.call('postgres-upgrade-precheck', main)).toEqual([{ preCheckResponse }]);
});

test("quotes a template's value for the instance's engine, and reports its SQL errors", async () => {
  google.answer({
    'SqlInstancesService.Get': inTurn({ databaseVersion: 'MYSQL_8_4' }, { databaseVersion: 'POSTGRES_17' }),
    ExecuteSql: inTurn({}, { status: { code: 3, message: 'syntax error' } }),
  });
  const run = () => app.call('cloud-sql-admin-sql-many', { instanceId: 'main', database: 'd', word: "\\'" });
  await run();
  await expect(run()).rejects.toThrow('syntax error');
  expect(google.sent('ExecuteSql').map(({ body }) => body.sqlStatement)).toEqual([
    "SELECT '\\\\'''",
    "SELECT '\\'''",
  ]);
});

test('works out how a VM reaches an instance', async () => {
  const network = 'projects/acme/global/networks/default';
  const machine = { networkInterfaces: [{ network: `https://www.googleapis.com/compute/v1/${network}` }] };
  google.answer({
    'SqlInstancesService.Get': {
      ipAddresses: [{ type: 'PRIVATE', ipAddress: '10.0.0.3' }],
      settings: { ipConfiguration: { privateNetwork: network } },
    },
    'Instances.AggregatedList': { items: { 'zones/a': { instances: [machine] }, 'zones/b': {} } },
    'Instances.Get': {},
  });
  const args = { instance_connection_name: 'acme:us-east1:main', vm_name: 'web' };
  expect(await cautious.call('cloud-sql-connect-gce', args)).toMatchObject([
    { ipType: 'private', problems: [expect.stringContaining('scope')] },
  ]);
  expect(await cautious.call('cloud-sql-connect-gce', { ...args, vm_zone: 'b' })).toMatchObject([
    { steps: [] },
  ]);
});

test('lets no name choose another resource or host', async () => {
  await expect(app.call('cloud-sql-get-instance', { instanceId: '..' })).rejects.toThrow('not a valid name');
  await expect(app.call(READS[5][0], { ...insight, parent: 'projects/a/locations/a.b#' })).rejects.toThrow(
    'parent must be',
  );
  expect(google.requests).toEqual([]);
});
