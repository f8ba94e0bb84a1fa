SELECT index_name, if(is_unique, 'unique ', '') || '(' || trim(expressions::VARCHAR, '[]') || ')' AS definition
FROM duckdb_indexes() WHERE database_name = current_database() AND schema_name = $1 AND table_name = $2
