SELECT c.table_schema, c.table_name, c.constraint_name AS key_name, c.constraint_type AS kind, k.column_name, x.check_clause,
  u.table_schema AS target_schema, u.table_name AS target_table, u.column_name AS target_column
FROM information_schema.table_constraints AS c
LEFT JOIN information_schema.key_column_usage AS k
  ON k.constraint_schema = c.constraint_schema AND k.constraint_name = c.constraint_name
LEFT JOIN information_schema.check_constraints AS x
  ON x.constraint_schema = c.constraint_schema AND x.constraint_name = c.constraint_name
LEFT JOIN information_schema.referential_constraints AS r
  ON r.constraint_schema = c.constraint_schema AND r.constraint_name = c.constraint_name
LEFT JOIN information_schema.key_column_usage AS u
  ON u.constraint_schema = r.unique_constraint_schema AND u.constraint_name = r.unique_constraint_name
  AND u.ordinal_position = k.position_in_unique_constraint
WHERE LOWER(c.table_schema) NOT IN ('information_schema', 'spanner_sys', 'pg_catalog')
  AND c.constraint_name NOT LIKE 'CK_IS_NOT_NULL_%'
ORDER BY c.constraint_name, k.ordinal_position
