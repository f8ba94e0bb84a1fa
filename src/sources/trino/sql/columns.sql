SELECT table_cat || '.' || table_schem AS table_schema,
  table_name,
  column_name,
  type_name AS data_type,
  is_nullable = 'NO' AS required,
  remarks
FROM system.jdbc.columns
WHERE table_cat = ?
  AND table_schem NOT IN ('information_schema', 'pg_catalog', 'performance_schema', 'sys')
ORDER BY 1, 2, ordinal_position
