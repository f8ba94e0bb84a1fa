# Fixed tools and a read-only SQL tool over Postgres, in the flat format.
kind: source
name: app
type: postgres
host: ${PGHOST:127.0.0.1}
port: ${PGPORT:5432}
database: ${PGDATABASE:postgres}
user: ${PGUSER:postgres}
password: ${PGPASSWORD:}
---
kind: tool
name: largest_tables
type: postgres-sql
source: app
description: The tables that take the most space, with their indexes.
annotations:
  readOnlyHint: true
parameters:
  - name: limit
    type: integer
    description: How many tables to return.
    default: 10
statement: |
  SELECT relid::regclass AS name, pg_total_relation_size(relid) AS bytes
  FROM pg_stat_user_tables
  ORDER BY bytes DESC
  LIMIT $1
---
kind: tool
name: count_rows
type: postgres-sql
source: app
description: Count the rows of one table.
annotations:
  readOnlyHint: true
templateParameters:
  - name: table
    type: string
    description: The table's name, with its schema if it needs one.
statement: SELECT count(*) AS rows FROM {{.table}}
---
kind: tool
name: execute_sql
type: postgres-execute-sql
source: app
description: Run a read-only SQL query.
