SELECT TRIM(i.rdb$index_name) AS index_name,
  i.rdb$unique_flag AS is_unique,
  TRIM(s.rdb$field_name) AS column_name,
  i.rdb$expression_source AS definition
FROM rdb$indices i
LEFT JOIN rdb$index_segments s ON s.rdb$index_name = i.rdb$index_name
WHERE i.rdb$relation_name = ?
ORDER BY 1, s.rdb$field_position
