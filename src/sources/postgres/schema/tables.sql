SELECT r.nspname AS table_schema,
       r.relname AS table_name,
       CASE r.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'f' THEN 'foreign table' END AS kind,
       pg_table_is_visible(r.oid) AS unqualified,
       d.description AS remarks,
       CASE WHEN r.relkind = 'p' THEN leaves.row_estimate
            WHEN r.relkind <> 'v' THEN r.reltuples END::bigint AS row_estimate,
       leaves.partition_count
FROM readable r
LEFT JOIN pg_catalog.pg_description d
  ON d.objoid = r.oid AND d.classoid = 'pg_catalog.pg_class'::regclass AND d.objsubid = 0
LEFT JOIN (
  SELECT pg_partition_root(oid)::oid AS root,
         count(*) AS partition_count,
         sum(reltuples::float8) FILTER (WHERE reltuples >= 0) AS row_estimate
  FROM pg_catalog.pg_class
  WHERE relispartition AND relkind IN ('r', 'f') AND EXISTS (SELECT FROM readable WHERE relkind = 'p')
  GROUP BY 1
) leaves ON leaves.root = r.oid
ORDER BY r.nspname, r.relname
