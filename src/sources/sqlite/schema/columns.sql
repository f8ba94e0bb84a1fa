-- A view of a dropped table, or a virtual table whose module is absent, counts no columns and would fail the query.
WITH sound AS MATERIALIZED (SELECT name FROM pragma_table_list WHERE schema = 'main' AND ncol > 0)
SELECT t.name AS table_name, c.name AS column_name, lower(c.type) AS data_type, c."notnull" AS required
FROM sound t, pragma_table_xinfo(t.name) c
WHERE c.hidden <> 1
ORDER BY t.name, c.cid
