SELECT column_name, column_default AS default_value
FROM duckdb_columns() WHERE database_name = current_database() AND schema_name = $1 AND table_name = $2
