SELECT SCHEMA_NAME(o.schema_id) AS table_schema,
  o.name AS table_name,
  c.name AS column_name,
  TYPE_NAME(c.user_type_id) + CASE
    WHEN c.user_type_id <> c.system_type_id THEN ''
    WHEN c.max_length = -1 AND TYPE_NAME(c.user_type_id) <> 'xml' THEN '(max)'
    WHEN TYPE_NAME(c.user_type_id) IN ('nchar', 'nvarchar') THEN CONCAT('(', c.max_length / 2, ')')
    WHEN TYPE_NAME(c.user_type_id) IN ('char', 'varchar', 'binary', 'varbinary') THEN CONCAT('(', c.max_length, ')')
    WHEN TYPE_NAME(c.user_type_id) IN ('decimal', 'numeric') THEN CONCAT('(', c.precision, ',', c.scale, ')')
    ELSE '' END AS data_type,
  CASE c.is_nullable WHEN 0 THEN 1 ELSE 0 END AS required,
  CAST(note.value AS nvarchar(max)) AS remarks
FROM sys.objects o
JOIN sys.columns c ON c.object_id = o.object_id
LEFT JOIN sys.extended_properties note
  ON note.class = 1 AND note.major_id = c.object_id AND note.minor_id = c.column_id AND note.name = 'MS_Description'
WHERE o.type IN ('U', 'V') AND o.is_ms_shipped = 0
ORDER BY o.object_id, c.column_id
