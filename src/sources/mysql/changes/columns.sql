-- MariaDB writes a missing default as the word NULL.
SELECT column_name, CONVERT(data_type USING utf8mb4) AS data_type, character_set_name, is_nullable = 'YES' AS nullable,
  COALESCE(column_default, 'NULL') <> 'NULL' AS has_default, COALESCE(extra, '') AS extra,
  CONVERT(column_type USING utf8mb4) AS column_type, collation_name
FROM information_schema.columns
WHERE table_schema = COALESCE(?, DATABASE()) AND table_name = ?
ORDER BY ordinal_position
