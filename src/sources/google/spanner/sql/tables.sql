SELECT table_schema, table_name, table_type AS kind, parent_table_name, table_schema IN ('', 'public') AS unqualified
FROM information_schema.tables
WHERE LOWER(table_schema) NOT IN ('information_schema', 'spanner_sys', 'pg_catalog')
ORDER BY table_schema, table_name
