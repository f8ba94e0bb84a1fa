SELECT r.nspname AS table_schema,
       r.relname AS table_name,
       k.conname AS key_name,
       k.contype::text AS kind,
       (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = k.conrelid AND attnum = part.attnum) AS column_name,
       (SELECT n.nspname
        FROM pg_catalog.pg_class c
        JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
        WHERE c.oid = k.confrelid) AS target_schema,
       (SELECT relname FROM pg_catalog.pg_class WHERE oid = k.confrelid) AS target_table,
       (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = k.confrelid AND attnum = k.confkey[part.position])
         AS target_column
FROM readable r
JOIN pg_catalog.pg_constraint k ON k.conrelid = r.oid AND k.contype IN ('p', 'u', 'f') AND k.conparentid = 0
CROSS JOIN unnest(k.conkey) WITH ORDINALITY AS part (attnum, position)
WHERE (SELECT bool_and(has_column_privilege(r.oid, attnum, 'SELECT')) FROM unnest(k.conkey) AS attnum)
ORDER BY k.oid, part.position
