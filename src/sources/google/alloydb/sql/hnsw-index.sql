-- Dependencies also find a column that is indexed through a cast, as quantized vectors are.
SELECT 1
FROM pg_catalog.pg_index x
JOIN pg_catalog.pg_class i ON i.oid = x.indexrelid
JOIN pg_catalog.pg_am m ON m.oid = i.relam
JOIN pg_catalog.pg_class t ON t.oid = x.indrelid
JOIN pg_catalog.pg_namespace n ON n.oid = t.relnamespace
JOIN pg_catalog.pg_attribute a ON a.attrelid = t.oid
JOIN pg_catalog.pg_depend d ON d.objid = i.oid AND d.refobjid = t.oid AND d.refobjsubid = a.attnum
WHERE n.nspname = $1::text AND t.relname = $2::text AND a.attname = $3::text AND i.relname = $4::text
  AND d.classid = 'pg_catalog.pg_class'::regclass AND m.amname = 'hnsw' AND x.indisvalid
LIMIT 1
