SELECT TRIM(c.rdb$field_name) AS column_name,
  COALESCE(f.rdb$computed_source, TRIM(SUBSTRING(COALESCE(c.rdb$default_source, f.rdb$default_source) FROM 8)))
    AS default_value
FROM rdb$relation_fields c
JOIN rdb$fields f ON f.rdb$field_name = c.rdb$field_source
WHERE c.rdb$relation_name = ?
