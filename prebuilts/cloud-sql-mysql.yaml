kind: source
name: cloud-sql-mysql-source
type: cloud-sql-mysql
project: ${CLOUD_SQL_MYSQL_PROJECT}
region: ${CLOUD_SQL_MYSQL_REGION}
instance: ${CLOUD_SQL_MYSQL_INSTANCE}
database: ${CLOUD_SQL_MYSQL_DATABASE}
user: ${CLOUD_SQL_MYSQL_USER:}
password: ${CLOUD_SQL_MYSQL_PASSWORD:}
ipType: ${CLOUD_SQL_MYSQL_IP_TYPE:PUBLIC}
readOnly: ${CLOUD_SQL_MYSQL_READONLY:false}
---
kind: source
name: cloud-sql-admin-source
type: cloud-sql-admin
defaultProject: ${CLOUD_SQL_MYSQL_PROJECT:}
readOnly: ${CLOUD_SQL_MYSQL_READONLY:false}
---
kind: source
name: cloud-monitoring-source
type: cloud-monitoring
---
kind: tool
name: execute_sql
type: mysql-execute-sql
source: cloud-sql-mysql-source
description: Run a MySQL statement and return its rows.
---
kind: tool
name: list_active_queries
type: mysql-list-active-queries
source: cloud-sql-mysql-source
---
kind: tool
name: get_query_plan
type: mysql-get-query-plan
source: cloud-sql-mysql-source
---
kind: tool
name: list_tables
type: mysql-list-tables
source: cloud-sql-mysql-source
---
kind: tool
name: list_table_stats
type: mysql-list-table-stats
source: cloud-sql-mysql-source
---
kind: tool
name: list_tables_missing_unique_indexes
type: mysql-list-tables-missing-unique-indexes
source: cloud-sql-mysql-source
---
kind: tool
name: list_table_fragmentation
type: mysql-list-table-fragmentation
source: cloud-sql-mysql-source
---
kind: tool
name: list_all_locks
type: mysql-list-all-locks
source: cloud-sql-mysql-source
---
kind: tool
name: show_query_stats
type: mysql-show-query-stats
source: cloud-sql-mysql-source
---
kind: tool
name: create_backup
type: cloud-sql-create-backup
source: cloud-sql-admin-source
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
name: list_instances
type: cloud-sql-list-instances
source: cloud-sql-admin-source
---
kind: tool
name: create_instance
type: cloud-sql-mysql-create-instance
source: cloud-sql-admin-source
---
kind: tool
name: create_database
type: cloud-sql-create-database
source: cloud-sql-admin-source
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
name: create_user
type: cloud-sql-create-users
source: cloud-sql-admin-source
---
kind: tool
name: get_query_metrics
type: cloud-monitoring-query-prometheus
source: cloud-monitoring-source
description: >-
  Run PromQL on Cloud Monitoring for the cost of Cloud SQL queries. Metrics start with
  dbinsights.googleapis.com/, then aggregate/, perquery/ or pertag/, then execution_time, io_time, lock_time
  or row_count. For example: rate({"__name__"="dbinsights.googleapis.com/perquery/execution_time",
  "monitored_resource"="cloudsql_instance_database", "resource_id"="PROJECT:INSTANCE"}[5m])
---
kind: tool
name: wait_for_operation
type: cloud-sql-wait-for-operation
source: cloud-sql-admin-source
multiplier: 4
---
kind: tool
name: get_instance
type: cloud-sql-get-instance
source: cloud-sql-admin-source
---
kind: tool
name: list_databases
type: cloud-sql-list-databases
source: cloud-sql-admin-source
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
  - get_query_plan
  - list_active_queries
---
kind: group
name: monitor
description: Watch load, slow queries and locks.
tools:
  - get_query_plan
  - list_active_queries
  - list_all_locks
  - get_query_metrics
  - get_system_metrics
  - list_table_fragmentation
  - list_table_stats
  - list_tables_missing_unique_indexes
  - show_query_stats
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
