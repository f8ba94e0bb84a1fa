-- Those behind a primary or unique key are shown as the key.
SELECT ic.relname AS index_name,
       concat(
         CASE WHEN NOT i.indisvalid THEN 'invalid ' END,
         CASE WHEN i.indisunique THEN 'unique ' END,
         regexp_replace(substring(pg_get_indexdef(i.indexrelid, 0, true) FROM ' USING (.*)'), '^btree ', '')
       ) AS definition
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_index i ON i.indrelid = c.oid
JOIN pg_catalog.pg_class ic ON ic.oid = i.indexrelid
WHERE n.nspname = $1 AND c.relname = $2
  AND (has_table_privilege(c.oid, 'SELECT')
       OR (i.indpred IS NULL
           AND (SELECT bool_and(has_column_privilege(c.oid, attnum, 'SELECT') IS TRUE) FROM unnest(i.indkey) AS attnum)))
  AND NOT EXISTS (
    SELECT FROM pg_catalog.pg_constraint
    WHERE conrelid = c.oid AND conindid = i.indexrelid AND contype IN ('p', 'u')
  )
ORDER BY ic.relname
