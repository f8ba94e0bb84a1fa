SELECT TRIM(c.rdb$relation_name) AS table_name,
  TRIM(c.rdb$field_name) AS column_name,
  TRIM(CASE
    WHEN f.rdb$field_type IN (7, 8, 16, 26) AND (f.rdb$field_sub_type > 0 OR f.rdb$field_scale < 0)
      THEN 'numeric(' || COALESCE(f.rdb$field_precision, 18) || ',' || (-f.rdb$field_scale) || ')'
    ELSE DECODE(f.rdb$field_type,
      7, 'smallint', 8, 'integer', 10, 'float', 12, 'date', 13, 'time', 16, 'bigint', 23, 'boolean',
      24, 'decfloat(16)', 25, 'decfloat(34)', 26, 'int128', 27, 'double precision',
      28, 'time with time zone', 29, 'timestamp with time zone', 35, 'timestamp',
      14, 'char(' || COALESCE(f.rdb$character_length, f.rdb$field_length) || ')',
      37, 'varchar(' || COALESCE(f.rdb$character_length, f.rdb$field_length) || ')',
      261, IIF(f.rdb$field_sub_type = 1, 'blob sub_type text', 'blob'), 'unknown')
  END) AS data_type,
  COALESCE(c.rdb$null_flag, f.rdb$null_flag, 0) AS required,
  c.rdb$description AS remarks
FROM rdb$relation_fields c
JOIN rdb$fields f ON f.rdb$field_name = c.rdb$field_source
WHERE COALESCE(c.rdb$system_flag, 0) = 0
ORDER BY c.rdb$relation_name, c.rdb$field_position
