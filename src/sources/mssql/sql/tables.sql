SELECT SCHEMA_NAME(o.schema_id) AS table_schema,
  o.name AS table_name,
  CASE o.type WHEN 'V' THEN 'view' ELSE 'table' END AS kind,
  CASE WHEN OBJECT_ID(QUOTENAME(o.name)) = o.object_id THEN 1 ELSE 0 END AS unqualified,
  CAST(note.value AS nvarchar(max)) AS remarks,
  (SELECT SUM(p.rows) FROM sys.partitions p WHERE p.object_id = o.object_id AND p.index_id < 2) AS row_estimate
FROM sys.objects o
LEFT JOIN sys.extended_properties note
  ON note.class = 1 AND note.major_id = o.object_id AND note.minor_id = 0 AND note.name = 'MS_Description'
WHERE o.type IN ('U', 'V') AND o.is_ms_shipped = 0
ORDER BY 1, 2
