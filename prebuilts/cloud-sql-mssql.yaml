kind: source
name: cloudsql-mssql-source
type: cloud-sql-mssql
project: ${CLOUD_SQL_MSSQL_PROJECT}
region: ${CLOUD_SQL_MSSQL_REGION}
instance: ${CLOUD_SQL_MSSQL_INSTANCE}
database: ${CLOUD_SQL_MSSQL_DATABASE}
user: ${CLOUD_SQL_MSSQL_USER}
password: ${CLOUD_SQL_MSSQL_PASSWORD}
ipType: ${CLOUD_SQL_MSSQL_IP_TYPE:public}
---
kind: source
name: cloud-sql-admin-source
type: cloud-sql-admin
defaultProject: ${CLOUD_SQL_MSSQL_PROJECT:}
---
kind: source
name: cloud-monitoring-source
type: cloud-monitoring
---
kind: tool
name: execute_sql
type: mssql-execute-sql
source: cloudsql-mssql-source
description: Run T-SQL on SQL Server and return its rows.
---
kind: tool
name: list_tables
type: mssql-list-tables
source: cloudsql-mssql-source
description: List the tables, by name alone or with their columns, constraints, indexes and triggers.
---
kind: tool
name: get_system_metrics
type: cloud-monitoring-query-prometheus
source: cloud-monitoring-source
description: >-
  Run PromQL on Cloud Monitoring for the load of Cloud SQL. Metrics start with
  cloudsql.googleapis.com/database/, such as cpu/utilization, memory/utilization, disk/bytes_used and
  disk/read_ops_count. For example:
  avg_over_time({"__name__"="cloudsql.googleapis.com/database/cpu/utilization",
  "monitored_resource"="cloudsql_database", "database_id"="PROJECT:INSTANCE"}[5m])
---
kind: tool
name: restore_backup
type: cloud-sql-restore-backup
source: cloud-sql-admin-source
---
kind: tool
name: clone_instance
type: cloud-sql-clone-instance
source: cloud-sql-admin-source
---
kind: tool
name: get_instance
type: cloud-sql-get-instance
source: cloud-sql-admin-source
---
kind: tool
name: list_instances
type: cloud-sql-list-instances
source: cloud-sql-admin-source
---
kind: tool
name: create_database
type: cloud-sql-create-database
source: cloud-sql-admin-source
---
kind: tool
name: list_databases
type: cloud-sql-list-databases
source: cloud-sql-admin-source
---
kind: tool
name: create_user
type: cloud-sql-create-users
source: cloud-sql-admin-source
---
kind: tool
name: create_backup
type: cloud-sql-create-backup
source: cloud-sql-admin-source
---
kind: tool
name: create_instance
type: cloud-sql-mssql-create-instance
source: cloud-sql-admin-source
---
kind: tool
name: wait_for_operation
type: cloud-sql-wait-for-operation
source: cloud-sql-admin-source
multiplier: 4
---
kind: group
name: admin
description: Create and inspect instances.
tools:
  - create_instance
  - get_instance
  - list_instances
  - create_database
  - list_databases
  - create_user
  - wait_for_operation
---
kind: group
name: data
description: Query the database and list what it holds.
tools:
  - execute_sql
  - list_tables
---
kind: group
name: monitor
description: Watch load, slow queries and locks.
tools:
  - get_system_metrics
---
kind: group
name: lifecycle
description: Back up, restore and copy instances.
tools:
  - create_backup
  - restore_backup
  - clone_instance
  - list_instances
  - get_instance
  - wait_for_operation
