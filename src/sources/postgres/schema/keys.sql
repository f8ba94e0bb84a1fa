SELECT r.nspname AS table_schema,
       r.relname AS table_name,
       k.conname AS key_name,
       k.contype::text AS kind,
       own.attname AS column_name,
       target.nspname AS target_schema,
       target.relname AS target_table,
       other.attname AS target_column
FROM readable r
JOIN pg_catalog.pg_constraint k ON k.conrelid = r.oid AND k.contype IN ('p', 'u', 'f') AND k.conparentid = 0
CROSS JOIN unnest(k.conkey) WITH ORDINALITY AS part (attnum, position)
JOIN pg_catalog.pg_attribute own ON own.attrelid = k.conrelid AND own.attnum = part.attnum
LEFT JOIN (
  SELECT c.oid, c.relname, n.nspname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
) target ON target.oid = k.confrelid
LEFT JOIN pg_catalog.pg_attribute other ON other.attrelid = k.confrelid AND other.attnum = k.confkey[part.position]
WHERE r.wholly OR (SELECT bool_and(has_column_privilege(r.oid, attnum, 'SELECT')) FROM unnest(k.conkey) AS attnum)
ORDER BY k.oid, part.position
