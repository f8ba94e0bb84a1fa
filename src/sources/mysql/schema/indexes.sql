SELECT index_name, COALESCE(column_name, '(expression)') AS column_name, non_unique = 0 AS is_unique
FROM information_schema.statistics
WHERE table_schema = ? AND table_name = ? AND index_name <> 'PRIMARY'
ORDER BY index_name, seq_in_index
