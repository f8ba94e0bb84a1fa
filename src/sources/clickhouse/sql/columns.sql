SELECT database AS table_schema, table AS table_name, name AS column_name, type AS data_type, comment AS remarks
FROM system.columns
WHERE lower(database) NOT IN ('system', 'information_schema')
ORDER BY position
