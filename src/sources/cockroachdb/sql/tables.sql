-- Kept to the parts of Postgres's catalogue that CockroachDB fills in.
SELECT n.nspname AS schema_name, t.relname AS object_name,
  CASE $2::text WHEN 'simple' THEN json_build_object('name', t.relname) ELSE json_build_object(
    'schema_name', n.nspname,
    'object_name', t.relname,
    'object_type', 'TABLE',
    'owner', pg_get_userbyid(t.relowner),
    'comment', obj_description(t.oid, 'pg_class'),
    'columns', (
      SELECT json_agg(json_build_object(
        'column_name', a.attname, 'data_type', format_type(a.atttypid, a.atttypmod), 'ordinal_position', a.attnum,
        'is_not_nullable', a.attnotnull, 'column_default', pg_get_expr(d.adbin, d.adrelid),
        'column_comment', col_description(t.oid, a.attnum)) ORDER BY a.attnum)
      FROM pg_attribute a LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
      WHERE a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped),
    'constraints', (
      SELECT coalesce(json_agg(json_build_object(
        'constraint_name', k.conname,
        'constraint_type', CASE k.contype::text
          WHEN 'p' THEN 'PRIMARY KEY' WHEN 'f' THEN 'FOREIGN KEY' WHEN 'u' THEN 'UNIQUE' ELSE 'CHECK' END,
        'constraint_definition', pg_get_constraintdef(k.oid)) ORDER BY k.conname), '[]')
      FROM pg_constraint k WHERE k.conrelid = t.oid),
    'indexes', (
      SELECT coalesce(json_agg(json_build_object(
        'index_name', i.relname, 'index_definition', pg_get_indexdef(x.indexrelid),
        'is_unique', x.indisunique, 'is_primary', x.indisprimary) ORDER BY i.relname), '[]')
      FROM pg_index x JOIN pg_class i ON i.oid = x.indexrelid WHERE x.indrelid = t.oid)
  ) END AS object_details
FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace
WHERE t.relkind IN ('r', 'p') AND n.nspname NOT IN ('information_schema', 'crdb_internal') AND left(n.nspname, 3) <> 'pg_'
  AND ($1::text = '' OR t.relname::text = ANY (regexp_split_to_array(trim($1::text), ' *, *')))
ORDER BY 1, 2
