kind: source
name: falkordb-source
type: falkordb
host: ${FALKORDB_HOST}
port: ${FALKORDB_PORT:6379}
username: ${FALKORDB_USERNAME:}
password: ${FALKORDB_PASSWORD:}
graph: ${FALKORDB_GRAPH}
---
kind: tool
name: execute_cypher
type: falkordb-execute-cypher
source: falkordb-source
description: Run a Cypher query on the graph and return its records.
---
kind: tool
name: get_schema
type: falkordb-schema
source: falkordb-source
description: Describe the graph's labels, relationship types, properties, indexes and constraints. Call it before writing a query.
---
kind: tool
name: list_graphs
type: falkordb-list-graphs
source: falkordb-source
description: List the graphs on the server.
---
kind: toolset
name: falkordb_database_tools
tools: [execute_cypher, get_schema, list_graphs]
