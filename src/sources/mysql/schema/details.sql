SELECT column_name, column_type,
  COALESCE(NULLIF(column_default, 'NULL'), IF(extra LIKE '%auto_increment%', 'auto_increment', NULL)) AS default_value
FROM information_schema.columns
WHERE table_schema = ? AND table_name = ?
