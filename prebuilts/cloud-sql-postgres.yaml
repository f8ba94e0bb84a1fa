kind: source
name: cloudsql-pg-source
type: cloud-sql-postgres
project: ${CLOUD_SQL_POSTGRES_PROJECT}
region: ${CLOUD_SQL_POSTGRES_REGION}
instance: ${CLOUD_SQL_POSTGRES_INSTANCE}
database: ${CLOUD_SQL_POSTGRES_DATABASE}
user: ${CLOUD_SQL_POSTGRES_USER:}
password: ${CLOUD_SQL_POSTGRES_PASSWORD:}
ipType: ${CLOUD_SQL_POSTGRES_IP_TYPE:public}
readOnly: ${CLOUD_SQL_POSTGRES_READONLY:false}
---
kind: source
name: cloud-sql-admin-source
type: cloud-sql-admin
defaultProject: ${CLOUD_SQL_POSTGRES_PROJECT:}
readOnly: ${CLOUD_SQL_POSTGRES_READONLY:false}
---
kind: source
name: cloud-monitoring-source
type: cloud-monitoring
---
kind: tool
name: execute_sql
type: postgres-execute-sql
source: cloudsql-pg-source
---
kind: tool
name: list_tables
type: postgres-list-tables
source: cloudsql-pg-source
---
kind: tool
name: list_active_queries
type: postgres-list-active-queries
source: cloudsql-pg-source
---
kind: tool
name: list_available_extensions
type: postgres-list-available-extensions
source: cloudsql-pg-source
---
kind: tool
name: list_installed_extensions
type: postgres-list-installed-extensions
source: cloudsql-pg-source
---
kind: tool
name: long_running_transactions
type: postgres-long-running-transactions
source: cloudsql-pg-source
---
kind: tool
name: list_locks
type: postgres-list-locks
source: cloudsql-pg-source
---
kind: tool
name: replication_stats
type: postgres-replication-stats
source: cloudsql-pg-source
---
kind: tool
name: list_autovacuum_configurations
type: postgres-list-autovacuum-configurations
source: cloudsql-pg-source
---
kind: tool
name: list_memory_configurations
type: postgres-list-memory-configurations
source: cloudsql-pg-source
---
kind: tool
name: list_top_bloated_tables
type: postgres-list-top-bloated-tables
source: cloudsql-pg-source
---
kind: tool
name: list_replication_slots
type: postgres-list-replication-slots
source: cloudsql-pg-source
---
kind: tool
name: list_invalid_indexes
type: postgres-list-invalid-indexes
source: cloudsql-pg-source
---
kind: tool
name: get_query_plan
type: postgres-get-query-plan
source: cloudsql-pg-source
---
kind: tool
name: list_views
type: postgres-list-views
source: cloudsql-pg-source
---
kind: tool
name: list_schemas
type: postgres-list-schemas
source: cloudsql-pg-source
---
kind: tool
name: database_overview
type: postgres-database-overview
source: cloudsql-pg-source
---
kind: tool
name: list_triggers
type: postgres-list-triggers
source: cloudsql-pg-source
---
kind: tool
name: list_indexes
type: postgres-list-indexes
source: cloudsql-pg-source
---
kind: tool
name: list_sequences
type: postgres-list-sequences
source: cloudsql-pg-source
---
kind: tool
name: list_query_stats
type: postgres-list-query-stats
source: cloudsql-pg-source
---
kind: tool
name: get_column_cardinality
type: postgres-get-column-cardinality
source: cloudsql-pg-source
---
kind: tool
name: list_table_stats
type: postgres-list-table-stats
source: cloudsql-pg-source
---
kind: tool
name: list_publication_tables
type: postgres-list-publication-tables
source: cloudsql-pg-source
---
kind: tool
name: list_tablespaces
type: postgres-list-tablespaces
source: cloudsql-pg-source
---
kind: tool
name: list_pg_settings
type: postgres-list-pg-settings
source: cloudsql-pg-source
---
kind: tool
name: list_database_stats
type: postgres-list-database-stats
source: cloudsql-pg-source
---
kind: tool
name: list_roles
type: postgres-list-roles
source: cloudsql-pg-source
---
kind: tool
name: list_stored_procedure
type: postgres-list-stored-procedure
source: cloudsql-pg-source
---
kind: tool
name: list_databases
type: cloud-sql-list-databases
source: cloud-sql-admin-source
---
kind: tool
name: create_backup
type: cloud-sql-create-backup
source: cloud-sql-admin-source
---
kind: tool
name: postgres_upgrade_precheck
type: postgres-upgrade-precheck
source: cloud-sql-admin-source
---
kind: tool
name: create_instance
type: cloud-sql-postgres-create-instance
source: cloud-sql-admin-source
---
kind: tool
name: wait_for_operation
type: cloud-sql-wait-for-operation
source: cloud-sql-admin-source
multiplier: 4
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
  cloudsql.googleapis.com/database/postgresql/insights/, then aggregate/, perquery/ or pertag/, then
  execution_time, io_time, lock_time or row_count. For example:
  rate({"__name__"="cloudsql.googleapis.com/database/postgresql/insights/perquery/execution_time",
  "monitored_resource"="cloudsql_instance_database", "resource_id"="PROJECT:INSTANCE"}[5m])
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
name: define_spec
type: vector-assist-define-spec
source: cloudsql-pg-source
---
kind: tool
name: modify_spec
type: vector-assist-modify-spec
source: cloudsql-pg-source
---
kind: tool
name: apply_spec
type: vector-assist-apply-spec
source: cloudsql-pg-source
---
kind: tool
name: generate_query
type: vector-assist-generate-query
source: cloudsql-pg-source
---
kind: tool
name: delete_spec
type: vector-assist-delete-spec
source: cloudsql-pg-source
---
kind: tool
name: list_specs
type: vector-assist-list-specs
source: cloudsql-pg-source
---
kind: tool
name: get_spec
type: vector-assist-get-spec
source: cloudsql-pg-source
---
kind: tool
name: improve_query_recall
type: vector-assist-improve-query-recall
source: cloudsql-pg-source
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
  - clone_instance
---
kind: group
name: lifecycle
description: Back up, restore and copy instances.
tools:
  - create_backup
  - restore_backup
  - postgres_upgrade_precheck
  - wait_for_operation
  - database_overview
  - get_instance
  - list_instances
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
  - get_system_metrics
  - get_query_metrics
  - list_query_stats
  - get_query_plan
  - list_database_stats
  - list_active_queries
  - long_running_transactions
  - list_locks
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
  - list_pg_settings
---
kind: group
name: view-config
description: Read the settings and extensions of the server.
tools:
  - list_available_extensions
  - list_installed_extensions
  - list_memory_configurations
  - list_pg_settings
  - database_overview
  - get_instance
---
kind: group
name: replication
description: Check replicas, slots and publications.
tools:
  - replication_stats
  - list_replication_slots
  - list_publication_tables
  - list_roles
  - list_pg_settings
  - database_overview
---
kind: group
name: vectorassist
description: Set up and tune vector search.
tools:
  - execute_sql
  - define_spec
  - modify_spec
  - apply_spec
  - generate_query
  - improve_query_recall
  - list_specs
  - get_spec
  - delete_spec
