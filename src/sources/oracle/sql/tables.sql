SELECT r.owner AS table_schema,
  r.table_name,
  CASE WHEN m.mview_name IS NULL THEN r.kind ELSE 'materialized view' END AS kind,
  CASE r.owner WHEN SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') THEN 1 ELSE 0 END AS unqualified,
  COALESCE(c.comments, m.comments) AS remarks,
  r.num_rows AS row_estimate
FROM (
  SELECT owner, table_name, 'table' AS kind, num_rows
  FROM all_all_tables
  WHERE nested = 'NO' AND secondary = 'N' AND dropped = 'NO' AND iot_name IS NULL
  UNION ALL
  SELECT owner, view_name, 'view', NULL FROM all_views
) r
LEFT JOIN all_tab_comments c ON c.owner = r.owner AND c.table_name = r.table_name
LEFT JOIN all_mview_comments m ON m.owner = r.owner AND m.mview_name = r.table_name
WHERE r.owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N')
ORDER BY 1, 2
