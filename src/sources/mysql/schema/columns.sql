SELECT table_schema, table_name, column_name,
  IF(data_type = 'enum', 'enum', column_type) AS data_type, is_nullable = 'NO' AS required, column_comment AS remarks
FROM information_schema.columns
WHERE table_schema NOT IN SYSTEM_SCHEMAS
ORDER BY ordinal_position
