SELECT database AS table_schema, name AS table_name,
  multiIf(engine = 'MaterializedView', 'materialized view', engine = 'View', 'view', 'table') AS kind,
  database = currentDatabase() AS unqualified, comment AS remarks, total_rows AS row_estimate
FROM system.tables
WHERE lower(database) NOT IN ('system', 'information_schema') AND NOT startsWith(name, '.inner') AND NOT is_temporary
ORDER BY database, name
