SELECT c.owner AS table_schema,
  c.table_name,
  c.table_type AS kind,
  CASE c.owner WHEN SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') THEN 1 ELSE 0 END AS unqualified,
  c.comments AS remarks,
  t.num_rows AS row_estimate
FROM all_tab_comments c
LEFT JOIN all_tables t ON t.owner = c.owner AND t.table_name = c.table_name
WHERE c.owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N')
  AND c.table_name NOT LIKE 'BIN$%'
ORDER BY 1, 2
