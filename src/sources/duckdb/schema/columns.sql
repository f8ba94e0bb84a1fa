SELECT schema_name AS table_schema, table_name, column_name, data_type,
  NOT is_nullable AS required, comment AS remarks
FROM duckdb_columns() WHERE database_name = current_database() AND NOT internal
ORDER BY column_index
