kind: source
name: alloydb-pg-source
type: alloydb-postgres
project: ${ALLOYDB_POSTGRES_PROJECT}
region: ${ALLOYDB_POSTGRES_REGION}
cluster: ${ALLOYDB_POSTGRES_CLUSTER}
instance: ${ALLOYDB_POSTGRES_INSTANCE}
database: ${ALLOYDB_POSTGRES_DATABASE}
user: ${ALLOYDB_POSTGRES_USER:}
password: ${ALLOYDB_POSTGRES_PASSWORD:}
ipType: ${ALLOYDB_POSTGRES_IP_TYPE:public}
readOnly: ${ALLOYDB_POSTGRES_READONLY:false}
---
kind: source
name: cloud-monitoring-source
type: cloud-monitoring
---
kind: source
name: alloydb-admin-source
type: alloydb-admin
defaultProject: ${ALLOYDB_POSTGRES_PROJECT:}
readOnly: ${ALLOYDB_POSTGRES_READONLY:false}
---
kind: tool
name: execute_sql
type: postgres-execute-sql
source: alloydb-pg-source
---
kind: tool
name: list_tables
type: postgres-list-tables
source: alloydb-pg-source
---
kind: tool
name: list_active_queries
type: postgres-list-active-queries
source: alloydb-pg-source
---
kind: tool
name: list_available_extensions
type: postgres-list-available-extensions
source: alloydb-pg-source
---
kind: tool
name: list_installed_extensions
type: postgres-list-installed-extensions
source: alloydb-pg-source
---
kind: tool
name: long_running_transactions
type: postgres-long-running-transactions
source: alloydb-pg-source
---
kind: tool
name: list_locks
type: postgres-list-locks
source: alloydb-pg-source
---
kind: tool
name: replication_stats
type: postgres-replication-stats
source: alloydb-pg-source
---
kind: tool
name: list_autovacuum_configurations
type: postgres-list-autovacuum-configurations
source: alloydb-pg-source
---
kind: tool
name: list_memory_configurations
type: postgres-list-memory-configurations
source: alloydb-pg-source
---
kind: tool
name: list_top_bloated_tables
type: postgres-list-top-bloated-tables
source: alloydb-pg-source
---
kind: tool
name: list_replication_slots
type: postgres-list-replication-slots
source: alloydb-pg-source
---
kind: tool
name: list_invalid_indexes
type: postgres-list-invalid-indexes
source: alloydb-pg-source
---
kind: tool
name: get_query_plan
type: postgres-get-query-plan
source: alloydb-pg-source
---
kind: tool
name: list_views
type: postgres-list-views
source: alloydb-pg-source
---
kind: tool
name: list_schemas
type: postgres-list-schemas
source: alloydb-pg-source
---
kind: tool
name: list_indexes
type: postgres-list-indexes
source: alloydb-pg-source
---
kind: tool
name: list_sequences
type: postgres-list-sequences
source: alloydb-pg-source
---
kind: tool
name: database_overview
type: postgres-database-overview
source: alloydb-pg-source
---
kind: tool
name: list_triggers
type: postgres-list-triggers
source: alloydb-pg-source
---
kind: tool
name: list_query_stats
type: postgres-list-query-stats
source: alloydb-pg-source
---
kind: tool
name: get_column_cardinality
type: postgres-get-column-cardinality
source: alloydb-pg-source
---
kind: tool
name: list_table_stats
type: postgres-list-table-stats
source: alloydb-pg-source
---
kind: tool
name: list_publication_tables
type: postgres-list-publication-tables
source: alloydb-pg-source
---
kind: tool
name: list_tablespaces
type: postgres-list-tablespaces
source: alloydb-pg-source
---
kind: tool
name: list_pg_settings
type: postgres-list-pg-settings
source: alloydb-pg-source
---
kind: tool
name: list_database_stats
type: postgres-list-database-stats
source: alloydb-pg-source
---
kind: tool
name: list_roles
type: postgres-list-roles
source: alloydb-pg-source
---
kind: tool
name: list_stored_procedure
type: postgres-list-stored-procedure
source: alloydb-pg-source
---
kind: tool
name: get_system_metrics
type: cloud-monitoring-query-prometheus
source: cloud-monitoring-source
description: >-
  Run PromQL on Cloud Monitoring for the load of AlloyDB. Metrics start with alloydb.googleapis.com/, such as
  instance/cpu/average_utilization, instance/memory/min_available_memory and
  instance/postgres/total_connections. For example:
  avg_over_time({"__name__"="alloydb.googleapis.com/instance/cpu/average_utilization",
  "monitored_resource"="alloydb.googleapis.com/Instance", "instance_id"="INSTANCE"}[5m])
---
kind: tool
name: list_clusters
type: alloydb-list-clusters
source: alloydb-admin-source
---
kind: tool
name: create_cluster
type: alloydb-create-cluster
source: alloydb-admin-source
---
kind: tool
name: list_users
type: alloydb-list-users
source: alloydb-admin-source
---
kind: tool
name: create_user
type: alloydb-create-user
source: alloydb-admin-source
---
kind: tool
name: get_user
type: alloydb-get-user
source: alloydb-admin-source
---
kind: tool
name: wait_for_operation
type: alloydb-wait-for-operation
source: alloydb-admin-source
delay: 1s
maxDelay: 4m
multiplier: 2
maxRetries: 10
---
kind: tool
name: get_query_metrics
type: cloud-monitoring-query-prometheus
source: cloud-monitoring-source
description: >-
  Run PromQL on Cloud Monitoring for the cost of AlloyDB queries. Metrics start with
  alloydb.googleapis.com/database/postgresql/insights/, then aggregate/, perquery/ or pertag/, then
  execution_time, io_time, lock_time or row_count. For example:
  rate({"__name__"="alloydb.googleapis.com/database/postgresql/insights/perquery/execution_time",
  "monitored_resource"="alloydb.googleapis.com/Database", "instance_id"="INSTANCE"}[5m])
---
kind: tool
name: get_instance
type: alloydb-get-instance
source: alloydb-admin-source
---
kind: tool
name: get_cluster
type: alloydb-get-cluster
source: alloydb-admin-source
---
kind: tool
name: create_instance
type: alloydb-create-instance
source: alloydb-admin-source
---
kind: tool
name: list_instances
type: alloydb-list-instances
source: alloydb-admin-source
---
kind: group
name: admin
description: Create and inspect instances.
tools:
  - create_cluster
  - get_cluster
  - list_clusters
  - create_instance
  - get_instance
  - list_instances
  - database_overview
  - wait_for_operation
---
kind: group
name: access-management
description: Create and review logins and roles.
tools:
  - create_user
  - list_users
  - get_user
  - list_roles
  - list_pg_settings
  - database_overview
---
kind: group
name: data
description: Query the database and list what it holds.
tools:
  - execute_sql
  - list_tables
  - list_views
  - list_schemas
  - list_triggers
  - list_indexes
  - list_sequences
  - list_stored_procedure
---
kind: group
name: monitor
description: Watch load, slow queries and locks.
tools:
  - list_active_queries
  - list_query_stats
  - get_query_plan
  - get_query_metrics
  - get_system_metrics
  - long_running_transactions
  - list_locks
  - list_database_stats
---
kind: group
name: health
description: Check tables, indexes, vacuum and storage.
tools:
  - list_top_bloated_tables
  - list_invalid_indexes
  - list_table_stats
  - get_column_cardinality
  - list_autovacuum_configurations
  - list_tablespaces
  - database_overview
  - get_instance
---
kind: group
name: optimize
description: Read the settings and extensions that bear on speed.
tools:
  - list_available_extensions
  - list_installed_extensions
  - list_memory_configurations
  - list_pg_settings
  - database_overview
  - get_cluster
---
kind: group
name: replication
description: Check replicas, slots and publications.
tools:
  - replication_stats
  - list_replication_slots
  - list_publication_tables
  - list_instances
  - get_instance
  - database_overview
