import type { Call } from '../../../core/call.js';
import { AgentError, Refusal } from '../../../core/errors.js';
import { MAX_RESULT_BYTES } from '../../../core/limits.js';
import { type Rows, rowValues } from '../../../core/result.js';
import { rowsOf } from '../../stores/rows.js';
import { ownStatement } from '../statement.js';
import type { SpannerDatabase } from './database.js';
import columnsSql from './sql/columns.sql';
import constraintsSql from './sql/constraints.sql';
import graphsSql from './sql/graphs.sql';
import indexesSql from './sql/indexes.sql';
import tablesSql from './sql/tables.sql';

type Row = Record<string, unknown>;

/** The queries are the same in both dialects. */
async function catalogue(database: SpannerDatabase, sql: string, call: Call): Promise<Row[]> {
  const limits = {
    queryTimeout: call.limits.queryTimeout,
    maxRows: 2_000_000,
    maxResultBytes: MAX_RESULT_BYTES,
  };
  const rows = await database.query(ownStatement(sql), { ...call, access: 'read', shape: 'object', limits });
  if (rows.truncated) throw new Refusal('the catalogue is too large to read.');
  return rowValues(rows);
}

function grouped(rows: readonly Row[], keyOf: (row: Row) => unknown): Map<unknown, Row[]> {
  const groups = new Map<unknown, Row[]>();
  for (const row of rows) if (!groups.get(keyOf(row))?.push(row)) groups.set(keyOf(row), [row]);
  return groups;
}

function among(names: string): (schema: unknown, name: unknown) => boolean {
  const wanted = new Set(
    names
      .split(',')
      .map((name) => name.trim())
      .filter(Boolean),
  );
  return (schema, name) => wanted.size === 0 || wanted.has(`${name}`) || wanted.has(`${schema}.${name}`);
}

const tableKey = (row: Row): string => `${row.table_schema}.${row.table_name}`;
const valuesOf = (rows: readonly Row[], key: string): unknown[] => rows.flatMap((row) => row[key] ?? []);

export async function listTables(
  database: SpannerDatabase,
  names: string,
  detailed: boolean,
  call: Call,
): Promise<Rows> {
  const queries = detailed ? [tablesSql, columnsSql, constraintsSql, indexesSql] : [tablesSql];
  const [tables = [], ...parts] = await Promise.all(queries.map((sql) => catalogue(database, sql, call)));
  const [columns, constraints, indexes] = parts.map((rows) => grouped(rows, tableKey));

  function details(table: Row): Row {
    const each = (part: typeof columns, name: string): Row[][] => [
      ...grouped(part?.get(tableKey(table)) ?? [], (row) => row[name]).values(),
    ];
    return {
      schema_name: table.table_schema,
      object_name: table.table_name,
      object_type: table.table_type,
      interleaved_in: table.parent_table_name,
      columns: (columns?.get(tableKey(table)) ?? []).map((column) => ({
        column_name: column.column_name,
        data_type: column.spanner_type,
        ordinal_position: column.ordinal_position,
        is_not_nullable: column.is_nullable === 'NO',
        column_default: column.column_default,
      })),
      constraints: each(constraints, 'constraint_name').map((rows) => ({
        constraint_name: rows[0]?.constraint_name,
        constraint_type: rows[0]?.constraint_type,
        constraint_definition: rows[0]?.check_clause,
        constraint_columns: valuesOf(rows, 'column_name'),
        foreign_key_referenced_table: rows[0]?.referenced_table,
        foreign_key_referenced_columns: valuesOf(rows, 'referenced_column'),
      })),
      indexes: each(indexes, 'index_name').map((rows) => ({
        index_name: rows[0]?.index_name,
        index_type: rows[0]?.index_type,
        is_unique: rows[0]?.is_unique === true || rows[0]?.is_unique === 'YES',
        index_key_columns: valuesOf(
          rows.filter((row) => row.ordinal_position !== null),
          'column_name',
        ),
        storing_columns: valuesOf(
          rows.filter((row) => row.ordinal_position === null),
          'column_name',
        ),
      })),
    };
  }

  const isWanted = among(names);
  const listed = tables
    .filter((table) => isWanted(table.table_schema, table.table_name))
    .map((table) => ({
      schema_name: table.table_schema,
      object_name: table.table_name,
      object_details: detailed ? details(table) : { name: table.table_name },
    }));
  return rowsOf(listed, call);
}

export async function listGraphs(
  database: SpannerDatabase,
  names: string,
  detailed: boolean,
  call: Call,
): Promise<Rows> {
  if (database.config.dialect !== 'googlesql') throw new AgentError('only a GoogleSQL database has graphs.');
  const isWanted = among(names);
  const listed = (await catalogue(database, graphsSql, call))
    .filter((graph) => isWanted(graph.property_graph_schema, graph.property_graph_name))
    .map((graph) => ({
      schema_name: graph.property_graph_schema,
      object_name: graph.property_graph_name,
      object_details: detailed ? graph.property_graph_metadata_json : { name: graph.property_graph_name },
    }));
  return rowsOf(listed, call);
}
