kind: source
name: neo4j-source
type: neo4j
uri: ${NEO4J_URI}
database: ${NEO4J_DATABASE}
user: ${NEO4J_USERNAME}
password: ${NEO4J_PASSWORD}
---
kind: tool
name: execute_cypher
type: neo4j-execute-cypher
source: neo4j-source
description: Run a Cypher query and return its records.
---
kind: tool
name: get_schema
type: neo4j-schema
source: neo4j-source
description: Describe the graph's labels, relationship types, properties, constraints and indexes. Call it before writing a query.
---
kind: toolset
name: neo4j_database_tools
tools: [execute_cypher, get_schema]
