kind: source
name: oceanbase-source
type: oceanbase
host: ${OCEANBASE_HOST}
port: ${OCEANBASE_PORT}
database: ${OCEANBASE_DATABASE}
user: ${OCEANBASE_USER}
password: ${OCEANBASE_PASSWORD}
---
kind: tool
name: execute_sql
type: oceanbase-execute-sql
source: oceanbase-source
description: Run a statement in OceanBase's SQL and return its rows.
---
kind: tool
name: list_tables
type: oceanbase-sql
source: oceanbase-source
description: List the tables of the database, with a row for each column.
annotations:
  readOnlyHint: true
parameters:
  - name: table_names
    type: string
    description: Table names separated by commas. Empty means all.
    default: ""
statement: |
  SELECT c.table_schema AS schema_name, c.table_name AS object_name, c.column_name AS column_name,
    c.column_type AS data_type, c.is_nullable = 'NO' AS is_not_nullable, c.column_key AS column_key,
    c.column_default AS column_default, c.column_comment AS column_comment
  FROM information_schema.columns c, (SELECT CONCAT(',', REPLACE(?, ', ', ','), ',') AS list) wanted
  WHERE c.table_schema = DATABASE() AND (wanted.list = ',,' OR INSTR(wanted.list, CONCAT(',', c.table_name, ',')) > 0)
  ORDER BY c.table_name, c.ordinal_position
---
kind: toolset
name: oceanbase_database_tools
tools: [execute_sql, list_tables]
