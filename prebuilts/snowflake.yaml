kind: source
name: snowflake-source
type: snowflake
account: ${SNOWFLAKE_ACCOUNT}
user: ${SNOWFLAKE_USER}
password: ${SNOWFLAKE_PASSWORD}
database: ${SNOWFLAKE_DATABASE}
schema: ${SNOWFLAKE_SCHEMA}
warehouse: ${SNOWFLAKE_WAREHOUSE}
role: ${SNOWFLAKE_ROLE}
---
kind: tool
name: execute_sql
type: snowflake-execute-sql
source: snowflake-source
description: Run a Snowflake statement and return its rows.
---
kind: tool
name: list_tables
type: snowflake-sql
source: snowflake-source
description: List the database's tables with their owners, comments, columns and constraints.
annotations:
  readOnlyHint: true
parameters:
  - name: table_names
    type: string
    description: Table names separated by commas. Empty means all.
    default: ""
statement: |
  WITH table_columns AS (
    SELECT table_schema, table_name,
      ARRAY_AGG(OBJECT_CONSTRUCT_KEEP_NULL(
        'column_name', column_name, 'data_type', data_type, 'ordinal_position', ordinal_position,
        'is_not_nullable', is_nullable = 'NO', 'column_default', column_default, 'column_comment', comment
      )) WITHIN GROUP (ORDER BY ordinal_position) AS items
    FROM information_schema.columns GROUP BY 1, 2
  ), table_keys AS (
    SELECT table_schema, table_name,
      ARRAY_AGG(OBJECT_CONSTRUCT('constraint_name', constraint_name, 'constraint_type', constraint_type)) AS items
    FROM information_schema.table_constraints GROUP BY 1, 2
  )
  SELECT t.table_schema AS schema_name, t.table_name AS object_name,
    OBJECT_CONSTRUCT_KEEP_NULL(
      'schema_name', t.table_schema, 'object_name', t.table_name, 'object_type', t.table_type,
      'owner', t.table_owner, 'comment', t.comment,
      'columns', COALESCE(c.items, ARRAY_CONSTRUCT()), 'constraints', COALESCE(k.items, ARRAY_CONSTRUCT())
    ) AS object_details
  FROM information_schema.tables t
  LEFT JOIN table_columns c ON c.table_schema = t.table_schema AND c.table_name = t.table_name
  LEFT JOIN table_keys k ON k.table_schema = t.table_schema AND k.table_name = t.table_name
  WHERE t.table_schema <> 'INFORMATION_SCHEMA' AND t.table_type = 'BASE TABLE'
    AND (TRIM(:1) = '' OR ARRAY_CONTAINS(
      UPPER(t.table_name)::VARIANT, SPLIT(REGEXP_REPLACE(UPPER(TRIM(:1)), ' *, *', ','), ',')))
  ORDER BY 1, 2
---
kind: toolset
name: snowflake_tools
tools: [execute_sql, list_tables]
