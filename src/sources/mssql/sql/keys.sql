SELECT SCHEMA_NAME(k.schema_id) AS table_schema,
  OBJECT_NAME(k.parent_object_id) AS table_name,
  k.name AS key_name,
  k.type AS kind,
  COL_NAME(c.object_id, c.column_id) AS column_name,
  NULL AS target_schema,
  NULL AS target_table,
  NULL AS target_column,
  c.key_ordinal AS place
FROM sys.key_constraints k
JOIN sys.index_columns c ON c.object_id = k.parent_object_id AND c.index_id = k.unique_index_id AND c.key_ordinal > 0
UNION ALL
SELECT SCHEMA_NAME(k.schema_id), OBJECT_NAME(k.parent_object_id), k.name, k.type,
  COL_NAME(c.parent_object_id, c.parent_column_id),
  OBJECT_SCHEMA_NAME(c.referenced_object_id),
  OBJECT_NAME(c.referenced_object_id),
  COL_NAME(c.referenced_object_id, c.referenced_column_id),
  c.constraint_column_id
FROM sys.foreign_keys k
JOIN sys.foreign_key_columns c ON c.constraint_object_id = k.object_id
ORDER BY place
