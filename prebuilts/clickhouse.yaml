kind: source
name: clickhouse-source
type: clickhouse
host: ${CLICKHOUSE_HOST}
port: ${CLICKHOUSE_PORT}
user: ${CLICKHOUSE_USER}
password: ${CLICKHOUSE_PASSWORD}
database: ${CLICKHOUSE_DATABASE}
protocol: ${CLICKHOUSE_PROTOCOL}
---
kind: tool
name: execute_sql
type: clickhouse-execute-sql
source: clickhouse-source
description: Run a ClickHouse statement and return its rows.
---
kind: tool
name: list_databases
type: clickhouse-list-databases
source: clickhouse-source
---
kind: tool
name: list_tables
type: clickhouse-list-tables
source: clickhouse-source
---
kind: toolset
name: clickhouse_database_tools
tools: [execute_sql, list_databases, list_tables]
