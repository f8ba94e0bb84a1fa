SELECT table_schema,
  table_name,
  table_type AS kind,
  table_schema = CURRENT_SCHEMA() AS unqualified,
  comment AS remarks,
  row_count AS row_estimate
FROM information_schema.tables
WHERE table_schema <> 'INFORMATION_SCHEMA'
ORDER BY 1, 2
