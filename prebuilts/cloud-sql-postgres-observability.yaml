kind: source
name: cloud-monitoring-source
type: cloud-monitoring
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
kind: toolset
name: cloud_sql_postgres_cloud_monitoring_tools
tools:
  - get_system_metrics
  - get_query_metrics
