kind: source
name: spanner-source
type: spanner
project: ${SPANNER_PROJECT}
instance: ${SPANNER_INSTANCE}
database: ${SPANNER_DATABASE}
dialect: ${SPANNER_DIALECT:googlesql}
---
kind: tool
name: execute_sql
type: spanner-execute-sql
source: spanner-source
---
kind: tool
name: execute_sql_readonly
type: spanner-execute-sql
source: spanner-source
description: Run one query on Spanner in a read-only transaction and return its rows.
readOnly: true
---
kind: tool
name: list_tables
type: spanner-list-tables
source: spanner-source
---
kind: tool
name: list_graphs
type: spanner-list-graphs
source: spanner-source
---
kind: tool
name: search_catalog
type: spanner-search-catalog
source: spanner-source
---
kind: toolset
name: data_with_discovery
tools:
  - execute_sql
  - execute_sql_readonly
  - list_tables
  - list_graphs
  - search_catalog
---
kind: group
name: data
description: Query the database and list what it holds.
tools:
  - execute_sql
  - execute_sql_readonly
  - list_tables
  - list_graphs
