SELECT CASE WHEN t.relpages >= 128 THEN 'warning' ELSE 'info' END AS severity,
  format('%s.%I', t.oid::regclass, k.conname) AS object,
  format('Deleting a row of %s, or changing its key, scans all of %s.', k.confrelid::regclass, t.oid::regclass) AS finding,
  format('CREATE INDEX %sON %s (%s);', CASE t.relkind WHEN 'r' THEN 'CONCURRENTLY ' END, t.oid::regclass,
    (SELECT string_agg(quote_ident(name), ', ') FROM unnest(COLUMN_NAMES(t.oid, k.conkey)) name)) AS fix,
  t.relpages AS weight
FROM pg_constraint k JOIN pg_class t ON t.oid = k.conrelid
WHERE k.contype = 'f' AND k.conparentid = 0 AND IS_SHOWN(t.oid) AND IS_SHOWN(k.confrelid)
  AND NOT EXISTS (
    SELECT FROM pg_index i
    WHERE i.indrelid = t.oid AND i.indisvalid
      AND (i.indpred IS NULL
        OR pg_get_expr(i.indpred, t.oid) = format('(%s IS NOT NULL)', pg_get_indexdef(i.indexrelid, 1, false)))
      AND (i.indkey::int2[])[0:least(i.indnkeyatts, cardinality(k.conkey)) - 1] <@ k.conkey
      AND (i.indnkeyatts >= cardinality(k.conkey) OR i.indisunique)
    OFFSET 0)
