SELECT SCHEMA_NAME(o.schema_id) AS routine_schema,
  o.name AS routine_name,
  CASE WHEN o.type IN ('P', 'PC') THEN 'procedure' ELSE 'function' END AS kind,
  CONCAT('(', (
    SELECT STRING_AGG(CAST(CONCAT(p.name, ' ', TYPE_NAME(p.user_type_id)) AS nvarchar(max)), ', ')
      WITHIN GROUP (ORDER BY p.parameter_id)
    FROM sys.parameters p WHERE p.object_id = o.object_id AND p.parameter_id > 0), ')') AS signature
FROM sys.objects o
WHERE o.type IN ('P', 'PC', 'FN', 'IF', 'TF', 'FS', 'FT') AND o.is_ms_shipped = 0
