-- For each scanned relation, the table to index: its own self, or the root of its partitions.
SELECT scanned.schema, scanned.name, format('%I.%I', n.nspname, t.relname) AS "table", t.relkind = 'p' AS partitioned,
  (SELECT json_object_agg(attname, quote_ident(attname)) FROM pg_attribute
    WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped) AS columns,
  (SELECT coalesce(json_agg(ARRAY(
      SELECT pg_get_indexdef(i.indexrelid, at, true) FROM generate_series(1, i.indnkeyatts) at)), '[]')
    FROM pg_index i JOIN pg_class ic ON ic.oid = i.indexrelid JOIN pg_am am ON am.oid = ic.relam
    WHERE i.indrelid = t.oid AND i.indisvalid AND i.indpred IS NULL AND am.amname = 'btree') AS indexes
FROM json_to_recordset($1::text::json) scanned(schema name, name name)
JOIN pg_namespace sn ON sn.nspname = scanned.schema
JOIN pg_class c ON c.relnamespace = sn.oid AND c.relname = scanned.name
JOIN pg_class t ON t.oid = coalesce(pg_partition_root(c.oid), c.oid)
JOIN pg_namespace n ON n.oid = t.relnamespace
WHERE t.relkind IN ('r', 'p', 'm') AND NOT starts_with(n.nspname, 'pg_') AND n.nspname <> 'information_schema'
