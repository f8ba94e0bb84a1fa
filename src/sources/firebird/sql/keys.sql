SELECT TRIM(k.rdb$relation_name) AS table_name,
  TRIM(k.rdb$constraint_name) AS key_name,
  k.rdb$constraint_type AS kind,
  TRIM(s.rdb$field_name) AS column_name,
  TRIM(t.rdb$relation_name) AS target_table,
  TRIM(ts.rdb$field_name) AS target_column
FROM rdb$relation_constraints k
JOIN rdb$indices i ON i.rdb$index_name = k.rdb$index_name
JOIN rdb$index_segments s ON s.rdb$index_name = i.rdb$index_name
LEFT JOIN rdb$indices t ON t.rdb$index_name = i.rdb$foreign_key
LEFT JOIN rdb$index_segments ts
  ON ts.rdb$index_name = t.rdb$index_name AND ts.rdb$field_position = s.rdb$field_position
WHERE COALESCE(i.rdb$system_flag, 0) = 0
ORDER BY 1, 2, s.rdb$field_position
