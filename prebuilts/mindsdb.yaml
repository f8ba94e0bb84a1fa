kind: source
name: mindsdb
type: mindsdb
host: ${MINDSDB_HOST}
port: ${MINDSDB_PORT}
database: ${MINDSDB_DATABASE}
user: ${MINDSDB_USER}
password: ${MINDSDB_PASS}
---
kind: tool
name: execute_sql
type: mindsdb-execute-sql
source: mindsdb
description: Run a statement in MindsDB's SQL, over any of its connected databases and models, and return its rows.
---
kind: tool
name: parameterized_sql
type: mindsdb-sql
source: mindsdb
description: Return the rows of a table in which one column has a given value.
annotations:
  readOnlyHint: true
parameters:
  - name: value
    type: string
    description: The value to look for.
templateParameters:
  - name: table_name
    type: string
    description: The table, as database.table.
  - name: condition_column
    type: string
    description: The column that must hold the value.
  - name: limit
    type: integer
    description: The most rows to return.
statement: SELECT * FROM {{.table_name}} WHERE {{.condition_column}} = ? LIMIT {{.limit}}
---
kind: toolset
name: mindsdb-tools
tools: [execute_sql, parameterized_sql]
