SELECT table_schema, table_name, table_type, parent_table_name
FROM information_schema.tables
WHERE table_type = 'BASE TABLE' AND LOWER(table_schema) NOT IN ('information_schema', 'spanner_sys', 'pg_catalog')
ORDER BY table_schema, table_name
