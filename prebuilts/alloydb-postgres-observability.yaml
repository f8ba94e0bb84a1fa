kind: source
name: cloud-monitoring-source
type: cloud-monitoring
---
kind: source
name: database-insights-source
type: databaseinsights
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
name: get_advanced_aggregated_query_stats
type: databaseinsights-get-advanced-aggregated-query-stats
source: database-insights-source
---
kind: tool
name: get_advanced_aggregated_wait_event_stats
type: databaseinsights-get-advanced-aggregated-wait-event-stats
source: database-insights-source
---
kind: tool
name: get_advanced_time_series_query_stats
type: databaseinsights-get-advanced-time-series-query-stats
source: database-insights-source
---
kind: tool
name: get_advanced_time_series_wait_event_stats
type: databaseinsights-get-advanced-time-series-wait-event-stats
source: database-insights-source
---
kind: tool
name: get_index_recommendations
type: databaseinsights-get-index-recommendations
source: database-insights-source
---
kind: toolset
name: alloydb_postgres_cloud_monitoring_tools
tools:
  - get_system_metrics
  - get_query_metrics
---
kind: toolset
name: alloydb_postgres_database_insights_tools
tools:
  - get_advanced_aggregated_query_stats
  - get_advanced_aggregated_wait_event_stats
  - get_advanced_time_series_query_stats
  - get_advanced_time_series_wait_event_stats
  - get_index_recommendations
---
kind: toolset
name: alloydb_postgres_observability_tools
tools:
  - get_system_metrics
  - get_query_metrics
  - get_advanced_aggregated_query_stats
  - get_advanced_aggregated_wait_event_stats
  - get_advanced_time_series_query_stats
  - get_advanced_time_series_wait_event_stats
  - get_index_recommendations
