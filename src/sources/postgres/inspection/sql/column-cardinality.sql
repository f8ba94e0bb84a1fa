SELECT column_name, estimated_cardinality
FROM (
  -- A parent has statistics with and without its children, and a query on it sees them.
  SELECT DISTINCT ON (s.attname) s.attname AS column_name,
    round(CASE WHEN s.n_distinct < 0 THEN -s.n_distinct::float8 * greatest(c.reltuples, 0) ELSE s.n_distinct END)::bigint
      AS estimated_cardinality
  FROM pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace
  JOIN pg_stats s ON s.schemaname = $schema_name::name AND s.tablename = $table_name::name
  WHERE n.nspname = $schema_name AND c.relname = $table_name AND c.oid <> ALL($hidden::oid[])
    AND ($column_name::text = '' OR s.attname = $column_name)
    -- A materialized view may have renamed the masked column.
    AND NOT (c.oid = ANY($masked::oid[]) AND (c.relkind = 'm' OR lower(s.attname) = ANY($masked_columns::text[])))
  ORDER BY s.attname, s.inherited DESC
) estimates
ORDER BY estimated_cardinality DESC, column_name
