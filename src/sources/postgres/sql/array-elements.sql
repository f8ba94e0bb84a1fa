-- For each of the given types that is an array: its element type, seen through any domains.
WITH RECURSIVE chain (oid, element) AS (
  SELECT oid, typelem FROM pg_catalog.pg_type
  WHERE oid = ANY ($1::oid[]) AND typoutput = 'pg_catalog.array_out'::regproc AND typelem <> 0
  UNION ALL
  SELECT chain.oid, t.typbasetype FROM chain JOIN pg_catalog.pg_type t ON t.oid = chain.element AND t.typtype = 'd'
)
SELECT chain.oid::int8 AS oid, chain.element::int8 AS element, t.typdelim::text AS delimiter
FROM chain JOIN pg_catalog.pg_type t ON t.oid = chain.element AND t.typtype <> 'd'
