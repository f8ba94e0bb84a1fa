SELECT n.nspname AS schema_name, i.indexrelid::regclass::text AS index_name, i.indrelid::regclass::text AS table_name,
  pg_size_pretty(pg_relation_size(i.indexrelid)) AS index_size, i.indisready, i.indisvalid,
  CASE WHEN i.indrelid = ANY($masked::oid[]) AND coalesce(i.indpred, i.indexprs) IS NOT NULL THEN '[masked]'
    ELSE pg_get_indexdef(i.indexrelid) END AS index_def
FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE NOT i.indisvalid AND i.indrelid <> ALL($hidden::oid[])
ORDER BY 1, 2
