import { describe, expect, test } from 'vitest';
import { configOf, startSluice } from '../support/sluice.js';

// The only tests that reach Google. They change nothing, and run only where a project is named.

const { SLUICE_GOOGLE_PROJECT: project, ...env } = process.env;
const partsOf = (variable, ...names) =>
  env[variable] && Object.fromEntries(env[variable].split('/').map((part, index) => [names[index], part]));
const spanner = partsOf('SLUICE_GOOGLE_SPANNER', 'instance', 'database', 'dialect');
const firestore = partsOf('SLUICE_GOOGLE_FIRESTORE', 'database');
const DATABASES = [
  ['cloud-sql-postgres', 'postgres', partsOf('SLUICE_GOOGLE_POSTGRES', 'region', 'instance', 'database')],
  ['cloud-sql-mysql', 'mysql', partsOf('SLUICE_GOOGLE_MYSQL', 'region', 'instance', 'database')],
  [
    'alloydb-postgres',
    'postgres',
    partsOf('SLUICE_GOOGLE_ALLOYDB', 'region', 'cluster', 'instance', 'database'),
  ],
  ['spanner', 'spanner', spanner],
];

async function callOnce(source, kind, args = {}) {
  await using app = await startSluice(configOf(source, { tool: { kind } }));
  return await app.texts('tool', args);
}

describe.skipIf(!project)('Google Cloud', { timeout: 300_000 }, () => {
  const bigquery = { kind: 'bigquery', project, maximumBytesBilled: 100_000_000 };
  const query = (sql, rest) => callOnce({ ...bigquery, ...rest }, 'bigquery-execute-sql', { sql });

  test('BigQuery returns exact values', async () => {
    const sql =
      "SELECT 9223372036854775807 a, NUMERIC '0.123456789' b, TIMESTAMP '1969-12-31 23:59:59.999999' c, [STRUCT(true AS e)] d";
    expect(await query(sql)).toEqual([
      '{"a":9223372036854775807,"b":0.123456789,"c":"1969-12-31T23:59:59.999999Z","d":[{"e":true}]}',
    ]);
  });

  test('BigQuery keeps to the write mode and to allowedDatasets', async () => {
    await expect(query('SELECT 1; SELECT 2')).rejects.toThrow('writes are blocked');
    const sql = 'SELECT word FROM `bigquery-public-data.samples.shakespeare` LIMIT 1';
    await expect(query(sql, { allowedDatasets: ['none'] })).rejects.toThrow('is not allowed');
    expect(await query(sql, { allowedDatasets: ['bigquery-public-data.samples'] })).toHaveLength(1);
  });

  test('BigQuery keeps temporary tables where protected', async () => {
    await using app = await startSluice(
      configOf({ ...bigquery, writeMode: 'protected' }, { sql: { kind: 'bigquery-execute-sql' } }),
    );
    await app.call('sql', { sql: 'CREATE TEMP TABLE t AS SELECT 1 AS n' });
    expect(await app.call('sql', { sql: 'SELECT n FROM t' })).toEqual([{ n: 1 }]);
  });

  test('BigQuery describes a table', async () => {
    const source = { ...bigquery, allowedDatasets: ['bigquery-public-data.samples'] };
    expect((await callOnce(source, 'sql-describe-table', { table: 'shakespeare' })).join()).toContain(
      'word_count INT64',
    );
  });

  for (const [kind, engine, place] of DATABASES) {
    test.skipIf(!place)(`${kind} answers, and lists its tables`, async () => {
      expect(
        await callOnce({ kind, project, ...place }, `${engine}-execute-sql`, { sql: 'SELECT 1 AS n' }),
      ).toEqual(['{"n":1}']);
      expect(await callOnce({ kind, project, ...place }, `${engine}-list-tables`)).toBeInstanceOf(Array);
    });
  }

  test.skipIf(!firestore)('Firestore finds no such document', async () => {
    const args = { documentPaths: ['sluice-test/none'] };
    expect(
      await callOnce({ kind: 'firestore', project, ...firestore }, 'firestore-get-documents', args),
    ).toEqual(['{"path":"sluice-test/none","exists":false}']);
  });

  test.for([
    ['cloud-sql-admin', 'cloud-sql-list-instances', { project }],
    ['alloydb-admin', 'alloydb-list-clusters', { project }],
    ['cloud-monitoring', 'cloud-monitoring-query-prometheus', { projectId: project, query: 'vector(1)' }],
  ])('%s answers', async ([kind, tool, args]) => {
    expect(await callOnce({ kind }, tool, args)).toBeInstanceOf(Array);
  });
});
