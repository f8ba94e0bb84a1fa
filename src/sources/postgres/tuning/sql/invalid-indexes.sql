SELECT 'warning' AS severity, c.oid::regclass::text AS object,
  'Queries cannot use this index: its build failed, or is still running.' AS finding,
  CASE
    WHEN c.relkind = 'I' THEN format('Build it on each partition that lacks it, then ALTER INDEX %s ATTACH PARTITION each.', c.oid::regclass)
    -- What a failed REINDEX CONCURRENTLY leaves beside the sound index.
    WHEN c.relname ~ '_cc(new|old)\d*$' THEN format('DROP INDEX CONCURRENTLY %s;', c.oid::regclass)
    ELSE format('REINDEX INDEX CONCURRENTLY %s;', c.oid::regclass)
  END AS fix,
  c.relpages AS weight
FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
WHERE NOT i.indisvalid AND IS_SHOWN(i.indrelid)
