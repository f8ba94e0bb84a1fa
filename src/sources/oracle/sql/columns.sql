SELECT c.owner AS table_schema,
  c.table_name,
  c.column_name,
  c.data_type || CASE
    WHEN c.char_length > 0 THEN '(' || c.char_length || ')'
    WHEN c.data_type = 'NUMBER' AND c.data_precision IS NOT NULL
      THEN '(' || c.data_precision || ',' || c.data_scale || ')'
  END AS data_type,
  CASE c.nullable WHEN 'N' THEN 1 ELSE 0 END AS required,
  n.comments AS remarks
FROM all_tab_columns c
LEFT JOIN all_col_comments n ON n.owner = c.owner AND n.table_name = c.table_name AND n.column_name = c.column_name
WHERE c.owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N')
ORDER BY c.owner, c.table_name, c.column_id
