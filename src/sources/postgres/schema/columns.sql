SELECT r.nspname AS table_schema,
       r.relname AS table_name,
       a.attname AS column_name,
       -- The short names mean the same in a query, and cost fewer tokens.
       replace(replace(format_type(a.atttypid, a.atttypmod), 'character varying', 'varchar'), ' without time zone', '')
         AS data_type,
       a.attnotnull AS required,
       d.description AS remarks
FROM readable r
JOIN pg_catalog.pg_attribute a ON a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_catalog.pg_description d
  ON d.objoid = r.oid AND d.classoid = 'pg_catalog.pg_class'::regclass AND d.objsubid = a.attnum
WHERE has_column_privilege(r.oid, a.attnum, 'SELECT')
ORDER BY r.oid, a.attnum
