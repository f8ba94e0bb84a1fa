SELECT table_schema, table_name, column_name, spanner_type AS data_type, ordinal_position,
  is_nullable = 'NO' AS required, column_default
FROM information_schema.columns
WHERE LOWER(table_schema) NOT IN ('information_schema', 'spanner_sys', 'pg_catalog')
ORDER BY ordinal_position
