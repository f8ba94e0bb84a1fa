-- Whether JSON is still JSON once it has left a subquery depends on SQLite's build, so json() says so.
SELECT json_object(
  'name', t.name,
  'type', t.type,
  'withoutRowid', t.wr,
  'sql', coalesce((SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = t.name), ''),
  'columns', json((
    SELECT json_group_array(json_array(name, "notnull", dflt_value IS NOT NULL, pk, hidden) ORDER BY cid)
    FROM pragma_table_xinfo(t.name, 'main'))),
  'uniqueIndexes', json((
    SELECT json_group_array(json_array(origin, partial, json((
      SELECT json_group_array(json_array(name, coll) ORDER BY seqno) FROM pragma_index_xinfo(i.name, 'main') WHERE "key"))))
    FROM pragma_index_list(t.name, 'main') i WHERE "unique")),
  'triggers', json((SELECT json_group_array(sql) FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = t.name COLLATE NOCASE))
) AS definition
FROM pragma_table_list(?) t
WHERE t.schema = 'main'
