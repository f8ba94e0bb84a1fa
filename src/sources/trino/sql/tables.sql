SELECT table_cat || '.' || table_schem AS table_schema,
  table_name,
  table_type AS kind,
  table_cat = current_catalog AND table_schem = current_schema AS unqualified
FROM system.jdbc.tables
WHERE table_cat = ?
  AND table_schem NOT IN ('information_schema', 'pg_catalog', 'performance_schema', 'sys')
ORDER BY 1, 2
