SELECT i.table_schema, i.table_name, i.index_name, i.index_type, i.is_unique, i.is_null_filtered, i.parent_table_name,
  k.column_name, k.ordinal_position, k.column_ordering
FROM information_schema.indexes AS i
JOIN information_schema.index_columns AS k
  ON k.table_schema = i.table_schema AND k.table_name = i.table_name AND k.index_name = i.index_name
WHERE LOWER(i.table_schema) NOT IN ('information_schema', 'spanner_sys', 'pg_catalog')
ORDER BY i.index_name, k.ordinal_position
