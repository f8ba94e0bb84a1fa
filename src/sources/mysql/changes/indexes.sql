SELECT index_name, non_unique, column_name, sub_part
FROM information_schema.statistics
WHERE table_schema = COALESCE(?, DATABASE()) AND table_name = ?
ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index
