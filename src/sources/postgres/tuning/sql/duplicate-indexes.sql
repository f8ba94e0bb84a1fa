SELECT DISTINCT ON (spare.indexrelid) 'warning' AS severity, spare.indexrelid::regclass::text AS object,
  format('%s serves every query that this index does.', kept.indexrelid::regclass) AS finding,
  format('DROP INDEX %s%s;', CASE s.relkind WHEN 'i' THEN 'CONCURRENTLY ' END, spare.indexrelid::regclass) AS fix,
  s.relpages AS weight
FROM pg_index spare
JOIN pg_index kept ON kept.indrelid = spare.indrelid AND kept.indexrelid <> spare.indexrelid AND kept.indkey[0] = spare.indkey[0]
JOIN pg_class s ON s.oid = spare.indexrelid
JOIN pg_class k ON k.oid = kept.indexrelid AND k.relam = s.relam
JOIN pg_namespace n ON n.oid = s.relnamespace
WHERE spare.indisvalid AND kept.indisvalid AND USER_SCHEMA(n.nspname) AND IS_SHOWN(spare.indrelid)
  AND NOT (s.relispartition OR spare.indisreplident OR spare.indisclustered)
  AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = spare.indexrelid)
  AND (kept.indnkeyatts = spare.indnkeyatts OR s.relam = (SELECT oid FROM pg_am WHERE amname = 'btree'))
  AND NOT EXISTS (
    SELECT FROM generate_series(0, spare.indnkeyatts - 1) at
    WHERE (spare.indclass[at], spare.indcollation[at], spare.indoption[at], pg_get_indexdef(spare.indexrelid, at + 1, false))
      IS DISTINCT FROM (kept.indclass[at], kept.indcollation[at], kept.indoption[at], pg_get_indexdef(kept.indexrelid, at + 1, false)))
  AND spare.indkey::int2[] <@ kept.indkey::int2[]
  AND pg_get_expr(spare.indpred, spare.indrelid) IS NOT DISTINCT FROM pg_get_expr(kept.indpred, kept.indrelid)
  -- A unique index can go only if the other enforces the same rule. Postgres 15 added the last column.
  AND (NOT spare.indisunique OR kept.indisunique AND kept.indimmediate AND kept.indnkeyatts = spare.indnkeyatts
    AND to_jsonb(spare) -> 'indnullsnotdistinct' IS NOT DISTINCT FROM to_jsonb(kept) -> 'indnullsnotdistinct')
  -- Of two alike, one must stay: the one that a constraint needs, else the one in use, else the older.
  AND (kept.indnkeyatts, kept.indnatts, kept.indisunique, EXISTS (SELECT FROM pg_constraint WHERE conindid = k.oid),
      pg_stat_get_numscans(k.oid) > 0, s.oid)
    > (spare.indnkeyatts, spare.indnatts, spare.indisunique, false, pg_stat_get_numscans(s.oid) > 0, k.oid)
  -- An index in use must not give way to one that is reported as unused.
  AND (kept.indisunique OR pg_stat_get_numscans(k.oid) > 0 OR pg_stat_get_numscans(s.oid) = 0)
ORDER BY spare.indexrelid, kept.indnatts DESC, kept.indexrelid
