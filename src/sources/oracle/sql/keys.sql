SELECT k.owner AS table_schema,
  k.table_name,
  k.constraint_name AS key_name,
  REPLACE(k.constraint_type, 'R', 'F') AS kind,
  c.column_name,
  t.owner AS target_schema,
  t.table_name AS target_table,
  t.column_name AS target_column
FROM all_constraints k
JOIN all_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name
LEFT JOIN all_cons_columns t
  ON t.owner = k.r_owner AND t.constraint_name = k.r_constraint_name AND t.position = c.position
WHERE (k.constraint_type IN ('P', 'U') OR t.owner IS NOT NULL)
  AND k.owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N')
ORDER BY c.position
