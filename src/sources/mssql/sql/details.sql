SELECT c.name AS column_name,
  CASE WHEN c.is_identity = 1 THEN 'identity' ELSE OBJECT_DEFINITION(c.default_object_id) END AS default_value
FROM sys.columns c
WHERE c.object_id = OBJECT_ID(QUOTENAME(@p1) + '.' + QUOTENAME(@p2))
