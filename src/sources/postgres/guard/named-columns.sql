-- The columns of every table that has one of the names in $1, in any case.
SELECT n.nspname AS schema, c.relname AS name, a.attname AS "column"
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND NOT a.attisdropped
WHERE pg_catalog.lower(c.relname::text) = ANY ($1::text[])
