SELECT min(query) AS text, sum(calls)::float8 AS calls, sum(total_exec_time) AS milliseconds
FROM EXTENSION_SCHEMA.pg_stat_statements
WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND calls > 0 AND length(query) <= 65536
  AND query ~* '^(\s|\(|/\*([^*]|\*+[^*/])*\*+/|--[^\n]*\n)*(select|with|update|delete|merge|insert)\M'
  -- No index can help a query without one of these, or one on the catalogue.
  AND query ~* '\m(where|join|using|(order|group)\s+by|min|max)\M'
  AND query !~* '\m(from|join)\s+(pg_|information_schema\.)|\m(hypopg_|pg_stat_statements)'
GROUP BY queryid
ORDER BY milliseconds DESC
LIMIT $limit
